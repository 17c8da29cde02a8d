/*
 * inverter_state.h
 *		What an inverter holds, for the files that fill it and write it out.
 */
#ifndef FORAGE_INVERTER_STATE_H
#define FORAGE_INVERTER_STATE_H

#include "engine/inverter.h"

#define DOC_BITS 24
#define MAX_DOCS ((1U << DOC_BITS) - 1)
#define MAX_ARENA ((Size) 1 << 31) /* one more row cannot take it far past this */

/*
 * A key is the column, the space and the text, with the text's length in the last byte. A longer
 * text is kept in the arena, and the key has its hash, offset and length.
 */
#define SHORT_TEXT 13
#define LONG_KEY UINT64CONST(0xFF00000000000000)

typedef struct Key
{
	uint64 low;
	uint64 high; /* 0 with low, in a free slot */
} Key;

typedef struct Slot
{
	Key key;
	uint32 head;  /* the log's first chunk, in the arena */
	uint32 tail;  /* where its next record goes */
	uint32 limit; /* once a record reaches this, a link to a new chunk follows it */
	uint32 last;  /* the last document, and above it the size class of the chunk */
} Slot;

/* A record is its size - 1, the position's size - 1, the position and the gap in documents. */
#define RECORD_HEADER_BITS 5
#define CHUNK_MARGIN 11 /* for the rest of a record, and a link */
#define MAX_SIZE_CLASS 8
#define chunk_size(size_class) (20U << (size_class))

struct Inverter
{
	const Layout *layout;
	MemoryContext context;
	Breaker *breaker;

	Slot *slots;
	void *slots_memory;
	int slot_bits;
	Size nterms;

	uint8 *arena;
	Size arena_used;
	Size arena_capacity;

	uint32 ndocs;
	Size docs_capacity;
	int64 *addresses;
	uint8 *norms[MAX_COLUMNS];
	int64 *numbers[MAX_COLUMNS];
	Range ranges[MAX_COLUMNS];
	Size doc_size; /* bytes that each takes in those arrays */
};

static inline bool
key_is_long(Key key)
{
	return key.high >= LONG_KEY;
}

static inline Bytes
long_text(const Inverter *inverter, Key key)
{
	return (Bytes){(char *) inverter->arena + (uint32) key.high, (key.high & ~LONG_KEY) >> 32};
}

#endif
