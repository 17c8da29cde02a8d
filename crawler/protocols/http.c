/*
 * http.c
 *		forage-http: the protocol host for http:// and https:// addresses.
 *
 * Each site has a line of waiting requests, which moves once its robots.txt has been read. A
 * redirect is reported like a link, so every hop passes the same checks as any other URL.
 */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "directives.h"
#include "host.h"
#include "http_transfer.h"
#include "robots.h"
#include "sandbox.h"
#include "web_url.h"

#define REQUESTS_A_SITE 4
#define MAX_ROBOTS_REDIRECTS 5

/* After this many requests in a row without a proper answer, a site is left until the next crawl.
 */
#define MAX_MISSES 8

typedef struct Site Site;

typedef struct Request
{
	struct Request *next;
	Site *site;
	char *id;
	char *url;
	char *stamp; /* from the last crawl, or empty */
} Request;

struct Site
{
	Site *next;
	char *origin;
	Request *first; /* the line */
	Request *last;
	int running;		 /* transfers */
	int robots_requests; /* made so far */
	bool robots_known;
	Bytes rules;  /* from robots.txt */
	int misses;	  /* in a row */
	Bytes outage; /* why it is being left alone, if it is */
};

static Slice setup;
static Bytes starts; /* canonical "address" fields */
static Site *sites;
static int64_t max_bytes;
static long timeout_ms;

static void serve(Site *site);

static bool
is_in_bounds(Slice url)
{
	Slice start;

	for (Slice rest = bytes_slice(&starts); field_next(&rest, "address", &start);)
		if (url_is_under(url, start))
			return true;
	return false;
}

static void
reply_briefly(Slice id, const char *outcome, const char *message)
{
	size_t begun = host_begin_result(id, outcome);

	field_put(&host_output, "message", slice_of(message));
	field_end(&host_output, begun);
}

static void
request_free(Request *request)
{
	free(request->id);
	free(request->url);
	free(request->stamp);
	free(request);
}

static bool
is_redirect(long status)
{
	return status == 301 || status == 302 || status == 303 || status == 307 || status == 308;
}

static bool
redirect_target(Transfer *transfer, Bytes *target)
{
	Slice location = transfer_header(transfer, "Location", 0);
	char *url;

	curl_easy_getinfo(transfer->handle, CURLINFO_EFFECTIVE_URL, &url);
	return location.data != NULL && url_resolve(slice_of(url), location, target);
}

static void
describe_failure(Bytes *out, const Transfer *transfer)
{
	if (transfer->result == CURLE_OPERATION_TIMEDOUT)
		bytes_printf(out, "no complete answer within fetch_timeout (%g s)",
					 (double) timeout_ms / 1000);
	else if (transfer->result != CURLE_OK)
		bytes_add(out, slice_of(transfer->error));
	else
		bytes_printf(out, "the server answered with status %ld", transfer->status);
}

static const char *
outcome_of(const Transfer *transfer)
{
	long status = transfer->status;

	if (status == 0 || status == 429 || status == 502 || status == 503 || status == 504)
		return "unreachable";
	if (status == 404 || status == 410)
		return "gone";
	if (status == 401 || status == 403 || status == 451)
		return "refused";
	return "failed";
}

/* A stamp is the header that asks whether the page has changed, or else a hash of the page. */
static void
make_stamp(Bytes *stamp, Transfer *transfer, time_t modified)
{
	Slice tag = transfer_header(transfer, "ETag", 0);
	Slice date = transfer_header(transfer, "Date", 0);

	/* Validators often count whole seconds, and so miss a second change within one. */
	bool too_fresh = modified >= 0 && date.data && modified >= curl_getdate(date.data, NULL);

	if (too_fresh || (tag.length == 0 && modified < 0))
	{
		uint64_t hash = slice_hash(0, transfer_header(transfer, "X-Robots-Tag", 0));

		bytes_printf(stamp, "#%" PRIx64, slice_hash(hash, bytes_slice(&transfer->body)));
	}
	else if (tag.length > 0)
		bytes_printf(stamp, "If-None-Match: %s", tag.data);
	else
		bytes_printf(stamp, "If-Modified-Since: %s",
					 transfer_header(transfer, "Last-Modified", 0).data);
}

static void
put_content_type(Slice header)
{
	Slice part;
	Slice name;

	if (slice_split(&header, ";", &part))
		field_put(&host_output, "type", slice_trim(part));
	while (slice_split(&header, ";", &part))
		if (slice_split(&part, "=", &name) && slice_among(slice_trim(name), NAMES("charset")))
			field_put(&host_output, "charset", slice_trim(part));
}

static void
put_document(const Request *request, Transfer *transfer, time_t modified)
{
	size_t name = field_begin(&host_output, "name");
	Slice directives;

	url_add_name(&host_output, slice_of(request->url));
	field_end(&host_output, name);
	field_put(&host_output, "base", slice_of(request->url));
	put_content_type(transfer_header(transfer, "Content-Type", 0));
	for (size_t i = 0; (directives = transfer_header(transfer, "X-Robots-Tag", i)).data; i++)
		directives_put(&host_output, directives);
	if (modified >= 0)
		field_printf(&host_output, "modified", "%jd", (intmax_t) modified);
	if (transfer->cut)
	{
		field_put(&host_output, "size", transfer_header(transfer, "Content-Length", 0));
		field_printf(&host_output, "partial", "it is larger than max_bytes (%" PRId64 ")",
					 max_bytes);
		return;
	}
	field_printf(&host_output, "size", "%zu", transfer->body.length);
	field_put(&host_output, "content", bytes_slice(&transfer->body));
}

static void
reply_page(const Request *request, Transfer *transfer)
{
	Slice date = transfer_header(transfer, "Last-Modified", 0);
	time_t modified = date.data ? curl_getdate(date.data, NULL) : -1;
	Bytes stamp = {0};

	if (transfer->status == 304)
		bytes_add(&stamp, slice_of(request->stamp));
	else
		make_stamp(&stamp, transfer, modified);

	bool unchanged = transfer->status == 304 ||
					 (request->stamp[0] == '#' && slice_is(bytes_slice(&stamp), request->stamp));
	size_t begun = host_begin_result(slice_of(request->id), unchanged ? "unchanged" : "document");

	field_put(&host_output, "stamp", bytes_slice(&stamp));
	field_put(&host_output, "acl", slice_of("+everyone"));
	if (!unchanged)
		put_document(request, transfer, modified);
	field_end(&host_output, begun);
	bytes_free(&stamp);
}

static void
reply_redirect(const Request *request, Transfer *transfer)
{
	bool permanent = transfer->status == 301 || transfer->status == 308;
	size_t begun = host_begin_result(slice_of(request->id), permanent ? "moved" : "diverted");
	Bytes target = {0};

	if (!redirect_target(transfer, &target))
		field_printf(&host_output, "message", "it redirects to something that is not a web page");
	else if (!is_in_bounds(bytes_slice(&target)))
		field_printf(&host_output, "message", "it redirects outside the start addresses, to %s",
					 bytes_string(&target));
	else if (strcmp(bytes_string(&target), request->url) == 0)
		field_printf(&host_output, "message", "it redirects to itself");
	else
	{
		field_printf(&host_output, "message", "it redirects to %s", bytes_string(&target));
		host_put_entry(bytes_slice(&target));
	}
	field_end(&host_output, begun);
	bytes_free(&target);
}

static void
page_done(Transfer *transfer)
{
	Request *request = transfer->owner;
	Site *site = request->site;
	long status = transfer->result == CURLE_OK ? transfer->status : 0;
	Bytes message = {0};

	if (status == 200 || status == 203 || (status == 304 && request->stamp[0] != '\0'))
		reply_page(request, transfer);
	else if (is_redirect(status))
		reply_redirect(request, transfer);
	else
	{
		describe_failure(&message, transfer);
		reply_briefly(slice_of(request->id), outcome_of(transfer), bytes_string(&message));
	}

	/* A run of broken pages says nothing of the site, but silence or "too many requests" does. */
	site->misses = transfer->status == 0 || transfer->status == 429 ? site->misses + 1 : 0;
	if (site->misses == MAX_MISSES && site->outage.length == 0)
		bytes_printf(&site->outage, "not tried, after %d requests in a row ended thus: %s",
					 MAX_MISSES, bytes_string(&message));
	bytes_free(&message);
	request_free(request);
	site->running--;
	serve(site);
}

static void request_robots(Site *site, const char *url);

static bool
follow_robots_redirect(Site *site, Transfer *transfer)
{
	Bytes target = {0};
	Slice host = url_host(slice_of(site->origin));
	bool follow =
		site->robots_requests <= MAX_ROBOTS_REDIRECTS && redirect_target(transfer, &target);

	if (follow)
	{
		Slice url = bytes_slice(&target);
		Slice other = url_host(url);

		follow = other.length == host.length && memcmp(other.data, host.data, host.length) == 0 &&
				 (url_port(url) == url_port(slice_of(site->origin)) || url_port(url) == 443);
	}
	if (follow)
		request_robots(site, bytes_string(&target));
	bytes_free(&target);
	return follow;
}

/* A robots.txt that is missing allows all, and one that cannot be reached allows nothing. */
static void
robots_done(Transfer *transfer)
{
	Site *site = transfer->owner;

	if (transfer->result != CURLE_OK || transfer->status >= 500 || transfer->status == 429)
	{
		if (transfer->status != 0)
			bytes_add(&site->outage, slice_of("robots.txt could not be read: "));
		describe_failure(&site->outage, transfer);
	}
	else if (is_redirect(transfer->status) && follow_robots_redirect(site, transfer))
		return;
	else if (transfer->status / 100 == 2)
	{
		Slice text = bytes_slice(&transfer->body);

		/* Half a rule would say something else than the whole. */
		while (transfer->cut && text.length > 0 && text.data[text.length - 1] != '\n')
			text.length--;
		robots_parse(text, &site->rules);
	}
	site->robots_known = true;
	serve(site);
}

static void
request_robots(Site *site, const char *url)
{
	site->robots_requests++;
	transfer_start(&(Transfer){.url = url,
							   .max_bytes = ROBOTS_MAX_BYTES,
							   .timeout_ms = timeout_ms,
							   .owner = site,
							   .done = robots_done});
}

static void
serve(Site *site)
{
	while (site->robots_known && site->first != NULL && site->running < REQUESTS_A_SITE)
	{
		Request *request = site->first;

		site->first = request->next;
		if (site->outage.length > 0)
			reply_briefly(slice_of(request->id), "unreachable", bytes_string(&site->outage));
		else if (!robots_allow(bytes_slice(&site->rules), url_target(slice_of(request->url))))
			reply_briefly(slice_of(request->id), "skipped", "robots.txt disallows it");
		else
		{
			site->running++;
			transfer_start(&(Transfer){.url = request->url,
									   .header = request->stamp[0] == 'I' ? request->stamp : NULL,
									   .max_bytes = max_bytes,
									   .timeout_ms = timeout_ms,
									   .owner = request,
									   .done = page_done});
			continue;
		}
		request_free(request);
	}
}

static Site *
site_of(Slice url)
{
	Slice origin = url_origin(url);
	Bytes robots = {0};
	Site *site;

	for (site = sites; site != NULL; site = site->next)
		if (slice_is(origin, site->origin))
			return site;
	site = pipe_allocate(sizeof(Site));
	site->origin = slice_copy(origin);
	site->next = sites;
	sites = site;
	bytes_printf(&robots, "%s/robots.txt", site->origin);
	request_robots(site, bytes_string(&robots));
	bytes_free(&robots);
	return site;
}

static void
join_line(Slice id, Slice url, Slice stamp)
{
	Request *request = pipe_allocate(sizeof(Request));
	Site *site = site_of(url);

	request->site = site;
	request->id = slice_copy(id);
	request->url = slice_copy(url);
	request->stamp = slice_copy(stamp);
	if (site->first == NULL)
		site->first = request;
	else
		site->last->next = request;
	site->last = request;
	serve(site);
}

static void
fetch(Slice fields)
{
	Slice id = field_get(fields, "id");
	Slice url = field_get(fields, "url");
	Bytes canonical = {0};

	if (!url_resolve((Slice){0}, url, &canonical))
		reply_briefly(id, "failed", "it is not a valid URL");
	else if (!slice_is(url, bytes_string(&canonical)))
	{
		size_t begun = host_begin_result(id, "moved");

		host_put_entry(bytes_slice(&canonical));
		field_end(&host_output, begun);
	}
	else if (!is_in_bounds(url))
		reply_briefly(id, "skipped", "it is not under a start address");
	else if (url_objection(url) != NULL)
		reply_briefly(id, "skipped", url_objection(url));
	else
		join_line(id, url, field_has(fields, "full") ? (Slice){0} : field_get(fields, "stamp"));
	bytes_free(&canonical);
}

static void
resolve(Slice fields)
{
	size_t begun = host_begin_result(field_get(fields, "id"), "links");
	Slice page = field_get(fields, "base");
	Bytes base = {0};
	Bytes url = {0};
	Slice link;

	if (url_resolve(page, field_get(fields, "link_base"), &base))
		page = bytes_slice(&base);
	while (field_next(&fields, "link", &link))
		if (url_resolve(page, link, &url) && is_in_bounds(bytes_slice(&url)))
			host_put_entry(bytes_slice(&url));
	field_end(&host_output, begun);
	bytes_free(&base);
	bytes_free(&url);
}

static void
set_up(void)
{
	Bytes url = {0};
	Slice address;

	sandbox_begin(SANDBOX_FILES | SANDBOX_NETWORK);
	setup = host_setup();
	max_bytes = slice_number(field_get(setup, "max_bytes"));
	timeout_ms = slice_number(field_get(setup, "fetch_timeout"));
	for (Slice rest = setup; field_next(&rest, "address", &address);)
		if (url_resolve((Slice){0}, address, &url))
		{
			field_put(&starts, "address", bytes_slice(&url));
			sandbox_allow_port(url_port(bytes_slice(&url)));
		}
	bytes_free(&url);
	sandbox_allow_port(53);	 /* long DNS answers */
	sandbox_allow_port(443); /* robots.txt that has moved to https */
	sandbox_allow_system();
	sandbox_enter();
	transfers_init();
	host_ready();
}

int
main(void)
{
	set_up();
	for (;;)
	{
		Field request;

		while (host_take(&request))
			if (slice_is(request.name, "resolve"))
				resolve(request.value);
			else
				fetch(request.value);
		transfers_advance();
		host_flush();
		if (transfers_wait())
			host_read();
	}
}
