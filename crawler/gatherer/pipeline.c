/*
 * pipeline.c
 *		The way of one URL: protocol host, filter, and the protocol host again for its links.
 *
 * Only the fields that are a child's business are taken from its reply. So a filter that a
 * document has subverted can neither change who may read it nor send the crawl elsewhere.
 */
#include "gatherer/pipeline.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "gatherer/station.h"

/* It sees every document first, to tell its type. */
#define FIRST_FILTER "forage-filter"
#define FIRST_FILTER_PROCESSES 2

/* Protocol hosts are kept waiting while filters have this much before them. */
#define MAX_BACKLOG ((size_t) 8 * 1024 * 1024)

typedef struct Program
{
	struct Program *next;
	char *name; /* as the tables have it */
	bool is_filter;
	Station station;
} Program;

struct Pipeline
{
	Bytes settings;
	const char *program_directory;
	Program *programs;
	Program *first_filters[FIRST_FILTER_PROCESSES];
	size_t load;   /* jobs under way */
	Bytes results; /* frames */
	int64_t now;
};

static void handler_replied(Station *station, Job *job, Slice reply);
static void filter_replied(Station *station, Job *job, Slice reply);
static void program_failed(Station *station, Job *job, const char *cause, bool to_blame);

/* The settings list "handler" and "filter" fields, each a key, a space and a program. */
static Slice
program_for(const Pipeline *pipeline, const char *table, Slice wanted)
{
	Slice row;
	Slice key;

	for (Slice rest = bytes_slice(&pipeline->settings); field_next(&rest, table, &row);)
		if (slice_split(&row, " ", &key) && key.length == wanted.length && key.length > 0 &&
			memcmp(key.data, wanted.data, key.length) == 0)
			return row;
	return (Slice){0};
}

static void
write_setup(const Pipeline *pipeline, Program *program)
{
	Slice settings = bytes_slice(&pipeline->settings);
	Bytes *setup = &program->station.setup;
	size_t begun = field_begin(setup, "setup");
	Slice row;
	Slice type;

	if (!program->is_filter)
		fields_copy(setup, settings,
					NAMES("kind", "address", "private", "max_bytes", "fetch_timeout"));
	while (program->is_filter && field_next(&settings, "filter", &row))
		if (slice_split(&row, " ", &type) && slice_is(row, program->name))
			field_put(setup, "type", type);
	field_end(setup, begun);
}

static Program *
add_program(Pipeline *pipeline, Slice name, bool is_filter)
{
	Program *program = pipe_allocate(sizeof(Program));
	Station *station = &program->station;
	int64_t timeout = slice_number(field_get(bytes_slice(&pipeline->settings),
											 is_filter ? "filter_timeout" : "fetch_timeout"));
	Bytes path = {0};

	program->name = slice_copy(name);
	program->is_filter = is_filter;
	program->next = pipeline->programs;
	pipeline->programs = program;

	/* Our own programs confine themselves. */
	bool is_outside = slice_starts(name, "/");

	bytes_printf(&path, "%s/%s", pipeline->program_directory,
				 is_outside ? "forage-confine" : program->name);
	station->arguments[0] = slice_copy(bytes_slice(&path));
	if (is_outside)
	{
		station->arguments[1] = slice_copy(slice_of(is_filter ? "filter" : "handler"));
		station->arguments[2] = slice_copy(name);
	}
	bytes_free(&path);
	write_setup(pipeline, program);
	station->name = program->name;
	station->owner = pipeline;
	station->replied = is_filter ? filter_replied : handler_replied;
	station->failed = program_failed;

	/* A protocol host times its own requests, and one URL may take it several. */
	station->patience = is_filter ? timeout : 8 * timeout;
	return program;
}

static Station *
station_of(Pipeline *pipeline, Slice name, bool is_filter)
{
	for (Program *program = pipeline->programs; program != NULL; program = program->next)
		if (program->is_filter == is_filter && slice_is(name, program->name))
			return &program->station;
	return &add_program(pipeline, name, is_filter)->station;
}

static Station *
idlest_first_filter(const Pipeline *pipeline)
{
	Station *idlest = &pipeline->first_filters[0]->station;

	for (int i = 1; i < FIRST_FILTER_PROCESSES; i++)
		if (pipeline->first_filters[i]->station.backlog < idlest->backlog)
			idlest = &pipeline->first_filters[i]->station;
	return idlest;
}

static void
finish(Pipeline *pipeline, Job *job)
{
	size_t begun = field_begin(&pipeline->results, "result");

	field_printf(&pipeline->results, "id", "%" PRId64, job->id);
	bytes_add(&pipeline->results, bytes_slice(&job->result));
	field_end(&pipeline->results, begun);
	pipeline->load--;
	job_free(job);
}

/* Discards what was gathered: the item stays as it was, and the next crawl tries again. */
static void
abandon(Pipeline *pipeline, Job *job, const char *outcome, const char *cause)
{
	job->result.length = 0;
	field_put(&job->result, "outcome", slice_of(outcome));
	field_put(&job->result, "message", slice_of(cause));
	finish(pipeline, job);
}

/* Returns false, having abandoned the job, if the result could not be stored. */
static bool
keep_fields(Pipeline *pipeline, Job *job, Slice reply, const char *const *names)
{
	fields_copy(&job->result, reply, names);
	if (job->result.length < FIELD_MAX_LENGTH - 1024)
		return true;
	abandon(pipeline, job, "failed", "its text and properties are over the limit of 600 MB");
	return false;
}

static size_t
begin_request(Job *job, const char *kind)
{
	bytes_free(&job->request);

	size_t begun = field_begin(&job->request, kind);

	field_printf(&job->request, "id", "%" PRId64, job->id);
	return begun;
}

static void
request_fetch(Pipeline *pipeline, Job *job, bool whole)
{
	size_t begun = begin_request(job, "fetch");

	fields_copy(&job->request, bytes_slice(&job->entry), NAMES("url", "stamp"));
	if (whole)
		field_put_flag(&job->request, "whole");
	field_end(&job->request, begun);
	job->result.length = 0;
	job->fetched = false;
	job->may_be_head = !whole;
	station_add(job->handler, job, pipeline->now);
}

static void
handler_replied(Station *station, Job *job, Slice reply)
{
	Pipeline *pipeline = station->owner;

	if (!keep_fields(pipeline, job, reply,
					 job->fetched ? NAMES("entry")
								  : NAMES("entry", "outcome", "message", "stamp", "acl", "no_acl",
										  "name", "size", "modified", "partial", "base", "noindex",
										  "nofollow", "title", "author", "property")))
		return;
	if (job->fetched || !field_has(reply, "content"))
	{
		finish(pipeline, job);
		return;
	}

	size_t begun = begin_request(job, "filter");

	fields_copy(&job->request, reply, NAMES("name", "type", "charset", "base", "content"));
	job->may_be_head = job->may_be_head && field_has(reply, "head");
	if (job->may_be_head)
		field_put_flag(&job->request, "head");
	field_end(&job->request, begun);
	job->fetched = true;
	station_add(idlest_first_filter(pipeline), job, pipeline->now);
}

static void
pass_to_other_filter(Pipeline *pipeline, const Station *from, Job *job, Slice type)
{
	Slice program = program_for(pipeline, "filter", type);

	if (program.data != NULL && job->may_be_head)
	{
		request_fetch(pipeline, job, true);
		return;
	}
	if (program.data != NULL && strcmp(from->name, FIRST_FILTER) == 0 &&
		!slice_is(program, FIRST_FILTER))
	{
		station_add(station_of(pipeline, program, true), job, pipeline->now);
		return;
	}
	field_printf(&job->result, "partial", "no filter reads its type, %.*s",
				 (int) (type.length < 200 ? type.length : 200), type.length > 0 ? type.data : "");
	finish(pipeline, job);
}

static void
filter_replied(Station *station, Job *job, Slice reply)
{
	Pipeline *pipeline = station->owner;

	if (slice_is(field_get(reply, "outcome"), "other"))
	{
		pass_to_other_filter(pipeline, station, job, field_get(reply, "type"));
		return;
	}
	if (!keep_fields(pipeline, job, reply,
					 NAMES("filetype", "title", "author", "language", "property", "partial",
						   "noindex", "nofollow", "sign_in", "text")))
		return;

	Slice result = bytes_slice(&job->result);

	if (!field_has(reply, "link") || !field_has(result, "base") || field_has(result, "nofollow"))
	{
		finish(pipeline, job);
		return;
	}

	size_t begun = begin_request(job, "resolve");

	field_put(&job->request, "base", field_get(result, "base"));
	fields_copy(&job->request, reply, NAMES("link_base", "link"));
	field_end(&job->request, begun);
	station_add(job->handler, job, pipeline->now);
}

/* A document that breaks its filter keeps its stamp, so it is not tried again until it changes. */
static void
program_failed(Station *station, Job *job, const char *cause, bool to_blame)
{
	if (!to_blame || station == job->handler)
	{
		abandon(station->owner, job, to_blame ? "failed" : "unreachable", cause);
		return;
	}
	field_printf(&job->result, "partial", "the filter %.1000s", cause);
	finish(station->owner, job);
}

Pipeline *
pipeline_create(Slice settings, const char *program_directory)
{
	Pipeline *pipeline = pipe_allocate(sizeof(Pipeline));

	bytes_add(&pipeline->settings, settings);
	pipeline->program_directory = program_directory;
	for (int i = 0; i < FIRST_FILTER_PROCESSES; i++)
		pipeline->first_filters[i] = add_program(pipeline, slice_of(FIRST_FILTER), true);
	return pipeline;
}

void
pipeline_destroy(Pipeline *pipeline)
{
	while (pipeline->programs != NULL)
	{
		Program *program = pipeline->programs;

		pipeline->programs = program->next;
		station_close(&program->station);
		free(program->name);
		free(program);
	}
	bytes_free(&pipeline->settings);
	bytes_free(&pipeline->results);
	free(pipeline);
}

void
pipeline_add(Pipeline *pipeline, Slice entry, int64_t now)
{
	Job *job = pipe_allocate(sizeof(Job));
	Slice url = field_get(entry, "url");
	Slice scheme = {0};

	job->id = slice_number(field_get(entry, "id"));
	pipeline->load++;
	slice_split(&url, ":", &scheme);

	Slice program = program_for(pipeline, "handler", scheme);

	if (program.data == NULL)
	{
		abandon(pipeline, job, "unreachable", "no protocol handler takes its scheme");
		return;
	}

	bytes_add(&job->entry, entry);
	job->handler = station_of(pipeline, program, false);
	pipeline->now = now;
	request_fetch(pipeline, job, false);
}

static bool
is_heard(const Pipeline *pipeline, const Program *program)
{
	size_t backlog = 0;

	for (const Program *other = pipeline->programs; other != NULL; other = other->next)
		if (other->is_filter)
			backlog += other->station.backlog;
	return program->is_filter || backlog < MAX_BACKLOG;
}

void
pipeline_watch(const Pipeline *pipeline, Bytes *entries)
{
	for (const Program *program = pipeline->programs; program != NULL; program = program->next)
		if (program->station.child.pid != 0)
		{
			struct pollfd pair[2];

			child_watch(&program->station.child, is_heard(pipeline, program), pair);
			bytes_add(entries, (Slice){(const char *) pair, sizeof(pair)});
		}
}

void
pipeline_advance(Pipeline *pipeline, int64_t now)
{
	pipeline->now = now;
	for (Program *program = pipeline->programs; program != NULL; program = program->next)
		station_receive(&program->station, is_heard(pipeline, program), now);
	for (Program *program = pipeline->programs; program != NULL; program = program->next)
		station_send(&program->station, now);
}

size_t
pipeline_load(const Pipeline *pipeline)
{
	return pipeline->load;
}

Bytes *
pipeline_results(Pipeline *pipeline)
{
	return &pipeline->results;
}
