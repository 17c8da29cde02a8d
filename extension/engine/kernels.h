/*
 * kernels.h
 *		The innermost loops, once for any processor and once for AVX2.
 *
 * Both sets give the same results, bit for bit. A kernel may write up to KERNEL_SLACK items past
 * those that it promises.
 */
#ifndef FORAGE_KERNELS_H
#define FORAGE_KERNELS_H

#include "engine/storage.h"

#define KERNEL_SLACK 16

/* A segment numbers its documents from 0, and groups them in aligned windows. */
#define WINDOW_SHIFT 12
#define WINDOW_DOCS (1U << WINDOW_SHIFT)
#define WINDOW_WORDS (WINDOW_DOCS / 64)
#define windows_for(ndocs) (((ndocs) + WINDOW_DOCS - 1) >> WINDOW_SHIFT)

#define BLOCK_DOCS 128 /* most postings in a packed block */

/* BM25's saturation and length normalisation. */
#define BM25_K1 1.2f
#define BM25_B 0.75f

/* What a search for candidates among some documents has found so far. */
typedef struct Probe
{
	const uint32 *docs; /* the candidates, ascending */
	uint32 ndocs;
	uint32 next;   /* the first that has not been looked for */
	uint32 *hits;  /* indexes of those that were found */
	uint32 *ranks; /* where each was found */
	uint32 nhits;
} Probe;

typedef struct Kernels
{
	const char *name;

	/* Unpacks n values of a width below 32, and adds a constant to each. */
	void (*unpack)(const uint8 *in, int width, uint32 n, uint32 add, uint32 *out);
	/* The same, but gives running sums of value + 1, from a base. */
	void (*accumulate)(const uint8 *in, int width, uint32 n, uint32 base, uint32 *out);

	/* Looks for candidates up to last in BLOCK_DOCS ascending documents, padded with INT32_MAX. */
	void (*probe_block)(Probe *probe, const uint32 *block, uint32 last);
	/* Looks for candidates up to last, none below the base, in a window's bits. Sets no ranks. */
	void (*probe_bits)(Probe *probe, const uint8 *bits, uint32 base, uint32 last);
	/* Ranks the hits from one on, in a window's bits and the counts that follow them. */
	void (*rank_bits)(Probe *probe, uint32 from, const uint8 *bits);

	/* Sets the bit of each document, less a base. */
	void (*set_bits)(uint64 *bits, uint32 base, const uint32 *docs, uint32 n);

	/* These take whole windows. The first lists the set bits, plus a base, and counts them. */
	uint32 (*list_bits)(const uint8 *bits, uint32 nwords, uint32 base, uint32 *docs);
	uint32 (*count_bits)(const uint64 *bits, uint32 nwords);
	void (*or_bits)(uint64 *bits, const uint8 *other, uint32 nwords);
	/* bits &= other ^ flip */
	void (*and_bits)(uint64 *bits, const uint64 *other, uint64 flip, uint32 nwords);

	/* values[i] = frequencies[i] * factors[norms[docs[i]]] */
	void (*normalise)(const uint32 *docs, const uint32 *frequencies, uint32 n, const uint8 *norms,
					  const float *factors, float *values);
	/* scores[i] = saturate(values[i], weight) */
	void (*saturate)(const float *values, uint32 n, float weight, int32 *scores);
	/* Keeps the documents, and their scores, that score at least so much. Returns their number. */
	uint32 (*keep_scores)(uint32 *docs, int32 *scores, uint32 n, int32 least);
} Kernels;

extern const Kernels portable_kernels;

/* NULL if this processor cannot run them. */
extern const Kernels *avx2_kernels(void);

/* The set in use: the portable one, until another is chosen. */
extern const Kernels *kernels;

/* A clause's score for a normalised frequency. Whole numbers add up the same in any order. */
static inline int32
saturate(float value, float weight)
{
	return (int32) (weight * (value / (value + BM25_K1)));
}

/* The ith of some packed values. */
static inline uint32
unpack_one(const uint8 *in, int width, uint64 i)
{
	uint64 bit = i * width;

	return (uint32) (load64(in + bit / 8) >> (bit % 8)) & ((1U << width) - 1);
}

#define packed_size(n, width) (((uint64) (n) * (width) + 7) / 8)

static inline bool
bit_is_set(const uint64 *bits, uint64 i)
{
	return (bits[i / 64] >> (i % 64)) & 1;
}

static inline void
set_bit(uint64 *bits, uint64 i)
{
	bits[i / 64] |= UINT64CONST(1) << (i % 64);
}

#endif
