/*
 * count_scan.h
 *		The custom scan that counts rows, in all or in groups, without reading them.
 */
#ifndef FORAGE_COUNT_SCAN_H
#define FORAGE_COUNT_SCAN_H

#include "nodes/extensible.h"

/* The items of the plan's custom_private. The custom_exprs are the keys' arguments. */
enum
{
	COUNT_KEYS,		 /* from keys_for_plan */
	COUNT_INDEXES,	 /* the index, or those of the partitions that may have matches */
	COUNT_GROUPINGS, /* for each grouping set, a list of columns */
	COUNT_OUTPUTS	 /* for each item of the scan's tuple, an OutputKind and then its columns */
};

typedef enum OutputKind
{
	OUTPUT_COUNT,
	OUTPUT_COLUMN,
	OUTPUT_GROUPING /* the function of that name */
} OutputKind;

extern const CustomScanMethods count_scan_methods;

#endif
