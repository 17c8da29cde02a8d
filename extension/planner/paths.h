/*
 * paths.h
 *		Offers the planner the ways of searching that it cannot find by itself.
 */
#ifndef FORAGE_PATHS_H
#define FORAGE_PATHS_H

#include "nodes/pathnodes.h"

extern void planner_init(void);

/* Custom scans of a table's rows through an index, with and without the order that is wanted. */
extern void add_search_paths(PlannerInfo *root, IndexOptInfo *index);

/* A custom scan in place of count(*), with or without GROUP BY, and the scan below it. */
extern void add_count_path(PlannerInfo *root, RelOptInfo *input, RelOptInfo *output, Node *having);

#endif
