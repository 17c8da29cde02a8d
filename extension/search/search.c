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
#include "search/search_trim.h"
#include "search/trimming_changes.h"
#include "sql/datum.h"
#include "sql/kql.h"

#define AS_CALLER "current_user"

/* The keys that break ties take two of the engine's. */
#define MAX_USER_SORT_KEYS (MAX_SORT_KEYS - 2)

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
	RESULT_SCORE = 5
};

typedef struct Request
{
	Corpus corpus;
	Fields fields; /* as queries name them */
	int acl_column;
	Question question;
	Order order;
	Scorer *scorer;
} Request;

static int
find_field(const Fields *fields, const char *name)
{
	for (int i = 0; i < fields->count; i++)
	{
		if (pg_strcasecmp(NameStr(fields->names[i]), name) == 0)
			return i;
	}
	return -1;
}

static int
required_field(const Fields *fields, const char *name)
{
	int column = find_field(fields, name);

	if (column < 0)
		ereport(ERROR, (errcode(ERRCODE_UNDEFINED_COLUMN),
						errmsg("the index of forage.items has no column \"%s\"", name)));
	return column;
}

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
	request->fields = shape_of(corpus->members[0].index)->fields;
	request->fields.open_keys = false;
	request->acl_column = required_field(&request->fields, "acl_id");
	namestrcpy(&request->fields.names[request->acl_column], "");
	namestrcpy(&request->fields.names[required_field(&request->fields, "expr")], "filename");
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

/* One item of the sort argument, such as "modified desc". */
static SortKey
parse_sort_key(const Fields *fields, char *item)
{
	char *name = strtok_r(item, " \t\r\n", &item);
	char *direction = strtok_r(NULL, " \t\r\n", &item);
	bool by_score = name != NULL && pg_strcasecmp(name, "score") == 0;
	int column = name != NULL ? find_field(fields, name) : -1;
	bool descending = direction != NULL ? pg_strcasecmp(direction, "desc") == 0 : by_score;

	if (!by_score && (column < 0 || (fields->kinds[column] != COLUMN_NUMBER &&
									 fields->kinds[column] != COLUMN_VALUE)))
		ereport(ERROR,
				(errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				 errmsg("cannot sort by \"%s\"", name != NULL ? name : ""),
				 errhint("Sort by score, modified, size, url, source, filetype, language or id.")));
	if ((direction != NULL && !descending && pg_strcasecmp(direction, "asc") != 0) ||
		strtok_r(NULL, " \t\r\n", &item) != NULL)
		ereport(ERROR, (errcode(ERRCODE_INVALID_PARAMETER_VALUE),
						errmsg("only \"asc\" or \"desc\" may follow \"%s\" in sort", name)));
	return (SortKey){by_score ? SORT_BY_SCORE : column, descending, false};
}

static void
parse_sort(Request *request, char *sort)
{
	Order *order = &request->order;

	for (char *item; sort != NULL && (item = strtok_r(sort, ",", &sort)) != NULL;)
	{
		if (order->nkeys == MAX_USER_SORT_KEYS)
			ereport(ERROR, (errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
							errmsg("sort takes at most %d properties", MAX_USER_SORT_KEYS)));
		order->keys[order->nkeys++] = parse_sort_key(&request->fields, item);
	}
	if (order->nkeys == 0)
		order->keys[order->nkeys++] = (SortKey){SORT_BY_SCORE, true, false};
	order->keys[order->nkeys++] = (SortKey){required_field(&request->fields, "url"), false, false};
	order->keys[order->nkeys++] = (SortKey){required_field(&request->fields, "id"), false, false};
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
	request->question.query = kql_bind(
		kql_parse(query, language, optional_string(fcinfo, ARG_MATCH), syntax ? syntax : "lenient"),
		&request->fields, ALL_COLUMNS);
	if (!PG_ARGISNULL(ARG_FILTER) && VARSIZE_ANY_EXHDR(PG_GETARG_TEXT_PP(ARG_FILTER)) > 0)
		request->question.filter =
			kql_bind(kql_parse(PG_GETARG_TEXT_PP(ARG_FILTER), language, NULL, "kql"),
					 &request->fields, ALL_COLUMNS)
				->condition;
	parse_sort(request, optional_string(fcinfo, ARG_SORT));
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
		snipper_create(request->question.query, required_field(&request->fields, "body"));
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
	Statistics *statistics = statistics_create(request.question.query, request.fields.count);

	corpus_trim(corpus, request.acl_column, readable, GetActiveSnapshot(), statistics);

	Search *search = search_create(&request.question, corpus->parts, corpus->nparts);

	search_add_statistics(search, statistics, true);
	request.scorer =
		scorer_of_parts(request.question.query, statistics,
						shape_of(corpus->members[0].index)->weights, corpus->parts, corpus->nparts);

	Documents documents = {required_field(&request.fields, "title"), read_opening, &request};
	Size count = wanted > 0 ? search_reranked(search, request.scorer, &request.order, &documents,
											  skip + wanted, &hits)
							: 0;

	if (count > skip)
		add_results(&request, hits + skip, count - skip, (ReturnSetInfo *) fcinfo->resultinfo);
	close_stores(corpus);
	return (Datum) 0;
}
