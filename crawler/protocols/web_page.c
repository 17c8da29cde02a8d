/*
 * web_page.c
 *		Asks for a page, and turns the answer into a reply.
 *
 * A stamp is a hash of all else that decides the reply (who asks, the bounds, the route), a space,
 * and a validator: the header that asks whether the page has changed, or else a hash of the page.
 */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "directives.h"
#include "host.h"
#include "http_form.h"
#include "web.h"
#include "web_sitemap.h"
#include "web_url.h"

#define CONTEXT_LENGTH 17
#define MAX_VALIDATOR_BYTES 1024
#define LONGEST_CRAWL_DELAY_MS 30000

static int64_t max_bytes;
static int64_t longest_crawl_delay;

void
pages_set_up(Slice setup)
{
	int64_t timeout = slice_number(field_get(setup, "fetch_timeout"));

	max_bytes = slice_number(field_get(setup, "max_bytes"));

	/* The gatherer takes a long silence for a hang. */
	longest_crawl_delay = timeout < LONGEST_CRAWL_DELAY_MS ? timeout : LONGEST_CRAWL_DELAY_MS;
}

static const char *
context_of(const Fetch *fetch, char context[CONTEXT_LENGTH + 1])
{
	uint64_t hash = bounds_version() + route_number(fetch->route);

	snprintf(context, CONTEXT_LENGTH + 1, "%016" PRIx64 " ",
			 slice_hash(hash, session_identity(fetch->site->session)));
	return context;
}

Fetch *
fetch_create(Slice fields, Site *site)
{
	Fetch *fetch = pipe_allocate(sizeof(Fetch));
	Slice stamp = field_get(fields, "stamp");
	char context[CONTEXT_LENGTH + 1];

	fetch->site = site;
	fetch->id = slice_copy(field_get(fields, "id"));
	fetch->url = slice_copy(field_get(fields, "url"));
	fetch->route = route_of(field_get(fields, "route"));
	fetch->pace = http_pace(fields);
	fetch->was_known = stamp.length > 0;

	bool holds = !field_has(fields, "full") && slice_starts(stamp, context_of(fetch, context));

	fetch->validator = slice_copy(holds ? slice_after(stamp, CONTEXT_LENGTH) : (Slice){0});
	return fetch;
}

void
fetch_finish(Fetch *fetch)
{
	size_t begun = field_begin(&host_output, "result");

	field_put(&host_output, "id", slice_of(fetch->id));
	bytes_add(&host_output, bytes_slice(&fetch->reply));
	field_end(&host_output, begun);
	free(fetch->id);
	free(fetch->url);
	free(fetch->validator);
	bytes_free(&fetch->target);
	bytes_free(&fetch->reply);
	free(fetch);
}

static void
begin_reply(Fetch *fetch, const char *outcome)
{
	fetch->reply.length = 0;
	field_put(&fetch->reply, "outcome", slice_of(outcome));
}

void
fetch_finish_as(Fetch *fetch, const char *outcome, const char *message)
{
	begin_reply(fetch, outcome);
	field_put(&fetch->reply, "message", slice_of(message));
	fetch_finish(fetch);
}

static void
put_failure(Fetch *fetch, const Transfer *transfer, const char *outcome, const char *preface)
{
	begin_reply(fetch, transfer->ending == ENDED_DEFERRED ? "deferred" : outcome);
	field_printf(&fetch->reply, "message", "%s%s", preface, transfer->error);
	transfer_put_retry(transfer, &fetch->reply);
}

void
fetch_finish_like(Fetch *fetch, const Transfer *transfer, const char *outcome, const char *preface)
{
	put_failure(fetch, transfer, outcome, preface);
	fetch_finish(fetch);
}

const char *
validator_header(const char *validator)
{
	return strncmp(validator, "If-", 3) == 0 ? validator : NULL;
}

static time_t
date_of(const Transfer *transfer, const char *header)
{
	Slice date = transfer_header(transfer, header, 0);

	return date.data != NULL ? curl_getdate(date.data, NULL) : -1;
}

static void
make_validator(Bytes *validator, const Transfer *transfer, time_t modified)
{
	Slice tag = transfer_header(transfer, "ETag", 0);
	time_t now = modified >= 0 ? date_of(transfer, "Date") : -1;

	/* Validators often count whole seconds, and so miss a second change within one. */
	bool too_fresh = now >= 0 && modified >= now;

	if (!too_fresh && tag.length > 0 && tag.length < MAX_VALIDATOR_BYTES)
		bytes_printf(validator, "If-None-Match: %s", tag.data);
	else if (!too_fresh && modified >= 0)
		bytes_printf(validator, "If-Modified-Since: %.100s",
					 transfer_header(transfer, "Last-Modified", 0).data);
	else
		bytes_printf(validator, "#%" PRIx64,
					 slice_hash(slice_hash(0, transfer_header(transfer, "X-Robots-Tag", 0)),
								bytes_slice(&transfer->body)));
}

/* We cannot tell who else may see what a site shows to someone who has signed in. */
static void
put_acl(Fetch *fetch)
{
	if (session_method(fetch->site->session).data == NULL)
		field_put(&fetch->reply, "acl", slice_of("+everyone"));
	else
		field_put(&fetch->reply, "no_acl", slice_of("it was fetched with credentials"));
}

static void
put_content_type(Bytes *reply, Slice header)
{
	Slice part;
	Slice name;

	if (slice_split(&header, ";", &part))
		field_put(reply, "type", slice_trim(part));
	while (slice_split(&header, ";", &part))
		if (slice_split(&part, "=", &name) && slice_among(slice_trim(name), NAMES("charset")))
			field_put(reply, "charset", slice_trim(part));
}

static void
put_document(Fetch *fetch, const Transfer *transfer, time_t modified)
{
	Bytes *reply = &fetch->reply;
	Route from = route_from(fetch->route, transfer->scope);
	size_t name = field_begin(reply, "name");
	Slice directives;

	url_add_name(reply, slice_of(fetch->url));
	field_end(reply, name);

	/* This comes back with the page's links. */
	field_printf(reply, "base", "%s#%d", fetch->url, route_number(from));
	put_content_type(reply, transfer_header(transfer, "Content-Type", 0));
	for (size_t i = 0; (directives = transfer_header(transfer, "X-Robots-Tag", i)).data; i++)
		directives_put(reply, directives);
	if (modified >= 0)
		field_printf(reply, "modified", "%jd", (intmax_t) modified);
	if (transfer->cut || transfer->body.length > (size_t) max_bytes)
	{
		field_put(reply, "size", transfer_header(transfer, "Content-Length", 0));
		field_printf(reply, "partial", "it is larger than max_bytes (%" PRId64 ")", max_bytes);
		return;
	}
	field_printf(reply, "size", "%zu", transfer->body.length);
	field_put(reply, "content", bytes_slice(&transfer->body));
}

static bool
has_type(const Transfer *transfer, const char *word)
{
	const char *type = transfer_header(transfer, "Content-Type", 0).data;

	return type != NULL && strcasestr(type, word) != NULL;
}

static bool
put_sitemap(Fetch *fetch, const Transfer *transfer)
{
	Slice page = slice_of(fetch->url);
	Route from = route_from(fetch->route, transfer->scope);
	Sitemap sitemap;
	Bytes url = {0};
	Slice written;

	if (!(from.is_sitemap || bounds_is_start(page) ||
		  (has_type(transfer, "/xml") && from.hops == 0)) ||
		!sitemap_read(bytes_slice(&transfer->body), from.is_sitemap, &sitemap))
		return false;
	from.is_sitemap = true;
	begin_reply(fetch, "skipped");
	field_printf(&fetch->reply, "message", "it is a sitemap, of which %d addresses were read%s%s",
				 sitemap.count, sitemap.fault ? ": " : "", sitemap.fault ? sitemap.fault : "");
	for (Slice rest = bytes_slice(&sitemap.urls); field_next(&rest, "url", &written);)
	{
		if (!url_follow(page, written, &url))
			continue;
		if (sitemap.is_index)
			bounds_put_sitemap(&fetch->reply, from, bytes_slice(&url));
		else
			bounds_put_link(&fetch->reply, page, from, bytes_slice(&url), (Slice){0});
	}
	bytes_free(&sitemap.urls);
	bytes_free(&url);
	return true;
}

/* A start address leads to its site's sitemaps, unless it is one. */
static void
put_site_sitemaps(Fetch *fetch)
{
	Slice url = slice_of(fetch->url);

	if (bounds_is_start(url) && !slice_among(slice_extension(url), NAMES("xml", "gz")))
		bytes_add(&fetch->reply, bytes_slice(&fetch->site->sitemaps));
}

static void
put_page(Fetch *fetch, const Transfer *transfer, Bytes *validator)
{
	time_t modified = transfer->status == 304 ? -1 : date_of(transfer, "Last-Modified");
	char context[CONTEXT_LENGTH + 1];

	if (transfer->status == 304)
		bytes_add(validator, slice_of(fetch->validator));
	else
		make_validator(validator, transfer, modified);

	if (transfer->status == 304 ||
		(fetch->validator[0] == '#' && slice_is(bytes_slice(validator), fetch->validator)))
	{
		begin_reply(fetch, "unchanged");
		put_acl(fetch);
	}
	else if (put_sitemap(fetch, transfer))
		;
	else if (fetch->route.is_sitemap)
	{
		begin_reply(fetch, "skipped");
		field_put(&fetch->reply, "message", slice_of("it was named as a sitemap, and is none"));
	}
	else
	{
		begin_reply(fetch, "document");
		put_acl(fetch);
		put_document(fetch, transfer, modified);
	}
	field_printf(&fetch->reply, "stamp", "%s%s", context_of(fetch, context),
				 bytes_string(validator));
	put_site_sitemaps(fetch);
}

static void
put_redirect(Fetch *fetch, const Transfer *transfer)
{
	Route from = route_from(fetch->route, transfer->scope);
	Bytes *reply = &fetch->reply;
	bool is_web = transfer_redirect_target(transfer, &fetch->target);
	const char *target = bytes_string(&fetch->target);

	begin_reply(fetch, fetch->answer == ANSWER_MOVED ? "moved" : "diverted");
	if (!is_web)
		field_printf(reply, "message", "it redirects to something that is not a web page");
	else if (strcmp(target, fetch->url) == 0)
		field_printf(reply, "message", "it redirects to itself");
	else if (from.is_sitemap ||
			 bounds_put_link(reply, slice_of(fetch->url), from, slice_of(target), (Slice){0}))
	{
		if (from.is_sitemap)
			bounds_put_sitemap(reply, from, slice_of(target));
		field_printf(reply, "message", "it redirects to %s", target);
		put_acl(fetch);
		put_site_sitemaps(fetch);
	}
	else
		field_printf(reply, "message", "it redirects outside the start addresses, to %s", target);
}

Answer
answer_of(const Transfer *transfer)
{
	long status = transfer->ending == ENDED_ANSWERED ? transfer->status : 0;
	const char *outcome = transfer_outcome(transfer);

	if (status == 200 || status == 203)
		return has_type(transfer, "html") && form_is_in(bytes_slice(&transfer->body)) ? ANSWER_FORM
																					  : ANSWER_PAGE;
	if (status == 304 && transfer->header != NULL)
		return ANSWER_PAGE;
	if (transfer_is_redirect(transfer))
		return status == 301 || status == 308 ? ANSWER_MOVED : ANSWER_DIVERTED;
	return strcmp(outcome, "gone") == 0		 ? ANSWER_GONE
		   : strcmp(outcome, "refused") == 0 ? ANSWER_REFUSED
											 : ANSWER_NONE;
}

static void
page_done(Transfer *transfer)
{
	Fetch *fetch = transfer->owner;
	Bytes validator = {0};

	fetch->site->running--;
	fetch->answer = answer_of(transfer);
	fetch->status = transfer->status;
	fetch->target.length = 0;
	if (fetch->answer == ANSWER_PAGE || fetch->answer == ANSWER_FORM)
		put_page(fetch, transfer, &validator);
	else if (transfer_is_redirect(transfer))
		put_redirect(fetch, transfer);
	else
		put_failure(fetch, transfer, transfer_outcome(transfer), "");
	witness_judge(fetch, bytes_string(&validator));
	bytes_free(&validator);
}

void
page_request(Fetch *fetch)
{
	Site *site = fetch->site;

	/* A delay that the administrator has set takes the place of the site's own. */
	if (fetch->pace.delay == 0 && site->robots.delay > 0)
	{
		fetch->pace.delay =
			site->robots.delay < longest_crawl_delay ? site->robots.delay : longest_crawl_delay;
		fetch->pace.arrived = 0;
	}
	site->running++;
	transfer_start(&(Transfer){.session = site->session,
							   .url = fetch->url,
							   .header = validator_header(fetch->validator),
							   .max_bytes = fetch->route.is_sitemap ? SITEMAP_MAX_BYTES + 1
																	: (size_t) max_bytes,
							   .pace = fetch->pace,
							   .reach = bounds_reach(slice_of(fetch->url), fetch->route),
							   .owner = fetch,
							   .done = page_done});
}
