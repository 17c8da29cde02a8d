/*
 * inverter.c
 *		Gathers the occurrences of each term of some rows, in memory.
 *
 * Each word costs one probe of a hash table and one store, with no branch that depends on the
 * data. A term's slot holds its key and the end of its log. The log is a chain of growing chunks,
 * with a record of about three bytes for each occurrence. Tokens go through in batches, so that
 * slots and logs are fetched while others are worked on.
 */
#include "postgres.h"

#include <sys/mman.h>

#include "common/hashfn.h"
#include "miscadmin.h"
#include "port/pg_bitutils.h"
#include "port/pg_bswap.h"
#include "utils/memutils.h"

#include "engine/inverter_state.h"
#include "engine/norms.h"

#define MIN_HUGE_SIZE (4 * 1024 * 1024)

/* Slots and logs are touched at random, and small pages would miss the TLB nearly every time. */
static void
prefer_huge_pages(void *memory, Size size)
{
	char *start = (char *) TYPEALIGN_DOWN(4096, memory);

	if (size >= MIN_HUGE_SIZE)
		(void) madvise(start, (char *) memory + size - start, MADV_HUGEPAGE);
}

static void
allocate_slots(Inverter *inverter, int bits)
{
	Size size = (((Size) 1 << bits) + 1) * sizeof(Slot);

	inverter->slot_bits = bits;
	inverter->slots_memory = MemoryContextAllocExtended(inverter->context, size, MCXT_ALLOC_HUGE);
	prefer_huge_pages(inverter->slots_memory, size);
	memset(inverter->slots_memory, 0, size);
	inverter->slots = (Slot *) TYPEALIGN(sizeof(Slot), inverter->slots_memory);
}

Inverter *
inverter_create(const Layout *layout)
{
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "forage inverter", ALLOCSET_DEFAULT_SIZES);
	MemoryContext previous = MemoryContextSwitchTo(context);
	Inverter *inverter = palloc0(sizeof(Inverter));

	inverter->layout = layout;
	inverter->context = context;
	inverter->breaker = breaker_create();
	allocate_slots(inverter, 7);
	array_reserve(inverter->arena, inverter->arena_capacity, 4096);
	inverter->doc_size = sizeof(int64);
	for (int i = 0; i < layout->ncolumns; i++)
	{
		inverter->ranges[i] = EMPTY_RANGE;
		inverter->doc_size += layout->kinds[i] == COLUMN_WORDS ? sizeof(uint8) : sizeof(int64);
	}
	MemoryContextSwitchTo(previous);
	return inverter;
}

void
inverter_free(Inverter *inverter)
{
	MemoryContextDelete(inverter->context);
}

uint32
inverter_count(const Inverter *inverter)
{
	return inverter->ndocs;
}

bool
inverter_is_full(const Inverter *inverter, Size budget)
{
	Size table = sizeof(Slot) << inverter->slot_bits;

	/* The table is about to double, and while it does there are two. */
	if (inverter->nterms * sizeof(Slot) > table / 2 - table / 32)
		table *= 3;

	/* Sorting the terms and mapping their stems takes about as much again as their slots. */
	Size used = table + inverter->nterms * sizeof(Slot) + inverter->arena_used +
				inverter->ndocs * inverter->doc_size;

	return used >= budget || inverter->arena_used >= MAX_ARENA || inverter->ndocs >= MAX_DOCS;
}

static uint32
arena_take(Inverter *inverter, Size size)
{
	Size offset = inverter->arena_used;

	if (unlikely(offset + size > PG_UINT32_MAX))
		ereport(ERROR, (errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
						errmsg("row has too many distinct words for a forage index")));
	if (unlikely(offset + size + sizeof(uint64) > inverter->arena_capacity))
	{
		array_reserve(inverter->arena, inverter->arena_capacity, offset + size + sizeof(uint64));
		prefer_huge_pages(inverter->arena, inverter->arena_capacity);
	}
	inverter->arena_used += size;
	return (uint32) offset;
}

static inline Size
home_of(const Inverter *inverter, Key key)
{
	uint64 high = key_is_long(key) ? 0 : key.high;
	uint64 hash = key.low * UINT64CONST(0x9E3779B97F4A7C15);

	hash = (hash ^ hash >> 32 ^ high) * UINT64CONST(0xD6E8FEB86659FD93);
	return hash >> (64 - inverter->slot_bits);
}

/* TOKEN_SLACK bytes can be read from the start of the text. A long key lacks its offset yet. */
static inline Key
key_of(int column, char space, const char *text, uint32 length)
{
	uint64 tag = (uint8) column | (uint64) (uint8) space << 8;

	if (unlikely(length > SHORT_TEXT))
		return (Key){tag | hash_bytes_extended((const uint8 *) text, (int) length, 0) << 16,
					 LONG_KEY | (uint64) length << 32};

	uint64 first = load64((const uint8 *) text) & ((UINT64CONST(1) << 8 * Min(length, 6)) - 1);
	uint64 rest =
		load64((const uint8 *) text + 6) & ((UINT64CONST(1) << 8 * (Max(length, 6) - 6)) - 1);

	return (Key){tag | first << 16, rest | (uint64) length << 56};
}

/* Keeps the table at most half full, even after so many new terms. */
static void
reserve_slots(Inverter *inverter, Size more)
{
	Size count = (Size) 1 << inverter->slot_bits;
	Slot *old = inverter->slots;
	void *old_memory = inverter->slots_memory;

	if (likely(inverter->nterms + more <= count / 2))
		return;
	allocate_slots(inverter, (int) pg_ceil_log2_64(inverter->nterms + more) + 1);
	for (Size i = 0; i < count; i++)
	{
		if (old[i].key.low == 0)
			continue;

		Size at = home_of(inverter, old[i].key);

		while (inverter->slots[at].key.low != 0)
			at = (at + 1) & (((Size) 1 << inverter->slot_bits) - 1);
		inverter->slots[at] = old[i];
	}
	pfree(old_memory);
}

static pg_noinline Slot *
find_or_add_slot(Inverter *inverter, Key key, const char *text, Size at)
{
	Slot *slot = &inverter->slots[at];
	Bytes sought = {text, long_text(inverter, key).length};

	for (; slot->key.low != 0; slot = &inverter->slots[at])
	{
		if (slot->key.low == key.low && (key_is_long(key) && key_is_long(slot->key)
											 ? bytes_equal(long_text(inverter, slot->key), sought)
											 : slot->key.high == key.high))
			return slot;
		at = (at + 1) & (((Size) 1 << inverter->slot_bits) - 1);
	}
	if (key_is_long(key))
	{
		uint32 offset = arena_take(inverter, sought.length);

		memcpy(inverter->arena + offset, text, sought.length);
		key.high |= offset;
	}
	slot->key = key;
	slot->head = slot->tail = arena_take(inverter, chunk_size(0));
	slot->limit = slot->head + chunk_size(0) - CHUNK_MARGIN;
	inverter->nterms++;
	return slot;
}

static pg_noinline void
extend_log(Inverter *inverter, Slot *slot)
{
	uint32 size_class = Min((slot->last >> DOC_BITS) + 1, MAX_SIZE_CLASS);
	uint32 chunk = arena_take(inverter, chunk_size(size_class));

	memcpy(inverter->arena + slot->tail, &chunk, sizeof(chunk));
	slot->tail = chunk;
	slot->limit = chunk + chunk_size(size_class) - CHUNK_MARGIN;
	slot->last = inverter->ndocs | size_class << DOC_BITS;
}

static inline void
log_occurrence(Inverter *inverter, Slot *slot, uint32 position)
{
	uint32 gap = inverter->ndocs - (slot->last & MAX_DOCS);
	uint32 position_size = pg_leftmost_one_pos32(position | 1) / 8;
	uint64 record = (position | (uint64) gap << (8 * position_size + 8)) << RECORD_HEADER_BITS |
					position_size << 3;
	uint32 size = pg_leftmost_one_pos64(record | 1) / 8;

	record |= size;
	memcpy(inverter->arena + slot->tail, &record, sizeof(record));
	slot->tail += size + 1;
	slot->last += gap;
	if (unlikely(slot->tail >= slot->limit))
		extend_log(inverter, slot);
}

static void
add_term(Inverter *inverter, int column, char space, Bytes text, uint32 position)
{
	char padded[TOKEN_SLACK] = {0};

	if (text.length <= SHORT_TEXT)
		text.data = text.length > 0 ? memcpy(padded, text.data, text.length) : padded;
	reserve_slots(inverter, 1);

	Key key = key_of(column, space, text.data, text.length);

	log_occurrence(inverter, find_or_add_slot(inverter, key, text.data, home_of(inverter, key)),
				   position);
}

static void
add_tokens(Inverter *inverter, int column, const Token *tokens, int n, uint32 position)
{
	Key keys[TOKEN_BATCH];
	Slot *slots[TOKEN_BATCH];
	bool accents = false;

	reserve_slots(inverter, n);
	for (int i = 0; i < n; i++)
	{
		keys[i] = key_of(column, SPACE_WORD, tokens[i].plain, tokens[i].plain_length);
		slots[i] = &inverter->slots[home_of(inverter, keys[i])];
		accents |= tokens[i].spelling != NULL;
		__builtin_prefetch(slots[i], 1);
	}
	for (int i = 0; i < n; i++)
	{
		if (unlikely(((slots[i]->key.low ^ keys[i].low) | (slots[i]->key.high ^ keys[i].high)) !=
						 0 ||
					 key_is_long(keys[i])))
			slots[i] =
				find_or_add_slot(inverter, keys[i], tokens[i].plain, slots[i] - inverter->slots);
		__builtin_prefetch(inverter->arena + slots[i]->tail, 1);
	}
	for (int i = 0; i < n; i++)
		log_occurrence(inverter, slots[i], position + i);
	for (int i = 0; accents && i < n; i++)
	{
		if (tokens[i].spelling != NULL)
			add_term(inverter, column, SPACE_SPELLING,
					 (Bytes){tokens[i].spelling, tokens[i].spelling_length}, position + i);
	}
}

static void
add_words(Inverter *inverter, int column, Bytes text)
{
	const Token *tokens;
	uint32 length = 0;

	breaker_begin(inverter->breaker, text);
	for (int n; (n = breaker_next(inverter->breaker, &tokens)) > 0; length += n)
	{
		CHECK_FOR_INTERRUPTS();
		add_tokens(inverter, column, tokens, n, length);
	}
	inverter->norms[column][inverter->ndocs] = norm_of_length(length);
	length = pg_hton32(length);
	add_term(inverter, column, SPACE_LENGTH, (Bytes){(char *) &length, sizeof(length)}, 0);
}

static void
add_value(Inverter *inverter, int column, const ColumnValue *value)
{
	ColumnKind kind = inverter->layout->kinds[column];
	Bytes data = value->data;
	Bytes term;
	uint32 position = 0;

	if (kind == COLUMN_WORDS)
		inverter->norms[column][inverter->ndocs] = 0;
	else if (kind == COLUMN_NUMBER)
		inverter->numbers[column][inverter->ndocs] = value->isnull ? PG_INT64_MIN : value->number;

	if (value->isnull)
		add_term(inverter, column, SPACE_NULL, (Bytes){0}, 0);
	else if (kind == COLUMN_WORDS)
		add_words(inverter, column, data);
	else if (kind == COLUMN_NUMBER)
		inverter->ranges[column] =
			range_cover(inverter->ranges[column], (Range){value->number, value->number});
	else
	{
		while (row_next_term(&data, &term, &position))
			add_term(inverter, column, term.data[0], (Bytes){term.data + 1, term.length - 1},
					 position);
	}
}

static void *
grow_like_docs(const Inverter *inverter, void *items, Size item_size)
{
	Size capacity = inverter->docs_capacity;

	return array_grow(items, &capacity, capacity + 1, item_size);
}

void
inverter_add(Inverter *inverter, int64 address, const ColumnValue *row)
{
	MemoryContext previous = MemoryContextSwitchTo(inverter->context);
	const Layout *layout = inverter->layout;

	for (int i = 0; inverter->ndocs == inverter->docs_capacity && i < layout->ncolumns; i++)
	{
		if (layout->kinds[i] == COLUMN_WORDS)
			inverter->norms[i] = grow_like_docs(inverter, inverter->norms[i], sizeof(uint8));
		else if (layout->kinds[i] == COLUMN_NUMBER)
			inverter->numbers[i] = grow_like_docs(inverter, inverter->numbers[i], sizeof(int64));
	}
	array_reserve(inverter->addresses, inverter->docs_capacity, inverter->ndocs + 1);
	inverter->addresses[inverter->ndocs] = address;
	for (int i = 0; i < layout->ncolumns; i++)
		add_value(inverter, i, &row[i]);
	inverter->ndocs++;
	MemoryContextSwitchTo(previous);
}
