/*
 * paths.c
 *		The planner's hooks, and index paths for whole rows.
 *
 * A whole row matches no column of an index, so PostgreSQL builds no path for it. Its operator is
 * a member of every family, though, and so can stand as a condition on the first column.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "optimizer/cost.h"
#include "optimizer/pathnode.h"
#include "optimizer/paths.h"
#include "optimizer/planner.h"
#include "optimizer/restrictinfo.h"
#include "utils/guc.h"

#include "access/handler.h"
#include "access/keys.h"
#include "planner/clauses.h"
#include "planner/cost.h"
#include "planner/count_scan.h"
#include "planner/paths.h"
#include "planner/search_scan.h"

static bool enable_custom_scan = true;

static set_rel_pathlist_hook_type next_rel_hook;
static create_upper_paths_hook_type next_upper_hook;

static IndexClause *
index_clause_for(PlannerInfo *root, IndexOptInfo *index, const PlannedKey *key)
{
	IndexClause *clause = makeNode(IndexClause);
	Expr *first_column = linitial_node(TargetEntry, index->indextlist)->expr;
	Expr *test = copyObject(key->clause->clause);

	clause->rinfo = key->clause;
	clause->indexcol = (AttrNumber) key->column;
	if (key->as_written)
	{
		clause->indexquals = list_make1(key->clause);
		return clause;
	}
	linitial(IsA(test, OpExpr) ? ((OpExpr *) test)->args : ((ScalarArrayOpExpr *) test)->args) =
		first_column;
	clause->indexquals = list_make1(make_simple_restrictinfo(root, test));

	/*
	 * A bitmap scan filters by each clause that it does not find among the index's conditions,
	 * unless the two stem from one equivalence class. An empty class of the clause's own says so.
	 */
	if (key->clause->parent_ec == NULL)
		key->clause->parent_ec = makeNode(EquivalenceClass);
	return clause;
}

static int
compare_columns(const ListCell *a, const ListCell *b)
{
	return lfirst_node(IndexClause, a)->indexcol - lfirst_node(IndexClause, b)->indexcol;
}

/* A row that is locked or changed may have to be checked again, after another has changed it. */
static bool
may_recheck(const PlannerInfo *root)
{
	return root->rowMarks != NIL ||
		   (root->parse->commandType != CMD_SELECT && root->parse->commandType != CMD_INSERT);
}

static void
add_index_paths(PlannerInfo *root, IndexOptInfo *index, List *clauses, Relids outer)
{
	RelOptInfo *rel = index->rel;
	double loops = 1;

	outer = bms_union(rel->lateral_relids, outer);
	for (int id = -1; (id = bms_next_member(outer, id)) >= 0;)
	{
		if (root->simple_rel_array[id] != NULL)
			loops = Max(loops, root->simple_rel_array[id]->rows);
	}
	outer = bms_is_empty(outer) ? NULL : outer;
	list_sort(clauses, compare_columns);

	/*
	 * A path that loses is freed, so the bitmap has one of its own. A plain scan would recheck the
	 * stand-in, which passes the first column for a row; a bitmap scan rechecks the clause itself.
	 */
	for (int bitmap = may_recheck(root); bitmap <= 1; bitmap++)
	{
		Path *path = (Path *) create_index_path(root, index, clauses, NIL, NIL, NIL,
												ForwardScanDirection, false, outer, loops, false);

		add_path(rel, bitmap ? (Path *) create_bitmap_heap_path(root, rel, path, outer, loops, 0)
							 : path);
	}
}

static void
add_row_paths(PlannerInfo *root, IndexOptInfo *index)
{
	RelOptInfo *rel = index->rel;
	List *clauses = NIL;
	bool any_row = false;
	List *others;
	ListCell *cell;

	foreach (cell, match_restrictions(root, index, &others))
	{
		const PlannedKey *key = lfirst(cell);

		any_row |= key->strategy == STRATEGY_ROW_MATCH;
		if (key->as_written || key->strategy == STRATEGY_ROW_MATCH)
			clauses = lappend(clauses, index_clause_for(root, index, key));
	}
	if (any_row)
		add_index_paths(root, index, clauses, NULL);

	foreach (cell, rel->joininfo)
	{
		RestrictInfo *join = lfirst(cell);
		PlannedKey *key =
			join_clause_is_movable_to(join, rel) ? match_clause(root, index, join) : NULL;

		if (key != NULL && key->strategy == STRATEGY_ROW_MATCH)
			add_index_paths(root, index,
							lappend(list_copy(clauses), index_clause_for(root, index, key)),
							bms_difference(join->clause_relids, rel->relids));
	}
}

static void
add_scan_paths(PlannerInfo *root, RelOptInfo *rel, Index varno, RangeTblEntry *entry)
{
	ListCell *cell;

	if (next_rel_hook != NULL)
		next_rel_hook(root, rel, varno, entry);
	foreach (cell, rel->indexlist)
	{
		IndexOptInfo *index = lfirst(cell);

		if (!is_usable_index(index) || entry->inh || entry->tablesample != NULL ||
			IS_DUMMY_REL(rel))
			continue;
		add_row_paths(root, index);

		if (enable_custom_scan && !may_recheck(root))
			add_search_paths(root, index);
	}
}

static void
add_upper_paths(PlannerInfo *root, UpperRelationKind stage, RelOptInfo *input, RelOptInfo *output,
				void *extra)
{
	if (next_upper_hook != NULL)
		next_upper_hook(root, stage, input, output, extra);
	if (stage == UPPERREL_GROUP_AGG && enable_custom_scan && input->reloptkind == RELOPT_BASEREL &&
		input->rtekind == RTE_RELATION && input->baserestrictinfo != NIL)
		add_count_path(root, input, output, ((GroupPathExtraData *) extra)->havingQual);
}

void
planner_init(void)
{
	DefineCustomBoolVariable("forage.enable_custom_scan",
							 "Lets the planner rank, sort and count inside a forage index.", NULL,
							 &enable_custom_scan, true, PGC_USERSET, GUC_EXPLAIN, NULL, NULL, NULL);
	handler_init(estimate_index_cost);
	RegisterCustomScanMethods(&search_scan_methods);
	RegisterCustomScanMethods(&count_scan_methods);
	next_rel_hook = set_rel_pathlist_hook;
	set_rel_pathlist_hook = add_scan_paths;
	next_upper_hook = create_upper_paths_hook;
	create_upper_paths_hook = add_upper_paths;
}
