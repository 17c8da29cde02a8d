/*
 * clauses.c
 *		Finds the conditions that an index can test, and carries them to the executor.
 *
 * PostgreSQL does this for its own index paths, but keeps the result to itself, and knows nothing
 * of whole rows.
 *
 * The index calls no function on a row's values, so testing a key ahead of a security policy shows
 * nothing of the rows that the policy hides, even where the operator is not marked leakproof.
 */
#include "postgres.h"

#include "access/genam.h"
#include "catalog/index.h"
#include "catalog/pg_operator.h"
#include "catalog/pg_type.h"
#include "executor/executor.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/appendinfo.h"
#include "optimizer/optimizer.h"
#include "optimizer/paths.h"
#include "utils/lsyscache.h"
#include "utils/ruleutils.h"

#include "access/keys.h"
#include "access/shape.h"
#include "compat/explain.h"
#include "compat/versions.h"
#include "planner/clauses.h"
#include "planner/cost.h"
#include "planner/tables.h"

enum
{
	KEY_COLUMN,
	KEY_STRATEGY,
	KEY_FLAGS,
	KEY_SUBTYPE,
	KEY_OPERATOR
};

static SetTest set_test;

void
register_set_test(SetTest test)
{
	set_test = test;
}

bool
is_usable_index(const IndexOptInfo *index)
{
	return (amcostestimate_function) index->amcostestimate == estimate_index_cost &&
		   !index->hypothetical && (index->indpred == NIL || index->predOK);
}

ColumnKind
kind_of_column(const IndexOptInfo *info, int column)
{
	Relation index = index_open(info->indexoid, NoLock);
	ColumnKind kind = shape_of(index)->fields.kinds[column];

	index_close(index, NoLock);
	return kind;
}

static bool
is_indexed_row(const IndexOptInfo *index, Node *expression)
{
	return is_whole_row(expression, IndexGetRelation(index->indexoid, false),
						(int) index->rel->relid) &&
		   index_is_within(index->indexoid, index_for_row_type(exprType(expression)));
}

int
column_of_expression(IndexOptInfo *index, Node *expression, uint32 kinds)
{
	if ((kinds & KIND(COLUMN_WORDS)) && is_indexed_row(index, expression))
		return ALL_COLUMNS;
	for (int i = 0; i < index->nkeycolumns; i++)
	{
		if (match_index_to_operand(expression, i, index) &&
			(kinds & KIND(kind_of_column(index, i))))
			return i;
	}
	return NO_COLUMN;
}

/* One expression may be in the index twice, as words and as a keyword. */
static bool
match_operator(PlannerInfo *root, IndexOptInfo *index, Oid opno, Oid collation, Node *left,
			   Node *right, PlannedKey *key)
{
	Oid left_type;

	for (int i = 0; i < index->nkeycolumns; i++)
	{
		int strategy = get_op_opfamily_strategy(opno, index->opfamily[i]);

		if (strategy == InvalidStrategy ||
			!(strategy == STRATEGY_ROW_MATCH ? is_indexed_row(index, left)
											 : match_index_to_operand(left, i, index)))
			continue;
		if (!is_match_strategy(strategy) && OidIsValid(index->indexcollations[i]) &&
			index->indexcollations[i] != collation)
			continue;
		if (bms_is_member((int) index->rel->relid, pull_varnos(root, right)) ||
			contain_volatile_functions(right))
			return false;
		get_op_opfamily_properties(opno, index->opfamily[i], false, &key->strategy, &left_type,
								   &key->subtype);
		key->column = i;
		key->opno = opno;
		key->argument = (Expr *) right;
		return true;
	}
	return false;
}

static bool
match_comparison(PlannerInfo *root, IndexOptInfo *index, OpExpr *test, PlannedKey *key)
{
	if (list_length(test->args) != 2)
		return false;

	Node *left = linitial(test->args);
	Node *right = lsecond(test->args);

	key->as_written = match_operator(root, index, test->opno, test->inputcollid, left, right, key);
	if (key->as_written)
		return true;

	Oid commutator = get_commutator(test->opno);

	return OidIsValid(commutator) &&
		   match_operator(root, index, commutator, test->inputcollid, right, left, key);
}

static bool
match_null_test(IndexOptInfo *index, NullTest *test, PlannedKey *key)
{
	if (test->argisrow || type_is_rowtype(exprType((Node *) test->arg)))
		return false;
	key->column = column_of_expression(index, (Node *) test->arg, PG_UINT32_MAX);
	key->flags = SK_ISNULL | (test->nulltesttype == IS_NULL ? SK_SEARCHNULL : SK_SEARCHNOTNULL);
	key->argument = (Expr *) makeBoolConst(false, true);
	key->as_written = true;
	return key->column >= 0;
}

/* The planner has turned "flag = true" into "flag", and "flag = false" into "NOT flag". */
static bool
match_truth(PlannerInfo *root, IndexOptInfo *index, Node *test, PlannedKey *key)
{
	bool wanted = true;

	if (is_notclause(test))
	{
		test = (Node *) get_notclausearg(test);
		wanted = false;
	}
	else if (IsA(test, BooleanTest) && (((BooleanTest *) test)->booltesttype == IS_TRUE ||
										((BooleanTest *) test)->booltesttype == IS_FALSE))
	{
		wanted = ((BooleanTest *) test)->booltesttype == IS_TRUE;
		test = (Node *) ((BooleanTest *) test)->arg;
	}
	return match_operator(root, index, BooleanEqualOperator, InvalidOid, test,
						  makeBoolConst(wanted, false), key);
}

static bool
match_set_test(IndexOptInfo *index, FuncExpr *call, PlannedKey *key)
{
	FmgrInfo function;

	if (list_length(call->args) != 1 || exprType(linitial(call->args)) != INT4OID)
		return false;
	key->column = column_of_expression(index, linitial(call->args), KIND(COLUMN_NUMBER));
	if (key->column == NO_COLUMN)
		return false;
	fmgr_info(call->funcid, &function);
	if (function.fn_addr != set_test.function)
		return false;
	key->strategy = STRATEGY_IN_SET;
	key->opno = call->funcid;
	key->argument = (Expr *) makeBoolConst(true, false);
	return true;
}

static bool
match_expression(PlannerInfo *root, IndexOptInfo *index, Node *test, PlannedKey *key)
{
	if (IsA(test, OpExpr) && match_comparison(root, index, (OpExpr *) test, key))
		return true;
	if (IsA(test, FuncExpr) && match_set_test(index, (FuncExpr *) test, key))
		return true;
	if (IsA(test, NullTest))
		return match_null_test(index, (NullTest *) test, key);
	if (IsA(test, ScalarArrayOpExpr))
	{
		ScalarArrayOpExpr *any = (ScalarArrayOpExpr *) test;

		key->flags = SK_SEARCHARRAY;
		key->as_written = true;
		return any->useOr && match_operator(root, index, any->opno, any->inputcollid,
											linitial(any->args), lsecond(any->args), key);
	}
	return match_truth(root, index, test, key);
}

PlannedKey *
match_clause(PlannerInfo *root, IndexOptInfo *index, RestrictInfo *clause)
{
	PlannedKey *key = palloc0(sizeof(PlannedKey));

	key->clause = clause;
	if (clause->pseudoconstant || !match_expression(root, index, (Node *) clause->clause, key))
		return NULL;

	if (key->strategy == STRATEGY_ROW_MATCH)
		key->as_written = false;
	return key;
}

List *
match_restrictions(PlannerInfo *root, IndexOptInfo *index, List **others)
{
	List *keys = NIL;
	ListCell *cell;

	*others = NIL;
	foreach (cell, index->indrestrictinfo)
	{
		RestrictInfo *clause = lfirst(cell);
		PlannedKey *key = match_clause(root, index, clause);

		if (key != NULL)
			keys = lappend(keys, key);
		else
			*others = lappend(*others, clause);
	}
	return keys;
}

Node *
translate_to_child(PlannerInfo *root, Node *expression, RelOptInfo *rel)
{
	if (rel->reloptkind != RELOPT_OTHER_MEMBER_REL)
		return expression;
	return translate_from_top_parent(root, expression, rel);
}

List *
keys_for_plan(List *keys, List **arguments)
{
	List *planned = NIL;
	ListCell *cell;

	*arguments = NIL;
	foreach (cell, keys)
	{
		const PlannedKey *key = lfirst(cell);

		planned = lappend(planned, list_make5_oid(key->column, key->strategy, key->flags,
												  key->subtype, key->opno));
		*arguments = lappend(*arguments, key->argument);
	}
	return planned;
}

List *
arguments_begin(CustomScanState *node)
{
	List *states = NIL;
	ListCell *cell;

	foreach (cell, ((CustomScan *) node->ss.ps.plan)->custom_exprs)
		states =
			lappend(states, IsA(lfirst(cell), Const) ? lfirst(cell)
													 : ExecInitExpr(lfirst(cell), &node->ss.ps));
	return states;
}

Datum
argument_value(CustomScanState *node, List *states, int number, bool *isnull)
{
	void *state = list_nth(states, number);

	if (!IsA(state, Const))
		return ExecEvalExpr(state, node->ss.ps.ps_ExprContext, isnull);
	*isnull = ((Const *) state)->constisnull;
	return ((Const *) state)->constvalue;
}

ScanKeyData *
keys_evaluate(CustomScanState *node, List *planned, List *states)
{
	ScanKeyData *keys = palloc(list_length(planned) * sizeof(ScanKeyData));

	for (int i = 0; i < list_length(planned); i++)
	{
		const List *numbers = list_nth(planned, i);
		bool isnull;

		keys[i].sk_argument = argument_value(node, states, i, &isnull);
		keys[i].sk_flags = (int) list_nth_oid(numbers, KEY_FLAGS) | (isnull ? SK_ISNULL : 0);
		keys[i].sk_attno = (AttrNumber) (list_nth_oid(numbers, KEY_COLUMN) + 1);
		keys[i].sk_strategy = (StrategyNumber) list_nth_oid(numbers, KEY_STRATEGY);
		keys[i].sk_subtype = list_nth_oid(numbers, KEY_SUBTYPE);
	}
	return keys;
}

int
keys_take_sets(ScanKeyData *keys, int nkeys, Question *question)
{
	Membership *memberships = NULL;
	NumberSet set;
	int left = 0;

	for (int i = 0; i < nkeys; i++)
	{
		if (keys[i].sk_strategy != STRATEGY_IN_SET)
			keys[left++] = keys[i];
		else if (set_test.get_set(&set))
		{
			if (memberships == NULL)
				question->memberships = memberships = palloc(nkeys * sizeof(Membership));
			memberships[question->nmemberships++] = (Membership){keys[i].sk_attno - 1, set};
		}
	}
	return left;
}

void
keys_explain(CustomScanState *node, List *planned, Relation index, List *ancestors,
			 ExplainState *explain)
{
	CustomScan *plan = (CustomScan *) node->ss.ps.plan;
	List *context = set_deparse_context_plan(explain->deparse_cxt, (Plan *) plan, ancestors);
	StringInfoData out;

	initStringInfo(&out);
	for (int i = 0; i < list_length(planned); i++)
	{
		const List *numbers = list_nth(planned, i);
		Oid flags = list_nth_oid(numbers, KEY_FLAGS);
		const NameData *name = &shape_of(index)->fields.names[list_nth_oid(numbers, KEY_COLUMN)];

		appendStringInfoString(&out, i > 0 ? " AND " : "");
		if (list_nth_oid(numbers, KEY_STRATEGY) == STRATEGY_IN_SET)
		{
			appendStringInfo(&out, "%s(%s)", get_func_name(list_nth_oid(numbers, KEY_OPERATOR)),
							 name->data);
			continue;
		}
		appendStringInfo(&out, "(%s ",
						 list_nth_oid(numbers, KEY_STRATEGY) == STRATEGY_ROW_MATCH ? "*"
																				   : name->data);
		if (flags & SK_ISNULL)
			appendStringInfoString(&out, flags & SK_SEARCHNULL ? "IS NULL)" : "IS NOT NULL)");
		else
			appendStringInfo(
				&out, flags & SK_SEARCHARRAY ? "%s ANY (%s))" : "%s %s)",
				get_opname(list_nth_oid(numbers, KEY_OPERATOR)),
				deparse_expression(list_nth(plan->custom_exprs, i), context, true, false));
	}
	ExplainPropertyText("Index Cond", out.data, explain);
}
