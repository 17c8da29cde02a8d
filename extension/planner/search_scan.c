/*
 * search_scan.c
 *		The custom scan that returns rows: filtered, scored and in order.
 *
 * In an order, it finds as many rows as are likely to be wanted. If the executor asks for more,
 * because rows were invisible or filtered out or there is no LIMIT, it searches again for a larger
 * number, from after the last.
 */
#include "postgres.h"

#include "access/genam.h"
#include "catalog/pg_type.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "pgstat.h"
#include "storage/predicate.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"

#include "access/keys.h"
#include "access/visibility.h"
#include "compat/explain.h"
#include "planner/clauses.h"
#include "planner/search_scan.h"
#include "planner/statement.h"
#include "planner/trace.h"

#define UNORDERED_BATCH (4 * WINDOW_DOCS)
#define DEFAULT_BATCH 32
#define BATCH_GROWTH 8

/*
 * Each batch takes a pass over the matches, so however small work_mem is, they may grow this far.
 */
#define LEAST_BATCH_MEMORY (16 * 1024 * 1024)
#define HIT_MEMORY (2 * sizeof(Hit) + 2 * sizeof(Property))

/* An item of the scan's tuple that the plan uses. */
typedef struct Output
{
	int place;
	AttrNumber attribute;
	ExprState *state; /* for a whole row or a system column */
} Output;

typedef struct SearchScan
{
	CustomScanState node;
	Relation index;
	List *keys;
	const List *numbers;
	List *arguments;
	Order order;
	int noutputs;
	Output *outputs;
	int score_place; /* in the scan's tuple; -1 if the plan does not use it */
	bool scoring;
	IndexFetchTableData *fetch;
	TupleTableSlot *row;

	/* For one set of arguments */
	MemoryContext context;
	Search *search; /* NULL until the first row is asked for */
	Scorer *scorer; /* NULL also if the scored query is */
	Size batch_size;
	bool exhausted;

	/* The batch in hand */
	MemoryContext batch_context;
	int64 *addresses;
	int32 *scores;
	Size count;
	Size next;

	/* For EXPLAIN */
	Work work;
	int nparts;
	uint64 nbatches;
} SearchScan;

#define scan_number(scan, which) list_nth_int((scan)->numbers, which)
#define scan_plan(scan) ((CustomScan *) (scan)->node.ss.ps.plan)

static void
find_outputs(SearchScan *scan)
{
	CustomScan *plan = scan_plan(scan);
	Bitmapset *used = NULL;

	pull_varattnos((Node *) plan->scan.plan.targetlist, INDEX_VAR, &used);
	pull_varattnos((Node *) plan->scan.plan.qual, INDEX_VAR, &used);
	scan->outputs = palloc(list_length(plan->custom_scan_tlist) * sizeof(Output));
	scan->score_place = -1;
	for (int bit = -1; (bit = bms_next_member(used, bit)) >= 0;)
	{
		int place = bit + FirstLowInvalidHeapAttributeNumber - 1;
		Expr *item = list_nth_node(TargetEntry, plan->custom_scan_tlist, place)->expr;

		if (!IsA(item, Var))
			scan->score_place = place;
		else if (((Var *) item)->varattno > 0)
			scan->outputs[scan->noutputs++] = (Output){place, ((Var *) item)->varattno, NULL};
		else
			scan->outputs[scan->noutputs++] = (Output){place, 0, ExecInitExpr(item, NULL)};
	}
}

static void
begin_scan(CustomScanState *node, EState *estate, int flags)
{
	SearchScan *scan = (SearchScan *) node;
	CustomScan *plan = scan_plan(scan);
	ListCell *cell;

	scan->keys = list_nth(plan->custom_private, SCAN_KEYS);
	scan->numbers = list_nth(plan->custom_private, SCAN_NUMBERS);
	scan->index = index_open((Oid) scan_number(scan, SCAN_INDEX), AccessShareLock);
	scan->arguments = arguments_begin(node);
	find_outputs(scan);
	scan->scoring = scan->score_place >= 0;
	foreach (cell, (List *) list_nth(plan->custom_private, SCAN_ORDER))
	{
		const List *key = lfirst(cell);

		scan->order.keys[scan->order.nkeys++] =
			(SortKey){linitial_int(key), lsecond_int(key), lthird_int(key)};
		scan->scoring |= linitial_int(key) == SORT_BY_SCORE;
	}
	scan->row = table_slot_create(node->ss.ss_currentRelation, &estate->es_tupleTable);
	scan->fetch = table_index_fetch_begin(node->ss.ss_currentRelation);
	scan->context =
		AllocSetContextCreate(CurrentMemoryContext, "forage scan", ALLOCSET_DEFAULT_SIZES);
	scan->batch_context =
		AllocSetContextCreate(CurrentMemoryContext, "forage batch", ALLOCSET_DEFAULT_SIZES);
}

static int
first_limit_argument(const SearchScan *scan)
{
	return list_length(scan->keys) + (scan_number(scan, SCAN_SCORE_COLUMN) != NO_COLUMN &&
									  scan_number(scan, SCAN_SCORE_KEY) < 0);
}

static Size
largest_batch_size(void)
{
	return Min(Max((Size) work_mem * 1024, LEAST_BATCH_MEMORY), MaxAllocSize) / HIT_MEMORY;
}

static Size
first_batch_size(SearchScan *scan, const View *view)
{
	int factor = scan_number(scan, SCAN_BATCH_FACTOR);
	double wanted = 0;

	if (factor == 0)
		return largest_batch_size();
	for (int i = first_limit_argument(scan); i < list_length(scan->arguments); i++)
	{
		bool isnull;
		Datum count = argument_value(&scan->node, scan->arguments, i, &isnull);

		wanted += isnull ? 0 : (double) DatumGetInt64(count);
	}
	if (wanted <= 0)
		return DEFAULT_BATCH;

	/* Where rows have been added, some have probably been replaced too. */
	return (Size) Min(wanted * factor + (view->nparts > 1 ? wanted / 4 + 2 : 0),
					  largest_batch_size());
}

/* Finds the query that is scored, unless it is NULL. If it is a key's, that key is taken out. */
static bool
take_scored_query(SearchScan *scan, ScanKeyData *keys, int *nkeys, ParsedQuery *query)
{
	int at = scan_number(scan, SCAN_SCORE_KEY);
	bool isnull;

	if (at < 0)
	{
		Oid type = exprType(list_nth(scan_plan(scan)->custom_exprs, *nkeys));
		Datum value = argument_value(&scan->node, scan->arguments, *nkeys, &isnull);

		if (!isnull)
			*query = kql_from_argument(value, type == TEXTOID);
		return !isnull;
	}
	if (keys[at].sk_flags & SK_ISNULL)
		return false;
	*query = query_of_key(&keys[at]);
	keys[at] = keys[--*nkeys];
	return true;
}

/* The statistics may be those of a parent index, or of another with the same column. */
static Scorer *
create_scorer(SearchScan *scan, Statement *statement, ParsedQuery query)
{
	int column = scan_number(scan, SCAN_SCORE_COLUMN);
	ScoreCall call;

	score_call_parse((Node *) llast_node(TargetEntry, scan_plan(scan)->custom_scan_tlist)->expr,
					 &call);

	bool own = call.index == RelationGetRelid(scan->index) && call.column == column;
	Scorer *scorer =
		statement_scorer(statement, call.index, call.column, query, own ? scan->search : NULL);

	if (call.column != column)
	{
		scorer->factors[column] = scorer->factors[call.column];
		scorer->column_weights[column] = scorer->column_weights[call.column];
		scorer->average_lengths[column] = scorer->average_lengths[call.column];
	}
	return scorer;
}

static void
begin_search(SearchScan *scan)
{
	EState *estate = scan->node.ss.ps.state;
	const Fields *fields = &shape_of(scan->index)->fields;
	int nkeys = list_length(scan->keys);
	ScanKeyData *keys = keys_evaluate(&scan->node, scan->keys, scan->arguments);
	ParsedQuery scored;
	bool is_scored = scan->scoring && take_scored_query(scan, keys, &nkeys, &scored);
	BoundQuery *query = is_scored ? kql_bind(scored, fields, scan_number(scan, SCAN_SCORE_COLUMN))
								  : palloc0(sizeof(BoundQuery));
	Question question = {.query = query};

	nkeys = keys_take_sets(keys, nkeys, &question);

	/* A query that is only scored selects nothing. */
	if (!is_scored || scan_number(scan, SCAN_SCORE_KEY) < 0)
		query->condition = condition_of_keys(fields, keys, nkeys);
	else if (nkeys > 0)
		question.filter = condition_of_keys(fields, keys, nkeys);

	PredicateLockRelation(scan->index, estate->es_snapshot);
	pgstat_count_index_scan(scan->index);

	Statement *statement = statement_of(estate->es_query_cxt);
	View *view = statement_view(statement, scan->index);

	view_hold(view);
	scan->search = search_create(&question, view->parts, view->nparts);
	scan->scorer = is_scored ? create_scorer(scan, statement, scored) : NULL;
	scan->nparts = view->nparts;
	scan->batch_size = first_batch_size(scan, view);
}

static void
find_in_order(SearchScan *scan)
{
	const Scorer *scorer = scan->scorer;
	Hit *hits;

	/* The score of a NULL query is NULL for every row, and so orders nothing. */
	if (scan->scoring && scorer == NULL)
		scorer = scorer_create(scan->search->question.query,
							   statistics_create(scan->search->question.query, 1), NULL);
	scan->count = search_best(scan->search, scorer, &scan->order, scan->batch_size, &hits);
	scan->exhausted = scan->count < scan->batch_size;
	scan->batch_size = Min(scan->batch_size * BATCH_GROWTH, largest_batch_size());
	scan->addresses = palloc(scan->count * sizeof(int64));
	scan->scores = palloc(scan->count * sizeof(int32));
	for (Size i = 0; i < scan->count; i++)
	{
		scan->addresses[i] = hits[i].address;
		scan->scores[i] = hits[i].score;
	}
}

static void
find_in_no_order(SearchScan *scan)
{
	scan->addresses = palloc(UNORDERED_BATCH * sizeof(int64));
	scan->scores = scan->scorer != NULL ? palloc(UNORDERED_BATCH * sizeof(int32)) : NULL;
	scan->count =
		search_next(scan->search, scan->scorer, UNORDERED_BATCH, scan->addresses, scan->scores);
	scan->exhausted = scan->count == 0;
}

static bool
next_batch(SearchScan *scan)
{
	if (scan->exhausted)
		return false;

	MemoryContext previous = MemoryContextSwitchTo(scan->context);

	if (scan->search == NULL)
		begin_search(scan);
	MemoryContextReset(scan->batch_context);
	MemoryContextSwitchTo(scan->batch_context);
	scan->search->work = scan->work;
	if (scan->order.nkeys > 0)
		find_in_order(scan);
	else
		find_in_no_order(scan);
	scan->work = scan->search->work;
	scan->nbatches++;
	scan->next = 0;
	MemoryContextSwitchTo(previous);
	return scan->count > 0;
}

static TupleTableSlot *
fill_tuple(SearchScan *scan, Size hit)
{
	TupleTableSlot *slot = scan->node.ss.ss_ScanTupleSlot;
	ExprContext *context = scan->node.ss.ps.ps_ExprContext;

	memset(slot->tts_isnull, true, slot->tts_tupleDescriptor->natts);
	context->ecxt_scantuple = scan->row;
	for (const Output *out = scan->outputs; out < scan->outputs + scan->noutputs; out++)
	{
		bool *isnull = &slot->tts_isnull[out->place];

		slot->tts_values[out->place] = out->state != NULL
										   ? ExecEvalExprSwitchContext(out->state, context, isnull)
										   : slot_getattr(scan->row, out->attribute, isnull);
	}
	if (scan->score_place >= 0 && scan->scorer != NULL)
	{
		slot->tts_values[scan->score_place] =
			Float8GetDatum(scan->scores[hit] * scan->scorer->unit);
		slot->tts_isnull[scan->score_place] = false;
	}
	slot->tts_tid = scan->row->tts_tid;
	slot->tts_tableOid = scan->row->tts_tableOid;
	return ExecStoreVirtualTuple(slot);
}

static TupleTableSlot *
next_tuple(ScanState *node)
{
	SearchScan *scan = (SearchScan *) node;

	ExecClearTuple(node->ss_ScanTupleSlot);
	while (scan->next < scan->count || next_batch(scan))
	{
		Size hit = scan->next++;

		CHECK_FOR_INTERRUPTS();
		if (scan->order.nkeys > 0 && hit % PREFETCHED_ROWS == 0)
			prefetch_rows(node->ss_currentRelation, scan->addresses + hit, scan->count - hit);
		pgstat_count_index_tuples(scan->index, 1);
		if (fetch_visible(scan->fetch, scan->addresses[hit], node->ps.state->es_snapshot,
						  scan->row))
		{
			pgstat_count_heap_fetch(scan->index);
			return fill_tuple(scan, hit);
		}
	}
	return node->ss_ScanTupleSlot;
}

static TupleTableSlot *
execute_scan(CustomScanState *node)
{
	/* No row is ever checked again, since the scan is not planned where rows are locked. */
	return ExecScan(&node->ss, next_tuple, NULL);
}

static void
rescan(CustomScanState *node)
{
	SearchScan *scan = (SearchScan *) node;

	MemoryContextReset(scan->context);
	scan->search = NULL;
	scan->exhausted = false;
	scan->count = scan->next = 0;
	ExecScanReScan(&node->ss);
}

static void
end_scan(CustomScanState *node)
{
	SearchScan *scan = (SearchScan *) node;

	table_index_fetch_end(scan->fetch);
	index_close(scan->index, NoLock);
}

void
explain_work(const Work *work, int nparts, ExplainState *explain)
{
	ExplainPropertyInteger("Segments", NULL, nparts, explain);
	ExplainPropertyUInteger("Stretches Read", NULL, work->stretches, explain);
	ExplainPropertyUInteger("Stretches Skipped", NULL, work->skipped, explain);
}

static void
explain_order(const SearchScan *scan, ExplainState *explain)
{
	List *keys = NIL;

	for (int i = 0; i < scan->order.nkeys; i++)
	{
		const SortKey *key = &scan->order.keys[i];
		bool by_score = key->column == SORT_BY_SCORE;
		const char *nulls = key->nulls_first ? " NULLS FIRST" : " NULLS LAST";

		keys =
			lappend(keys, psprintf("%s%s%s",
								   by_score ? "score"
											: shape_of(scan->index)->fields.names[key->column].data,
								   key->descending ? " DESC" : "",
								   by_score || key->nulls_first == key->descending ? "" : nulls));
	}
	if (keys != NIL)
		ExplainPropertyList("Order By", keys, explain);
}

static void
explain_scan(CustomScanState *node, List *ancestors, ExplainState *explain)
{
	SearchScan *scan = (SearchScan *) node;

	ExplainPropertyText("Index", RelationGetRelationName(scan->index), explain);
	keys_explain(node, scan->keys, scan->index, ancestors, explain);
	explain_order(scan, explain);
	if (!explain->analyze)
		return;
	explain_work(&scan->work, scan->nparts, explain);
	ExplainPropertyUInteger("Documents Scored", NULL, scan->work.scored, explain);
	if (scan->order.nkeys > 0)
		ExplainPropertyUInteger("Searches", NULL, scan->nbatches, explain);
}

static Node *
create_state(CustomScan *plan)
{
	static const CustomExecMethods methods = {
		.CustomName = "ForageSearch",
		.BeginCustomScan = begin_scan,
		.ExecCustomScan = execute_scan,
		.EndCustomScan = end_scan,
		.ReScanCustomScan = rescan,
		.ExplainCustomScan = explain_scan,
	};
	SearchScan *scan = palloc0(sizeof(SearchScan));

	NodeSetTag(scan, T_CustomScanState);
	scan->node.methods = &methods;
	return (Node *) scan;
}

const CustomScanMethods search_scan_methods = {"ForageSearch", create_state};
