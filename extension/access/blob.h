/*
 * blob.h
 *		Streams of bytes in pages of the index: segments, and their dead bits.
 *
 * A blob is written once. Its pages lie wherever there was room, and a chain of map pages lists
 * them.
 */
#ifndef FORAGE_BLOB_H
#define FORAGE_BLOB_H

#include "access/meta.h"
#include "engine/segment.h"

/* Stored: a run of pages. */
typedef struct Extent
{
	BlockNumber block;
	uint32 count;
	uint32 number; /* of the first, in the blob */
} Extent;

typedef struct Extents
{
	Extent *items;
	Size count;
	Size capacity;
} Extents;

/* If set, called for each page that is written. It may raise or exit. */
extern void (*blob_page_hook)(Relation index);

/* Holds LOCK_BLOB on the new id. The caller releases that once the blob is in the metapage. */
extern Sink *blob_create(Relation index);
extern BlobRef blob_finish(Sink *sink);

/* Appends the runs of a blob's pages, with those of the map if asked. */
extern void blob_list_pages(Relation index, uint64 id, BlockNumber map, bool with_map,
							Extents *extents);

extern Source *blob_open(Relation index, BlobRef ref);

/* A blob whose pages lie in one run, as in a new index. Others can read it before it has a map. */
typedef struct BlobRange
{
	uint64 id;
	uint64 size;
	Extent extent;
} BlobRange;

extern bool blob_is_range(const Source *source, BlobRange *range);
extern Source *blob_open_range(Relation index, BlobRange range);

/* A source that outlives a relation's being open must be given it again. */
extern void blob_attach(Source *source, Relation index);

/* Call when a transaction has ended, and with it every pin. */
extern void blob_forget_pins(void);

extern Segment *blob_open_segment(Relation index, const SegmentRef *ref, const Layout *layout);

/* A segment's dead bits, in the current context; NULL if it has none. */
extern uint64 *blob_read_dead(Relation index, const SegmentRef *ref);
extern BlobRef blob_write_dead(Relation index, const uint64 *bits, uint32 ndocs);

#endif
