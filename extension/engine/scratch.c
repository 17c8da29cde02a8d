/*
 * scratch.c
 *		Work space for one stretch of documents.
 *
 * Only the pages that a query touches are ever backed by memory.
 */
#include "postgres.h"

#include "utils/memutils.h"

#include "engine/scratch.h"

#define ARRAY_SIZE ((STRETCH_DOCS + KERNEL_SLACK) * sizeof(uint64))

/* Arrays that began at the same offset in a page would compete for the same cache sets. */
#define STAGGER(i) ((Size) (i) *7 % 64 * 64)

int scratch_taken;

static char **arrays;
static Size narrays;
static Size capacity;

void *
scratch_take(void)
{
	if (unlikely((Size) scratch_taken == narrays))
	{
		MemoryContext previous = MemoryContextSwitchTo(TopMemoryContext);

		array_reserve(arrays, capacity, narrays + 1);
		arrays[narrays] = palloc(ARRAY_SIZE + STAGGER(narrays) + 64);
		narrays++;
		MemoryContextSwitchTo(previous);
	}

	int i = scratch_taken++;

	return (char *) TYPEALIGN(64, arrays[i]) + STAGGER(i);
}

uint64 *
scratch_take_bits(Stretch stretch)
{
	return memset(scratch_take(), 0, stretch_words(stretch) * sizeof(uint64));
}
