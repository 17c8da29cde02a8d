/*
 * explain_score.c
 *		The addends of a score, as jsonb.
 */
#include "postgres.h"

#include "utils/builtins.h"
#include "utils/float.h"
#include "utils/json.h"

#include "planner/explain_score.h"
#include "query/describe.h"

static void
write_columns(const Scorer *scorer, Matcher *matcher, const Fields *fields, int clause,
			  StringInfo json)
{
	const char *separator = "";

	foreach_column (column, scorer->query->clauses[clause].text->columns)
	{
		uint32 frequency = matcher_frequency(matcher, clause, (int) column);

		if (frequency == 0)
			continue;
		appendStringInfo(json, "%s{\"column\": ", separator);
		escape_json(json, NameStr(fields->names[column]));
		appendStringInfo(
			json, ", \"frequency\": %u, \"length\": %u, \"average_length\": %g, \"weight\": %g}",
			frequency, matcher_length(matcher, (int) column), scorer->average_lengths[column],
			scorer->column_weights[column]);
		separator = ",";
	}
}

/* Returns the sum of their scores. */
static double
write_terms(const Scorer *scorer, Matcher *matcher, const Fields *fields, StringInfo json)
{
	StringInfoData term;
	double sum = 0;

	initStringInfo(&term);
	for (int i = 0; i < scorer->query->nclauses; i++)
	{
		const Clause *clause = &scorer->query->clauses[i];
		double score = scorer_score_clause(scorer, matcher, i) * scorer->clause_unit;

		resetStringInfo(&term);
		span_describe(clause->text->span, &term);
		appendStringInfo(json, "%s{\"term\": ", i > 0 ? "," : "");
		escape_json(json, term.data);
		appendStringInfo(json, ", \"score\": %s, \"weight\": %g, \"rarity\": %g, \"columns\": [",
						 float8out_internal(score), clause->weight,
						 scorer->weights[i] * scorer->clause_unit / clause->weight);
		write_columns(scorer, matcher, fields, i, json);
		appendStringInfoString(json, "]}");
		sum += score;
	}
	return sum;
}

Datum
explain_score(const Scorer *scorer, Matcher *matcher, const Fields *fields)
{
	uint32 applying = matcher_boosts(matcher);
	StringInfoData json;

	initStringInfo(&json);
	appendStringInfo(&json, "{\"score\": %s, \"terms\": [",
					 float8out_internal(scorer_score_row(scorer, matcher) * scorer->unit));

	double sum = write_terms(scorer, matcher, fields, &json);

	appendStringInfoString(&json, "], \"boosts\": [");
	for (int i = 0; i < scorer->query->nboosts; i++)
		appendStringInfo(
			&json, "%s%s", i > 0 ? "," : "",
			float8out_internal(applying >> i & 1 ? lift_value(&scorer->lifts[i], sum) : 0));
	appendStringInfo(&json, "], \"floor\": %s}", float8out_internal(scorer->floor));
	return DirectFunctionCall1(jsonb_in, CStringGetDatum(json.data));
}
