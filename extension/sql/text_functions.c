/*
 * text_functions.c
 *		The functions of a text and a query that need no index: @@@ and forage.snippet.
 */
#include "postgres.h"

#include "fmgr.h"
#include "libpq/pqformat.h"
#include "utils/memutils.h"

#include "query/matcher.h"
#include "query/snippet.h"
#include "sql/datum.h"
#include "sql/kql.h"

PG_FUNCTION_INFO_V1(forage_matches_text);
PG_FUNCTION_INFO_V1(forage_matches_kql);
PG_FUNCTION_INFO_V1(forage_snippet_text);
PG_FUNCTION_INFO_V1(forage_snippet_kql);

/* What a function makes of its second argument, made once for as long as that stays the same. */
static void *
state_of_call(FunctionCallInfo fcinfo, bool is_text, void *(*create)(const BoundQuery *) )
{
	FmgrInfo *site = fcinfo->flinfo;

	if (site->fn_extra == NULL)
		site->fn_extra = MemoryContextAllocZero(site->fn_mcxt, sizeof(QueryCache));

	QueryCache *cache = site->fn_extra;

	kql_cache_update(cache, site->fn_mcxt, PG_GETARG_DATUM(1), is_text, fields_of_text(), 0);
	if (cache->state == NULL)
	{
		MemoryContext caller = MemoryContextSwitchTo(cache->context);

		cache->state = create(cache->query);
		MemoryContextSwitchTo(caller);
	}
	return cache->state;
}

static void *
create_matcher(const BoundQuery *query)
{
	/* Without clauses it counts nothing. */
	BoundQuery unranked = {.condition = query->condition};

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
create_snipper(const BoundQuery *query)
{
	return snipper_create(query, 0);
}

static text *
snip(Snipper *snipper, Datum body)
{
	StringInfoData output;

	pq_begintypsend(&output);
	snipper_write(snipper, bytes_of_datum(body), &output);
	return pq_endtypsend(&output);
}

text *
snippet_of(const text *body, const BoundQuery *query, int column)
{
	MemoryContext work =
		AllocSetContextCreate(CurrentMemoryContext, "forage snippet", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(work);
	text *snippet = snip(snipper_create(query, column), PointerGetDatum(body));

	MemoryContextSwitchTo(caller);
	snippet = pg_detoast_datum_copy(snippet);
	MemoryContextDelete(work);
	return snippet;
}

Datum
forage_snippet_text(PG_FUNCTION_ARGS)
{
	PG_RETURN_TEXT_P(snip(state_of_call(fcinfo, true, create_snipper), PG_GETARG_DATUM(0)));
}

Datum
forage_snippet_kql(PG_FUNCTION_ARGS)
{
	PG_RETURN_TEXT_P(snip(state_of_call(fcinfo, false, create_snipper), PG_GETARG_DATUM(0)));
}
