/*
 * clauses.h
 *		Finds the conditions that an index can test, and carries them to the executor.
 */
#ifndef FORAGE_CLAUSES_H
#define FORAGE_CLAUSES_H

#include "access/skey.h"
#include "nodes/execnodes.h"
#include "nodes/pathnodes.h"

#include "engine/compile.h"

/* Of a key that is a call of the set test. No operator has it. */
#define STRATEGY_IN_SET (STRATEGY_CONTAINS + 1)

/* A condition that the index can test exactly. */
typedef struct PlannedKey
{
	RestrictInfo *clause;
	int column; /* for a whole row, the first */
	int strategy;
	int flags; /* as a ScanKey's */
	Oid subtype;
	Oid opno; /* with the column on its left; or the set test */
	Expr *argument;
	bool as_written; /* the clause itself is fit to be an index qual */
} PlannedKey;

/* A function that tests whether an integer is in a set, which the scans can do in its place. */
typedef struct SetTest
{
	PGFunction function;
	bool (*get_set)(NumberSet *set); /* false if every value passes, even NULL */
} SetTest;

extern void register_set_test(SetTest test);

/* Whether a query on the index's table may use it. */
extern bool is_usable_index(const IndexOptInfo *index);

extern ColumnKind kind_of_column(const IndexOptInfo *index, int column);

#define KIND(kind) (1U << (kind))
#define SCALAR_KINDS (KIND(COLUMN_NUMBER) | KIND(COLUMN_VALUE))
#define NO_COLUMN (-2)

/* The column, of one of some kinds, that an expression is. A whole row is ALL_COLUMNS of words. */
extern int column_of_expression(IndexOptInfo *index, Node *expression, uint32 kinds);

/* The clause as a key, or NULL. Its argument may refer to other tables. */
extern PlannedKey *match_clause(PlannerInfo *root, IndexOptInfo *index, RestrictInfo *clause);

/* Divides the table's own conditions into keys and others. */
extern List *match_restrictions(PlannerInfo *root, IndexOptInfo *index, List **others);

/* An expression over a table, restated for one of its partitions or children. */
extern Node *translate_to_child(PlannerInfo *root, Node *expression, RelOptInfo *rel);

/*
 * In a plan, keys are a list of lists of numbers, and their arguments are the first of the
 * custom_exprs.
 */
extern List *keys_for_plan(List *keys, List **arguments);

/* The states of a scan's custom_exprs. Most are constants, which need none. */
extern List *arguments_begin(CustomScanState *node);
extern Datum argument_value(CustomScanState *node, List *states, int number, bool *isnull);

/* Evaluates the keys' arguments, into the current memory context. */
extern ScanKeyData *keys_evaluate(CustomScanState *node, List *planned, List *states);

/* Moves the calls of the set test from the keys to a question. Returns how many keys are left. */
extern int keys_take_sets(ScanKeyData *keys, int nkeys, Question *question);

struct ExplainState;
extern void keys_explain(CustomScanState *node, List *planned, Relation index, List *ancestors,
						 struct ExplainState *explain);

#endif
