/*
 * http_transfer.c
 *		Drives libcurl's multi interface.
 */
#include "http_transfer.h"

#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "host.h"

static CURLM *multi;

void
transfers_init(void)
{
	if (curl_global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK || (multi = curl_multi_init()) == NULL)
		host_fail("could not start", "libcurl failed to initialize");
}

static size_t
receive(char *data, size_t size, size_t count, void *argument)
{
	Transfer *transfer = argument;
	size_t length = size * count;

	if (length > transfer->max_bytes - transfer->body.length)
	{
		length = transfer->max_bytes - transfer->body.length;
		transfer->cut = true;
	}
	bytes_add(&transfer->body, (Slice){data, length});
	return length;
}

void
transfer_start(const Transfer *settings)
{
	Transfer *transfer = pipe_allocate(sizeof(Transfer));
	CURL *handle = curl_easy_init();

	if (handle == NULL)
		pipe_out_of_memory();
	*transfer = *settings;
	transfer->handle = handle;
	if (transfer->header != NULL)
		transfer->headers = curl_slist_append(NULL, transfer->header);
	curl_easy_setopt(handle, CURLOPT_URL, transfer->url);
	curl_easy_setopt(handle, CURLOPT_HTTPHEADER, transfer->headers);
	curl_easy_setopt(handle, CURLOPT_USERAGENT, "Forage/" FORAGE_VERSION);
	curl_easy_setopt(handle, CURLOPT_ACCEPT_ENCODING, "");
	curl_easy_setopt(handle, CURLOPT_TIMEOUT_MS, transfer->timeout_ms);
	curl_easy_setopt(handle, CURLOPT_NOSIGNAL, 1L);
	curl_easy_setopt(handle, CURLOPT_ERRORBUFFER, transfer->error);
	curl_easy_setopt(handle, CURLOPT_WRITEFUNCTION, receive);
	curl_easy_setopt(handle, CURLOPT_WRITEDATA, transfer);
	curl_easy_setopt(handle, CURLOPT_PRIVATE, transfer);
	if (curl_multi_add_handle(multi, handle) != CURLM_OK)
		pipe_out_of_memory();
}

Slice
transfer_header(Transfer *transfer, const char *name, size_t nth)
{
	struct curl_header *header;

	if (curl_easy_header(transfer->handle, name, nth, CURLH_HEADER, -1, &header) != CURLHE_OK)
		return (Slice){0};
	return slice_of(header->value);
}

static void
finish(CURL *handle, CURLcode result)
{
	char *pointer;

	curl_easy_getinfo(handle, CURLINFO_PRIVATE, &pointer);

	Transfer *transfer = (Transfer *) pointer;

	transfer->result = transfer->cut ? CURLE_OK : result;
	curl_easy_getinfo(handle, CURLINFO_RESPONSE_CODE, &transfer->status);
	if (transfer->error[0] == '\0')
		snprintf(transfer->error, sizeof(transfer->error), "%s", curl_easy_strerror(result));
	curl_multi_remove_handle(multi, handle);
	transfer->done(transfer);
	curl_easy_cleanup(handle);
	curl_slist_free_all(transfer->headers);
	bytes_free(&transfer->body);
	free(transfer);
}

void
transfers_advance(void)
{
	const CURLMsg *message;
	int count;
	CURLMcode code = curl_multi_perform(multi, &count);

	if (code != CURLM_OK)
		host_fail("libcurl failed", curl_multi_strerror(code));
	while ((message = curl_multi_info_read(multi, &count)) != NULL)
		if (message->msg == CURLMSG_DONE)
			finish(message->easy_handle, message->data.result);
}

bool
transfers_wait(void)
{
	struct curl_waitfd input = {STDIN_FILENO, CURL_WAIT_POLLIN, 0};

	/* libcurl does not report a hang-up, so ask again. */
	curl_multi_poll(multi, &input, 1, 1000, NULL);
	return poll(&(struct pollfd){STDIN_FILENO, POLLIN, 0}, 1, 0) > 0;
}
