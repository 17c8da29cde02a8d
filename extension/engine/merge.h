/*
 * merge.h
 *		Merges segments into one, streaming.
 */
#ifndef FORAGE_MERGE_H
#define FORAGE_MERGE_H

#include "engine/segment.h"

/* How many documents the part has left. */
extern uint32 part_count(const Part *part);

/*
 * Writes the parts' documents, of which there is at least one, in the same order. It needs a byte
 * for each document and word column, and otherwise little memory.
 */
extern void merge_parts(const Part *parts, int nparts, const Layout *layout, Sink *sink,
						bool draft);

/*
 * Given the documents that are excluded from a part by now, sets the bits of the merged segment's
 * documents that were not when it was merged. Base is the number of documents from earlier parts.
 */
extern uint32 merge_carry_over(const Part *then, const uint64 *now, uint32 base, uint64 *merged);

#endif
