/*
 * http_answer.c
 *		What a transfer that has ended has to say.
 */
#include <inttypes.h>

#include "http_client.h"
#include "web_url.h"

Slice
transfer_header(const Transfer *transfer, const char *name, size_t nth)
{
	struct curl_header *header;

	if (transfer->handle == NULL ||
		curl_easy_header(transfer->handle, name, nth, CURLH_HEADER, -1, &header) != CURLHE_OK)
		return (Slice){0};
	return slice_of(header->value);
}

bool
transfer_is_redirect(const Transfer *transfer)
{
	long status = transfer->ending == ENDED_ANSWERED ? transfer->status : 0;

	return status == 301 || status == 302 || status == 303 || status == 307 || status == 308;
}

bool
transfer_redirect_target(const Transfer *transfer, Bytes *target)
{
	Slice location = transfer_header(transfer, "Location", 0);

	return transfer_is_redirect(transfer) && location.data != NULL &&
		   url_resolve(slice_of(transfer->url), location, target);
}

const char *
transfer_outcome(const Transfer *transfer)
{
	long status = transfer->status;

	if (transfer->ending == ENDED_DEFERRED)
		return "deferred";
	if (transfer->ending == ENDED_FORBIDDEN)
		return "skipped";
	if (status == 0 || status == 429 || (status >= 502 && status <= 504))
		return "unreachable";
	if (status == 404 || status == 410)
		return "gone";
	if (status == 401 || status == 403 || status == 451)
		return "refused";
	return "failed";
}

void
transfer_put_retry(const Transfer *transfer, Bytes *reply)
{
	if (transfer->retry)
		field_put_flag(reply, "retry");
	if (transfer->retry_after > 0)
		field_printf(reply, "retry_after", "%" PRId64, transfer->retry_after);
}
