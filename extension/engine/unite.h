/*
 * unite.h
 *		Makes one list of postings out of several, as for the forms of a stem or a prefix.
 */
#ifndef FORAGE_UNITE_H
#define FORAGE_UNITE_H

#include "engine/segment.h"

/* Some lists of one segment. Zero it to begin with. */
typedef struct ListSet
{
	ListRef *lists;
	Size count;
	Size capacity;
	uint64 npostings;
} ListSet;

extern void list_set_add(ListSet *set, ListRef list);

/*
 * Writes a patch that makes a base list the union of itself and the set, without positions. Returns
 * the number of documents in that union.
 */
extern uint32 unite_as_patch(Segment *segment, ListRef base, const ListSet *set,
							 PostingsWriter *writer);

/* Adds the union to a list that the writer has begun. No two lists may share a position. */
extern void unite(Segment *segment, const ListSet *set, bool with_positions,
				  PostingsWriter *writer);

/* Writes the union as a list of its own, with no impacts. */
extern ListRef unite_into(Segment *segment, const ListSet *set, bool with_positions, Sink *sink);

/* The postings of the documents below an end, in the blocks that have at least an impact. */
typedef struct UnionPart
{
	uint32 end;
	int least_impact;
} UnionPart;

/* The same for a part, without positions. A document gets its greatest frequency, not their sum. */
extern ListRef unite_greatest(Segment *segment, const ListSet *set, UnionPart part, Sink *sink);

#endif
