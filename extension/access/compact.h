/*
 * compact.h
 *		Decides which segments to merge, and merges them.
 *
 * Several merges may run at once, each on segments that it has locked. None holds up a reader.
 */
#ifndef FORAGE_COMPACT_H
#define FORAGE_COMPACT_H

#include "access/meta.h"

/* Runs one merge, if one is due and its segments are not taken. Returns whether it did. */
extern bool compact_if_due(Relation index);

/* Likewise while rows pour in, when the master would be due again as soon as it was merged. */
extern bool compact_in_bulk(Relation index);

/* Merges every segment, and the pending rows, into the master. Waits for other merges. */
extern void compact_all(Relation index);

/* For a writer that has added a shadow: sees that merging keeps up. */
extern void compact_keep_up(Relation index);

/* For a writer that finds the metapage full: merges, or waits a moment for those who do. */
extern void compact_make_room(Relation index);

#endif
