/*
 * search_scan.h
 *		The custom scan that returns rows: filtered, scored and in order.
 */
#ifndef FORAGE_SEARCH_SCAN_H
#define FORAGE_SEARCH_SCAN_H

#include "nodes/extensible.h"

#include "engine/search.h"

/* The items of the plan's custom_private. */
enum
{
	SCAN_KEYS,	  /* from keys_for_plan */
	SCAN_ORDER,	  /* for each sort key, a list of three integers, as in SortKey */
	SCAN_NUMBERS, /* a list of integers, as follows */
};

enum
{
	SCAN_INDEX,
	SCAN_SCORE_COLUMN, /* in this index; NO_COLUMN if the scan gives no score */
	SCAN_SCORE_KEY,	   /* the key with the very query that is scored, or -1 */
	SCAN_BATCH_FACTOR  /* how many rows to find for each that is wanted; 0 if all are */
};

/*
 * The custom_exprs are the keys' arguments, then the scored query if no key has it, then perhaps
 * LIMIT and OFFSET. The score is the last of the custom_scan_tlist, after columns of the table.
 */
extern const CustomScanMethods search_scan_methods;

struct ExplainState;
extern void explain_work(const Work *work, int nparts, struct ExplainState *explain);

#endif
