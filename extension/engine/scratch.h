/*
 * scratch.h
 *		Work space for one stretch of documents.
 *
 * A query runs over a segment a stretch at a time. The arrays that it needs are too large to
 * allocate for each query, so a process keeps a stack of them. They are valid only within one call
 * into the engine.
 */
#ifndef FORAGE_SCRATCH_H
#define FORAGE_SCRATCH_H

#include "engine/kernels.h"

#define STRETCH_DOCS (16 * WINDOW_DOCS)

/* Documents from lo up to hi, both multiples of WINDOW_DOCS, and at most STRETCH_DOCS apart. */
typedef struct Stretch
{
	uint32 lo;
	uint32 hi;
} Stretch;

#define stretch_words(stretch) (((stretch).hi - (stretch).lo) / 64)

/* The stretch that begins at lo, of at most that size. */
static inline Stretch
stretch_at(uint32 lo, uint32 size, uint32 ndocs)
{
	return (Stretch){lo, Min(lo + size, windows_for(ndocs) * WINDOW_DOCS)};
}

/* Room for one item of up to eight bytes for each document of a stretch, and KERNEL_SLACK more. */
extern void *scratch_take(void);

/* A stretch's bits, all clear. */
extern uint64 *scratch_take_bits(Stretch stretch);

/* How many arrays are taken. Setting it back to an earlier value returns those taken since. */
extern int scratch_taken;

#endif
