/*
 * cost.c
 *		What searching an index costs, and how many rows it finds.
 *
 * A query's selectivity comes from the dictionary of the largest segment, which knows every word.
 */
#include "postgres.h"

#include <math.h>

#include "access/genam.h"
#include "catalog/pg_type.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "parser/parsetree.h"
#include "utils/lsyscache.h"
#include "utils/selfuncs.h"
#include "utils/spccache.h"

#include "access/keys.h"
#include "access/shape.h"
#include "access/view.h"
#include "engine/compile.h"
#include "planner/clauses.h"
#include "planner/cost.h"
#include "planner/tables.h"
#include "planner/trace.h"

#define DEFAULT_SELECTIVITY 0.001

/*
 * Words that are searched for together occur together far more than chance would have it, so a
 * large table is taken to have a page of results for anything.
 */
#define FEWEST_ROWS 10

/* In units of cpu_operator_cost. Each is handled among many, with no function call. */
#define POSTING_COST 0.05
#define NUMBER_COST 0.1
#define LOOKUP_COST 50

/* A posting takes about this many bytes, positions aside. */
#define POSTING_SIZE 1.5

static Selectivity
share_in_index(IndexOptInfo *info, int column, const Const *query)
{
	Relation index = index_open(info->indexoid, NoLock);
	View *view = view_open_roughly(index);
	Selectivity share = DEFAULT_SELECTIVITY;

	if (view->nparts > 0)
	{
		ParsedQuery kql = kql_from_argument(query->constvalue, query->consttype == TEXTOID);

		share = estimate_share(view->parts[0].segment,
							   kql_bind(kql, &shape_of(index)->fields, column)->condition);
		share = Max(share, Min(FEWEST_ROWS / Max(info->rel->tuples, 1), DEFAULT_SELECTIVITY));
	}
	index_close(index, NoLock);
	return share;
}

/*
 * Whether the statement only asks for the best few rows that meet one condition. However many do,
 * it gets the same plan, so parsing the query and looking its words up would be time lost.
 */
static bool
only_ranks(PlannerInfo *root, int varno)
{
	Query *statement = root->parse;
	ScoreCall call;

	return root->parent_root == NULL && root->limit_tuples > 0 && root->rowMarks == NIL &&
		   bms_membership(root->all_baserels) == BMS_SINGLETON &&
		   list_length(find_base_rel(root, varno)->baserestrictinfo) == 1 &&
		   statement->sortClause != NIL &&
		   score_call_parse(
			   get_sortgroupclause_expr(linitial(statement->sortClause), statement->targetList),
			   &call);
}

static Selectivity
match_selectivity(PlannerInfo *root, Node *value, Node *query)
{
	int varno;

	/* Searching a row that cannot be searched is an error, even if the table is empty. */
	if (type_is_rowtype(exprType(value)) && exprType(value) != RECORDOID)
		index_for_row_type(exprType(value));
	if (!bms_get_singleton_member(pull_varnos(root, value), &varno) || only_ranks(root, varno))
		return DEFAULT_SELECTIVITY;
	query = estimate_expression_value(root, query);

	/* An estimate must not tell how many hidden rows have a word. */
	if (!IsA(query, Const) || root->qual_security_level > 0)
		return DEFAULT_SELECTIVITY;
	if (((Const *) query)->constisnull)
		return 0;

	ListCell *cell;

	foreach (cell, find_base_rel(root, varno)->indexlist)
	{
		IndexOptInfo *index = lfirst(cell);
		int column = is_usable_index(index) ? column_of_expression(index, value, KIND(COLUMN_WORDS))
											: NO_COLUMN;

		if (column != NO_COLUMN)
			return share_in_index(index, column, (Const *) query);
	}
	return DEFAULT_SELECTIVITY;
}

PG_FUNCTION_INFO_V1(forage_selectivity);

Datum
forage_selectivity(PG_FUNCTION_ARGS)
{
	List *arguments = (List *) PG_GETARG_POINTER(2);
	Selectivity selectivity = match_selectivity((PlannerInfo *) PG_GETARG_POINTER(0),
												linitial(arguments), lsecond(arguments));

	CLAMP_PROBABILITY(selectivity);
	PG_RETURN_FLOAT8(selectivity);
}

/* Whether a key has postings of its own to go through, or must test every document's number. */
static bool
key_has_postings(const IndexOptInfo *index, const PlannedKey *key)
{
	if (is_match_strategy(key->strategy) || key->strategy == STRATEGY_OVERLAP ||
		key->strategy == STRATEGY_CONTAINS)
		return true;
	if (key->flags & SK_ISNULL)
		return (key->flags & SK_SEARCHNULL) != 0;
	return key->strategy == BTEqualStrategyNumber &&
		   kind_of_column(index, key->column) != COLUMN_NUMBER;
}

SearchCost
estimate_search(PlannerInfo *root, IndexOptInfo *index, List *keys)
{
	List *clauses = NIL;
	double postings = 0;
	double candidates = index->tuples;
	int ntests = 0;
	double sequential_cost;
	ListCell *cell;

	foreach (cell, keys)
	{
		const PlannedKey *key = lfirst(cell);

		clauses = lappend(clauses, key->clause);
		if (key_has_postings(index, key))
		{
			double found =
				index->tuples * clause_selectivity(root, (Node *) key->clause,
												   (int) index->rel->relid, JOIN_INNER, NULL);

			postings += found;
			candidates = Min(candidates, found);
		}
		else
			ntests++;
	}
	get_tablespace_page_costs(index->reltablespace, NULL, &sequential_cost);

	/* With no key at all, the documents are listed all the same. */
	double numbers = candidates * Max(ntests, keys == NIL);
	Selectivity selectivity =
		clauselist_selectivity(root, add_predicate_to_index_quals(index, clauses),
							   (int) index->rel->relid, JOIN_INNER, NULL);

	return (SearchCost){.startup = list_length(keys) * LOOKUP_COST * cpu_operator_cost,
						.run =
							(postings * POSTING_COST + numbers * NUMBER_COST) * cpu_operator_cost +
							(postings + numbers) * POSTING_SIZE / BLCKSZ * sequential_cost,
						.rows = clamp_row_est(selectivity * index->rel->tuples)};
}

Cost
estimate_fetches(PlannerInfo *root, IndexOptInfo *index, double rows, FetchOrder order)
{
	RelOptInfo *rel = index->rel;
	double table_pages = Max(rel->pages, 1);
	double random_cost;
	double sequential_cost;

	get_tablespace_page_costs(rel->reltablespace, &random_cost, &sequential_cost);
	/*
	 * Each costs the same however many match. Otherwise a guess of few rows would favour fetching
	 * and sorting them all, and a prepared statement would be planned again for every query.
	 */
	if (order == FETCH_FIRST_FEW)
		return rows * (sequential_cost + cpu_tuple_cost);
	if (order == FETCH_SCATTERED)
		return index_pages_fetched(rows, rel->pages, index->pages, root) * random_cost +
			   rows * cpu_tuple_cost;

	/* Documents are mostly in the table's order, so this is as for a bitmap heap scan. */
	double pages = Min(2 * table_pages * rows / (2 * table_pages + rows), table_pages);

	return pages * (random_cost - (random_cost - sequential_cost) * sqrt(pages / table_pages)) +
		   rows * cpu_tuple_cost;
}

void
estimate_index_cost(PlannerInfo *root, IndexPath *path, double loop_count, Cost *startup,
					Cost *total, Selectivity *selectivity, double *correlation, double *pages)
{
	IndexOptInfo *index = path->indexinfo;
	List *keys = NIL;
	ListCell *cell;

	foreach (cell, path->indexclauses)
	{
		PlannedKey *key = match_clause(root, index, lfirst_node(IndexClause, cell)->rinfo);

		if (key != NULL)
			keys = lappend(keys, key);
	}

	SearchCost cost = estimate_search(root, index, keys);

	*startup = cost.startup;
	*total = cost.startup + cost.run + cost.rows * cpu_index_tuple_cost;
	*selectivity = Min(cost.rows / Max(index->rel->tuples, 1), 1);
	*correlation = 0;
	*pages = 1;

	/* An index-only scan looks at the table all the same. */
	if (path->path.pathtype == T_IndexOnlyScan)
		*total += estimate_fetches(root, index, cost.rows, FETCH_SCATTERED);
}
