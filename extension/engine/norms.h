/*
 * norms.h
 *		Lengths in one byte, and bounds on what a posting can score.
 *
 * A norm is a column's number of words, exact below 48 and within 3% above. An impact bounds the
 * normalised frequency of some postings. It holds no score, so it stays true when the statistics
 * and the weights change.
 */
#ifndef FORAGE_NORMS_H
#define FORAGE_NORMS_H

#define NORM_COUNT 256
#define MAX_IMPACT 255 /* bounds nothing */

extern uint8 norm_of_length(uint32 length);

/* The length that each norm stands for. */
extern const uint32 *norm_lengths(void);

extern float field_average_length(uint64 total_length, uint64 with_words);

/* For each norm, what one occurrence counts for in a column of that average length and weight. */
extern void norm_factors(float average_length, float weight, float *factors);

/* The least impact, above 0, whose bound is at least this normalised frequency. */
extern uint8 impact_of(float value);
extern float impact_bound(int impact);

/* However short its text, a posting with a lower frequency has a lower impact. */
extern int32 impact_least_frequency(int impact);

/* How many things have each impact. */
typedef uint32 ImpactCounts[MAX_IMPACT + 1];

/* The greatest impact that so many of them reach, or 0 if there are fewer. */
extern int impact_reached_by(const ImpactCounts counts, Size wanted);

#endif
