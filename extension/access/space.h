/*
 * space.h
 *		Hands out pages, and takes them back.
 *
 * A page is free when its owner is neither in the index, nor retired, nor being written. That is
 * checked whenever a page is taken, so the free space map is only a hint, and pages that a crash or
 * an error left behind are free without anything being done.
 */
#ifndef FORAGE_SPACE_H
#define FORAGE_SPACE_H

#include "access/meta.h"

/* Takes pages for one owner. */
typedef struct Allocator
{
	Relation index;
	uint64 owner;
	uint64 known_free; /* the last owner found to be gone */
	uint64 known_used; /* and the last found not to be */
} Allocator;

/* Gives the allocator a new id, and takes LOCK_BLOB on it. The caller must release that. */
extern void space_begin(Allocator *allocator, Relation index);

/* A free page, locked exclusively. Write it before unlocking it. */
extern Buffer space_take(Allocator *allocator);

/* Frees the retired blobs that no snapshot can be reading. */
extern void space_reclaim(Relation index);

/* Enters every free page in the free space map, and returns their number. */
extern BlockNumber space_sweep(Relation index);

#endif
