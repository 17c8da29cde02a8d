/*
 * loop.c
 *		The gatherer's loop.
 *
 * Batches are small enough that the children, working from their pipes, stay busy while one is
 * being stored. What to crawl, and what a result means, is all decided in SQL.
 */
#include "gatherer/loop.h"

#include <inttypes.h>
#include <stdlib.h>
#include <time.h>

#include "gatherer/pipeline.h"

#define BATCH_BYTES ((size_t) 1024 * 1024)
#define BATCH_DELAY_MS 50
#define POLL_MS 50

/* Claiming also renews the lease, and notices crawls that have begun or been stopped. */
#define CLAIM_INTERVAL_MS 250

/* How many entries of one crawl we hold at most, and how few make us ask for more. */
#define WINDOW 2048
#define LOW_WATER (WINDOW / 2)

typedef struct Crawl
{
	struct Crawl *next;
	int64_t source_id;
	int64_t number; /* among the crawls of that source */
	Pipeline *pipeline;
	int64_t emptied_at; /* when it last had no results waiting */
	bool is_listed;		/* in the latest claim */
} Crawl;

static const Surroundings *around;
static int64_t lease;
static Crawl *crawls;
static int64_t time_in_queries;

/* Scratch space, kept here so that it can be freed after an error. */
static Bytes statement;
static Bytes claimed;
static Bytes answer;
static Bytes scratch;

static int64_t
real_time(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return (int64_t) time.tv_sec * 1000 + time.tv_nsec / 1000000;
}

/* This clock stands still during queries, when a child may be waiting for us. */
static int64_t
now(void)
{
	return real_time() - time_in_queries;
}

/* Runs and then clears "statement". */
static Slice
run_statement(Slice parameter, Bytes *rows)
{
	int64_t started = real_time();

	rows->length = 0;
	around->query(bytes_string(&statement), parameter, rows);
	statement.length = 0;
	time_in_queries += real_time() - started;
	return bytes_slice(rows);
}

static Crawl *
open_crawl(int64_t source_id, int64_t number)
{
	Crawl *crawl;
	Slice row;

	for (crawl = crawls; crawl != NULL; crawl = crawl->next)
		if (crawl->source_id == source_id && crawl->number == number)
			return crawl;

	bytes_printf(&statement, "SELECT * FROM forage.crawl_settings(%" PRId64 ")", source_id);
	scratch.length = 0;
	bytes_add(&scratch, around->private_files);
	for (Slice rows = run_statement((Slice){0}, &answer); field_next(&rows, "row", &row);)
	{
		char *name = slice_copy(field_get(row, "name"));

		field_put(&scratch, name, field_get(row, "value"));
		free(name);
	}
	crawl = pipe_allocate(sizeof(Crawl));
	*crawl = (Crawl){.next = crawls, .source_id = source_id, .number = number, .emptied_at = now()};
	crawl->pipeline = pipeline_create(bytes_slice(&scratch), around->program_directory);
	crawls = crawl;
	return crawl;
}

static void
close_unlisted_crawls(void)
{
	for (Crawl **link = &crawls; *link != NULL;)
	{
		Crawl *crawl = *link;

		if (crawl->is_listed)
		{
			crawl->is_listed = false;
			link = &crawl->next;
			continue;
		}
		*link = crawl->next;
		pipeline_destroy(crawl->pipeline);
		free(crawl);
	}
}

/* The answer has a row for each running crawl, followed by the entries claimed from it. */
static void
claim(void)
{
	Crawl *crawl = NULL;
	Slice row;

	bytes_printf(&statement, "SELECT * FROM forage.claim(%" PRId64 ", %d)", lease, WINDOW);
	for (Slice rows = run_statement((Slice){0}, &claimed); field_next(&rows, "row", &row);)
		if (field_has(row, "source_id"))
		{
			crawl = open_crawl(slice_number(field_get(row, "source_id")),
							   slice_number(field_get(row, "number")));
			crawl->is_listed = true;
		}
		else if (crawl != NULL)
			pipeline_add(crawl->pipeline, row, now());
	close_unlisted_crawls();
}

/* Returns whether it submitted anything. */
static bool
submit_if_due(Crawl *crawl)
{
	Bytes *results = pipeline_results(crawl->pipeline);

	if (results->length == 0)
	{
		crawl->emptied_at = now();
		return false;
	}
	if (results->length < BATCH_BYTES && pipeline_load(crawl->pipeline) > 0 &&
		now() - crawl->emptied_at < BATCH_DELAY_MS)
		return false;
	bytes_printf(&statement, "SELECT forage.submit(%" PRId64 ", %" PRId64 ", %" PRId64 ", $1)",
				 lease, crawl->source_id, crawl->number);
	run_statement(bytes_slice(results), &answer);
	bytes_free(results);
	crawl->emptied_at = now();
	return true;
}

static void
wait_for_children(void)
{
	scratch.length = 0;
	for (const Crawl *crawl = crawls; crawl != NULL; crawl = crawl->next)
		pipeline_watch(crawl->pipeline, &scratch);
	poll((struct pollfd *) scratch.data, scratch.length / sizeof(struct pollfd), POLL_MS);
}

void
gatherer_loop(const Surroundings *surroundings)
{
	around = surroundings;
	bytes_printf(&statement, "SELECT forage.take_lease() AS lease");
	lease = slice_number(field_get(field_get(run_statement((Slice){0}, &answer), "row"), "lease"));
	claim();
	for (int64_t claimed_at = real_time(); crawls != NULL && around->proceed();)
	{
		bool submitted = false;
		bool hungry = false;

		for (Crawl *crawl = crawls; crawl != NULL; crawl = crawl->next)
		{
			pipeline_advance(crawl->pipeline, now());
			if (submit_if_due(crawl))
			{
				submitted = true;
				hungry |= pipeline_load(crawl->pipeline) < LOW_WATER;
			}
		}
		if (hungry || real_time() - claimed_at > CLAIM_INTERVAL_MS)
		{
			claim();
			claimed_at = real_time();
		}
		else if (!submitted)
			wait_for_children();
	}
	bytes_printf(&statement, "SELECT forage.end_lease(%" PRId64 ")", lease);
	run_statement((Slice){0}, &answer);
	gatherer_loop_cleanup();
}

void
gatherer_loop_cleanup(void)
{
	while (crawls != NULL)
		close_unlisted_crawls();
	bytes_free(&statement);
	bytes_free(&claimed);
	bytes_free(&answer);
	bytes_free(&scratch);
}
