/*
 * space.c
 *		Hands out pages, and takes them back.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "storage/indexfsm.h"
#include "utils/snapmgr.h"

#include "access/blob.h"
#include "access/locks.h"
#include "access/space.h"

static bool
meta_holds(const Meta *meta, uint64 owner)
{
	for (int i = 0; i < meta->nsegments; i++)
	{
		if (meta->segments[i].blob.id == owner || meta->segments[i].dead.id == owner)
			return true;
	}
	for (int i = 0; i < meta->nretired; i++)
	{
		if (meta->retired[i].first <= owner && owner <= meta->retired[i].last)
			return true;
	}
	return false;
}

/* Once true, it stays true. */
static bool
owner_is_gone(Allocator *allocator, uint64 owner)
{
	Meta meta;

	if (owner == NO_OWNER || owner == allocator->known_free)
		return true;
	if (owner == FIXED_OWNER || owner == allocator->known_used)
		return false;

	/* A writer publishes before it unlocks, so the lock must be looked at first. */
	bool gone = !work_is_locked(allocator->index, LOCK_BLOB, owner);

	if (gone)
	{
		meta_copy(allocator->index, &meta);
		gone = !meta_holds(&meta, owner);
	}
	*(gone ? &allocator->known_free : &allocator->known_used) = owner;
	return gone;
}

static uint64
owner_of(Buffer buffer)
{
	LockBuffer(buffer, BUFFER_LOCK_SHARE);

	uint64 owner = page_trailer(BufferGetPage(buffer))->owner;

	LockBuffer(buffer, BUFFER_LOCK_UNLOCK);
	return owner;
}

void
space_begin(Allocator *allocator, Relation index)
{
	MetaChange change;

	space_reclaim(index);
	*allocator = (Allocator){.index = index, .owner = meta_begin_change(index, &change)->next_id++};
	meta_commit(&change);
	work_lock(index, LOCK_BLOB, allocator->owner, true);
}

Buffer
space_take(Allocator *allocator)
{
	Relation index = allocator->index;

	for (BlockNumber block; (block = GetFreeIndexPage(index)) != InvalidBlockNumber;)
	{
		CHECK_FOR_INTERRUPTS();

		Buffer buffer = page_pin(index, block);
		uint64 owner = owner_of(buffer);

		if (owner_is_gone(allocator, owner))
		{
			LockBuffer(buffer, BUFFER_LOCK_EXCLUSIVE);
			if (page_trailer(BufferGetPage(buffer))->owner == owner)
				return buffer;
			LockBuffer(buffer, BUFFER_LOCK_UNLOCK);
		}
		ReleaseBuffer(buffer);
	}
	return page_extend(index);
}

static void
mark_extents(const Extents *extents, uint64 *bits, BlockNumber nblocks)
{
	for (Size i = 0; i < extents->count; i++)
	{
		const Extent *extent = &extents->items[i];

		for (uint64 block = extent->block;
			 block < Min((uint64) extent->block + extent->count, nblocks); block++)
			set_bit(bits, block);
	}
}

BlockNumber
space_sweep(Relation index)
{
	BlockNumber nblocks = RelationGetNumberOfBlocks(index);
	uint64 *used =
		palloc_extended((nblocks / 64 + 1) * sizeof(uint64), MCXT_ALLOC_HUGE | MCXT_ALLOC_ZERO);
	Allocator allocator = {.index = index};
	Extents extents = {0};
	BlockNumber nfree = 0;
	Meta meta;

	/* Segments' own pages need not be read. While we hold this, none of theirs is freed. */
	work_lock(index, LOCK_RECLAIM, 0, true);
	meta_copy(index, &meta);
	for (int i = 0; i < meta.nsegments; i++)
		blob_list_pages(index, meta.segments[i].blob.id, meta.segments[i].blob.map, true, &extents);
	work_unlock(index, LOCK_RECLAIM, 0);
	mark_extents(&extents, used, nblocks);

	for (BlockNumber block = META_BLOCK + 1; block < nblocks; block++)
	{
		CHECK_FOR_INTERRUPTS();
		if (bit_is_set(used, block))
			continue;

		Buffer buffer = page_pin(index, block);
		uint64 owner = owner_of(buffer);

		ReleaseBuffer(buffer);
		if (owner_is_gone(&allocator, owner))
		{
			RecordFreeIndexPage(index, block);
			nfree++;
		}
	}
	IndexFreeSpaceMapVacuum(index);
	pfree(used);
	return nfree;
}

static int
count_expired(const Meta *meta)
{
	int n = 0;

	while (n < meta->nretired && GlobalVisCheckRemovableFullXid(NULL, meta->retired[n].xid))
		n++;
	return n;
}

/* Drops the oldest entries. Some may have been folded into later ones since they were read. */
static void
drop_retired(Relation index, FullTransactionId through)
{
	MetaChange change;
	Meta *meta = meta_begin_change(index, &change);
	int n = 0;

	while (n < meta->nretired && FullTransactionIdPrecedesOrEquals(meta->retired[n].xid, through))
		n++;
	meta->nretired -= n;
	memmove(meta->retired, meta->retired + n, meta->nretired * sizeof(Retired));
	meta_commit(&change);
}

void
space_reclaim(Relation index)
{
	Extents extents = {0};
	bool folded = false;
	Meta meta;

	if (!work_lock(index, LOCK_RECLAIM, 0, false))
		return;
	meta_copy(index, &meta);

	int nexpired = count_expired(&meta);

	for (int i = 0; i < nexpired; i++)
	{
		if (meta.retired[i].map == InvalidBlockNumber)
			folded = true;
		else
			blob_list_pages(index, meta.retired[i].first, meta.retired[i].map, true, &extents);
	}
	if (nexpired > 0)
		drop_retired(index, meta.retired[nexpired - 1].xid);
	work_unlock(index, LOCK_RECLAIM, 0);

	for (Size i = 0; i < extents.count; i++)
	{
		for (uint32 j = 0; j < extents.items[i].count; j++)
			RecordFreeIndexPage(index, extents.items[i].block + j);
	}
	if (folded)
		space_sweep(index);
	else if (nexpired > 0)
		IndexFreeSpaceMapVacuum(index);
}
