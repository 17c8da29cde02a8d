/*
 * watcher.c
 *		Collects what a watching protocol handler reports, and why it has stopped.
 */
#include "gatherer/watcher.h"

/* Past this the handler is kept waiting. If it loses track meanwhile, it asks for a rescan. */
#define MAX_REPORTS ((size_t) 1024 * 1024)

static void
report(Watcher *watcher, Slice change, const char *name, Slice value)
{
	size_t begun = field_begin(&watcher->reports, "result");

	fields_copy(&watcher->reports, change, NAMES("url", "folder", "is_folder"));
	field_put(&watcher->reports, name, value);
	field_end(&watcher->reports, begun);
}

void
watcher_open(Watcher *watcher, Slice settings, const char *program_directory)
{
	Bytes setup = {0};
	Bytes cause = {0};

	bytes_add(&setup, settings);
	field_put_flag(&setup, "watch");
	*watcher = (Watcher){.program = program_create(field_get(settings, "watcher"), false,
												   program_directory, bytes_slice(&setup), 0)};
	if (child_start(&watcher->child, watcher->program->arguments, false, &cause))
		bytes_add(&watcher->child.unsent, bytes_slice(&watcher->program->setup));
	else
		report(watcher, (Slice){0}, "problem", bytes_slice(&cause));
	bytes_free(&setup);
	bytes_free(&cause);
}

void
watcher_close(Watcher *watcher)
{
	child_stop(&watcher->child);
	programs_destroy(watcher->program);
	bytes_free(&watcher->reports);
}

static void
give_up(Watcher *watcher, Slice reason)
{
	Bytes cause = {0};

	child_give_up(&watcher->child, watcher->program->name, reason, &cause);
	report(watcher, (Slice){0}, "problem", bytes_slice(&cause));
	bytes_free(&cause);
}

void
watcher_advance(Watcher *watcher)
{
	FieldStatus status;
	Field frame;

	if (watcher->child.pid == 0 || watcher->reports.length > MAX_REPORTS)
		return;
	child_send(&watcher->child);

	bool alive = child_receive(&watcher->child);

	while ((status = child_take(&watcher->child, &frame)) == FIELD_OK &&
		   !slice_is(frame.name, "error"))
		if (slice_is(frame.name, "change"))
			report(watcher, frame.value, "", (Slice){0});
		else if (slice_is(frame.name, "rescan"))
			report(watcher, (Slice){0}, "rescan", slice_of(""));

	if (status == FIELD_OK)
		give_up(watcher, frame.value);
	else if (status == FIELD_MALFORMED)
		give_up(watcher, slice_of("broke the pipe protocol"));
	else if (!alive)
		give_up(watcher, (Slice){0});
}

void
watcher_watch(const Watcher *watcher, Bytes *entries)
{
	child_watch(&watcher->child, watcher->reports.length <= MAX_REPORTS, entries);
}
