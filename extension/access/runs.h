/*
 * runs.h
 *		The segments that a build writes to temporary files when its memory is full.
 */
#ifndef FORAGE_RUNS_H
#define FORAGE_RUNS_H

#include "nodes/pg_list.h"
#include "port/atomics.h"
#include "storage/fileset.h"
#include "utils/relcache.h"

#include "access/shape.h"
#include "engine/inverter.h"
#include "engine/merge.h"

#define MAX_FAN_IN 32

#define run_name(number) psprintf("run%u", number)

/* Inverts the rows that one process scans. */
typedef struct Builder
{
	Relation index;
	const Shape *shape;
	Size budget;
	Inverter *inverter; /* NULL if it would be empty */
	MemoryContext row_context;
	double nrows;

	/* In a parallel build, runs go in files that others can open by their numbers. */
	FileSet *files;
	pg_atomic_uint32 *nfiles;
	List *runs; /* otherwise these are their Sources */
} Builder;

extern void builder_begin(Builder *builder, Relation index, Size budget);

/* An IndexBuildCallback. */
extern void builder_add(Relation index, ItemPointer tid, Datum *values, bool *isnull, bool alive,
						void *builder);

/* Writes what is in memory as a run. */
extern void builder_spill(Builder *builder);

/* Makes the index's first segment of all the rows. The crew may be NULL. */
extern void builder_finish(Builder *builder, Crew *crew);

/* These take a list of up to MAX_FAN_IN Sources. Merging closes them. */
extern Part *runs_open(Relation index, const List *runs);
extern void runs_merge(Relation index, const List *runs, Sink *sink, bool draft, Crew *crew);
extern void runs_close(const List *runs);

#endif
