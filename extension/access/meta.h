/*
 * meta.h
 *		The metapage, which says what the index consists of.
 *
 * Everything else is written first and then made part of the index by one change here, so a crash
 * at any point leaves a whole index, and at worst some pages that belong to nothing.
 */
#ifndef FORAGE_META_H
#define FORAGE_META_H

#include "access/generic_xlog.h"
#include "access/transam.h"

#include "access/page.h"

#define META_BLOCK 0
#define META_MAGIC 0x46524745
#define FORMAT_VERSION 1

#define MAX_SEGMENTS 80
#define MAX_RETIRED 72
#define PENDING_PAGES 16
#define MAX_ROWS 1000000000 /* a little below what a segment can hold */

/* A stream of bytes in pages of the index. */
typedef struct BlobRef
{
	uint64 id; /* its pages' owner; NO_OWNER if there is no blob */
	uint64 size;
	BlockNumber map; /* lists its pages */
} BlobRef;

typedef struct SegmentRef
{
	BlobRef blob;
	BlobRef dead;  /* a bit for each document that VACUUM has removed */
	uint64 origin; /* the least id of the segments that its rows have been in */
	uint32 ndocs;
	uint32 ndead;
} SegmentRef;

/* Blobs that have left the index, but that an older snapshot may still be reading. */
typedef struct Retired
{
	uint64 first; /* their ids lie from here to last */
	uint64 last;
	FullTransactionId xid; /* the next to be assigned, when they left */
	BlockNumber map;	   /* if there is just one blob */
} Retired;

typedef struct Meta
{
	uint32 magic;
	uint32 version;
	uint32 breaker_version;
	uint16 nsegments;
	uint16 nretired;
	uint64 birth; /* random, to tell this index from others that had its file */
	uint64 next_id;
	uint64 changes;		  /* counts changes to the segments */
	uint64 deletions;	  /* counts those that VACUUM made */
	uint64 pending_start; /* the pending rows, as offsets in all bytes ever appended */
	uint64 pending_end;
	BlockNumber pending_pages[PENDING_PAGES];
	SegmentRef segments[MAX_SEGMENTS];
	Retired retired[MAX_RETIRED]; /* oldest first */
} Meta;

StaticAssertDecl(sizeof(Meta) <= PAYLOAD_SIZE, "the metapage must fit a block");

#define page_meta(page) ((Meta *) page_payload(page))

extern void meta_create(Relation index, ForkNumber fork);

/* Locks the metapage, and checks nothing. */
extern Buffer meta_lock(Relation index, int lock);

/* Raises unless the page is sound, and of this version and word breaker. */
extern Meta *meta_check(Relation index, Buffer buffer);

extern void meta_copy(Relation index, Meta *copy);

/* A change to the metapage, which is locked until it is committed or cancelled. */
typedef struct MetaChange
{
	Meta *meta;
	Buffer buffer;
	Page page;
	GenericXLogState *log;
} MetaChange;

extern Meta *meta_begin_change(Relation index, MetaChange *change);
extern void meta_commit(MetaChange *change);
extern void meta_cancel(MetaChange *change);

/* Commits what was changed so far, and begins another change under the same lock. */
extern void meta_continue_change(Relation index, MetaChange *change);

/* NULL if no segment has that id. */
extern SegmentRef *meta_find(Meta *meta, uint64 id);

/* Adds a blob, if it is one, to the retired. */
extern void meta_retire(Meta *meta, BlobRef blob);

/* Raises if an index would have too many rows to be merged into one segment. */
extern void check_row_count(Relation index, double nrows);

/* The one with the most live documents, or -1. */
extern int meta_master(const Meta *meta);

#define live_docs(ref) ((ref)->ndocs - (ref)->ndead)

#endif
