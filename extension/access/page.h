/*
 * page.h
 *		The pages of a forage index.
 *
 * After PostgreSQL's header comes the payload, and then a trailer that says whose the page is and
 * carries a checksum. An owner's id is never used twice, so a reader can always tell that a page
 * is the one it wants.
 */
#ifndef FORAGE_PAGE_H
#define FORAGE_PAGE_H

#include "storage/bufmgr.h"
#include "utils/rel.h"

#include "engine/storage.h"

#define NO_OWNER 0	  /* a page that was never written */
#define FIXED_OWNER 1 /* the metapage and the pending pages, which are never freed */

/* A page's number among its owner's, except for these. */
#define META_NUMBER PG_UINT32_MAX
#define MAP_NUMBER (PG_UINT32_MAX - 1)

typedef struct Trailer
{
	uint64 owner;
	uint32 number;
	BlockNumber next; /* of a page map's pages */
	uint32 unused[3];
	uint32 checksum; /* CRC-32C of the payload and the fields above */
} Trailer;

StaticAssertDecl(sizeof(Trailer) >= READ_SLACK, "decoders may read into the trailer");

#define PAYLOAD_SIZE ((uint32) (BLCKSZ - MAXALIGN(SizeOfPageHeaderData) - sizeof(Trailer)))

#define page_payload(page) ((uint8 *) (page) + MAXALIGN(SizeOfPageHeaderData))
#define page_trailer(page) ((Trailer *) ((char *) (page) + BLCKSZ - sizeof(Trailer)))

/* Lays out an empty page, of whose payload so many bytes will be in use. */
extern void page_init(Page page, uint64 owner, uint32 number, uint32 used);

/* Call after every change. */
extern void page_seal(Page page);

/* These raise unless the page is that owner's, and unless it is as it was sealed. */
extern void page_check_owner(Relation index, Page page, uint64 owner, uint32 number);
extern void page_check_seal(Relation index, Page page);

/* ReadBuffer, with the index named if PostgreSQL itself finds the page damaged. */
extern Buffer page_pin(Relation index, BlockNumber block);

/*
 * Pins a page of any relation in the buffer where it was last seen, if it is still there. That
 * spares a lookup, but may not count as a use, so it declines while one would still count.
 */
extern bool page_pin_again(Relation relation, BlockNumber block, Buffer buffer);

/* A page, locked and checked. */
extern Buffer page_read(Relation index, BlockNumber block, int lock, uint64 owner, uint32 number);

/* A new page at the end of the index, locked exclusively. */
extern Buffer page_extend(Relation index);

#endif
