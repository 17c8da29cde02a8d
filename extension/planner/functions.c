/*
 * functions.c
 *		row @@@ query and forage.score, one row at a time.
 *
 * These define the answers that the scans must give. They read the row that they are handed, and
 * from the index only its definition and statistics.
 */
#include "postgres.h"

#include "access/genam.h"
#include "catalog/index.h"
#include "catalog/objectaddress.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "utils/acl.h"
#include "utils/datum.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/typcache.h"

#include "planner/explain_score.h"
#include "planner/statement.h"
#include "planner/tables.h"
#include "planner/trace.h"

/* What one call in a statement keeps from row to row. */
typedef struct CallSite
{
	Oid index;
	int column; /* or ALL_COLUMNS */
	Fields fields;

	/* To compute a row's index columns */
	Oid row_type;
	IndexInfo *info;
	EState *estate;
	TupleTableSlot *slot;

	/* For the last query */
	QueryCache cache;
	Statement *statement; /* NULL unless the call scores */
	Matcher *matcher;
	Scorer *scorer;
} CallSite;

static void
require_select(Oid index)
{
	Oid table = IndexGetRelation(index, false);

	if (pg_class_aclcheck(table, GetUserId(), ACL_SELECT) != ACLCHECK_OK)
		aclcheck_error(ACLCHECK_NO_PRIV, get_relkind_objtype(get_rel_relkind(table)),
					   get_rel_name(table));
}

static CallSite *
create_site(FmgrInfo *function, Oid index_id, int column, Oid row_type)
{
	MemoryContext previous = MemoryContextSwitchTo(function->fn_mcxt);
	Relation index = index_open(index_id, AccessShareLock);
	CallSite *site = palloc0(sizeof(CallSite));

	site->index = index_id;
	site->column = column;
	site->fields = shape_of(index)->fields;
	site->fields.forgiving = kql_may_be_hidden(function);
	if (column == ALL_COLUMNS)
	{
		site->row_type = row_type;
		site->info = BuildIndexInfo(index);
		site->estate = CreateExecutorState();
		site->slot =
			MakeSingleTupleTableSlot(lookup_rowtype_tupdesc_copy(row_type, -1), &TTSOpsVirtual);
		GetPerTupleExprContext(site->estate)->ecxt_scantuple = site->slot;
	}
	index_close(index, NoLock);
	MemoryContextSwitchTo(previous);
	return function->fn_extra = site;
}

/* Whether the first argument is a row that the statement reads, and so was allowed to. */
static bool
row_was_scanned(const FmgrInfo *function)
{
	Node *call = function->fn_expr;
	Node *row = NULL;

	if (call != NULL && IsA(call, OpExpr))
		row = linitial(((OpExpr *) call)->args);
	else if (call != NULL && IsA(call, ScalarArrayOpExpr))
		row = linitial(((ScalarArrayOpExpr *) call)->args);
	while (row != NULL && IsA(row, ConvertRowtypeExpr))
		row = (Node *) ((ConvertRowtypeExpr *) row)->arg;
	return row != NULL && IsA(row, Var);
}

static CallSite *
site_for_row(FunctionCallInfo fcinfo, HeapTupleHeader row)
{
	CallSite *site = fcinfo->flinfo->fn_extra;
	Oid type = HeapTupleHeaderGetTypeId(row);
	ScoreCall call;

	if (likely(site != NULL && site->row_type == type))
		return site;
	if (score_call_parse(fcinfo->flinfo->fn_expr, &call))
		return create_site(fcinfo->flinfo, call.index, ALL_COLUMNS, type);

	Oid index = index_for_row_type(type);

	if (!row_was_scanned(fcinfo->flinfo))
		require_select(index);
	return create_site(fcinfo->flinfo, index, ALL_COLUMNS, type);
}

static CallSite *
site_for_column(FunctionCallInfo fcinfo)
{
	ScoreCall call;

	if (likely(fcinfo->flinfo->fn_extra != NULL))
		return fcinfo->flinfo->fn_extra;
	if (!score_call_parse(fcinfo->flinfo->fn_expr, &call))
		ereport(ERROR, (errcode(ERRCODE_INVALID_PARAMETER_VALUE),
						errmsg("cannot trace the first argument of forage.score to a forage index"),
						errdetail("A score depends on the statistics of an index."),
						errhint("Pass a word column of a forage index, or the row of its table.")));
	return create_site(fcinfo->flinfo, call.index, call.column, InvalidOid);
}

static void *
create_matcher(ParsedQuery query, void *arg)
{
	CallSite *site = arg;

	if (site->statement != NULL)
		site->scorer = statement_scorer(site->statement, site->index, site->column, query, NULL);
	return matcher_create(site->statement != NULL ? site->scorer->query
												  : kql_bind(query, &site->fields, site->column),
						  site->fields.count, site->fields.kinds);
}

/* Gets the site ready for the query in the second argument. */
static void
prepare_query(CallSite *site, FunctionCallInfo fcinfo, bool is_text, bool scoring)
{
	site->statement = scoring ? statement_of(fcinfo->flinfo->fn_mcxt) : NULL;
	site->matcher =
		kql_cached(&site->cache, fcinfo, is_text, scoring ? statement_serial(site->statement) : 0,
				   create_matcher, site);
}

static CallSite *
read_row(FunctionCallInfo fcinfo, bool is_text, bool scoring)
{
	HeapTupleHeader header = PG_GETARG_HEAPTUPLEHEADER(0);
	CallSite *site = site_for_row(fcinfo, header);
	ColumnValue *row = palloc(site->fields.count * sizeof(ColumnValue));
	Datum values[MAX_COLUMNS];
	bool isnull[MAX_COLUMNS];

	prepare_query(site, fcinfo, is_text, scoring);
	ResetPerTupleExprContext(site->estate);

	/* Where the server can tell, this refuses a row from before its type was altered. */
	ExecStoreHeapTupleDatum(PointerGetDatum(header), site->slot);
	FormIndexDatum(site->info, site->slot, site->estate, values, isnull);
	ExecClearTuple(site->slot);
	row_of_datums(&site->fields, values, isnull, row);
	matcher_read(site->matcher, row);
	return site;
}

static CallSite *
read_column(FunctionCallInfo fcinfo, bool is_text)
{
	CallSite *site = site_for_column(fcinfo);
	ColumnValue *row = palloc(site->fields.count * sizeof(ColumnValue));

	prepare_query(site, fcinfo, is_text, true);
	for (int i = 0; i < site->fields.count; i++)
		field_value(&site->fields, i, PG_GETARG_DATUM(0), i != site->column, &row[i]);
	matcher_read(site->matcher, row);
	return site;
}

static Datum
score_of(const CallSite *site)
{
	return Float8GetDatum(scorer_score_row(site->scorer, site->matcher) * site->scorer->unit);
}

static Datum
explanation_of(const CallSite *site)
{
	return explain_score(site->scorer, site->matcher, &site->fields);
}

PG_FUNCTION_INFO_V1(forage_row_matches_text);
PG_FUNCTION_INFO_V1(forage_row_matches_kql);
PG_FUNCTION_INFO_V1(forage_score_row_text);
PG_FUNCTION_INFO_V1(forage_score_row_kql);
PG_FUNCTION_INFO_V1(forage_score_column_text);
PG_FUNCTION_INFO_V1(forage_score_column_kql);
PG_FUNCTION_INFO_V1(forage_explain_score_row_text);
PG_FUNCTION_INFO_V1(forage_explain_score_row_kql);
PG_FUNCTION_INFO_V1(forage_explain_score_column_text);
PG_FUNCTION_INFO_V1(forage_explain_score_column_kql);

Datum
forage_row_matches_text(PG_FUNCTION_ARGS)
{
	PG_RETURN_BOOL(matcher_matches(read_row(fcinfo, true, false)->matcher));
}

Datum
forage_row_matches_kql(PG_FUNCTION_ARGS)
{
	PG_RETURN_BOOL(matcher_matches(read_row(fcinfo, false, false)->matcher));
}

Datum
forage_score_row_text(PG_FUNCTION_ARGS)
{
	return score_of(read_row(fcinfo, true, true));
}

Datum
forage_score_row_kql(PG_FUNCTION_ARGS)
{
	return score_of(read_row(fcinfo, false, true));
}

Datum
forage_score_column_text(PG_FUNCTION_ARGS)
{
	return score_of(read_column(fcinfo, true));
}

Datum
forage_score_column_kql(PG_FUNCTION_ARGS)
{
	return score_of(read_column(fcinfo, false));
}

Datum
forage_explain_score_row_text(PG_FUNCTION_ARGS)
{
	return explanation_of(read_row(fcinfo, true, true));
}

Datum
forage_explain_score_row_kql(PG_FUNCTION_ARGS)
{
	return explanation_of(read_row(fcinfo, false, true));
}

Datum
forage_explain_score_column_text(PG_FUNCTION_ARGS)
{
	return explanation_of(read_column(fcinfo, true));
}

Datum
forage_explain_score_column_kql(PG_FUNCTION_ARGS)
{
	return explanation_of(read_column(fcinfo, false));
}
