/*
 * unite.c
 *		Unites lists of postings, however many, a slice of documents at a time.
 *
 * A heap of cursors would cost a mispredicted branch for each posting and a page for each list.
 * Instead the lists are read one after another, into counters if the slice is crowded and else
 * into an array that is then sorted.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "port/pg_bitutils.h"
#include "utils/memutils.h"

#include "engine/unite.h"

#define SLICE_DOCS (1U << 20)
#define SLICE_WORDS (1U << 26) /* with positions, slices hold about so much text */
#define CROWDED 8 /* counters serve once there is a posting for every so many documents */
#define RADIX_BITS 10
#define MAX_KEPT_MEMORY (8 * 1024 * 1024)

/* A process keeps one, since getting its memory from the system costs more than a small union. */
typedef struct Uniter
{
	Segment *segment;
	UnionPart part;
	bool greatest; /* of a document's frequencies is wanted, and not their sum */
	Postings *list;
	Postings *base; /* while a patch is made */
	uint32 added;	/* documents that the base lacks */
	PostingsBuffer in;
	PostingsBuffer out;
	Places items; /* a document, and below it a position or a frequency */
	Places spare;
	uint32 *counters;		/* for each document of a slice; zero between uses */
	uint64 *counted;		/* which of them are not */
	PostingsWriter *writer; /* for unite_into */
	bool in_use;			/* or left so by an error */
} Uniter;

static MemoryContext uniter_context;
static Uniter *kept_uniter;

void
list_set_add(ListSet *set, ListRef list)
{
	array_reserve(set->lists, set->capacity, set->count + 1);
	set->lists[set->count++] = list;
	set->npostings += list.count;
}

/* Call in the uniter's context. */
static Uniter *
uniter_begin(Segment *segment)
{
	if (kept_uniter == NULL || kept_uniter->in_use)
	{
		kept_uniter = NULL;
		MemoryContextReset(uniter_context);
		kept_uniter = palloc0(sizeof(Uniter));
	}
	kept_uniter->in_use = true;
	kept_uniter->segment = segment;
	kept_uniter->part = (UnionPart){segment->ndocs, 0};
	kept_uniter->greatest = false;
	kept_uniter->list = postings_create(segment->source, segment->ndocs);
	return kept_uniter;
}

static MemoryContext
enter_context(void)
{
	if (uniter_context == NULL)
		uniter_context =
			AllocSetContextCreate(TopMemoryContext, "forage union", ALLOCSET_DEFAULT_SIZES);
	return MemoryContextSwitchTo(uniter_context);
}

static void
uniter_end(Uniter *uniter, MemoryContext caller)
{
	postings_free(uniter->list);
	uniter->in_use = false;
	MemoryContextSwitchTo(caller);
	if (MemoryContextMemAllocated(uniter_context, false) > MAX_KEPT_MEMORY)
	{
		kept_uniter = NULL;
		MemoryContextReset(uniter_context);
	}
}

static void
flush(Uniter *uniter, PostingsWriter *writer)
{
	PostingsBuffer *out = &uniter->out;

	if (uniter->base != NULL)
	{
		uint32 *hits = uniter->in.docs;
		uint32 n =
			postings_probe(uniter->base, out->docs, out->count, hits, uniter->in.frequencies);

		for (uint32 i = 0; i < n; i++)
			out->frequencies[hits[i]] += uniter->in.frequencies[i];
		uniter->added += out->count - n;
	}
	postings_add(writer, &(PostingsBatch){out->count, out->docs, out->frequencies, out->gaps});
	out->count = 0;
}

/* The postings of the block in hand that are in a slice. */
static void
trim_block(const PostingsBuffer *in, uint32 lo, uint32 hi, uint32 *from, uint32 *to)
{
	for (*from = 0; *from < in->count && in->docs[*from] < lo;)
		++*from;
	for (*to = in->count; *to > *from && in->docs[*to - 1] >= hi;)
		--*to;
}

static inline uint32
combine(bool greatest, uint32 a, uint32 b)
{
	return greatest ? Max(a, b) : a + b;
}

static void
count_block(Uniter *uniter, uint32 lo, uint32 from, uint32 to)
{
	const PostingsBuffer *in = &uniter->in;
	bool greatest = uniter->greatest;

	for (Size i = from; i < to; i++)
	{
		uint32 *counter = &uniter->counters[in->docs[i] - lo];

		*counter = combine(greatest, *counter, in->frequencies[i]);
	}
	kernels->set_bits(uniter->counted, lo, in->docs + from, to - from);
}

static void
write_counters(Uniter *uniter, uint32 lo, uint32 hi, PostingsWriter *writer)
{
	PostingsBuffer *out = &uniter->out;

	for (uint32 base = lo; base < hi; base += WINDOW_DOCS)
	{
		uint64 *bits = uniter->counted + (base - lo) / 64;

		out->count = kernels->list_bits((uint8 *) bits, WINDOW_WORDS, base, out->docs);
		for (uint32 i = 0; i < out->count; i++)
		{
			out->frequencies[i] = uniter->counters[out->docs[i] - lo];
			uniter->counters[out->docs[i] - lo] = 0;
		}
		memset(bits, 0, WINDOW_DOCS / 8);
		flush(uniter, writer);
	}
}

static void
collect_frequencies(Uniter *uniter, uint32 lo, uint32 from, uint32 to)
{
	const PostingsBuffer *in = &uniter->in;
	Places *items = &uniter->items;

	array_reserve(items->items, items->capacity, items->count + to - from);

	uint64 *out = items->items + items->count;

	items->count += to - from;
	for (Size i = from; i < to; i++)
		out[i - from] = place_make(in->docs[i] - lo, in->frequencies[i]);
}

static void
collect_positions(Uniter *uniter, uint32 lo, uint32 from, uint32 to)
{
	const PostingsBuffer *in = &uniter->in;
	const uint32 *gaps = in->gaps;
	Places *items = &uniter->items;

	for (uint32 i = 0; i < to; gaps += in->frequencies[i++])
	{
		uint32 position = PG_UINT32_MAX;

		array_reserve(items->items, items->capacity, items->count + in->frequencies[i]);
		for (uint32 j = 0; i >= from && j < in->frequencies[i]; j++)
			items->items[items->count++] = place_make(in->docs[i] - lo, position += gaps[j] + 1);
	}
}

/* Sorts the items by document. Those of one document stay in no useful order. */
static void
sort_by_doc(Uniter *uniter, uint32 ndocs)
{
	Size n = uniter->items.count;

	if (n < 128)
	{
		places_sort(uniter->items.items, n);
		return;
	}
	array_reserve(uniter->spare.items, uniter->spare.capacity, n);
	for (int shift = 32; shift <= 32 + pg_leftmost_one_pos32(ndocs); shift += RADIX_BITS)
	{
		Size starts[1 << RADIX_BITS] = {0};
		Places from = uniter->items;
		uint64 *restrict to = uniter->spare.items;

		for (Size i = 0; i < n; i++)
			starts[(from.items[i] >> shift) % lengthof(starts)]++;
		for (Size i = 0, start = 0; i < lengthof(starts); i++)
		{
			start += starts[i];
			starts[i] = start - starts[i];
		}
		for (Size i = 0; i < n; i++)
			to[starts[(from.items[i] >> shift) % lengthof(starts)]++] = from.items[i];
		uniter->items = uniter->spare;
		uniter->items.count = n;
		uniter->spare = from;
	}
}

static void
write_frequencies(Uniter *uniter, uint32 lo, PostingsWriter *writer)
{
	const uint64 *items = uniter->items.items;
	PostingsBuffer *out = &uniter->out;
	Size count = uniter->items.count;
	uint32 previous = PG_UINT32_MAX;
	bool greatest = uniter->greatest;
	uint32 frequency = 0;
	uint32 n = 0;

	for (Size i = 0; i < count; i++)
	{
		uint32 doc = place_candidate(items[i]);
		uint32 fresh = doc != previous;

		if (unlikely(n == WINDOW_DOCS) && fresh)
		{
			out->count = n;
			flush(uniter, writer);
			n = 0;
		}
		n += fresh;
		frequency = combine(greatest, frequency & (fresh - 1), (uint32) items[i]);
		out->docs[n - 1] = lo + (previous = doc);
		out->frequencies[n - 1] = frequency;
	}
	out->count = n;
	flush(uniter, writer);
}

static void
write_positions(Uniter *uniter, uint32 lo, PostingsWriter *writer)
{
	uint64 *items = uniter->items.items;
	PostingsBuffer *out = &uniter->out;
	Size ngaps = 0;

	for (Size from = 0, to = 0; from < uniter->items.count; from = to)
	{
		uint32 doc = place_candidate(items[from]);

		while (to < uniter->items.count && place_candidate(items[to]) == doc)
			to++;
		places_sort(items + from, to - from);
		array_reserve(out->gaps, out->gaps_capacity, ngaps + to - from);
		for (Size i = from; i < to; i++)
			out->gaps[ngaps++] =
				(uint32) (i == from ? items[i] : items[i] - items[i - 1] - 1) & PG_INT32_MAX;
		out->docs[out->count] = lo + doc;
		out->frequencies[out->count++] = to - from;
		if (out->count == BLOCK_DOCS || to == uniter->items.count)
		{
			flush(uniter, writer);
			ngaps = 0;
		}
	}
}

/* With positions, long documents call for shorter slices. */
static uint32
slice_size(const Segment *segment)
{
	uint64 nwords = 0;

	for (int i = 0; i < segment->header.ncolumns; i++)
		nwords += segment->header.fields[i].total_length;
	return Min(Max((uint64) segment->ndocs * SLICE_WORDS / Max(nwords, 1), 1), SLICE_DOCS);
}

typedef void (*Collector)(Uniter *uniter, uint32 lo, uint32 from, uint32 to);

static void
collect_list(Uniter *uniter, ListRef ref, uint32 lo, uint32 hi, Collector collect)
{
	Postings *list = uniter->list;
	uint32 from;
	uint32 to;

	postings_open(list, ref);
	postings_skip_to(list, lo);
	for (;;)
	{
		CHECK_FOR_INTERRUPTS();
		postings_skip_below(list, uniter->part.least_impact);
		if (!postings_next(list, collect == collect_positions, &uniter->in))
			return;
		trim_block(&uniter->in, lo, hi, &from, &to);
		collect(uniter, lo, from, to);
		if (to < uniter->in.count)
			return;
	}
}

static void
write_union(Uniter *uniter, const ListSet *set, bool with_positions, PostingsWriter *writer)
{
	UnionPart part = uniter->part;
	uint32 slice = with_positions ? slice_size(uniter->segment) : SLICE_DOCS;
	bool crowded = !with_positions && part.least_impact == 0 &&
				   set->npostings > Max(uniter->segment->ndocs / CROWDED, WINDOW_DOCS);
	Collector collect = crowded			 ? count_block
						: with_positions ? collect_positions
										 : collect_frequencies;

	if (crowded && uniter->counters == NULL)
	{
		uniter->counters = palloc0(SLICE_DOCS * sizeof(uint32));
		uniter->counted = palloc0(bitmap_size(SLICE_DOCS));
	}
	for (uint32 lo = 0; lo < part.end; lo += slice)
	{
		uint32 hi = Min(lo + slice, part.end);

		for (Size i = 0; i < set->count; i++)
		{
			if (set->lists[i].impact >= part.least_impact)
				collect_list(uniter, set->lists[i], lo, hi, collect);
		}
		if (crowded)
			write_counters(uniter, lo, hi, writer);
		else
		{
			sort_by_doc(uniter, hi - lo);
			(with_positions ? write_positions : write_frequencies)(uniter, lo, writer);
			uniter->items.count = 0;
		}
	}
}

void
unite(Segment *segment, const ListSet *set, bool with_positions, PostingsWriter *writer)
{
	MemoryContext caller = enter_context();
	Uniter *uniter = uniter_begin(segment);

	write_union(uniter, set, with_positions, writer);
	uniter_end(uniter, caller);
}

uint32
unite_as_patch(Segment *segment, ListRef base, const ListSet *set, PostingsWriter *writer)
{
	MemoryContext caller = enter_context();
	Uniter *uniter = uniter_begin(segment);

	uniter->base = postings_create(segment->source, segment->ndocs);
	uniter->added = 0;
	postings_open(uniter->base, base);
	write_union(uniter, set, false, writer);
	postings_free(uniter->base);
	uniter->base = NULL;

	uint32 total = base.count + uniter->added;

	uniter_end(uniter, caller);
	return total;
}

static ListRef
write_list(Uniter *uniter, const ListSet *set, bool with_positions, Sink *sink,
		   MemoryContext caller)
{
	if (uniter->writer == NULL)
		uniter->writer = postings_writer_create(sink);
	postings_writer_redirect(uniter->writer, sink);
	postings_begin(uniter->writer, with_positions, NULL, NULL);
	write_union(uniter, set, with_positions, uniter->writer);

	ListRef list = postings_end(uniter->writer);

	uniter_end(uniter, caller);
	return list;
}

ListRef
unite_into(Segment *segment, const ListSet *set, bool with_positions, Sink *sink)
{
	MemoryContext caller = enter_context();

	return write_list(uniter_begin(segment), set, with_positions, sink, caller);
}

ListRef
unite_greatest(Segment *segment, const ListSet *set, UnionPart part, Sink *sink)
{
	MemoryContext caller = enter_context();
	Uniter *uniter = uniter_begin(segment);

	uniter->part = part;
	uniter->greatest = true;
	return write_list(uniter, set, false, sink, caller);
}
