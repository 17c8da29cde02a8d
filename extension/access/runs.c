/*
 * runs.c
 *		Inverts a table's rows within a budget of memory, through temporary files if need be.
 */
#include "postgres.h"

#include <fcntl.h>

#include "commands/progress.h"
#include "commands/tablespace.h"
#include "miscadmin.h"
#include "pgstat.h"
#include "storage/fd.h"
#include "utils/memutils.h"

#include "access/blob.h"
#include "access/handler.h"
#include "access/pending.h"
#include "access/runs.h"
#include "engine/merge.h"

#define FILE_PAGE_SIZE (BLCKSZ - READ_SLACK)
#define MAX_FAN_IN 32

typedef struct Run
{
	Source source;
	File file;
	Sink sink;
	uint8 page[FILE_PAGE_SIZE];
} Run;

#define run_of_sink(sink) ((Run *) ((char *) (sink) -offsetof(Run, sink)))

static void
fetch_page(Source *source, Reader *reader, uint64 offset)
{
	File file = ((Run *) source)->file;
	uint64 start = offset - offset % FILE_PAGE_SIZE;
	int size = (int) Min(FILE_PAGE_SIZE, source->size - start);

	if (FileRead(file, (char *) reader_room(reader), size, (off_t) start,
				 WAIT_EVENT_BUFFILE_READ) != size)
		ereport(ERROR, (errcode_for_file_access(),
						errmsg("could not read file \"%s\": %m", FilePathName(file))));
	reader->data = reader->page;
	reader->start = start;
	reader->length = size;
}

static void
store_page(Sink *sink)
{
	File file = run_of_sink(sink)->file;

	if (FileWrite(file, (char *) sink->page, (int) sink->used, (off_t) sink->stored,
				  WAIT_EVENT_BUFFILE_WRITE) != (int) sink->used)
		ereport(ERROR, (errcode_for_file_access(),
						errmsg("could not write to file \"%s\": %m", FilePathName(file))));
}

static Source *
read_back(Sink *sink)
{
	Run *run = run_of_sink(sink);

	store_page(sink);
	run->source.size = sink_offset(sink);
	return &run->source;
}

static Run *
open_run(Relation index, File file)
{
	Run *run = palloc(sizeof(Run));

	run->source = (Source){
		.name = RelationGetRelationName(index), .size = FileSize(file), .fetch = fetch_page};
	run->file = file;
	run->sink = (Sink){.page = run->page,
					   .page_size = FILE_PAGE_SIZE,
					   .store = store_page,
					   .read_back = read_back};
	return run;
}

static Run *
create_private_run(Relation index)
{
	PrepareTempTablespaces();
	return open_run(index, OpenTemporaryFile(false));
}

void
builder_begin(Builder *builder, Relation index, Size budget)
{
	*builder = (Builder){.index = index, .shape = shape_of(index), .budget = budget};
	builder->row_context =
		AllocSetContextCreate(CurrentMemoryContext, "forage build row", ALLOCSET_DEFAULT_SIZES);
}

void
builder_spill(Builder *builder)
{
	Run *run;

	if (builder->inverter == NULL)
		return;
	if (builder->files == NULL)
		run = create_private_run(builder->index);
	else
		run = open_run(builder->index,
					   FileSetCreate(builder->files,
									 psprintf("%u", pg_atomic_fetch_add_u32(builder->nfiles, 1))));
	inverter_write(builder->inverter, &run->sink, true);
	inverter_free(builder->inverter);
	builder->inverter = NULL;
	read_back(&run->sink);
	if (builder->files == NULL)
		builder->runs = lappend(builder->runs, run);
	else
	{
		FileClose(run->file);
		pfree(run);
	}
}

void
builder_add(Relation index, ItemPointer tid, Datum *values, bool *isnull, bool alive, void *arg)
{
	Builder *builder = arg;
	MemoryContext previous = MemoryContextSwitchTo(builder->row_context);
	ColumnValue row[MAX_COLUMNS];

	row_of_datums(&builder->shape->fields, values, isnull, row);
	fields_require_whole(&builder->shape->fields, row);
	MemoryContextSwitchTo(builder->row_context->parent);
	if (builder->inverter == NULL)
		builder->inverter = inverter_create(&builder->shape->layout);
	inverter_add(builder->inverter, address_of(tid), row);
	builder->nrows++;
	MemoryContextReset(builder->row_context);
	if (inverter_is_full(builder->inverter, builder->budget))
		builder_spill(builder);
	MemoryContextSwitchTo(previous);
}

void
builder_collect(Builder *builder, FileSet *files, uint32 nfiles)
{
	for (uint32 i = 0; i < nfiles; i++)
		builder->runs =
			lappend(builder->runs,
					open_run(builder->index, FileSetOpen(files, psprintf("%u", i), O_RDONLY)));
}

/* Merges some of the runs, and closes them. */
static void
merge_runs(Builder *builder, int from, int count, Sink *sink, bool draft)
{
	MemoryContext previous = MemoryContextSwitchTo(builder->row_context);
	const Layout *layout = &builder->shape->layout;
	Part parts[MAX_FAN_IN] = {0};

	for (int i = 0; i < count; i++)
		parts[i] = (Part){segment_open(list_nth(builder->runs, from + i), layout), NULL};
	merge_parts(parts, count, layout, sink, draft);
	for (int i = 0; i < count; i++)
		FileClose(((Run *) list_nth(builder->runs, from + i))->file);
	MemoryContextSwitchTo(previous);
	MemoryContextReset(builder->row_context);
}

static void
reduce_runs(Builder *builder)
{
	List *merged = NIL;

	for (int from = 0; from < list_length(builder->runs); from += MAX_FAN_IN)
	{
		Run *run = create_private_run(builder->index);

		merge_runs(builder, from, Min(MAX_FAN_IN, list_length(builder->runs) - from), &run->sink,
				   true);
		merged = lappend(merged, read_back(&run->sink));
	}
	list_free_deep(builder->runs);
	builder->runs = merged;
}

void
builder_finish(Builder *builder)
{
	check_row_count(builder->index, builder->nrows);
	pgstat_progress_update_param(PROGRESS_CREATEIDX_SUBPHASE, PHASE_WRITING);
	if (builder->runs == NIL)
	{
		if (builder->inverter != NULL)
			shadow_write(builder->index, builder->inverter, 0);
		return;
	}
	builder_spill(builder);
	while (list_length(builder->runs) > MAX_FAN_IN)
		reduce_runs(builder);

	Sink *sink = blob_create(builder->index);

	merge_runs(builder, 0, list_length(builder->runs), sink, false);
	segment_publish(builder->index, blob_finish(sink), (uint32) builder->nrows, 0);
}
