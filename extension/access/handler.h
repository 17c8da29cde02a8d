/*
 * handler.h
 *		The access method's entry points.
 */
#ifndef FORAGE_HANDLER_H
#define FORAGE_HANDLER_H

#include "access/amapi.h"
#include "nodes/execnodes.h"

/* Phases of a build, as pg_stat_progress_create_index shows them. */
#define PHASE_INVERTING 2
#define PHASE_WRITING 3

/* The planner's part of the access method is handed in, since it lies above this layer. */
extern void handler_init(amcostestimate_function estimate_cost);

/* True for a partitioned index too. */
extern bool is_forage_index(Relation relation);

/* The indexes that hold an index's rows: itself, or its partitions'. They are left locked. */
extern List *leaf_indexes(Relation index, LOCKMODE lock);

extern IndexBuildResult *forage_build(Relation table, Relation index, IndexInfo *info);
extern void forage_build_empty(Relation index);

extern IndexBulkDeleteResult *forage_bulk_delete(IndexVacuumInfo *info,
												 IndexBulkDeleteResult *result,
												 IndexBulkDeleteCallback is_dead, void *state);
extern IndexBulkDeleteResult *forage_vacuum_cleanup(IndexVacuumInfo *info,
													IndexBulkDeleteResult *result);

extern IndexScanDesc forage_begin_scan(Relation index, int nkeys, int norderbys);
extern void forage_rescan(IndexScanDesc scan, ScanKey keys, int nkeys, ScanKey orderbys,
						  int norderbys);
extern bool forage_get_tuple(IndexScanDesc scan, ScanDirection direction);
extern int64 forage_get_bitmap(IndexScanDesc scan, TIDBitmap *bitmap);
extern void forage_end_scan(IndexScanDesc scan);

#endif
