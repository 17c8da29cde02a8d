/*
 * pending.c
 *		Adds rows to an index: a few through the pending pages, many as a shadow segment.
 *
 * Inverting one row at a time would make a segment of each. Instead rows are appended, as they
 * are, to a ring of pages. Each reader inverts them for itself, which is why the ring is small. The
 * metapage's lock guards the ring, and a flush leaves it open to writers.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/memutils.h"

#include "access/blob.h"
#include "access/compact.h"
#include "access/locks.h"
#include "access/pending.h"
#include "access/shape.h"

#define RING_SIZE ((uint64) PENDING_PAGES * PAYLOAD_SIZE)
#define ring_page(offset) ((uint32) ((offset) / PAYLOAD_SIZE % PENDING_PAGES))

StaticAssertDecl(2 * PENDING_LIMIT <= RING_SIZE, "writers need room during a flush");

/* Registers the page for an offset in a change, and returns its buffer, which is locked. */
static Buffer
open_ring_page(Relation index, MetaChange *change, uint64 offset, Page *page)
{
	uint32 number = ring_page(offset);
	BlockNumber *block = &change->meta->pending_pages[number];
	bool fresh = *block == InvalidBlockNumber;
	Buffer buffer = fresh ? page_extend(index)
						  : page_read(index, *block, BUFFER_LOCK_EXCLUSIVE, FIXED_OWNER, number);

	*page = GenericXLogRegisterBuffer(change->log, buffer, fresh ? GENERIC_XLOG_FULL_IMAGE : 0);
	if (fresh)
	{
		page_init(*page, FIXED_OWNER, number, PAYLOAD_SIZE);
		*block = BufferGetBlockNumber(buffer);
	}
	return buffer;
}

/* Writes a page at a time. The records count only once the last of those moves the end. */
static void
write_ring(Relation index, MetaChange *change, const uint8 *records, uint32 size)
{
	for (uint64 offset = change->meta->pending_end;;)
	{
		uint32 piece = Min(size, PAYLOAD_SIZE - offset % PAYLOAD_SIZE);
		Page page;
		Buffer buffer = open_ring_page(index, change, offset, &page);

		memcpy(page_payload(page) + offset % PAYLOAD_SIZE, records, piece);
		page_seal(page);
		offset += piece;
		records += piece;
		size -= piece;
		if (size == 0)
		{
			change->meta->pending_end = offset;
			meta_commit(change);
		}
		else
			meta_continue_change(index, change);
		UnlockReleaseBuffer(buffer);
		if (size == 0)
			return;
	}
}

bool
pending_append(Relation index, const uint8 *records, uint32 size)
{
	for (;;)
	{
		MetaChange change;
		Meta *meta = meta_begin_change(index, &change);
		uint64 total = meta->pending_end - meta->pending_start + size;

		if (total <= RING_SIZE)
		{
			write_ring(index, &change, records, size);
			return total >= PENDING_LIMIT;
		}
		meta_cancel(&change);
		pending_flush(index, true);
	}
}

Decoder
pending_copy(Relation index, const Meta *meta, uint64 from)
{
	uint8 *records = palloc(meta->pending_end - from + READ_SLACK);

	for (uint64 offset = from, piece; offset < meta->pending_end; offset += piece)
	{
		Buffer buffer = page_read(index, meta->pending_pages[ring_page(offset)], BUFFER_LOCK_SHARE,
								  FIXED_OWNER, ring_page(offset));

		piece = Min(meta->pending_end - offset, PAYLOAD_SIZE - offset % PAYLOAD_SIZE);
		memcpy(records + (offset - from),
			   page_payload(BufferGetPage(buffer)) + offset % PAYLOAD_SIZE, piece);
		UnlockReleaseBuffer(buffer);
	}
	return (Decoder){records, records + (meta->pending_end - from), RelationGetRelationName(index)};
}

void
segment_publish(Relation index, BlobRef blob, uint32 ndocs, uint64 flushed)
{
	MetaChange change;
	Meta *meta;

	while ((meta = meta_begin_change(index, &change))->nsegments == MAX_SEGMENTS)
	{
		meta_cancel(&change);
		compact_make_room(index);
	}
	meta->segments[meta->nsegments++] =
		(SegmentRef){.blob = blob, .origin = blob.id, .ndocs = ndocs};
	meta->pending_start = Max(meta->pending_start, flushed);
	meta->changes++;
	meta_commit(&change);
	work_unlock(index, LOCK_BLOB, blob.id);
}

void
shadow_write(Relation index, Inverter *inverter, uint64 flushed)
{
	uint32 ndocs = inverter_count(inverter);
	Sink *sink = blob_create(index);

	inverter_write(inverter, sink, false);
	inverter_free(inverter);
	segment_publish(index, blob_finish(sink), ndocs, flushed);
}

void
pending_flush(Relation index, bool wait)
{
	const Layout *layout = &shape_of(index)->layout;

	if (!work_lock(index, LOCK_FLUSH, 0, wait))
		return;

	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "forage flush", ALLOCSET_DEFAULT_SIZES);
	MemoryContext previous = MemoryContextSwitchTo(context);
	Buffer buffer = meta_lock(index, BUFFER_LOCK_SHARE);
	const Meta *meta = meta_check(index, buffer);
	uint64 end = meta->pending_end;
	Decoder records = pending_copy(index, meta, meta->pending_start);

	UnlockReleaseBuffer(buffer);
	if (records.at < records.end)
		shadow_write(index, records_invert(&records, layout, SIZE_MAX), end);
	work_unlock(index, LOCK_FLUSH, 0);
	MemoryContextSwitchTo(previous);
	MemoryContextDelete(context);
}
