/*
 * fetch.h
 *		Fetches the rows that a search has found.
 */
#ifndef FORAGE_FETCH_H
#define FORAGE_FETCH_H

#include "access/tableam.h"

/*
 * Starts bringing some rows from disk, or from memory into the processor's cache. It is given all
 * that are left, and called again after so many.
 */
#define PREFETCHED_ROWS 16
extern void prefetch_rows(Relation table, const int64 *addresses, Size left);

/* Fetches the version of a row that a snapshot sees. */
extern bool fetch_visible(IndexFetchTableData *fetch, int64 address, Snapshot snapshot,
						  TupleTableSlot *slot);

#endif
