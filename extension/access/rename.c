/*
 * rename.c
 *		Keeps the option "weights" in step when a column is renamed.
 *
 * The option names columns in text, so a dump or a rewrite of the table would otherwise ask for an
 * index that cannot be made. An event trigger does this, since renaming does not load the library.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/reloptions.h"
#include "access/table.h"
#include "catalog/indexing.h"
#include "catalog/namespace.h"
#include "catalog/pg_inherits.h"
#include "commands/event_trigger.h"
#include "nodes/makefuncs.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/syscache.h"

#include "access/handler.h"
#include "access/shape.h"

/* As ALTER INDEX does, which refuses a partitioned index. */
static void
set_weights(Relation index, char *weights)
{
	Relation catalog = table_open(RelationRelationId, RowExclusiveLock);
	HeapTuple tuple = SearchSysCacheCopy1(RELOID, ObjectIdGetDatum(RelationGetRelid(index)));
	int column = Anum_pg_class_reloptions;
	bool isnull;
	Datum options = heap_getattr(tuple, column, RelationGetDescr(catalog), &isnull);

	options = transformRelOptions(
		options, list_make1(makeDefElem("weights", (Node *) makeString(weights), -1)), NULL, NULL,
		false, false);
	tuple =
		heap_modify_tuple_by_cols(tuple, RelationGetDescr(catalog), 1, &column, &options, &isnull);
	CatalogTupleUpdate(catalog, &tuple->t_self, tuple);
	table_close(catalog, RowExclusiveLock);
}

/* The table is locked exclusively. */
static void
follow_in_table(Oid table_id, const RenameStmt *rename)
{
	Relation table = table_open(table_id, NoLock);
	ListCell *cell;

	foreach (cell, RelationGetIndexList(table))
	{
		Relation index = index_open(lfirst_oid(cell), ShareUpdateExclusiveLock);
		char *weights = is_forage_index(index)
							? shape_renamed_weights(index, rename->subname, rename->newname)
							: NULL;

		if (weights != NULL)
			set_weights(index, weights);
		index_close(index, weights != NULL ? NoLock : ShareUpdateExclusiveLock);
	}
	table_close(table, NoLock);
}

PG_FUNCTION_INFO_V1(forage_follow_rename);

Datum
forage_follow_rename(PG_FUNCTION_ARGS)
{
	const RenameStmt *rename =
		CALLED_AS_EVENT_TRIGGER(fcinfo)
			? (RenameStmt *) ((EventTriggerData *) fcinfo->context)->parsetree
			: NULL;
	ListCell *cell;

	if (rename == NULL || !IsA(rename, RenameStmt) || rename->renameType != OBJECT_COLUMN)
		PG_RETURN_VOID();

	Oid table = RangeVarGetRelid(rename->relation, NoLock, true);
	char kind = get_rel_relkind(table);

	if (kind != RELKIND_RELATION && kind != RELKIND_PARTITIONED_TABLE && kind != RELKIND_MATVIEW)
		PG_RETURN_VOID();
	foreach (cell, find_all_inheritors(table, NoLock, NULL))
		follow_in_table(lfirst_oid(cell), rename);
	PG_RETURN_VOID();
}
