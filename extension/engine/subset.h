/*
 * subset.h
 *		The documents of a segment whose number in a column is in a set, as the ACL of those that
 *		someone may read is among the readable ones.
 *
 * Finding them takes a pass over the column, so a process keeps the subsets that it has last used,
 * within a budget. They depend on no query.
 */
#ifndef FORAGE_SUBSET_H
#define FORAGE_SUBSET_H

#include "engine/scratch.h"
#include "engine/segment.h"

/* A set of small numbers. */
typedef struct NumberSet
{
	uint64 nbits; /* a multiple of 64 */
	const uint64 *bits;
	uint64 owner;	/* sets that succeed one another share it; others may too, at a cost in time */
	uint64 version; /* no other set has it */
} NumberSet;

static inline bool
set_contains(const NumberSet *set, uint64 number)
{
	return number < set->nbits && bit_is_set(set->bits, number);
}

typedef struct Membership
{
	int column;
	NumberSet set;
} Membership;

/* Has either its documents or their bits, unless it is empty or the whole segment. */
typedef struct Subset
{
	uint32 count;
	const uint32 *docs; /* and then BLOCK_DOCS times INT32_MAX */
	const uint64 *bits;
	void *annex; /* SUBSET_ANNEX_SIZE bytes, at first zero, for whoever knows more about it */
} Subset;

#define SUBSET_ANNEX_SIZE 1280

/* What a process may spend on subsets that are not in use. */
extern Size subset_budget;

/*
 * The subset, which lasts as long as the current memory context. It takes a NULL for the number
 * that is stored in its place. Unless it is needed, one that has not been asked for lately is NULL.
 */
extern const Subset *subset_find(Segment *segment, const Membership *membership, bool needed);

/* As the functions of nodes.h, for a subset that is neither empty nor whole. */
extern uint32 subset_docs(const Subset *subset, Stretch stretch, uint32 *docs);
extern void subset_mark(const Subset *subset, Stretch stretch, uint64 *bits);
extern uint32 subset_keep(const Subset *subset, uint32 *docs, uint32 n);

#endif
