/*
 * http_pace.c
 *		A line of waiting transfers for each host name, so that one slow host holds up no other.
 */
#include <time.h>

#include "http_session.h"
#include "named.h"
#include "web_url.h"

#define DEFAULT_SLOTS 4

/* The gatherer keeps a host's pause. Ours only catches the fetches that were on their way. */
#define LONGEST_PAUSE_MS 5000

#define NEVER INT64_MAX

typedef struct Host
{
	Slice name;
	struct Host *next; /* of those that have a line */
	bool is_listed;	   /* among them */
	Line line;
	int running;
	int64_t last_end;	/* of a request */
	int64_t pause_till; /* it sent Retry-After */
} Host;

static void *hosts;
static Host *listed;
static bool has_news; /* a line has grown */

int64_t
http_now(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (int64_t) now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

Pace
http_pace(Slice fetch)
{
	int slots = (int) slice_number(field_get(fetch, "slots"));

	return (Pace){slots > 0 ? slots : DEFAULT_SLOTS, slice_number(field_get(fetch, "delay")),
				  http_now()};
}

static void
list_host(Host *host)
{
	if (host->is_listed || host->line.first == NULL)
		return;
	host->is_listed = true;
	host->next = listed;
	listed = host;
}

void
pace_add(Transfer *transfer)
{
	Host *host = named_get(&hosts, url_host(transfer->session->origin), sizeof(Host));

	transfer->host = host;
	line_add(&host->line, transfer);
	list_host(host);
	has_news = true;
}

void
pace_note_end(const Transfer *transfer)
{
	Host *host = transfer->host;
	int64_t pause = transfer->retry_after * 1000;

	host->running--;
	host->last_end = http_now();
	if (pause > 0)
		host->pause_till = host->last_end + (pause < LONGEST_PAUSE_MS ? pause : LONGEST_PAUSE_MS);
}

static int64_t
start_time(const Host *host, const Pace *pace)
{
	if (host->running >= (pace->delay > 0 ? 1 : pace->slots))
		return NEVER;
	if (pace->delay <= 0)
		return 0;

	/* The clock is rounded down. */
	return (host->last_end > pace->arrived ? host->last_end : pace->arrived) + pace->delay + 1;
}

/* Returns when its next transfer may start. */
static int64_t
advance_host(Host *host, int64_t now)
{
	for (Transfer *transfer; (transfer = host->line.first) != NULL;)
	{
		int64_t due = start_time(host, &transfer->pace);

		if (host->pause_till > now)
			transfer->ending = ENDED_DEFERRED;
		if (host->pause_till > now || session_rests(transfer))
			transfer_end(line_take(&host->line));
		else if (due > now)
			return due;
		else
		{
			host->running++;
			transfer_launch(line_take(&host->line));
		}
	}
	return NEVER;
}

int64_t
pace_advance(void)
{
	int64_t now = http_now();
	int64_t soonest = NEVER;
	Host *rest = listed;

	listed = NULL;
	has_news = false;
	while (rest != NULL)
	{
		Host *host = rest;
		int64_t due = advance_host(host, now);

		rest = host->next;
		host->is_listed = false;
		list_host(host);
		soonest = due < soonest ? due : soonest;
	}
	return has_news ? 0 : soonest - now;
}
