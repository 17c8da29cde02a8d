/*
 * statement.c
 *		Fixes an index's segments and statistics for one execution of a statement.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/xact.h"
#include "lib/ilist.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"

#include "access/handler.h"
#include "engine/boosts.h"
#include "engine/statistics.h"
#include "planner/citus.h"
#include "planner/statement.h"
#include "sql/datum.h"

/* What a statement has fixed of one index. */
typedef struct Fixed
{
	Oid index;
	View *view;
	float weights[MAX_COLUMNS];

	/* The last statistics that were gathered, which each partition's scan will ask for. */
	MemoryContext context;
	Bytes query;
	int column;
	Statistics *statistics;
} Fixed;

/* PL/pgSQL evaluates expressions in one context for a whole transaction, under many snapshots. */
typedef struct Moment
{
	TransactionId xmin;
	TransactionId xmax;
	CommandId command;
} Moment;

struct Statement
{
	dlist_node link;
	MemoryContext executor;
	MemoryContextCallback forget;
	Moment moment;
	uint64 serial;
	MemoryContext context; /* holds what follows */
	List *indexes;
};

static dlist_head statements = DLIST_STATIC_INIT(statements);
static uint64 last_serial;

static void
forget_statement(void *statement)
{
	dlist_delete(&((Statement *) statement)->link);
}

Statement *
statement_of(MemoryContext executor)
{
	Snapshot snapshot = ActiveSnapshotSet() ? GetActiveSnapshot() : GetTransactionSnapshot();
	Moment now = {snapshot->xmin, snapshot->xmax, snapshot->curcid};
	Statement *statement;
	dlist_iter iterator;

	dlist_foreach (iterator, &statements)
	{
		statement = dlist_container(Statement, link, iterator.cur);
		if (statement->executor != executor)
			continue;
		if (memcmp(&now, &statement->moment, sizeof(now)) != 0)
		{
			MemoryContextReset(statement->context);
			statement->indexes = NIL;
			statement->moment = now;
			statement->serial = ++last_serial;
		}
		return statement;
	}
	statement = MemoryContextAlloc(executor, sizeof(Statement));
	*statement = (Statement){
		.executor = executor,
		.forget = {.func = forget_statement, .arg = statement},
		.moment = now,
		.serial = ++last_serial,
		.context = AllocSetContextCreate(executor, "forage statement", ALLOCSET_SMALL_SIZES)};
	MemoryContextRegisterResetCallback(executor, &statement->forget);
	dlist_push_head(&statements, &statement->link);
	return statement;
}

uint64
statement_serial(const Statement *statement)
{
	return statement->serial;
}

static Fixed *
fixed_for(Statement *statement, Relation index)
{
	ListCell *cell;

	foreach (cell, statement->indexes)
	{
		if (((Fixed *) lfirst(cell))->index == RelationGetRelid(index))
			return lfirst(cell);
	}

	MemoryContext previous = MemoryContextSwitchTo(statement->context);
	Fixed *fixed = palloc0(sizeof(Fixed));

	fixed->index = RelationGetRelid(index);
	memcpy(fixed->weights, shape_of(index)->weights, sizeof(fixed->weights));
	if (index->rd_rel->relkind == RELKIND_INDEX)
		fixed->view = view_open(index);
	statement->indexes = lappend(statement->indexes, fixed);
	MemoryContextSwitchTo(previous);
	return fixed;
}

View *
statement_view(Statement *statement, Relation index)
{
	View *view = fixed_for(statement, index)->view;

	view_attach(view, index);
	return view;
}

/*
 * PostgreSQL cannot alter the options of a partitioned index, only those of its partitions. So the
 * weights are the first partition's.
 */
static void
gather_statistics(Statement *statement, Relation index, Fixed *fixed, const BoundQuery *query)
{
	MemoryContext work =
		AllocSetContextCreate(CurrentMemoryContext, "forage statistics", ALLOCSET_DEFAULT_SIZES);
	ListCell *cell;

	foreach (cell, leaf_indexes(index, AccessShareLock))
	{
		MemoryContext previous = MemoryContextSwitchTo(work);
		Relation leaf = index_open(lfirst_oid(cell), AccessShareLock);
		View *view = statement_view(statement, leaf);

		if (foreach_current_index(cell) == 0 && leaf != index)
			memcpy(fixed->weights, fixed_for(statement, leaf)->weights, sizeof(fixed->weights));
		search_add_statistics(search_create(&(Question){.query = query}, view->parts, view->nparts),
							  fixed->statistics);
		index_close(leaf, NoLock);
		MemoryContextSwitchTo(previous);
		MemoryContextReset(work);
	}
	MemoryContextDelete(work);
}

static void
gather_spreads(Statement *statement, Relation index, Statistics *statistics,
			   const BoundQuery *query, int column)
{
	Sample *sample = sample_begin(
		query, statistics, column == ALL_COLUMNS ? fixed_for(statement, index)->weights : NULL);
	ListCell *cell;

	if (sample == NULL)
		return;
	foreach (cell, leaf_indexes(index, AccessShareLock))
	{
		Relation leaf = index_open(lfirst_oid(cell), AccessShareLock);
		View *view = statement_view(statement, leaf);

		sample_add(sample, view->parts, view->nparts);
		index_close(leaf, NoLock);
	}
	sample_finish(sample, statistics);
}

static const Statistics *
shared_statistics(Statement *statement, Relation index, int column, ParsedQuery query,
				  const BoundQuery *bound)
{
	Fixed *fixed = fixed_for(statement, index);
	Bytes form = bytes_of_datum(PointerGetDatum(kql_of(query)));

	if (fixed->query.data != NULL && fixed->column == column && bytes_equal(fixed->query, form))
		return fixed->statistics;
	check_index_has_rows(index);
	if (fixed->context == NULL)
		fixed->context =
			AllocSetContextCreate(statement->context, "forage statistics", ALLOCSET_SMALL_SIZES);
	MemoryContextReset(fixed->context);

	MemoryContext previous = MemoryContextSwitchTo(fixed->context);

	fixed->query.data = NULL;
	fixed->statistics = statistics_create(bound, shape_of(index)->fields.count);
	gather_statistics(statement, index, fixed, bound);
	gather_spreads(statement, index, fixed->statistics, bound, column);
	fixed->query = bytes_copy(form);
	fixed->column = column;
	MemoryContextSwitchTo(previous);
	return fixed->statistics;
}

Scorer *
statement_scorer(Statement *statement, Oid index_id, int column, ParsedQuery query, Search *search)
{
	Relation index = index_open(index_id, search != NULL ? NoLock : AccessShareLock);
	const Fields *fields = &shape_of(index)->fields;

	/* Boosts depend on the query's own matches, and a search may ask for others. */
	bool is_own = search != NULL && search->question.query->nboosts == 0;
	const BoundQuery *bound = is_own ? search->question.query : kql_bind(query, fields, column);
	const Statistics *statistics;

	if (is_own)
	{
		Statistics *own = statistics_create(bound, fields->count);

		search_add_statistics(search, own);
		statistics = own;
	}
	else
		statistics = shared_statistics(statement, index, column, query, bound);

	Scorer *scorer = scorer_create(
		bound, statistics, column == ALL_COLUMNS ? fixed_for(statement, index)->weights : NULL);

	index_close(index, NoLock);
	return scorer;
}
