/*
 * scorer.c
 *		BM25F, given the statistics to use.
 */
#include "postgres.h"

#include <math.h>

#include "engine/kernels.h"
#include "engine/norms.h"
#include "engine/scorer.h"

/* No score reaches 2^SCORE_BITS, which leaves an int32 room for bounds and margins. */
#define SCORE_BITS 29

int
span_count_words(const Span *span)
{
	int count = span->kind == SPAN_WORD;

	for (int i = 0; i < span->nchildren; i++)
		count += span_count_words(span->children[i]);
	return count;
}

Statistics *
statistics_create(const BoundQuery *query, int ncolumns)
{
	Statistics *statistics = palloc0(sizeof(Statistics));

	statistics->ncolumns = ncolumns;
	for (int i = 0; i < query->nclauses; i++)
		statistics->nwords += span_count_words(query->clauses[i].text->span);
	statistics->counts = palloc0((Size) statistics->nwords * ncolumns * sizeof(uint64));
	return statistics;
}

/* A word is as common as in its commonest column, and synonyms as the commonest of them. */
static double
rarity(const Span *span, const Statistics *statistics, const uint64 **counts)
{
	double result = 0;

	if (span->kind == SPAN_WORD)
	{
		double count = 0;

		for (int i = 0; i < statistics->ncolumns; i++)
			count = Max(count, (double) (*counts)[i]);
		*counts += statistics->ncolumns;
		return log1p((Max((double) statistics->ndocs - count, 0) + 0.5) / (count + 0.5));
	}
	for (int i = 0; i < span->nchildren; i++)
	{
		double child = rarity(span->children[i], statistics, counts);

		result = span->kind == SPAN_ANY && i > 0 ? Min(result, child) : result + child;
	}
	return result;
}

Scorer *
scorer_create(const BoundQuery *query, const Statistics *statistics, const float *column_weights)
{
	Scorer *scorer = palloc0(sizeof(Scorer));
	const uint64 *counts = statistics->counts;
	uint32 columns = 0;
	double total = 0;
	int exponent;

	scorer->query = query;
	scorer->weights = palloc(query->nclauses * sizeof(float));
	for (int i = 0; i < query->nclauses; i++)
	{
		const Clause *clause = &query->clauses[i];

		scorer->weights[i] =
			(float) (clause->weight * rarity(clause->text->span, statistics, &counts));
		total += scorer->weights[i];
		columns |= clause->text->columns;
	}
	(void) frexp(total, &exponent);
	scorer->unit = ldexp(1, exponent - SCORE_BITS);
	for (int i = 0; i < query->nclauses; i++)
		scorer->weights[i] = (float) (scorer->weights[i] / scorer->unit);

	foreach_column (i, columns)
	{
		scorer->column_weights[i] = column_weights != NULL ? column_weights[i] : 1;
		scorer->average_lengths[i] =
			field_average_length(statistics->total_length[i], statistics->with_words[i]);
		scorer->factors[i] = palloc(NORM_COUNT * sizeof(float));
		norm_factors(scorer->average_lengths[i], scorer->column_weights[i], scorer->factors[i]);
	}
	return scorer;
}

int32
scorer_score_row(const Scorer *scorer, Matcher *matcher)
{
	int32 score = 0;

	for (int i = 0; i < scorer->query->nclauses; i++)
	{
		float value = 0;

		foreach_column (column, scorer->query->clauses[i].text->columns)
		{
			uint32 frequency = matcher_frequency(matcher, i, (int) column);

			if (frequency > 0)
				value +=
					scorer->factors[column][norm_of_length(matcher_length(matcher, (int) column))] *
					(float) frequency;
		}
		score += saturate(value, scorer->weights[i]);
	}
	return score;
}
