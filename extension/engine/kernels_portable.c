/*
 * kernels_portable.c
 *		The kernels for any processor.
 */
#include "postgres.h"

#include "engine/kernels.h"

#define KERNEL static
#include "engine/kernels_common.h"

static uint64
used_words(const uint8 *bits)
{
	uint64 used = 0;

	for (Size i = 0; i < 64; i++)
		used |= (uint64) (load64(bits + i * 8) != 0) << i;
	return used;
}

static void
probe_block(Probe *probe, const uint32 *block, uint32 last)
{
	for (; probe->next < probe->ndocs && probe->docs[probe->next] <= last; probe->next++)
	{
		uint32 doc = probe->docs[probe->next];
		uint32 rank = 0;

		for (uint32 step = BLOCK_DOCS / 2; step > 0; step /= 2)
			rank += block[rank + step - 1] < doc ? step : 0;
		probe->hits[probe->nhits] = probe->next;
		probe->ranks[probe->nhits] = rank;
		probe->nhits += block[rank] == doc;
	}
}

static uint32
keep_scores(uint32 *docs, int32 *scores, uint32 n, int32 least)
{
	return keep_remaining_scores(docs, scores, 0, n, 0, least);
}

const Kernels portable_kernels = {
	.name = "portable",
	.unpack = unpack_plain,
	.accumulate = accumulate_plain,
	.probe_block = probe_block,
	.keep_scores = keep_scores,
	COMMON_KERNELS,
};

const Kernels *kernels = &portable_kernels;
