/*
 * subset.c
 *		Finds, keeps and reads subsets.
 *
 * A segment keeps one for each owner of a set, with the part of the set that its numbers fall in.
 * So a subset outlasts its set's version when what has changed is of no concern to the segment, as
 * when new items bring new ACLs.
 */
#include "postgres.h"

#include "lib/ilist.h"
#include "miscadmin.h"
#include "utils/memutils.h"

#include "engine/subset.h"

/* With fewer than one document in so many, a subset is a list. */
#define SPARSE_SHARE 64

#define PREFETCHED_DOCS 1024

Size subset_budget = 128 * 1024 * 1024;

/* One allocation, with the words and the documents or bits at its end. */
typedef struct Kept
{
	Subset subset;
	bool is_found; /* otherwise this only records that it was asked for */
	int references;
	Size size;
	uint64 key;
	struct Shelf *shelf;
	dlist_node by_use;
	uint64 version; /* of the last set that had these words */
	uint32 nwords;
	uint64 words[FLEXIBLE_ARRAY_MEMBER]; /* the set's, from that of the column's least number */
} Kept;

typedef struct Slot
{
	uint64 key;
	Kept *kept;
	char status;
} Slot;

#define SH_PREFIX slots
#define SH_ELEMENT_TYPE Slot
#define SH_KEY_TYPE uint64
#define SH_KEY key
#define SH_HASH_KEY(table, key) ((uint32) ((key) *UINT64CONST(0x9E3779B97F4A7C15) >> 32))
#define SH_EQUAL(table, a, b) ((a) == (b))
#define SH_SCOPE static inline pg_attribute_unused()
#define SH_DECLARE
#define SH_DEFINE
#include "lib/simplehash.h"

/* A segment's subsets. */
typedef struct Shelf
{
	slots_hash *slots;
	MemoryContextCallback at_close;
} Shelf;

/* The words of a set that a column's numbers fall in. */
typedef struct Words
{
	const uint64 *first;
	uint32 count;
} Words;

static dlist_head by_use = DLIST_STATIC_INIT(by_use);
static Size spent;

static void
release(void *arg)
{
	Kept *kept = arg;

	if (--kept->references == 0)
		pfree(kept);
}

static void
discard(Kept *kept)
{
	slots_delete(kept->shelf->slots, kept->key);
	dlist_delete(&kept->by_use);
	spent -= kept->size;
	release(kept);
}

static void
close_shelf(void *arg)
{
	Shelf *shelf = arg;
	slots_iterator iterator;

	slots_start_iterate(shelf->slots, &iterator);
	for (Slot *slot; (slot = slots_iterate(shelf->slots, &iterator)) != NULL;)
		discard(slot->kept);
}

static Shelf *
shelf_of(Segment *segment)
{
	if (segment->subsets == NULL)
	{
		Shelf *shelf = MemoryContextAlloc(segment->context, sizeof(Shelf));

		*shelf = (Shelf){slots_create(segment->context, 8, NULL), {close_shelf, shelf}};
		MemoryContextRegisterResetCallback(segment->context, &shelf->at_close);
		segment->subsets = shelf;
	}
	return segment->subsets;
}

/* Takes the place of any with the same key, and of the least recently used. */
static Kept *
shelve(Shelf *shelf, uint64 key, Size extra)
{
	Slot *slot = slots_lookup(shelf->slots, key);
	Size size = sizeof(Kept) + extra;
	bool found;

	if (slot != NULL)
		discard(slot->kept);
	while (spent + size > subset_budget && !dlist_is_empty(&by_use))
		discard(dlist_tail_element(Kept, by_use, &by_use));

	Kept *kept = MemoryContextAllocHuge(TopMemoryContext, size);

	*kept = (Kept){.references = 1, .size = size, .key = key, .shelf = shelf};
	slots_insert(shelf->slots, key, &found)->kept = kept;
	dlist_push_head(&by_use, &kept->by_use);
	spent += size;
	return kept;
}

static Words
words_for(const Column *column, const NumberSet *set)
{
	Range range = column->header.range;
	uint64 from = (uint64) Max(range.min, 0) / 64;
	uint64 end = Min((uint64) Max(range.max, 0) / 64 + 1, set->nbits / 64);

	while (end > from && set->bits[end - 1] == 0)
		end--;
	return end > from ? (Words){set->bits + from, end - from} : (Words){0};
}

static bool
has_words(const Kept *kept, Words words)
{
	return kept->nwords == words.count &&
		   (words.count == 0 ||
			memcmp(kept->words, words.first, words.count * sizeof(uint64)) == 0);
}

static uint64 *
test_documents(Column *column, const NumberSet *set)
{
	uint64 *bits = palloc0(bitmap_size(column->ndocs));
	int64 *numbers = scratch_take();

	for (uint32 lo = 0; lo < column->ndocs; lo += WINDOW_DOCS)
	{
		uint32 n = column_window(column, lo, numbers);

		CHECK_FOR_INTERRUPTS();
		for (uint32 from = 0; from < n; from += 64)
		{
			uint64 word = 0;

			for (uint32 i = Min(n, from + 64); i-- > from;)
				word = word * 2 + set_contains(set, numbers[i]);
			bits[(lo + from) / 64] = word;
		}
	}
	scratch_taken--;
	return bits;
}

static Kept *
find_documents(Shelf *shelf, uint64 key, Column *column, const NumberSet *set)
{
	Words words = words_for(column, set);
	uint64 *bits = test_documents(column, set);
	uint32 nwords = bitmap_size(column->ndocs) / sizeof(uint64);
	uint32 count = kernels->count_bits(bits, nwords);
	bool is_plain = count == 0 || count == column->ndocs;
	bool is_sparse = count < column->ndocs / SPARSE_SHARE;
	Size size = is_sparse ? (count + BLOCK_DOCS) * sizeof(uint32) : nwords * sizeof(uint64);
	Kept *kept = shelve(shelf, key,
						words.count * sizeof(uint64) + SUBSET_ANNEX_SIZE + (is_plain ? 0 : size));
	uint8 *annex = memset(kept->words + words.count, 0, SUBSET_ANNEX_SIZE);
	void *space = annex + SUBSET_ANNEX_SIZE;

	kept->is_found = true;
	kept->nwords = words.count;
	if (words.count > 0)
		memcpy(kept->words, words.first, words.count * sizeof(uint64));
	kept->subset = (Subset){.count = count, .annex = annex};
	if (!is_plain && is_sparse)
	{
		uint32 *docs = space;

		kernels->list_bits((uint8 *) bits, nwords, 0, docs);
		for (uint32 i = 0; i < BLOCK_DOCS; i++)
			docs[count + i] = PG_INT32_MAX;
		kept->subset.docs = docs;
	}
	else if (!is_plain)
		kept->subset.bits = memcpy(space, bits, size);
	pfree(bits);
	return kept;
}

const Subset *
subset_find(Segment *segment, const Membership *membership, bool needed)
{
	const NumberSet *set = &membership->set;
	Column *column = &segment->columns[membership->column];
	Shelf *shelf = shelf_of(segment);
	uint64 key = set->owner * MAX_COLUMNS + membership->column;
	const Slot *slot = slots_lookup(shelf->slots, key);
	Kept *kept = slot != NULL ? slot->kept : NULL;

	if (kept == NULL && !needed)
	{
		shelve(shelf, key, 0);
		return NULL;
	}
	if (kept == NULL || !kept->is_found ||
		(kept->version != set->version && !has_words(kept, words_for(column, set))))
		kept = find_documents(shelf, key, column, set);
	kept->version = set->version;
	dlist_move_head(&by_use, &kept->by_use);
	if (kept->subset.docs != NULL)
		prefetch_memory(kept->subset.docs,
						Min(kept->subset.count, PREFETCHED_DOCS) * sizeof(uint32));

	MemoryContextCallback *at_end = palloc(sizeof(MemoryContextCallback));

	*at_end = (MemoryContextCallback){release, kept};
	MemoryContextRegisterResetCallback(CurrentMemoryContext, at_end);
	kept->references++;
	return &kept->subset;
}

/* The first of a list's documents that is not below one, or else the end of the list. */
static inline const uint32 *
seek(const Subset *subset, uint32 doc)
{
	const uint32 *docs = subset->docs;

	if (doc <= docs[0])
		return docs;
	for (uint32 count = subset->count + 1; count > 1; count -= count / 2)
		docs += docs[count / 2 - 1] < doc ? count / 2 : 0;
	return docs;
}

/* Where a list has the documents from lo up to hi. Returns their number. */
static uint32
find_between(const Subset *subset, uint32 lo, uint32 hi, const uint32 **first)
{
	*first = seek(subset, lo);
	return seek(subset, hi) - *first;
}

uint32
subset_docs(const Subset *subset, Stretch stretch, uint32 *docs)
{
	const uint32 *first;

	if (subset->bits != NULL)
		return kernels->list_bits((const uint8 *) subset->bits + stretch.lo / 8,
								  stretch_words(stretch), stretch.lo, docs);

	uint32 n = find_between(subset, stretch.lo, stretch.hi, &first);

	memcpy(docs, first, n * sizeof(uint32));
	return n;
}

void
subset_mark(const Subset *subset, Stretch stretch, uint64 *bits)
{
	const uint32 *first;

	if (subset->bits != NULL)
	{
		kernels->or_bits(bits, (const uint8 *) subset->bits + stretch.lo / 8,
						 stretch_words(stretch));
		return;
	}

	uint32 n = find_between(subset, stretch.lo, stretch.hi, &first);

	kernels->set_bits(bits, stretch.lo, first, n);
}

uint32
subset_keep(const Subset *subset, uint32 *docs, uint32 n)
{
	uint32 kept = 0;

	if (subset->bits != NULL)
	{
		for (uint32 i = 0; i < n; i++)
		{
			uint32 doc = docs[kept] = docs[i];

			kept += bit_is_set(subset->bits, doc);
		}
		return kept;
	}

	Probe probe = {.docs = docs, .ndocs = n, .hits = scratch_take(), .ranks = scratch_take()};

	while (probe.next < n)
	{
		const uint32 *block = seek(subset, docs[probe.next]);

		kernels->probe_block(&probe, block, block[BLOCK_DOCS - 1]);
	}
	for (; kept < probe.nhits; kept++)
		docs[kept] = docs[probe.hits[kept]];
	scratch_taken -= 2;
	return kept;
}
