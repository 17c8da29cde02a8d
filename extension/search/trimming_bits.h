/*
 * trimming_bits.h
 *		A set of small integers that grows, in words of the width that scans read.
 */
#ifndef FORAGE_TRIMMING_BITS_H
#define FORAGE_TRIMMING_BITS_H

typedef struct GrowingBits
{
	uint32 nwords; /* all zero is the empty set */
	uint64 *words;
} GrowingBits;

static inline bool
bits_contain(const GrowingBits *bits, uint32 n)
{
	return n / 64 < bits->nwords && (bits->words[n / 64] >> (n % 64) & 1);
}

/* The set's memory comes from the context, which must be the same at every call. */
static inline void
bits_add(GrowingBits *bits, uint32 n, MemoryContext context)
{
	if (n / 64 >= bits->nwords)
	{
		uint32 nwords = n / 64 + n / 512 + 1;
		uint64 *words = MemoryContextAllocZero(context, nwords * sizeof(uint64));

		if (bits->words != NULL)
		{
			memcpy(words, bits->words, bits->nwords * sizeof(uint64));
			pfree(bits->words);
		}
		*bits = (GrowingBits){nwords, words};
	}
	bits->words[n / 64] |= UINT64CONST(1) << (n % 64);
}

#endif
