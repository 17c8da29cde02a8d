/*
 * inverter_write.c
 *		Sorts an inverter's terms, and plays their logs back into a segment.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "port/pg_bswap.h"

#include "engine/inverter_state.h"
#include "engine/segment_writer.h"

/* The text of a slot's key, after the column and the space. */
static inline Bytes
slot_text(const Inverter *inverter, const Slot *slot)
{
	if (key_is_long(slot->key))
		return long_text(inverter, slot->key);
	return (Bytes){(const char *) &slot->key + 2, slot->key.high >> 56};
}

typedef struct SortedSlot
{
	uint64 prefix; /* of the whole key */
	const Slot *slot;
} SortedSlot;

static inline int
compare_slots(const SortedSlot *a, const SortedSlot *b, const Inverter *inverter)
{
	if (a->prefix != b->prefix)
		return a->prefix > b->prefix ? 1 : -1;
	return bytes_compare(slot_text(inverter, a->slot), slot_text(inverter, b->slot));
}

#define ST_SORT sort_slots
#define ST_ELEMENT_TYPE SortedSlot
#define ST_COMPARE_ARG_TYPE const Inverter
#define ST_COMPARE(a, b, inverter) compare_slots(a, b, inverter)
#define ST_CHECK_FOR_INTERRUPTS
#define ST_SCOPE static
#define ST_DEFINE
#include "lib/sort_template.h"

static SortedSlot *
sorted_slots(const Inverter *inverter)
{
	SortedSlot *sorted = palloc_extended(inverter->nterms * sizeof(SortedSlot), MCXT_ALLOC_HUGE);
	Size n = 0;

	for (Size i = 0; n < inverter->nterms; i++)
	{
		const Slot *slot = &inverter->slots[i];

		if (slot->key.low != 0)
			sorted[n++] = (SortedSlot){pg_bswap64(slot->key.low & 0xFFFF) |
										   key_prefix(slot_text(inverter, slot)) >> 16,
									   slot};
	}
	sort_slots(sorted, n, inverter);
	return sorted;
}

/* Plays a term's log back into the writer. */
static void
write_log(const Inverter *inverter, const Slot *slot, PostingsBuffer *out, PostingsWriter *writer)
{
	uint32 at = slot->head;
	uint32 limit = at + chunk_size(0) - CHUNK_MARGIN;
	uint32 doc = 0;
	uint32 previous = 0;
	uint32 frequency = 0;
	uint32 count = 0;
	Size ngaps = 0;

	for (uint32 size_class = 0;;)
	{
		bool last_chunk = limit == slot->limit;
		uint32 end = last_chunk ? slot->tail : limit;

		array_reserve(out->gaps, out->gaps_capacity, ngaps + chunk_size(size_class));
		while (at < end)
		{
			uint64 record = load64(inverter->arena + at);
			uint32 size = record % 8;
			uint32 position_bits = (record >> 3) % 4 * 8 + 8;
			uint64 body = (record & PG_UINT64_MAX >> (56 - 8 * size)) >> RECORD_HEADER_BITS;
			uint32 position = (uint32) (body & ((UINT64CONST(1) << position_bits) - 1));
			uint32 gap = (uint32) (body >> position_bits);
			uint32 same = -(uint32) (gap == 0 && count > 0); /* all ones or none */

			if (unlikely(count >= WINDOW_DOCS) && !same)
			{
				postings_add(writer,
							 &(PostingsBatch){count, out->docs, out->frequencies, out->gaps});
				ngaps = count = 0;
			}
			count += 1 + same;
			frequency = (frequency & same) + 1;
			out->docs[count - 1] = doc += gap;
			out->frequencies[count - 1] = frequency;
			out->gaps[ngaps++] = position - (previous & same);
			previous = position + 1;
			at += size + 1;
		}
		if (last_chunk)
			break;
		at = (uint32) load64(inverter->arena + at);
		size_class = Min(size_class + 1, MAX_SIZE_CLASS);
		limit = at + chunk_size(size_class) - CHUNK_MARGIN;
	}
	postings_add(writer, &(PostingsBatch){count, out->docs, out->frequencies, out->gaps});
}

static void
write_terms(const Inverter *inverter, SegmentWriter *writer)
{
	SortedSlot *sorted = sorted_slots(inverter);
	PostingsBuffer *buffer = palloc(sizeof(PostingsBuffer));
	char *key = NULL;
	Size capacity = 0;

	buffer->gaps = NULL;
	buffer->gaps_capacity = 0;
	for (Size i = 0; i < inverter->nterms; i++)
	{
		const Slot *slot = sorted[i].slot;
		Bytes text = slot_text(inverter, slot);

		CHECK_FOR_INTERRUPTS();
		if (i + 8 < inverter->nterms)
		{
			__builtin_prefetch(sorted[i + 8].slot);
			__builtin_prefetch(inverter->arena + sorted[i + 4].slot->head);
		}
		array_reserve(key, capacity, text.length + 2);
		memcpy(key, &slot->key, 2);
		memcpy(key + 2, text.data, text.length);
		segment_begin_term(writer, (Bytes){key, text.length + 2});
		write_log(inverter, slot, buffer, writer->postings);
		segment_end_term(writer, (Bytes){key, text.length + 2});
	}
	pfree(sorted);
}

static ColumnHeader
write_numbers(Sink *sink, const int64 *numbers, uint32 ndocs, Range range)
{
	ColumnWriter out;

	column_begin(&out, sink, ndocs, range);
	column_add(&out, numbers, ndocs);
	return column_end(&out);
}

void
inverter_write(Inverter *inverter, Sink *sink, bool draft)
{
	MemoryContext previous = MemoryContextSwitchTo(inverter->context);
	uint32 ndocs = inverter->ndocs;
	SegmentWriter *writer = segment_writer_create(sink, inverter->layout, ndocs, draft);
	Range addresses = EMPTY_RANGE;

	for (uint32 i = 0; i < ndocs; i++)
		addresses = range_cover(addresses, (Range){inverter->addresses[i], inverter->addresses[i]});
	writer->header.rows = write_numbers(sink, inverter->addresses, ndocs, addresses);
	for (int i = 0; i < inverter->layout->ncolumns; i++)
	{
		if (inverter->layout->kinds[i] == COLUMN_WORDS)
			segment_write_norms(writer, i, inverter->norms[i]);
		else if (inverter->layout->kinds[i] == COLUMN_NUMBER)
			writer->header.fields[i].numbers =
				write_numbers(sink, inverter->numbers[i], ndocs, inverter->ranges[i]);
	}
	write_terms(inverter, writer);
	pfree(inverter->slots_memory);
	pfree(inverter->arena);
	segment_finish(writer, NULL, 0);
	MemoryContextSwitchTo(previous);
}
