/*
 * kernels_common.h
 *		Kernels in plain C, which the compiler builds once for each instruction set.
 *
 * Define KERNEL as the storage class and attributes of a kernel before including this.
 */

/* A bit for each of 64 words that is not zero. The including file defines it. */
KERNEL uint64 used_words(const uint8 *bits);

KERNEL void
unpack_plain(const uint8 *in, int width, uint32 n, uint32 add, uint32 *out)
{
	for (uint32 i = 0; i < n; i++)
		out[i] = unpack_one(in, width, i) + add;
}

KERNEL void
accumulate_plain(const uint8 *in, int width, uint32 n, uint32 base, uint32 *out)
{
	for (uint32 i = 0; i < n; i++)
		out[i] = base += unpack_one(in, width, i) + 1;
}

KERNEL void
probe_bits(Probe *probe, const uint8 *bits, uint32 base, uint32 last)
{
	const uint32 *docs = probe->docs;
	uint32 *hits = probe->hits;
	uint32 ndocs = probe->ndocs;
	uint32 nhits = probe->nhits;
	uint32 i = probe->next;

	for (; i < ndocs && docs[i] <= last; i++)
	{
		uint32 bit = docs[i] - base;

		hits[nhits] = i;
		nhits += (bits[bit / 8] >> (bit % 8)) & 1;
	}
	probe->next = i;
	probe->nhits = nhits;
}

KERNEL void
rank_bits(Probe *probe, uint32 from, const uint8 *bits)
{
	const uint8 *counts = bits + WINDOW_DOCS / 8;
	const uint32 *docs = probe->docs;
	const uint32 *hits = probe->hits;
	uint32 *ranks = probe->ranks;
	uint32 nhits = probe->nhits;

	for (uint32 i = from; i < nhits; i++)
	{
		Size bit = docs[hits[i]] % WINDOW_DOCS;
		uint64 own = load64(bits + bit / 64 * 8) & ((UINT64CONST(1) << (bit % 64)) - 1);
		uint64 before = load64(bits + bit / 128 * 16) & -(uint64) (bit / 64 % 2);

		ranks[i] = (uint16) load64(counts + bit / 128 * 2) + __builtin_popcountll(before) +
				   __builtin_popcountll(own);
	}
}

/* Neighbours often share a word, and would wait for each other, so two halves take turns. */
KERNEL void
set_bits(uint64 *bits, uint32 base, const uint32 *docs, uint32 n)
{
	const uint32 *later = docs + n / 2;

	for (Size i = 0; i < n / 2; i++)
	{
		set_bit(bits, docs[i] - base);
		set_bit(bits, later[i] - base);
	}
	if (n > 0)
		set_bit(bits, docs[n - 1] - base);
}

KERNEL uint32
list_bits(const uint8 *bits, uint32 nwords, uint32 base, uint32 *docs)
{
	uint32 *out = docs;

	for (uint32 from = 0; from < nwords; from += 64, bits += 64 * 8)
	{
		for (uint64 used = used_words(bits); used != 0; used &= used - 1)
		{
			Size i = __builtin_ctzll(used);
			uint64 word = load64(bits + i * 8);
			uint32 first = base + (from + i) * 64;
			uint32 *end = out + __builtin_popcountll(word);

			/* Writing a few too many costs less than guessing wrong where the loop ends. */
			for (; out < end; out += 8)
			{
				for (int j = 0; j < 8; j++, word &= word - 1)
					out[j] = first + __builtin_ctzll(word | UINT64CONST(1) << 63);
			}
			out = end;
		}
	}
	return (uint32) (out - docs);
}

KERNEL uint32
count_bits(const uint64 *bits, uint32 nwords)
{
	uint32 count = 0;

	for (Size i = 0; i < nwords; i += 4)
		count += __builtin_popcountll(bits[i]) + __builtin_popcountll(bits[i + 1]) +
				 __builtin_popcountll(bits[i + 2]) + __builtin_popcountll(bits[i + 3]);
	return count;
}

KERNEL void
or_bits(uint64 *restrict bits, const uint8 *restrict other, uint32 nwords)
{
	for (Size i = 0; i < nwords; i++)
		bits[i] |= load64(other + i * 8);
}

KERNEL void
and_bits(uint64 *restrict bits, const uint64 *restrict other, uint64 flip, uint32 nwords)
{
	for (Size i = 0; i < nwords; i++)
		bits[i] &= other[i] ^ flip;
}

KERNEL void
normalise(const uint32 *docs, const uint32 *frequencies, uint32 n, const uint8 *norms,
		  const float *factors, float *restrict values)
{
	for (Size i = 0; i < n; i++)
		values[i] = factors[norms[docs[i]]];
	for (Size i = 0; i < n; i++)
		values[i] *= (float) (int32) frequencies[i];
}

KERNEL void
saturate_all(const float *restrict values, uint32 n, float weight, int32 *restrict scores)
{
	for (Size i = 0; i < n; i++)
		scores[i] = saturate(values[i], weight);
}

/* Goes on from the ith, with so many kept already. */
KERNEL uint32
keep_remaining_scores(uint32 *docs, int32 *scores, uint32 i, uint32 n, uint32 kept, int32 least)
{
	for (; i < n; i++)
	{
		int32 score = scores[i];

		docs[kept] = docs[i];
		scores[kept] = score;
		kept += score >= least;
	}
	return kept;
}

#define COMMON_KERNELS \
	.probe_bits = probe_bits, .rank_bits = rank_bits, .set_bits = set_bits, \
	.list_bits = list_bits, .count_bits = count_bits, .or_bits = or_bits, .and_bits = and_bits, \
	.normalise = normalise, .saturate = saturate_all
