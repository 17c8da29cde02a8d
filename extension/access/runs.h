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

/* Inverts the rows that one process scans. */
typedef struct Builder
{
	Relation index;
	const Shape *shape;
	Size budget;
	Inverter *inverter; /* NULL if it would be empty */
	MemoryContext row_context;
	double nrows;

	/* In a parallel build, runs go in files that the leader can open by their numbers. */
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

/* Adds the runs of a parallel build. */
extern void builder_collect(Builder *builder, FileSet *files, uint32 nfiles);

/* Makes the index's first segment of all the rows. */
extern void builder_finish(Builder *builder);

#endif
