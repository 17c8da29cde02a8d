/*
 * cost.h
 *		What searching an index costs, and how many rows it finds.
 */
#ifndef FORAGE_COST_H
#define FORAGE_COST_H

#include "access/amapi.h"
#include "nodes/pathnodes.h"

/* The access method's amcostestimate. */
extern void estimate_index_cost(PlannerInfo *root, IndexPath *path, double loop_count,
								Cost *startup, Cost *total, Selectivity *selectivity,
								double *correlation, double *pages);

typedef struct SearchCost
{
	Cost startup; /* looking the keys up */
	Cost run;	  /* going through all their documents */
	double rows;  /* that meet every key */
} SearchCost;

/* For a list of PlannedKeys. */
extern SearchCost estimate_search(PlannerInfo *root, IndexOptInfo *index, List *keys);

typedef enum FetchOrder
{
	FETCH_AS_THEY_LIE,
	FETCH_SCATTERED,
	FETCH_FIRST_FEW /* scattered, but under a LIMIT */
} FetchOrder;

/* Fetching so many rows from the table. */
extern Cost estimate_fetches(PlannerInfo *root, IndexOptInfo *index, double rows, FetchOrder order);

#endif
