/*
 * meta.c
 *		Reads and changes the metapage.
 */
#include "postgres.h"

#include "access/xloginsert.h"
#include "common/pg_prng.h"
#include "miscadmin.h"

#include "access/meta.h"
#include "text/breaker.h"

void
meta_create(Relation index, ForkNumber fork)
{
	Buffer buffer = ReadBufferExtended(index, fork, P_NEW, RBM_NORMAL, NULL);
	Page page = BufferGetPage(buffer);
	Meta *meta = page_meta(page);
	uint32 breaker = breaker_version();

	LockBuffer(buffer, BUFFER_LOCK_EXCLUSIVE);
	START_CRIT_SECTION();
	page_init(page, FIXED_OWNER, META_NUMBER, sizeof(Meta));
	meta->magic = META_MAGIC;
	meta->version = FORMAT_VERSION;
	meta->breaker_version = breaker;
	meta->birth = pg_prng_uint64(&pg_global_prng_state);
	meta->next_id = FIXED_OWNER + 1;
	for (int i = 0; i < PENDING_PAGES; i++)
		meta->pending_pages[i] = InvalidBlockNumber;
	page_seal(page);
	MarkBufferDirty(buffer);
	if (fork == INIT_FORKNUM || RelationNeedsWAL(index))
		log_newpage_buffer(buffer, true);
	END_CRIT_SECTION();
	UnlockReleaseBuffer(buffer);
}

Buffer
meta_lock(Relation index, int lock)
{
	Buffer buffer = page_pin(index, META_BLOCK);

	LockBuffer(buffer, lock);
	return buffer;
}

Meta *
meta_check(Relation index, Buffer buffer)
{
	Page page = BufferGetPage(buffer);
	Meta *meta = page_meta(page);
	const char *name = RelationGetRelationName(index);

	if (meta->magic == META_MAGIC && meta->version != FORMAT_VERSION)
		ereport(ERROR, (errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
						errmsg("index \"%s\" has format version %u, and this Forage reads %u", name,
							   meta->version, FORMAT_VERSION),
						errhint("Rebuild it with REINDEX.")));
	page_check_owner(index, page, FIXED_OWNER, META_NUMBER);
	page_check_seal(index, page);
	if (meta->magic != META_MAGIC || meta->nsegments > MAX_SEGMENTS ||
		meta->nretired > MAX_RETIRED ||
		meta->pending_end - meta->pending_start > PENDING_PAGES * (uint64) PAYLOAD_SIZE)
		report_damage(name, "The metapage is malformed.");
	if (meta->breaker_version != breaker_version())
		ereport(ERROR, (errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
						errmsg("index \"%s\" was built with another word breaker", name),
						errdetail("The version of ICU or of Forage has changed."),
						errhint("Rebuild it with REINDEX.")));
	return meta;
}

void
meta_copy(Relation index, Meta *copy)
{
	Buffer buffer = meta_lock(index, BUFFER_LOCK_SHARE);

	*copy = *meta_check(index, buffer);
	UnlockReleaseBuffer(buffer);
}

static Meta *
start_record(Relation index, MetaChange *change)
{
	change->log = GenericXLogStart(index);
	change->page = GenericXLogRegisterBuffer(change->log, change->buffer, 0);
	return change->meta = page_meta(change->page);
}

Meta *
meta_begin_change(Relation index, MetaChange *change)
{
	change->buffer = meta_lock(index, BUFFER_LOCK_EXCLUSIVE);
	meta_check(index, change->buffer);
	return start_record(index, change);
}

void
meta_continue_change(Relation index, MetaChange *change)
{
	page_seal(change->page);
	GenericXLogFinish(change->log);
	start_record(index, change);
}

void
meta_commit(MetaChange *change)
{
	page_seal(change->page);
	GenericXLogFinish(change->log);
	UnlockReleaseBuffer(change->buffer);
}

void
meta_cancel(MetaChange *change)
{
	GenericXLogAbort(change->log);
	UnlockReleaseBuffer(change->buffer);
}

SegmentRef *
meta_find(Meta *meta, uint64 id)
{
	for (int i = 0; i < meta->nsegments; i++)
	{
		if (meta->segments[i].blob.id == id)
			return &meta->segments[i];
	}
	return NULL;
}

/* Makes one entry of the two that will be free at most nearly the same time. */
static void
fold_retired(Meta *meta)
{
	Retired *retired = meta->retired;
	int at = 0;

	for (int i = 1; i + 1 < meta->nretired; i++)
	{
		if (retired[i + 1].xid.value - retired[i].xid.value <=
			retired[at + 1].xid.value - retired[at].xid.value)
			at = i;
	}
	retired[at + 1].first = Min(retired[at].first, retired[at + 1].first);
	retired[at + 1].last = Max(retired[at].last, retired[at + 1].last);
	retired[at + 1].map = InvalidBlockNumber;
	memmove(retired + at, retired + at + 1, (--meta->nretired - at) * sizeof(Retired));
}

void
meta_retire(Meta *meta, BlobRef blob)
{
	if (blob.id == NO_OWNER)
		return;
	if (meta->nretired == MAX_RETIRED)
		fold_retired(meta);

	Retired *retired = &meta->retired[meta->nretired++];

	retired->first = retired->last = blob.id;
	retired->xid = ReadNextFullTransactionId();
	retired->map = blob.map;
}

int
meta_master(const Meta *meta)
{
	int master = -1;

	for (int i = 0; i < meta->nsegments; i++)
	{
		if (master < 0 || live_docs(&meta->segments[i]) > live_docs(&meta->segments[master]))
			master = i;
	}
	return master;
}

void
check_row_count(Relation index, double nrows)
{
	if (nrows > MAX_ROWS)
		ereport(ERROR, (errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
						errmsg("index \"%s\" cannot hold more than %d rows",
							   RelationGetRelationName(index), MAX_ROWS),
						errhint("Partition the table.")));
}
