/*
 * runs.c
 *		Inverts a table's rows within a budget of memory, through temporary files if need be.
 */
#include "postgres.h"

#include "commands/progress.h"
#include "miscadmin.h"
#include "pgstat.h"
#include "utils/memutils.h"

#include "access/blob.h"
#include "access/handler.h"
#include "access/pending.h"
#include "access/runs.h"
#include "access/spill.h"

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
	if (builder->inverter == NULL)
		return;

	Sink *sink = builder->files == NULL
					 ? spill_create(builder->index)
					 : spill_create_shared(builder->index, builder->files,
										   run_name(pg_atomic_fetch_add_u32(builder->nfiles, 1)));

	inverter_write(builder->inverter, sink, true);
	inverter_free(builder->inverter);
	builder->inverter = NULL;
	if (builder->files == NULL)
		builder->runs = lappend(builder->runs, sink->read_back(sink));
	else
		spill_finish_shared(sink);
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

Part *
runs_open(Relation index, const List *runs)
{
	Part *parts = palloc0(list_length(runs) * sizeof(Part));

	for (int i = 0; i < list_length(runs); i++)
		parts[i].segment = segment_open(list_nth(runs, i), &shape_of(index)->layout);
	return parts;
}

void
runs_close(const List *runs)
{
	for (int i = 0; i < list_length(runs); i++)
		spill_close(list_nth(runs, i));
}

void
runs_merge(Relation index, const List *runs, Sink *sink, bool draft, Crew *crew)
{
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "forage runs", ALLOCSET_DEFAULT_SIZES);
	MemoryContext previous = MemoryContextSwitchTo(context);

	merge_with_crew(runs_open(index, runs), list_length(runs), &shape_of(index)->layout, sink,
					draft, crew);
	runs_close(runs);
	MemoryContextSwitchTo(previous);
	MemoryContextDelete(context);
}

static void
reduce_runs(Builder *builder)
{
	List *merged = NIL;

	for (int from = 0; from < list_length(builder->runs); from += MAX_FAN_IN)
	{
		Sink *sink = spill_create(builder->index);

		runs_merge(builder->index, list_truncate(list_copy_tail(builder->runs, from), MAX_FAN_IN),
				   sink, true, NULL);
		merged = lappend(merged, sink->read_back(sink));
	}
	builder->runs = merged;
}

void
builder_finish(Builder *builder, Crew *crew)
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

	runs_merge(builder->index, builder->runs, sink, false, crew);
	segment_publish(builder->index, blob_finish(sink), (uint32) builder->nrows, 0);
}
