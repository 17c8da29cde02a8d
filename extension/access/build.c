/*
 * build.c
 *		Builds an index, with parallel workers where the planner would give a B-tree some.
 *
 * Each process inverts the blocks that it scans into runs, and the leader merges them.
 */
#include "postgres.h"

#include "access/parallel.h"
#include "access/table.h"
#include "access/tableam.h"
#include "access/xact.h"
#include "catalog/index.h"
#include "commands/progress.h"
#include "miscadmin.h"
#include "optimizer/optimizer.h"
#include "pgstat.h"
#include "storage/sharedfileset.h"
#include "utils/snapmgr.h"

#include "access/handler.h"
#include "access/insert.h"
#include "access/meta.h"
#include "access/runs.h"

#define KEY_SHARED 1
#define KEY_SCAN 2

typedef struct SharedBuild
{
	Oid table;
	Oid index;
	bool concurrent;
	Size budget; /* for each process */
	SharedFileSet files;
	pg_atomic_uint32 nfiles;
	pg_atomic_uint64 table_rows;
	pg_atomic_uint64 index_rows;
	pg_atomic_uint32 broken_chains;
} SharedBuild;

PGDLLEXPORT void forage_build_worker(dsm_segment *segment, shm_toc *toc);

static void
scan_share(SharedBuild *shared, ParallelTableScanDesc scan, Relation table, Relation index)
{
	IndexInfo *info = BuildIndexInfo(index);
	Builder builder;

	builder_begin(&builder, index, shared->budget);
	builder.files = &shared->files.fs;
	builder.nfiles = &shared->nfiles;
	info->ii_Concurrent = shared->concurrent;

	double nrows =
		table_index_build_scan(table, index, info, true, !IsParallelWorker(), builder_add, &builder,
							   table_beginscan_parallel(table, scan));

	builder_spill(&builder);
	pg_atomic_fetch_add_u64(&shared->table_rows, (int64) nrows);
	pg_atomic_fetch_add_u64(&shared->index_rows, (int64) builder.nrows);
	pg_atomic_fetch_or_u32(&shared->broken_chains, info->ii_BrokenHotChain);
}

void
forage_build_worker(dsm_segment *segment, shm_toc *toc)
{
	SharedBuild *shared = shm_toc_lookup(toc, KEY_SHARED, false);
	Relation table =
		table_open(shared->table, shared->concurrent ? ShareUpdateExclusiveLock : ShareLock);
	Relation index =
		index_open(shared->index, shared->concurrent ? RowExclusiveLock : AccessExclusiveLock);

	SharedFileSetAttach(&shared->files, segment);
	scan_share(shared, shm_toc_lookup(toc, KEY_SCAN, false), table, index);
	index_close(index, NoLock);
	table_close(table, NoLock);
}

static void *
allocate_shared(ParallelContext *context, uint64 key, Size size)
{
	void *space = shm_toc_allocate(context->toc, size);

	shm_toc_insert(context->toc, key, space);
	return space;
}

static double
run_workers(ParallelContext *context, Builder *builder, Relation table, IndexInfo *info,
			Snapshot snapshot)
{
	SharedBuild *shared = allocate_shared(context, KEY_SHARED, sizeof(SharedBuild));
	ParallelTableScanDesc scan =
		allocate_shared(context, KEY_SCAN, table_parallelscan_estimate(table, snapshot));

	shared->table = RelationGetRelid(table);
	shared->index = RelationGetRelid(builder->index);
	shared->concurrent = info->ii_Concurrent;
	shared->budget = builder->budget / (context->nworkers + 1);
	SharedFileSetInit(&shared->files, context->seg);
	pg_atomic_init_u32(&shared->nfiles, 0);
	pg_atomic_init_u64(&shared->table_rows, 0);
	pg_atomic_init_u64(&shared->index_rows, 0);
	pg_atomic_init_u32(&shared->broken_chains, 0);
	table_parallelscan_initialize(table, scan, snapshot);

	LaunchParallelWorkers(context);
	scan_share(shared, scan, table, builder->index);
	WaitForParallelWorkersToFinish(context);

	info->ii_BrokenHotChain |= pg_atomic_read_u32(&shared->broken_chains) != 0;
	builder->nrows = (double) pg_atomic_read_u64(&shared->index_rows);
	builder_collect(builder, &shared->files.fs, pg_atomic_read_u32(&shared->nfiles));
	builder_finish(builder);
	return (double) pg_atomic_read_u64(&shared->table_rows);
}

/* Returns the number of the table's rows, or -1 if there is no shared memory to be had. */
static double
build_in_parallel(Builder *builder, Relation table, IndexInfo *info, int nworkers)
{
	double nrows = -1;

	EnterParallelMode();

	ParallelContext *context = CreateParallelContext("forage", "forage_build_worker", nworkers);
	Snapshot snapshot =
		info->ii_Concurrent ? RegisterSnapshot(GetTransactionSnapshot()) : SnapshotAny;

	shm_toc_estimate_chunk(&context->estimator, sizeof(SharedBuild));
	shm_toc_estimate_chunk(&context->estimator, table_parallelscan_estimate(table, snapshot));
	shm_toc_estimate_keys(&context->estimator, 2);
	InitializeParallelDSM(context);
	if (context->seg != NULL)
		nrows = run_workers(context, builder, table, info, snapshot);
	if (IsMVCCSnapshot(snapshot))
		UnregisterSnapshot(snapshot);
	DestroyParallelContext(context);
	ExitParallelMode();
	return nrows;
}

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

	result->heap_tuples = nworkers > 0 && ActiveSnapshotSet()
							  ? build_in_parallel(&builder, table, info, nworkers)
							  : -1;
	if (result->heap_tuples < 0)
	{
		result->heap_tuples =
			table_index_build_scan(table, index, info, false, true, builder_add, &builder, NULL);
		builder_finish(&builder);
	}
	result->index_tuples = builder.nrows;
	return result;
}

void
forage_build_empty(Relation index)
{
	meta_create(index, INIT_FORKNUM);
}
