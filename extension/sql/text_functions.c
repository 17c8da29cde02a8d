/*
 * text_functions.c
 *		The functions of a text and a query that need no index: @@@, snippets and explanations.
 */
#include "postgres.h"

#include "funcapi.h"
#include "libpq/pqformat.h"
#include "mb/pg_wchar.h"
#include "utils/memutils.h"

#include "query/describe.h"
#include "query/matcher.h"
#include "query/snippet.h"
#include "sql/datum.h"
#include "sql/kql.h"

PG_FUNCTION_INFO_V1(forage_matches_text);
PG_FUNCTION_INFO_V1(forage_matches_kql);
PG_FUNCTION_INFO_V1(forage_snippet_text);
PG_FUNCTION_INFO_V1(forage_snippet_kql);
PG_FUNCTION_INFO_V1(forage_highlights_text);
PG_FUNCTION_INFO_V1(forage_highlights_kql);
PG_FUNCTION_INFO_V1(forage_explain_query);

/* Turns marks, which come in order, from bytes into rows that count characters. */
typedef struct Highlighter
{
	Bytes text;
	ReturnSetInfo *result;
	uint32 offset;
	int characters; /* before the offset */
} Highlighter;

/* What a function makes of its second argument, made once for as long as that stays the same. */
static void *
state_of_call(FunctionCallInfo fcinfo, bool is_text, QueryPreparer create)
{
	FmgrInfo *site = fcinfo->flinfo;

	if (site->fn_extra == NULL)
		site->fn_extra = MemoryContextAllocZero(site->fn_mcxt, sizeof(QueryCache));
	return kql_cached(site->fn_extra, fcinfo, is_text, 0, create, NULL);
}

static void *
create_matcher(ParsedQuery query, void *unused)
{
	/* Without clauses it counts nothing. */
	BoundQuery unranked = {.condition = kql_bind(query, fields_of_text(), 0)->condition};

	return matcher_create(&unranked, 1, fields_of_text()->kinds);
}

static Datum
matches(FunctionCallInfo fcinfo, bool is_text)
{
	Matcher *matcher = state_of_call(fcinfo, is_text, create_matcher);
	ColumnValue value = {.data = bytes_of_datum(PG_GETARG_DATUM(0))};

	matcher_read(matcher, &value);
	PG_RETURN_BOOL(matcher_matches(matcher));
}

Datum
forage_matches_text(PG_FUNCTION_ARGS)
{
	return matches(fcinfo, true);
}

Datum
forage_matches_kql(PG_FUNCTION_ARGS)
{
	return matches(fcinfo, false);
}

static void *
create_snipper(ParsedQuery query, void *unused)
{
	return snipper_create(kql_bind(query, fields_of_text(), 0), 0);
}

static Datum
snippet(FunctionCallInfo fcinfo, bool is_text)
{
	Snipper *snipper = state_of_call(fcinfo, is_text, create_snipper);
	StringInfoData output;

	if (PG_NARGS() > 2)
		snipper_set_markup(snipper,
						   (Markup){bytes_of_datum(PG_GETARG_DATUM(2)),
									bytes_of_datum(PG_GETARG_DATUM(3)), PG_GETARG_BOOL(4)});
	pq_begintypsend(&output);
	snipper_write(snipper, bytes_of_datum(PG_GETARG_DATUM(0)), &output);
	PG_RETURN_TEXT_P(pq_endtypsend(&output));
}

Datum
forage_snippet_text(PG_FUNCTION_ARGS)
{
	return snippet(fcinfo, true);
}

Datum
forage_snippet_kql(PG_FUNCTION_ARGS)
{
	return snippet(fcinfo, false);
}

static void
add_highlight(uint32 start, uint32 end, void *state)
{
	Highlighter *at = state;
	int before = at->characters +
				 pg_mbstrlen_with_len(at->text.data + at->offset, (int) (start - at->offset));
	int length = pg_mbstrlen_with_len(at->text.data + start, (int) (end - start));

	tuplestore_putvalues(at->result->setResult, at->result->setDesc,
						 (Datum[]){Int32GetDatum(before + 1), Int32GetDatum(length)}, (bool[2]){0});
	at->offset = end;
	at->characters = before + length;
}

static Datum
highlights(FunctionCallInfo fcinfo, bool is_text)
{
	Highlighter highlighter = {bytes_of_datum(PG_GETARG_DATUM(0)),
							   (ReturnSetInfo *) fcinfo->resultinfo};

	InitMaterializedSRF(fcinfo, 0);
	snipper_locate(state_of_call(fcinfo, is_text, create_snipper), highlighter.text, add_highlight,
				   &highlighter);
	return (Datum) 0;
}

Datum
forage_highlights_text(PG_FUNCTION_ARGS)
{
	return highlights(fcinfo, true);
}

Datum
forage_highlights_kql(PG_FUNCTION_ARGS)
{
	return highlights(fcinfo, false);
}

Datum
forage_explain_query(PG_FUNCTION_ARGS)
{
	ParsedQuery query = kql_from_argument(PG_GETARG_DATUM(0), false);
	const BoundQuery *bound = kql_bind(query, fields_of_text(), 0);
	StringInfoData output;

	pq_begintypsend(&output);
	query_write(query, &output);
	for (int i = 0; i < bound->nclauses; i++)
	{
		appendStringInfoString(&output, "\n  ranks by ");
		span_describe(bound->clauses[i].text->span, &output);
		if (bound->clauses[i].weight != 1)
			appendStringInfo(&output, ", times %g", bound->clauses[i].weight);
	}
	PG_RETURN_TEXT_P(pq_endtypsend(&output));
}
