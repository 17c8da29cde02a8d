/*
 * count_scan.c
 *		The custom scan that counts rows, in all or in groups, without reading them.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/table.h"
#include "catalog/index.h"
#include "executor/executor.h"
#include "pgstat.h"
#include "utils/memutils.h"

#include "access/keys.h"
#include "access/shape.h"
#include "access/visibility.h"
#include "compat/explain.h"
#include "planner/clauses.h"
#include "planner/count_scan.h"
#include "planner/search_scan.h"

typedef struct CountScan
{
	CustomScanState node;
	Corpus corpus;
	List *arguments;

	/* For one set of arguments */
	MemoryContext context;
	BoundQuery query;
	Question question;
	int ngroupings;
	Grouping *groupings; /* NULL until the first row is asked for */
	int grouping;		 /* of the next row */
	Size group;

	/* For EXPLAIN */
	Work work;
	uint64 fetches;
} CountScan;

#define planned(scan, which) \
	((List *) list_nth(((CustomScan *) (scan)->node.ss.ps.plan)->custom_private, which))

static const Fields *
fields_of(const CountScan *scan)
{
	return &shape_of(scan->corpus.members[0].index)->fields;
}

static void
begin_scan(CustomScanState *node, EState *estate, int flags)
{
	CountScan *scan = (CountScan *) node;
	ListCell *cell;

	scan->corpus.members = palloc(list_length(planned(scan, COUNT_INDEXES)) * sizeof(Indexed));
	foreach (cell, planned(scan, COUNT_INDEXES))
	{
		Indexed *member = &scan->corpus.members[scan->corpus.count++];

		/* The table is in the range table, and so locked already. */
		member->index = index_open(lfirst_oid(cell), AccessShareLock);
		member->table = table_open(member->index->rd_index->indrelid, NoLock);
		if (!RelationIsScannable(member->table) &&
			!(flags & (EXEC_FLAG_EXPLAIN_ONLY | EXEC_FLAG_WITH_NO_DATA)))
			ereport(ERROR, (errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
							errmsg("materialized view \"%s\" has not been populated",
								   RelationGetRelationName(member->table)),
							errhint("Use the REFRESH MATERIALIZED VIEW command.")));
	}
	scan->arguments = arguments_begin(node);
	scan->ngroupings = list_length(planned(scan, COUNT_GROUPINGS));
	scan->context =
		AllocSetContextCreate(CurrentMemoryContext, "forage count", ALLOCSET_DEFAULT_SIZES);
}

static void
count_groups(Corpus *corpus, Visibility *visibility, void *arg)
{
	CountScan *scan = arg;
	Search *search = search_create(&scan->question, corpus->parts, corpus->nparts);

	scan->groupings = palloc0(scan->ngroupings * sizeof(Grouping));
	for (int i = 0; i < scan->ngroupings; i++)
	{
		Order *columns = &scan->groupings[i].columns;
		ListCell *cell;

		foreach (cell, (List *) list_nth(planned(scan, COUNT_GROUPINGS), i))
			columns->keys[columns->nkeys++].column = lfirst_int(cell);
	}
	search->work = scan->work;
	search_count(search, visibility, scan->groupings, scan->ngroupings);
	scan->work = search->work;
}

static void
count_all(CountScan *scan)
{
	MemoryContext previous = MemoryContextSwitchTo(scan->context);
	List *numbers = planned(scan, COUNT_KEYS);
	ScanKeyData *keys = keys_evaluate(&scan->node, numbers, scan->arguments);

	scan->question = (Question){.query = &scan->query};
	scan->query.condition = condition_of_keys(
		fields_of(scan), keys, keys_take_sets(keys, list_length(numbers), &scan->question));
	for (int i = 0; i < scan->corpus.count; i++)
		pgstat_count_index_scan(scan->corpus.members[i].index);
	scan->fetches += corpus_with_visibility(&scan->corpus, scan->node.ss.ps.state->es_snapshot,
											count_groups, scan);
	MemoryContextSwitchTo(previous);
}

/* A group's value for a column; NULL if it is not grouped by that. */
static const Property *
find_key(const Grouping *grouping, const CountedGroup *group, int column)
{
	for (int i = 0; i < grouping->columns.nkeys; i++)
	{
		if (grouping->columns.keys[i].column == column)
			return &group->keys[i];
	}
	return NULL;
}

static Datum
output_of(const CountScan *scan, const List *output, const Grouping *grouping,
		  const CountedGroup *group, bool *isnull)
{
	int32 ungrouped = 0;

	*isnull = false;
	if (linitial_int(output) == OUTPUT_COUNT)
		return Int64GetDatum((int64) group->count);
	if (linitial_int(output) == OUTPUT_COLUMN)
	{
		const Property *key = find_key(grouping, group, lsecond_int(output));

		*isnull = key == NULL || key->isnull;
		return *isnull ? 0
					   : field_datum(fields_of(scan), lsecond_int(output), key->number, key->term);
	}
	for (int i = 1; i < list_length(output); i++)
		ungrouped = ungrouped << 1 | (find_key(grouping, group, list_nth_int(output, i)) == NULL);
	return Int32GetDatum(ungrouped);
}

static TupleTableSlot *
next_tuple(ScanState *node)
{
	CountScan *scan = (CountScan *) node;
	TupleTableSlot *slot = ExecClearTuple(node->ss_ScanTupleSlot);

	if (scan->groupings == NULL)
		count_all(scan);
	for (; scan->grouping < scan->ngroupings; scan->grouping++, scan->group = 0)
	{
		const Grouping *grouping = &scan->groupings[scan->grouping];

		if (scan->group == grouping->ngroups)
			continue;

		MemoryContext previous =
			MemoryContextSwitchTo(node->ps.ps_ExprContext->ecxt_per_tuple_memory);

		for (int i = 0; i < slot->tts_tupleDescriptor->natts; i++)
			slot->tts_values[i] =
				output_of(scan, list_nth(planned(scan, COUNT_OUTPUTS), i), grouping,
						  &grouping->groups[scan->group], &slot->tts_isnull[i]);
		MemoryContextSwitchTo(previous);
		scan->group++;
		return ExecStoreVirtualTuple(slot);
	}
	return slot;
}

static TupleTableSlot *
execute_scan(CustomScanState *node)
{
	TupleTableSlot *slot;
	ExprContext *context = node->ss.ps.ps_ExprContext;

	/* ExecScan would take this for a join when a statement checks an updated row again. */
	do
	{
		ResetExprContext(context);
		context->ecxt_scantuple = slot = next_tuple(&node->ss);
	} while (!TupIsNull(slot) && !ExecQual(node->ss.ps.qual, context));
	if (TupIsNull(slot))
		return NULL;
	return node->ss.ps.ps_ProjInfo != NULL ? ExecProject(node->ss.ps.ps_ProjInfo) : slot;
}

static void
rescan(CustomScanState *node)
{
	CountScan *scan = (CountScan *) node;

	MemoryContextReset(scan->context);
	scan->groupings = NULL;
	scan->grouping = 0;
	scan->group = 0;
}

static void
end_scan(CustomScanState *node)
{
	CountScan *scan = (CountScan *) node;

	for (int i = 0; i < scan->corpus.count; i++)
	{
		index_close(scan->corpus.members[i].index, NoLock);
		table_close(scan->corpus.members[i].table, NoLock);
	}
}

static void
explain_scan(CustomScanState *node, List *ancestors, ExplainState *explain)
{
	CountScan *scan = (CountScan *) node;
	Relation first = scan->corpus.members[0].index;
	ListCell *cell;
	List *groupings = NIL;

	ExplainPropertyText("Index", RelationGetRelationName(first), explain);
	if (scan->corpus.count > 1)
		ExplainPropertyInteger("Partitions", NULL, scan->corpus.count, explain);
	keys_explain(node, planned(scan, COUNT_KEYS), first, ancestors, explain);
	foreach (cell, planned(scan, COUNT_GROUPINGS))
	{
		const char *names = "";

		for (int i = 0; i < list_length(lfirst(cell)); i++)
			names = psprintf("%s%s%s", names, i > 0 ? ", " : "",
							 fields_of(scan)->names[list_nth_int(lfirst(cell), i)].data);
		groupings = lappend(groupings, psprintf("(%s)", names));
	}
	if (scan->ngroupings > 1 || linitial(planned(scan, COUNT_GROUPINGS)) != NIL)
		ExplainPropertyList("Group By", groupings, explain);
	if (!explain->analyze)
		return;
	explain_work(&scan->work, scan->corpus.nparts, explain);
	ExplainPropertyUInteger("Heap Fetches", NULL, scan->fetches, explain);
}

static Node *
create_state(CustomScan *plan)
{
	static const CustomExecMethods methods = {
		.CustomName = "ForageCount",
		.BeginCustomScan = begin_scan,
		.ExecCustomScan = execute_scan,
		.EndCustomScan = end_scan,
		.ReScanCustomScan = rescan,
		.ExplainCustomScan = explain_scan,
	};
	CountScan *scan = palloc0(sizeof(CountScan));

	NodeSetTag(scan, T_CustomScanState);
	scan->node.methods = &methods;
	return (Node *) scan;
}

const CustomScanMethods count_scan_methods = {"ForageCount", create_state};
