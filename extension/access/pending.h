/*
 * pending.h
 *		Adds rows to an index: a few through the pending pages, many as a shadow segment.
 */
#ifndef FORAGE_PENDING_H
#define FORAGE_PENDING_H

#include "access/meta.h"
#include "engine/records.h"

/* The pending rows become a shadow once they take this much. */
#define PENDING_LIMIT (32 * 1024)

/* Adds records of at most PENDING_LIMIT bytes, all or none. Returns whether a flush is due. */
extern bool pending_append(Relation index, const uint8 *records, uint32 size);

/* Copies the pending records from an offset on. The metapage must be locked. */
extern Decoder pending_copy(Relation index, const Meta *meta, uint64 from);

/* Makes a shadow of the pending rows, if there are any. Unless it waits, another may do it. */
extern void pending_flush(Relation index, bool wait);

/* Writes a segment and adds it to the index. With that, the pending rows before an offset go. */
extern void shadow_write(Relation index, Inverter *inverter, uint64 flushed);

/* Adds a finished blob as a segment, in the same way. */
extern void segment_publish(Relation index, BlobRef blob, uint32 ndocs, uint64 flushed);

#endif
