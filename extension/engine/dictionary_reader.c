/*
 * dictionary_reader.c
 *		Finds and walks the keys of a dictionary.
 */
#include "postgres.h"

#include "engine/dictionary.h"

typedef struct Child
{
	uint64 offset;
	uint32 size;
	uint32 alphabet;
} Child;

/* A search of a node finds a group of its children, and then loads all of that at once. */
#define GROUP_SIZE 16

typedef struct InnerNode
{
	uint64 pivots[FANOUT / GROUP_SIZE]; /* the first prefix of each group */
	uint32 count;
	uint64 *prefixes; /* of the separators, where a search mostly stays */
	Child *children;
	Bytes *separators;
	struct InnerNode **nodes; /* for each child that is no leaf, once read */
} InnerNode;

static void
require(const Dictionary *dictionary, bool holds)
{
	if (unlikely(!holds))
		report_damage(dictionary->source->name, "A dictionary is malformed.");
}

void
dictionary_open(Dictionary *dictionary, Source *source, DictionaryHeader header)
{
	*dictionary = (Dictionary){source, header, NULL, CurrentMemoryContext};
	require(dictionary, header.nkeys <= source->size && header.depth <= MAX_DEPTH &&
							(header.depth > 0 || header.nkeys == 0));
}

void
cursor_open(DictionaryCursor *cursor, Dictionary *dictionary)
{
	cursor->valid = false;
	cursor->dictionary = dictionary;
	cursor->capacity = 64;
	cursor->buffer = palloc(cursor->capacity);
	reader_open(&cursor->reader, dictionary->source);
}

void
cursor_close(DictionaryCursor *cursor)
{
	reader_close(&cursor->reader);
	pfree(cursor->buffer);
}

static InnerNode *
read_inner_node(DictionaryCursor *cursor, Child place)
{
	Decoder decoder = decoder_at(&cursor->reader, place.offset, place.size);
	const char *stored = (const char *) decoder.at;
	Child children[FANOUT];
	Bytes separators[FANOUT];
	uint32 count = 0;

	for (; decoder.at < decoder.end && count < FANOUT; count++)
	{
		uint64 length = decode_varint(&decoder);

		separators[count] = (Bytes){(const char *) decode_bytes(&decoder, length), length};
		children[count].offset = decode_varint(&decoder);
		children[count].size = (uint32) decode_varint(&decoder);
		children[count].alphabet = (uint32) load64(decode_bytes(&decoder, sizeof(uint32)));
	}
	require(cursor->dictionary, count > 0);

	Size item_size = sizeof(uint64) + sizeof(Child) + sizeof(Bytes) + sizeof(InnerNode *);
	InnerNode *node = MemoryContextAlloc(cursor->dictionary->context,
										 sizeof(InnerNode) + count * item_size + place.size);

	node->count = count;
	node->prefixes = (uint64 *) (node + 1);
	node->children = memcpy(node->prefixes + count, children, count * sizeof(Child));
	node->separators = (Bytes *) (node->children + count);
	node->nodes = memset(node->separators + count, 0, count * sizeof(InnerNode *));

	char *copy = memcpy(node->nodes + count, stored, place.size);

	for (uint32 i = 0; i < count; i++)
	{
		node->prefixes[i] = key_prefix(separators[i]);
		node->pivots[i / GROUP_SIZE] = node->prefixes[i - i % GROUP_SIZE];
		node->separators[i] = (Bytes){copy + (separators[i].data - stored), separators[i].length};
	}
	return node;
}

/* As bytes_compare. Separators are too short to be worth a call to memcmp. */
static inline int
compare_short(Bytes a, Bytes b)
{
	for (uint32 i = 0; i < Min(a.length, b.length); i++)
	{
		if (a.data[i] != b.data[i])
			return (uint8) a.data[i] - (uint8) b.data[i];
	}
	return (a.length > b.length) - (a.length < b.length);
}

/* The last of some prefixes that is at most one, or else the first. */
static inline uint32
find_prefix(const uint64 *prefixes, uint32 n, uint64 prefix)
{
	uint32 at = 0;

	for (; n > 1; n -= n / 2)
		at += -(uint32) (prefixes[at + n / 2] <= prefix) & n / 2;
	return at;
}

/* The last child whose separator is at most the key, or else the first. */
static uint32
child_for_key(const InnerNode *node, Bytes key)
{
	uint64 prefix = key_prefix(key);

	prefetch_memory(node, sizeof(InnerNode));

	uint32 at = GROUP_SIZE * find_prefix(node->pivots, (node->count - 1) / GROUP_SIZE + 1, prefix);

	prefetch_memory(node->prefixes + at, GROUP_SIZE * sizeof(uint64));
	prefetch_memory(node->children + at, GROUP_SIZE * sizeof(Child));
	at += find_prefix(node->prefixes + at, Min(node->count - at, GROUP_SIZE), prefix);

	/* Among separators that begin as the key does, the whole of each decides. */
	if (likely(node->prefixes[at] != prefix))
		return at;

	uint32 first = 0;

	for (uint32 n = at + 1; n > 1; n -= n / 2)
	{
		uint32 middle = first + n / 2;

		if (node->prefixes[middle] < prefix || compare_short(node->separators[middle], key) <= 0)
			first = middle;
	}
	return first;
}

/* Stands before the first key of the leaf for a key or, given none, of the leaf with a number. */
static void
enter_leaf(DictionaryCursor *cursor, const Bytes *key, uint64 number)
{
	Dictionary *dictionary = cursor->dictionary;
	DictionaryHeader *header = &dictionary->header;
	InnerNode **slot = &dictionary->root;
	Child child = {header->root_offset, header->root_size};
	uint64 leaf = 0;

	cursor->limit = PG_UINT64_MAX;
	for (uint32 level = header->depth; level-- > 0;)
	{
		if (unlikely(*slot == NULL))
			*slot = read_inner_node(cursor, child);

		const InnerNode *node = *slot;
		uint32 i = key ? child_for_key(node, *key) : (number >> level * FANOUT_BITS) % FANOUT;

		require(dictionary, i < node->count);
		if (i + 1 < node->count)
			cursor->limit = node->prefixes[i + 1];
		leaf = leaf * FANOUT + i;
		child = node->children[i];
		slot = &node->nodes[i];
	}
	cursor->ordinal = leaf * LEAF_KEYS;
	require(dictionary, cursor->ordinal < header->nkeys && (key != NULL || leaf == number));
	cursor->leaf = decoder_at(&cursor->reader, child.offset, child.size);
	prefetch_memory(cursor->leaf.at, Min(child.size, 512));
	cursor->alphabet = child.alphabet;
	cursor->list.end = 0;
	cursor->key.length = 0;
}

static inline uint64
read_length(Decoder *leaf, uint64 length)
{
	return likely(length < LONG_LENGTH) ? length : length + decode_varint(leaf);
}

/* Returns how many bytes the key shares with the one before it in the leaf. */
static pg_attribute_always_inline uint32
read_entry(DictionaryCursor *cursor)
{
	Decoder leaf = cursor->leaf;
	ListRef *list = &cursor->list;
	uint8 lengths = *decode_bytes(&leaf, 1);
	uint64 shared = read_length(&leaf, lengths >> 4);
	uint64 length = read_length(&leaf, lengths & 15);
	const uint8 *suffix = decode_bytes(&leaf, length);

	require(cursor->dictionary, shared <= cursor->key.length);
	array_reserve(cursor->buffer, cursor->capacity, shared + length + 16);
	if (likely(length <= 16))
		memcpy(cursor->buffer + shared, suffix, 16);
	else
		memcpy(cursor->buffer + shared, suffix, length);
	cursor->key = (Bytes){cursor->buffer, shared + length};

	uint64 count = decode_varint(&leaf);

	if (count % 2 != 0)
		list->end += decode_varint(&leaf);
	list->start = list->end;
	list->count = (uint32) (count / 2);
	if (list->count > 0)
	{
		list->end += decode_varint(&leaf);
		list->tail = (uint32) decode_varint(&leaf);
		list->impact = *decode_bytes(&leaf, 1);
	}
	cursor->leaf = leaf;
	cursor->valid = true;
	return (uint32) shared;
}

bool
cursor_seek_ordinal(DictionaryCursor *cursor, uint64 ordinal)
{
	if (ordinal >= cursor->dictionary->header.nkeys)
	{
		cursor->ordinal = cursor->dictionary->header.nkeys;
		return cursor->valid = false;
	}
	enter_leaf(cursor, NULL, ordinal / LEAF_KEYS);
	for (read_entry(cursor); cursor->ordinal < ordinal; cursor->ordinal++)
		read_entry(cursor);
	return true;
}

bool
cursor_next(DictionaryCursor *cursor)
{
	uint64 next = cursor->ordinal + 1;

	if (next % LEAF_KEYS == 0 || next >= cursor->dictionary->header.nkeys)
		return cursor_seek_ordinal(cursor, next);
	cursor->ordinal = next;
	read_entry(cursor);
	return true;
}

bool
cursor_next_leaf(DictionaryCursor *cursor)
{
	return cursor_seek_ordinal(cursor, TYPEALIGN64(LEAF_KEYS, cursor->ordinal + 1));
}

/*
 * Goes on to the first key at or after one that is in this leaf, or else to the next leaf. A key
 * that shares more with the one before than that did with the sought one needs no comparing.
 */
static bool
scan_leaf(DictionaryCursor *cursor, Bytes sought)
{
	uint64 end = Min(TYPEALIGN64(LEAF_KEYS, cursor->ordinal + 1), cursor->dictionary->header.nkeys);

	for (uint32 same = 0;;)
	{
		const uint8 *key = (const uint8 *) cursor->key.data;
		uint32 most = Min(cursor->key.length, sought.length);
		uint32 shared;

		while (same < most && key[same] == (uint8) sought.data[same])
			same++;
		if (same == sought.length || (same < most && key[same] > (uint8) sought.data[same]))
			return true;
		do
		{
			if (++cursor->ordinal == end)
				return cursor_seek_ordinal(cursor, end);
		} while ((shared = read_entry(cursor)) > same);
		if (shared < same)
			return true;
	}
}

bool
cursor_seek(DictionaryCursor *cursor, Bytes key)
{
	if (cursor->dictionary->header.nkeys == 0)
		return cursor_seek_ordinal(cursor, 0);
	enter_leaf(cursor, &key, 0);
	read_entry(cursor);
	return scan_leaf(cursor, key);
}

bool
cursor_advance(DictionaryCursor *cursor, Bytes key)
{
	uint64 from = cursor->ordinal;

	if (key_prefix(key) < cursor->limit)
		scan_leaf(cursor, key);
	else
		cursor_seek(cursor, key);
	require(cursor->dictionary, cursor->ordinal >= from);
	return cursor->ordinal == from ? cursor_next(cursor) : cursor->valid;
}
