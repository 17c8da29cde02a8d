/*
 * dictionary.h
 *		A sorted map from keys to lists of postings.
 *
 * It is a tree, written bottom-up as the keys stream by. Every node but the last of its level is
 * full, so a key's ordinal spells its path. Readers keep the inner nodes that they meet, and a
 * lookup then reads one leaf. Leaves lie together in long runs, so that a walk touches few pages.
 */
#ifndef FORAGE_DICTIONARY_H
#define FORAGE_DICTIONARY_H

#include "engine/postings.h"
#include "text/bytes.h"

#define LEAF_KEYS 32
#define FANOUT_BITS 8
#define FANOUT (1 << FANOUT_BITS)
#define MAX_DEPTH 6

/* An entry's first byte has two lengths. One of at least this is continued in a varint. */
#define LONG_LENGTH 15

/* Stored. */
typedef struct DictionaryHeader
{
	uint64 nkeys;
	uint64 root_offset;
	uint32 root_size;
	uint32 depth; /* levels of inner nodes; at least one, if there are keys */
} DictionaryHeader;

typedef struct DictionaryWriter DictionaryWriter;

extern DictionaryWriter *dictionary_writer_create(Sink *sink);

/* Keys ascend, and so do the places of their lists. It may write, so no list may be under way. */
extern void dictionary_add(DictionaryWriter *writer, Bytes key, ListRef list);
extern DictionaryHeader dictionary_finish(DictionaryWriter *writer);

typedef struct Dictionary
{
	Source *source;
	DictionaryHeader header;
	struct InnerNode *root; /* NULL until first needed */
	MemoryContext context;	/* holds the inner nodes */
} Dictionary;

extern void dictionary_open(Dictionary *dictionary, Source *source, DictionaryHeader header);

typedef struct DictionaryCursor
{
	bool valid; /* it stands on a key, and the next three fields describe it */
	Bytes key;
	ListRef list;
	uint64 ordinal;	 /* past the last key, their number */
	uint32 alphabet; /* of the keys in its leaf */

	Dictionary *dictionary;
	Reader reader;
	Decoder leaf; /* what follows the key */
	uint64 limit; /* the key_prefix of the next leaf's separator */
	char *buffer;
	Size capacity;
} DictionaryCursor;

extern void cursor_open(DictionaryCursor *cursor, Dictionary *dictionary);
extern void cursor_close(DictionaryCursor *cursor);

/* Each returns whether the cursor now stands on a key. Seeking finds the first at or after one. */
extern bool cursor_seek(DictionaryCursor *cursor, Bytes key);
extern bool cursor_seek_ordinal(DictionaryCursor *cursor, uint64 ordinal);
extern bool cursor_next(DictionaryCursor *cursor);
extern bool cursor_next_leaf(DictionaryCursor *cursor);

/* Moves on by at least one key, and then to the first at or after one, which is likely near. */
extern bool cursor_advance(DictionaryCursor *cursor, Bytes key);

static inline bool
cursor_find(DictionaryCursor *cursor, Bytes key)
{
	return cursor_seek(cursor, key) && bytes_equal(cursor->key, key);
}

static inline bool
cursor_is_within(const DictionaryCursor *cursor, Bytes prefix)
{
	return cursor->valid && bytes_begin_with(cursor->key, prefix);
}

/* One of so many ranges of keys, which have about as much to merge each. */
typedef struct Share
{
	uint32 number;
	uint32 count;
} Share;

#define WHOLE_SHARE ((Share){0, 1})

/* Walks several dictionaries as one. */
typedef struct DictionaryUnion
{
	int count;
	DictionaryCursor *cursors;
	int nholders; /* the cursors that stand on the current key, in order */
	int *holders;
	uint64 *ends; /* for each cursor, the ordinal at which the share ends */
} DictionaryUnion;

/* The start of a key. Keys that have the same start stay in one share. */
typedef Bytes (*KeyGroup)(const Source *source, Bytes key);

/* The group may be NULL. */
extern void union_open(DictionaryUnion *all, Dictionary **dictionaries, int count, Share share,
					   KeyGroup group);
extern bool union_next(DictionaryUnion *all, Bytes *key);
extern void union_close(DictionaryUnion *all);

/* Stored: a bit for each ASCII letter, one for the rest of ASCII, and five for other characters. */
static inline uint32
alphabet_bit(uint8 byte)
{
	if (byte >= 'a' && byte <= 'z')
		return 1U << (byte - 'a');
	return byte < 0x80 ? 1U << 26 : byte < 0xC0 ? 0 : 1U << (27 + byte % 5);
}

/* The bits of a key from one of its bytes on. The first two, its column and space, never count. */
static inline uint32
alphabet_of(Bytes key, uint32 from)
{
	uint32 alphabet = 0;

	for (uint32 i = Max(from, 2); i < key.length; i++)
		alphabet |= alphabet_bit(key.data[i]);
	return alphabet;
}

/* The first eight bytes of a key, as a number that sorts as they do. */
static inline uint64
key_prefix(Bytes key)
{
	uint64 prefix = 0;

	if (key.length >= sizeof(prefix))
		return __builtin_bswap64(load64((const uint8 *) key.data));
	for (uint32 i = 0; i < key.length; i++)
		prefix |= (uint64) (uint8) key.data[i] << (56 - 8 * i);
	return prefix;
}

#endif
