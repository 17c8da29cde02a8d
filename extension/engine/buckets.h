/*
 * buckets.h
 *		Finds the few documents whose number is in a narrow range, without testing them all.
 *
 * A column's numbers are cut into ranges with about as many documents each, and each range has a
 * list of postings. A key is the column, a slice of the documents, and the greatest number of the
 * range. A small segment has no buckets.
 */
#ifndef FORAGE_BUCKETS_H
#define FORAGE_BUCKETS_H

#include "engine/segment_writer.h"
#include "engine/unite.h"

/* Writes the buckets of every COLUMN_NUMBER of a segment that is otherwise whole. */
extern DictionaryHeader buckets_write(SegmentWriter *writer, Segment *segment);

/*
 * Finds lists that hold every document whose number is in a range, and some others. False if there
 * are no buckets, or if the lists would have more than so many postings.
 */
extern bool buckets_find(Segment *segment, int column, Range range, uint64 most, ListSet *found);

#endif
