/*
 * handler.c
 *		Describes the access method to PostgreSQL, and sets it up in a process.
 */
#include "postgres.h"

#include "access/xact.h"
#include "catalog/index.h"
#include "catalog/pg_inherits.h"
#include "commands/progress.h"
#include "commands/vacuum.h"
#include "storage/lmgr.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"

#include "access/blob.h"
#include "access/handler.h"
#include "access/insert.h"
#include "access/merger.h"
#include "access/shape.h"
#include "access/view.h"

static amcostestimate_function cost_estimator;
static bool use_avx2 = true;

static char *
name_phase(int64 phase)
{
	switch (phase)
	{
		case PROGRESS_CREATEIDX_SUBPHASE_INITIALIZE:
			return "initializing";
		case PHASE_INVERTING:
			return "inverting rows";
		case PHASE_WRITING:
			return "writing the master";
		default:
			return NULL;
	}
}

/*
 * Operator classes have no support functions; an index checks its columns' types when it is built.
 */
static bool
validate_class(Oid operator_class)
{
	return true;
}

PG_FUNCTION_INFO_V1(forage_handler);

Datum
forage_handler(PG_FUNCTION_ARGS)
{
	IndexAmRoutine *routine = makeNode(IndexAmRoutine);

	routine->amcanmulticol = true;
	routine->amoptionalkey = true;
	routine->amsearcharray = true;
	routine->amsearchnulls = true;
	routine->amusemaintenanceworkmem = true;
	routine->amparallelvacuumoptions = VACUUM_OPTION_NO_PARALLEL;

	routine->ambuild = forage_build;
	routine->ambuildempty = forage_build_empty;
	routine->ambuildphasename = name_phase;
	routine->aminsert = forage_insert;
	routine->ambulkdelete = forage_bulk_delete;
	routine->amvacuumcleanup = forage_vacuum_cleanup;
	routine->amcostestimate = cost_estimator;
	routine->amoptions = parse_index_options;
	routine->amvalidate = validate_class;
	routine->ambeginscan = forage_begin_scan;
	routine->amrescan = forage_rescan;
	routine->amgettuple = forage_get_tuple;
	routine->amgetbitmap = forage_get_bitmap;
	routine->amendscan = forage_end_scan;
	PG_RETURN_POINTER(routine);
}

bool
is_forage_index(Relation relation)
{
	return relation->rd_indam != NULL && relation->rd_indam->ambuild == forage_build;
}

List *
leaf_indexes(Relation index, LOCKMODE lock)
{
	List *leaves = NIL;
	ListCell *cell;

	if (index->rd_rel->relkind == RELKIND_INDEX)
		return list_make1_oid(RelationGetRelid(index));

	/* Tables are locked before their indexes, as everyone does. */
	(void) find_all_inheritors(index->rd_index->indrelid, AccessShareLock, NULL);
	foreach (cell, find_all_inheritors(RelationGetRelid(index), lock, NULL))
	{
		if (get_rel_relkind(lfirst_oid(cell)) == RELKIND_INDEX)
			leaves = lappend_oid(leaves, lfirst_oid(cell));
	}
	return leaves;
}

static void
at_transaction_event(XactEvent event, void *arg)
{
	if (event == XACT_EVENT_PRE_COMMIT || event == XACT_EVENT_PRE_PREPARE ||
		event == XACT_EVENT_PARALLEL_PRE_COMMIT)
		return;
	blob_forget_pins();
	shape_free_stale();
	merger_start_wanted();
}

static void
choose_kernels(bool avx2, void *extra)
{
	const Kernels *fast = avx2 ? avx2_kernels() : NULL;

	kernels = fast != NULL ? fast : &portable_kernels;
}

void
handler_init(amcostestimate_function estimate_cost)
{
	cost_estimator = estimate_cost;
	DefineCustomBoolVariable("forage.enable_avx2", "Uses AVX2 where the processor has it.", NULL,
							 &use_avx2, true, PGC_USERSET, 0, NULL, choose_kernels, NULL);
	shape_init();
	view_init();
	insert_init();
	RegisterXactCallback(at_transaction_event, NULL);
}
