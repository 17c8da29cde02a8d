/*
 * build.c
 *		Builds an index, with parallel workers where the planner would give a B-tree some.
 */
#include "postgres.h"

#include "access/tableam.h"
#include "commands/progress.h"
#include "miscadmin.h"
#include "optimizer/optimizer.h"
#include "pgstat.h"
#include "utils/snapmgr.h"

#include "access/crew.h"
#include "access/handler.h"
#include "access/insert.h"
#include "access/meta.h"

IndexBuildResult *
forage_build(Relation table, Relation index, IndexInfo *info)
{
	IndexBuildResult *result = palloc(sizeof(IndexBuildResult));
	int nworkers = plan_create_index_workers(RelationGetRelid(table), RelationGetRelid(index));
	Builder builder;

	if (info->ii_ExclusionOps != NULL)
		ereport(ERROR, (errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
						errmsg("access method \"forage\" does not support exclusion constraints")));
	shape_check_weights(index);
	insert_forget(index);
	meta_create(index, MAIN_FORKNUM);
	builder_begin(&builder, index, (Size) maintenance_work_mem * 1024);
	pgstat_progress_update_param(PROGRESS_CREATEIDX_SUBPHASE, PHASE_INVERTING);

	result->heap_tuples =
		nworkers > 0 && ActiveSnapshotSet() ? crew_build(&builder, table, info, nworkers) : -1;
	if (result->heap_tuples < 0)
	{
		result->heap_tuples =
			table_index_build_scan(table, index, info, false, true, builder_add, &builder, NULL);
		builder_finish(&builder, NULL);
	}
	result->index_tuples = builder.nrows;
	return result;
}

void
forage_build_empty(Relation index)
{
	meta_create(index, INIT_FORKNUM);
}
