/*
 * search.c
 *		forage.search: the best crawled items that someone may read.
 *
 * It reads the crawl stores' indexes directly, with no right to the tables, and everything that it
 * ranks by comes from the trimmed documents alone. Ties go by URL, since the order of documents in
 * the index depends on the others too.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/table.h"
#include "catalog/pg_inherits.h"
#include "funcapi.h"
#include "libpq/pqformat.h"
#include "miscadmin.h"
#include "parser/parse_relation.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"

#include "access/shape.h"
#include "engine/boosts.h"
#include "engine/rerank.h"
#include "gatherer.h"
#include "planner/tables.h"
#include "query/snippet.h"
#include "search/item_fields.h"
#include "search/link_signs.h"
#include "search/search_trim.h"
#include "search/trimming_changes.h"
#include "sql/datum.h"
#include "sql/kql.h"

#define AS_CALLER "current_user"

enum
{
	ARG_QUERY,
	ARG_MAX_RESULTS,
	ARG_SKIP,
	ARG_LANGUAGE,
	ARG_MATCH,
	ARG_SYNTAX,
	ARG_FILTER,
	ARG_SCOPE,
	ARG_SORT,
	ARG_AS_USER
};

/* The result's columns, by the names of the table's. The snippet is made from the body. */
static const char *const result_columns[] = {"id",	 "source", "url",	   "title",
											 "body", NULL,	   "modified", "properties"};

enum
{
	RESULT_SNIPPET = 4,
	RESULT_SCORE = 5,
	RESULT_PROPERTIES = 7
};

typedef struct Request
{
	Corpus corpus;
	const Fields *fields;
	Question question;
	TermOrder order;
	Scorer *scorer;
} Request;

static void
open_stores(Request *request)
{
	List *stores = find_inheritance_children(trimming_relation("items"), AccessShareLock);
	Corpus *corpus = &request->corpus;
	ListCell *cell;

	if (stores == NIL)
		ereport(ERROR,
				(errcode(ERRCODE_UNDEFINED_TABLE), errmsg("forage.items has no crawl store")));
	corpus->members = palloc(list_length(stores) * sizeof(Indexed));
	foreach (cell, stores)
	{
		Indexed *store = &corpus->members[corpus->count++];

		store->table = table_open(lfirst_oid(cell), NoLock);
		store->index = index_open(index_for_row_type(store->table->rd_rel->reltype), NoLock);
	}
	request->fields = &shape_of(corpus->members[0].index)->fields;
}

static void
close_stores(const Corpus *corpus)
{
	for (int i = 0; i < corpus->count; i++)
	{
		index_close(corpus->members[i].index, NoLock);
		table_close(corpus->members[i].table, NoLock);
	}
}

static void
parse_request(Request *request, FunctionCallInfo fcinfo)
{
	const char *language = optional_string(fcinfo, ARG_LANGUAGE);
	const char *syntax = optional_string(fcinfo, ARG_SYNTAX);
	const text *query =
		PG_ARGISNULL(ARG_QUERY) ? cstring_to_text("") : PG_GETARG_TEXT_PP(ARG_QUERY);

	if (!PG_ARGISNULL(ARG_SCOPE))
		ereport(ERROR, (errcode(ERRCODE_UNDEFINED_OBJECT),
						errmsg("scope \"%s\" does not exist", optional_string(fcinfo, ARG_SCOPE)),
						errhint("To search one content source, pass filter => 'source=NAME'.")));
	request->question.query = item_query_bind(
		kql_parse(query, language, optional_string(fcinfo, ARG_MATCH), syntax ? syntax : "lenient"),
		request->fields);
	if (!PG_ARGISNULL(ARG_FILTER) && VARSIZE_ANY_EXHDR(PG_GETARG_TEXT_PP(ARG_FILTER)) > 0)
		request->question.filter =
			item_query_bind(kql_parse(PG_GETARG_TEXT_PP(ARG_FILTER), language, NULL, "kql"),
							request->fields)
				->condition;
	item_order_parse(request->fields, optional_string(fcinfo, ARG_SORT), &request->order);
}

static const ReadableAcls *
readable_for(FunctionCallInfo fcinfo)
{
	const char *user = optional_string(fcinfo, ARG_AS_USER);

	if (user == NULL)
		ereport(ERROR, (errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED), errmsg("as_user must not be NULL"),
						errhint("Leave it out to search as yourself.")));
	return readable_acls(strcmp(user, AS_CALLER) == 0 ? NULL : user);
}

static Size
count_argument(FunctionCallInfo fcinfo, int argument, const char *name, int32 if_null)
{
	int32 count = PG_ARGISNULL(argument) ? if_null : PG_GETARG_INT32(argument);

	if (count < 0)
		ereport(ERROR, (errcode(ERRCODE_INVALID_PARAMETER_VALUE),
						errmsg("%s must not be negative", name)));
	return count;
}

/* The caller drops the slot. */
static TupleTableSlot *
fetch_row(const Request *request, const Hit *hit, Relation *table)
{
	*table = request->corpus.members[request->corpus.owners[hit->part]].table;

	IndexFetchTableData *fetch = table_index_fetch_begin(*table);
	TupleTableSlot *row = table_slot_create(*table, NULL);

	if (!fetch_visible(fetch, hit->address, GetActiveSnapshot(), row))
		report_damage(request->corpus.parts[hit->part].segment->source->name,
					  "A document has no row.");
	table_index_fetch_end(fetch);
	return row;
}

static void
read_opening(const Documents *documents, const Hit *hit, Likeness *likeness, int number)
{
	static const char *const columns[] = {"title", "body"};
	Relation table;
	TupleTableSlot *row = fetch_row(documents->state, hit, &table);

	for (Size i = 0; i < lengthof(columns); i++)
	{
		bool isnull;
		Datum value = slot_getattr(row, attnameAttNum(table, columns[i], false), &isnull);

		if (!isnull)
			likeness_read(
				likeness, number,
				bytes_of_datum(PointerGetDatum(DatumGetTextPSlice(value, 0, LIKENED_BYTES))));
	}
	ExecDropSingleTupleTableSlot(row);
}

/* The crawled properties, with the managed ones in the place of any of the same name. */
static Datum
with_managed(Datum crawled, Relation table, TupleTableSlot *row)
{
	bool isnull;
	Datum managed = slot_getattr(row, attnameAttNum(table, "managed", false), &isnull);

	return isnull ? crawled : DirectFunctionCall2(jsonb_concat, crawled, managed);
}

static void
add_result(const Request *request, const Hit *hit, Snipper *snipper, ReturnSetInfo *result)
{
	Relation table;
	TupleTableSlot *row = fetch_row(request, hit, &table);
	Datum values[lengthof(result_columns)];
	bool nulls[lengthof(result_columns)] = {0};
	StringInfoData snippet;

	for (Size i = 0; i < lengthof(result_columns); i++)
	{
		if (result_columns[i] != NULL)
			values[i] =
				slot_getattr(row, attnameAttNum(table, result_columns[i], false), &nulls[i]);
	}
	values[RESULT_PROPERTIES] = with_managed(values[RESULT_PROPERTIES], table, row);
	pq_begintypsend(&snippet);
	if (!nulls[RESULT_SNIPPET])
		snipper_write(snipper, bytes_of_datum(values[RESULT_SNIPPET]), &snippet);
	values[RESULT_SNIPPET] = PointerGetDatum(pq_endtypsend(&snippet));
	nulls[RESULT_SNIPPET] = false;
	values[RESULT_SCORE] = Float8GetDatum(hit->score * request->scorer->unit);
	tuplestore_putvalues(result->setResult, result->setDesc, values, nulls);
	ExecDropSingleTupleTableSlot(row);
}

static void
add_results(const Request *request, const Hit *hits, Size count, ReturnSetInfo *result)
{
	Snipper *snipper =
		snipper_create(request->question.query, item_column(request->fields, "body"));
	MemoryContext work =
		AllocSetContextCreate(CurrentMemoryContext, "forage hit", ALLOCSET_DEFAULT_SIZES);
	MemoryContext previous = MemoryContextSwitchTo(work);

	for (Size i = 0; i < count; i++)
	{
		CHECK_FOR_INTERRUPTS();
		add_result(request, &hits[i], snipper, result);
		MemoryContextReset(work);
	}
	MemoryContextSwitchTo(previous);
}

static Size
find_hits(const Request *request, Search *search, Size k, Hit **hits)
{
	Documents documents = {item_column(request->fields, "title"), read_opening, request};

	if (request->order.has_terms)
		return search_by_terms(search, request->scorer, &request->order, k, hits);

	const Order *order = &request->order.order;
	Relation signs = link_signs_open(request->scorer, order);
	Size found = search_reranked(search, request->scorer, order, &documents,
								 signs != NULL ? Max(k, LINK_CANDIDATES) : k, hits);

	if (signs != NULL)
		link_signs_apply(signs, request->scorer, request->fields, order, *hits, found);
	return Min(found, k);
}

PG_FUNCTION_INFO_V1(forage_search);

Datum
forage_search(PG_FUNCTION_ARGS)
{
	Size skip = count_argument(fcinfo, ARG_SKIP, "skip", 0);
	Size wanted = count_argument(fcinfo, ARG_MAX_RESULTS, "max_results", PG_INT32_MAX);
	const ReadableAcls *readable = readable_for(fcinfo);
	Request request = {0};
	Hit *hits = NULL;

	gatherer_wake();
	InitMaterializedSRF(fcinfo, 0);
	open_stores(&request);
	parse_request(&request, fcinfo);

	Corpus *corpus = &request.corpus;
	Statistics *statistics = statistics_create(request.question.query, request.fields->count);

	corpus_trim(corpus, item_column(request.fields, "acl_id"), readable, GetActiveSnapshot(),
				statistics);

	Search *search = search_create(&request.question, corpus->parts, corpus->nparts);

	search_add_statistics(search, statistics, true);
	request.scorer =
		scorer_of_parts(request.question.query, statistics,
						shape_of(corpus->members[0].index)->weights, corpus->parts, corpus->nparts);

	Size count = wanted > 0 ? find_hits(&request, search, skip + wanted, &hits) : 0;

	if (count > skip)
		add_results(&request, hits + skip, count - skip, (ReturnSetInfo *) fcinfo->resultinfo);
	close_stores(corpus);
	return (Datum) 0;
}
