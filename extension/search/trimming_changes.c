/*
 * trimming_changes.c
 *		Counts changes to ACLs, memberships and the configuration of searches, so that sessions
 *		can cache them.
 *
 * Triggers count a transaction's changes in memory, and just before it commits they are added to
 * a row of forage.trimming_changes. The sums that a snapshot sees in that table therefore move
 * exactly when the changes become visible to it, on a standby too. Invalidation messages could
 * not promise that: they arrive some time after the commit, whatever the reader's snapshot.
 *
 * A writer takes any row that is free and adds one if none is, so writers never wait for each
 * other. A reader skips even this small table while its snapshot equals its previous one.
 */
#include "postgres.h"

#include "access/heapam.h"
#include "access/xact.h"
#include "catalog/namespace.h"
#include "commands/trigger.h"
#include "fmgr.h"
#include "storage/bufmgr.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"

#include "compat/versions.h"
#include "search/tables.h"
#include "search/trimming_changes.h"
#include "sql/snapshot_serial.h"

/* The layout of a row of forage.trimming_changes. */
typedef struct Counts
{
	int64 acls_added;
	int64 acl_removals;
	int64 membership_changes;
	int64 configuration_changes;
} Counts;

/* Our own counts as they were when a subtransaction first changed them. */
typedef struct SavedCounts
{
	SubTransactionId subtransaction;
	Counts counts;
	struct SavedCounts *outer;
} SavedCounts;

static Counts own;			   /* the current transaction's changes */
static SavedCounts *own_saved; /* innermost first */

/* What the previous call of trimming_changes() saw. */
static struct
{
	Oid table;				   /* invalid to start over; differs after DROP EXTENSION */
	Counts committed;		   /* sums over the table */
	Counts own;				   /* of the transaction that was current */
	TransactionId assumed_xid; /* ours, since committed, whose ACLs are counted in committed */
	uint64 snapshot;		   /* its serial number; 0 once we have changed something */
} seen;

static void
add_row(Counts *sum, HeapTuple row)
{
	const Counts *counts = (const Counts *) GETSTRUCT(row);

	sum->acls_added += counts->acls_added;
	sum->acl_removals += counts->acl_removals;
	sum->membership_changes += counts->membership_changes;
	sum->configuration_changes += counts->configuration_changes;
}

static HeapTuple
form_row(Relation table, Counts counts)
{
	Datum values[] = {Int64GetDatum(counts.acls_added), Int64GetDatum(counts.acl_removals),
					  Int64GetDatum(counts.membership_changes),
					  Int64GetDatum(counts.configuration_changes)};
	bool nulls[lengthof(values)] = {0};

	return heap_form_tuple(RelationGetDescr(table), values, nulls);
}

/* Adds our counts to a row that no other transaction holds, whatever our isolation level. */
static void
publish_own_counts(Oid relation)
{
	Relation table = table_open(relation, RowExclusiveLock);
	TableScanDesc scan = table_beginscan(table, SnapshotSelf, 0, NULL);
	Buffer buffer = InvalidBuffer;
	HeapTuple row;

	while ((row = heap_getnext(scan, ForwardScanDirection)) != NULL)
	{
		HeapTupleData locked = {.t_self = row->t_self};
		TM_FailureData failure;

		if (heap_lock_tuple(table, &locked, GetCurrentCommandId(true), LockTupleExclusive,
							LockWaitSkip, false, &buffer, &failure) == TM_Ok)
		{
			Counts sum = own;

			add_row(&sum, row);
			update_unindexed_row(table, &locked.t_self, form_row(table, sum));
			break;
		}
		ReleaseBuffer(buffer);
	}
	table_endscan(scan);

	if (row == NULL)
		simple_heap_insert(table, form_row(table, own));
	else
	{
		/* Only scans under a snapshot prune by themselves, and there may be none for long. */
		heap_page_prune_opt(table, buffer);
		ReleaseBuffer(buffer);
	}
	table_close(table, NoLock);
}

static bool
any_counted(const Counts *counts)
{
	return counts->acls_added > 0 || counts->acl_removals > 0 || counts->membership_changes > 0 ||
		   counts->configuration_changes > 0;
}

static void
at_transaction_event(XactEvent event, void *arg)
{
	if (own_saved == NULL)
		return;

	if (event == XACT_EVENT_PRE_COMMIT || event == XACT_EVENT_PRE_PREPARE)
	{
		Oid relation = get_relname_relid("trimming_changes", get_namespace_oid("forage", true));

		if (OidIsValid(relation) && any_counted(&own))
			publish_own_counts(relation);
		return;
	}

	if (seen.own.acls_added > 0 && event == XACT_EVENT_COMMIT)
	{
		seen.committed.acls_added += seen.own.acls_added;
		seen.own.acls_added = 0;
		seen.assumed_xid = GetTopTransactionIdIfAny();
	}
	if (seen.own.acls_added > 0 || seen.own.acl_removals > 0)
		seen.table = InvalidOid;
	seen.snapshot = 0;
	own = (Counts){0};
	own_saved = NULL;
}

static void
at_subtransaction_event(SubXactEvent event, SubTransactionId subtransaction,
						SubTransactionId parent, void *arg)
{
	if (event != SUBXACT_EVENT_ABORT_SUB)
		return;

	for (; own_saved != NULL && own_saved->subtransaction >= subtransaction;
		 own_saved = own_saved->outer)
		own = own_saved->counts;
	if (seen.own.acls_added > own.acls_added || seen.own.acl_removals > own.acl_removals)
		seen.table = InvalidOid;
}

/* Call before changing our own counts, so that a rollback can restore them. */
static void
save_own_counts(void)
{
	static bool registered = false;
	SubTransactionId current = GetCurrentSubTransactionId();

	if (!registered)
	{
		RegisterXactCallback(at_transaction_event, NULL);
		RegisterSubXactCallback(at_subtransaction_event, NULL);
		registered = true;
	}
	if (own_saved == NULL || own_saved->subtransaction != current)
	{
		SavedCounts *saved = MemoryContextAlloc(TopTransactionContext, sizeof(SavedCounts));

		*saved = (SavedCounts){current, own, own_saved};
		own_saved = saved;
	}
}

PG_FUNCTION_INFO_V1(forage_count_trimming_change);

Datum
forage_count_trimming_change(PG_FUNCTION_ARGS)
{
	const TriggerData *trigger = (TriggerData *) fcinfo->context;

	if (!CALLED_AS_TRIGGER(fcinfo))
		elog(ERROR, "forage_count_trimming_change must be called as a trigger");

	const char *table = RelationGetRelationName(trigger->tg_relation);

	save_own_counts();
	if (strcmp(table, "memberships") == 0)
		own.membership_changes++;
	else if (strcmp(table, "acls") != 0)
		own.configuration_changes++;
	else if (TRIGGER_FIRED_BY_INSERT(trigger->tg_event))
		own.acls_added++;
	else
		own.acl_removals++;
	seen.snapshot = 0;

	return PointerGetDatum(TRIGGER_FIRED_BY_UPDATE(trigger->tg_event) ? trigger->tg_newtuple
																	  : trigger->tg_trigtuple);
}

static Counts
committed_counts(Oid relation, Snapshot snapshot)
{
	Relation table = table_open(relation, AccessShareLock);
	TableScanDesc scan = table_beginscan(table, snapshot, 0, NULL);
	Counts sum = {0};
	HeapTuple row;

	while ((row = heap_getnext(scan, ForwardScanDirection)) != NULL)
		add_row(&sum, row);
	table_endscan(scan);
	table_close(table, AccessShareLock);
	return sum;
}

static TrimmingChanges
compare_counts(Snapshot snapshot)
{
	Oid table = forage_relation("trimming_changes");
	Counts committed = committed_counts(table, snapshot);
	int64 others_added = committed.acls_added - seen.committed.acls_added;
	int64 own_added = own.acls_added - seen.own.acls_added;
	TrimmingChanges changes = {
		.start_over = table != seen.table || own.acl_removals != seen.own.acl_removals ||
					  committed.acl_removals != seen.committed.acl_removals,
		.memberships = own.membership_changes > 0 || seen.own.membership_changes > 0 ||
					   committed.membership_changes != seen.committed.membership_changes,
		.acls_added = Max(others_added, 0) + own_added,
	};

	/* An imported snapshot can be older than our own last commit. */
	if (TransactionIdIsValid(seen.assumed_xid) && XidInMVCCSnapshot(seen.assumed_xid, snapshot))
		changes.start_over = true;

	/* A cursor's older snapshot may as well keep the newer ACLs: none of its rows has them. */
	if (others_added < 0 && !changes.start_over)
		committed.acls_added = seen.committed.acls_added;

	seen.table = table;
	seen.committed = committed;
	seen.own = own;
	seen.assumed_xid = InvalidTransactionId;
	return changes;
}

TrimmingChanges
trimming_changes(Snapshot snapshot)
{
	uint64 serial = snapshot_serial(snapshot);
	TrimmingChanges changes;

	if (seen.snapshot == serial && OidIsValid(seen.table))
		return (TrimmingChanges){0};

	seen.snapshot = 0;
	changes = compare_counts(snapshot);
	seen.snapshot = serial;
	return changes;
}

AclHistory
acl_history(Snapshot snapshot)
{
	Counts committed = committed_counts(seen.table, snapshot);

	seen.committed.acls_added = committed.acls_added;
	return (AclHistory){seen.table, committed.acls_added, committed.acl_removals, own.acls_added,
						own.acl_removals > 0};
}

uint64
configuration_serial(Snapshot snapshot)
{
	static struct
	{
		uint64 serial;
		uint64 snapshot; /* its serial number */
		Oid table;		 /* invalid if our own transaction had changed something */
		int64 changes;
	} last;
	uint64 number = snapshot_serial(snapshot);

	if (number == last.snapshot)
		return last.serial;

	Oid table = forage_relation("trimming_changes");
	int64 changes = committed_counts(table, snapshot).configuration_changes;

	last.serial += table != last.table || changes != last.changes || own.configuration_changes > 0;
	last.table = own.configuration_changes > 0 ? InvalidOid : table;
	last.changes = changes;
	last.snapshot = number;
	return last.serial;
}
