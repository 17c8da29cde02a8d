/*
 * estimate.c
 *		Estimates how many documents meet a condition, for the planner.
 *
 * Words are taken to be independent, with an allowance for their tendency to come together.
 */
#include "postgres.h"

#include <math.h>

#include "miscadmin.h"

#include "engine/compile.h"

/* A pattern's words are counted up to here. */
#define MAX_LISTS 1000

/* Of the documents with all of a phrase's words, about so many have the phrase. */
#define ADJACENT_SHARE 0.3

/* Looking a pattern up is not worth a stem map to be derived, or a vocabulary to be searched. */
static Pattern
cheap_pattern(const Segment *segment, Pattern pattern)
{
	for (StemMap *map = segment->maps; pattern.kind == PATTERN_STEM && map; map = map->next)
	{
		if (map->signature == language_signature(pattern.language))
			return pattern;
	}
	if (pattern.kind != PATTERN_PREFIX)
		pattern.kind = PATTERN_EXACT;
	return pattern;
}

static double
found_share(const Lookup *lookup)
{
	double mean = (double) lookup->found.npostings / lookup->segment->ndocs;

	return lookup->found.count > 1 ? 1 - exp(-mean) : Min(mean, 1);
}

static double
both(double a, double b)
{
	return Min(a, b) * pow(Max(a, b), 0.7);
}

static double
either(double a, double b)
{
	return a + b - a * b;
}

static double
span_share(Lookup *lookup, const Condition *text, const Span *span, int column)
{
	double share = span->kind == SPAN_ANY ? 0 : 1;

	if (span->kind == SPAN_WORD)
	{
		Pattern pattern = cheap_pattern(lookup->segment, span->pattern);

		lookup_pattern(lookup, column, text->scope, &pattern, false);
		return found_share(lookup);
	}
	for (int i = 0; i < span->nchildren; i++)
	{
		double child = span_share(lookup, text, span->children[i], column);

		share = span->kind == SPAN_ANY ? either(share, child) : both(share, child);
	}
	return span->kind == SPAN_ANY ? share : share * ADJACENT_SHARE;
}

static double
range_share(Range all, Range range)
{
	double overlap = (double) Min(all.max, range.max) - (double) Max(all.min, range.min) + 1;

	return Max(overlap, 0) / Max((double) all.max - (double) all.min + 1, 1);
}

static double
condition_share(Lookup *lookup, const Condition *condition)
{
	const FieldHeader *field = &lookup->segment->header.fields[condition->column];
	double share = condition->kind == CONDITION_AND ? 1 : 0;

	check_stack_depth();
	CHECK_FOR_INTERRUPTS();
	switch (condition->kind)
	{
		case CONDITION_AND:
			for (int i = 0; i < condition->nchildren; i++)
				share = both(share, condition_share(lookup, condition->children[i]));
			return share;
		case CONDITION_OR:
			for (int i = 0; i < condition->nchildren; i++)
				share = either(share, condition_share(lookup, condition->children[i]));
			return share;
		case CONDITION_NOT:
			return 1 - condition_share(lookup, condition->children[0]);
		case CONDITION_TEXT:
			foreach_column (column, condition->columns)
			{
				share = either(share, span_share(lookup, condition, condition->span, (int) column));
			}
			return share;
		case CONDITION_TERMS:
			lookup_range(lookup, condition->column, condition->low, condition->high);
			if (lookup->found.count < MAX_LISTS || field->kind != COLUMN_VALUE)
				return found_share(lookup);

			Range ordinals =
				lookup_ordinals(lookup, condition->column, condition->low, condition->high);

			return Min(found_share(lookup) * (double) (ordinals.max - ordinals.min) / MAX_LISTS, 1);
		case CONDITION_NUMBER:
			return range_share(field->numbers.range, (Range){condition->min, condition->max});
		case CONDITION_PRESENT:
			lookup_key(lookup, key_make(condition->column, SPACE_NULL, (Bytes){0}, (Bytes){0}));
			return 1 - found_share(lookup);
	}
	pg_unreachable();
}

double
estimate_share(Segment *segment, const Condition *condition)
{
	Lookup lookup;

	lookup_begin(&lookup, segment);
	lookup.most_lists = MAX_LISTS;

	double share = condition_share(&lookup, condition);

	lookup_release(&lookup);
	return share;
}
