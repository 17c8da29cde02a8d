/*
 * snapshot_serial.c
 *		Tells whether a snapshot sees just what the one before it did.
 */
#include "postgres.h"

#include "access/xact.h"
#include "utils/memutils.h"

#include "sql/snapshot_serial.h"

/* With the lists of running transactions, this decides what a snapshot sees. */
typedef struct SnapshotKey
{
	TransactionId xmin;
	TransactionId xmax;
	uint32 xcnt;
	int32 subxcnt;
	TransactionId own_xid;			 /* this and the rest are zero until we write */
	SubTransactionId subtransaction; /* differs after a rollback to a savepoint */
	CommandId command;
} SnapshotKey;

static struct
{
	uint64 serial;
	SnapshotKey key;
	TransactionId *running; /* the snapshot's xip, then its subxip */
} seen;

static SnapshotKey
snapshot_key(Snapshot snapshot)
{
	SnapshotKey key = {.xmin = snapshot->xmin,
					   .xmax = snapshot->xmax,
					   .xcnt = snapshot->xcnt,
					   .subxcnt = snapshot->subxcnt,
					   .own_xid = GetTopTransactionIdIfAny()};

	/* Copies leave out a list that overflowed, except on a standby, where it is the only one. */
	if (snapshot->suboverflowed && !snapshot->takenDuringRecovery)
		key.subxcnt = 0;
	if (TransactionIdIsValid(key.own_xid))
	{
		key.subtransaction = GetCurrentSubTransactionId();
		key.command = snapshot->curcid;
	}
	return key;
}

static bool
same_xids(const TransactionId *a, const TransactionId *b, uint32 count)
{
	return count == 0 || memcmp(a, b, count * sizeof(TransactionId)) == 0;
}

static void
remember_snapshot(Snapshot snapshot, SnapshotKey key)
{
	Size size = (key.xcnt + key.subxcnt) * sizeof(TransactionId);

	seen.running = seen.running == NULL ? MemoryContextAlloc(TopMemoryContext, size)
										: repalloc(seen.running, size);
	if (key.xcnt > 0)
		memcpy(seen.running, snapshot->xip, key.xcnt * sizeof(TransactionId));
	if (key.subxcnt > 0)
		memcpy(seen.running + key.xcnt, snapshot->subxip, key.subxcnt * sizeof(TransactionId));
	seen.key = key;
	seen.serial++;
}

uint64
snapshot_serial(Snapshot snapshot)
{
	SnapshotKey key = snapshot_key(snapshot);

	if (seen.serial == 0 || memcmp(&key, &seen.key, sizeof(key)) != 0 ||
		!same_xids(seen.running, snapshot->xip, key.xcnt) ||
		!same_xids(seen.running + key.xcnt, snapshot->subxip, key.subxcnt))
		remember_snapshot(snapshot, key);
	return seen.serial;
}
