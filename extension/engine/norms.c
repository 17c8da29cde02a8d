/*
 * norms.c
 *		Lengths in one byte, and bounds on what a posting can score.
 */
#include "postgres.h"

#include "engine/kernels.h"
#include "engine/norms.h"

#define EXACT_NORMS 48

const uint32 *
norm_lengths(void)
{
	static uint32 lengths[NORM_COUNT];

	if (unlikely(lengths[1] == 0))
	{
		for (uint32 norm = 1; norm < NORM_COUNT; norm++)
			lengths[norm] = norm <= EXACT_NORMS ? norm : lengths[norm - 1] * 18 / 17;
	}
	return lengths;
}

uint8
norm_of_length(uint32 length)
{
	const uint32 *lengths = norm_lengths();
	uint32 norm = 0;

	for (uint32 step = NORM_COUNT / 2; step > 0; step /= 2)
		norm += lengths[norm + step] <= length ? step : 0;
	if (norm + 1 < NORM_COUNT && lengths[norm + 1] - length < length - lengths[norm])
		norm++;
	return (uint8) norm;
}

void
norm_factors(float average_length, float weight, float *factors)
{
	const uint32 *lengths = norm_lengths();
	float slope = BM25_B / average_length;

	for (int norm = 0; norm < NORM_COUNT; norm++)
		factors[norm] = weight / (1 - BM25_B + slope * (float) (int32) lengths[norm]);
}

/* Impacts are even steps of the saturated value, which is where their precision counts. */
float
impact_bound(int impact)
{
	if (impact >= MAX_IMPACT)
		return 1e20f;
	return BM25_K1 * (float) impact / (float) (MAX_IMPACT - impact);
}

uint8
impact_of(float value)
{
	int impact = Max(saturate(value, MAX_IMPACT), 1);

	while (impact < MAX_IMPACT && impact_bound(impact) < value)
		impact++;
	return (uint8) impact;
}

int32
impact_least_frequency(int impact)
{
	return impact > 0 ? (int32) (impact_bound(impact - 1) * (1 - BM25_B)) + 1 : 1;
}

int
impact_reached_by(const ImpactCounts counts, Size wanted)
{
	int impact = MAX_IMPACT;

	for (Size found = counts[impact]; found < wanted && impact > 0;)
		found += counts[--impact];
	return impact;
}

float
field_average_length(uint64 total_length, uint64 with_words)
{
	if (with_words == 0 || total_length < with_words)
		return 1;
	return (float) ((double) total_length / (double) with_words);
}
