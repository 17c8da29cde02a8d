/*
 * locks.h
 *		The heavyweight locks by which writers of an index share its work. Readers take none.
 *
 * They appear in pg_locks as tuple locks on the index, with the id as the page and the purpose as
 * the tuple. Each is released as soon as its work is done, or by an error.
 */
#ifndef FORAGE_LOCKS_H
#define FORAGE_LOCKS_H

#include "storage/lock.h"
#include "utils/rel.h"

typedef enum Purpose
{
	LOCK_BLOB = 1, /* the blob is being written, or is a segment that is being merged */
	LOCK_DEAD,	   /* the segment's dead bits may not change, nor the segment leave the index */
	LOCK_FLUSH,	   /* the pending rows are being flushed; the id is 0, as for those below */
	LOCK_RECLAIM,  /* retired pages are being freed */
	LOCK_MERGER	   /* the index has a background merger */
} Purpose;

static inline LOCKTAG
lock_tag(Oid database, Oid index, Purpose purpose, uint64 id)
{
	LOCKTAG tag;

	SET_LOCKTAG_TUPLE(tag, database, index, (uint32) id, purpose);
	return tag;
}

#define index_lock_tag(index, purpose, id) \
	lock_tag((index)->rd_lockInfo.lockRelId.dbId, RelationGetRelid(index), purpose, id)

/* Returns whether it was had, as it always is if one waits. */
static inline bool
work_lock(Relation index, Purpose purpose, uint64 id, bool wait)
{
	LOCKTAG tag = index_lock_tag(index, purpose, id);

	return LockAcquire(&tag, ExclusiveLock, false, !wait) != LOCKACQUIRE_NOT_AVAIL;
}

static inline void
work_unlock(Relation index, Purpose purpose, uint64 id)
{
	LOCKTAG tag = index_lock_tag(index, purpose, id);

	LockRelease(&tag, ExclusiveLock, false);
}

/* Whether any process holds it, this one included. */
static inline bool
work_is_locked(Relation index, Purpose purpose, uint64 id)
{
	LOCKTAG tag = index_lock_tag(index, purpose, id);
	LockAcquireResult result = LockAcquire(&tag, ExclusiveLock, false, true);

	if (result != LOCKACQUIRE_NOT_AVAIL)
		LockRelease(&tag, ExclusiveLock, false);
	return result != LOCKACQUIRE_OK;
}

#endif
