/*
 * named.h
 *		Sets of structs that are found by name, and last as long as the program.
 *
 * A set begins as a NULL pointer. Each struct's first member is its name, a Slice.
 */
#ifndef FORAGE_NAMED_H
#define FORAGE_NAMED_H

#include "pipe.h"

/* NULL if there is none. */
extern void *named_find(void *const *set, Slice name);

/* If there is none, adds one that is all zeros but for a terminated copy of the name. */
extern void *named_get(void **set, Slice name, size_t size);

#endif
