/*
 * crew.h
 *		Builds an index with parallel workers.
 */
#ifndef FORAGE_CREW_H
#define FORAGE_CREW_H

#include "nodes/execnodes.h"

#include "access/runs.h"

/*
 * Makes the index's first segment, and sets the builder's number of rows. Returns the table's, or
 * -1 if there is no shared memory to be had and nothing was done.
 */
extern double crew_build(Builder *builder, Relation table, IndexInfo *info, int nworkers);

#endif
