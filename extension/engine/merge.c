/*
 * merge.c
 *		Merges segments into one, streaming.
 *
 * Documents keep their order, so a term's lists are joined end to end and renumbered.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/memutils.h"

#include "engine/merge.h"
#include "engine/segment_writer.h"

#define ROW_ADDRESSES (-1)

typedef struct Input
{
	const Part *part;
	uint32 base;	 /* the new number of its first document */
	uint32 *dropped; /* how many are excluded before each 64 */
	Postings *list;
} Input;

typedef struct Merge
{
	Input *inputs;
	int ninputs;
	uint32 ndocs;
	SegmentWriter *writer;
	PostingsBuffer buffer;
	int64 numbers[WINDOW_DOCS];
} Merge;

uint32
part_count(const Part *part)
{
	uint32 ndocs = part->segment->ndocs;

	if (part->excluded == NULL)
		return ndocs;
	return ndocs - kernels->count_bits(part->excluded, bitmap_size(ndocs) / sizeof(uint64));
}

uint32
merge_carry_over(const Part *then, const uint64 *now, uint32 base, uint64 *merged)
{
	uint32 count = 0;

	for (uint32 doc = 0; doc < then->segment->ndocs; doc++)
	{
		if (then->excluded != NULL && bit_is_set(then->excluded, doc))
			continue;
		if (bit_is_set(now, doc))
		{
			set_bit(merged, base);
			count++;
		}
		base++;
	}
	return count;
}

static void
open_input(Input *input, const Part *part, uint32 base)
{
	Size nwords = bitmap_size(part->segment->ndocs) / sizeof(uint64);
	uint32 dropped = 0;

	*input =
		(Input){part, base, NULL, postings_create(part->segment->source, part->segment->ndocs)};
	if (part->excluded == NULL)
		return;
	input->dropped = palloc(nwords * sizeof(uint32));
	for (Size i = 0; i < nwords; i++)
	{
		input->dropped[i] = dropped;
		dropped += __builtin_popcountll(part->excluded[i]);
	}
}

/* Reads the numbers of a window's remaining documents, and returns how many there are. */
static uint32
read_window(Merge *merge, const Part *part, int column, uint32 lo)
{
	Segment *segment = part->segment;
	uint32 n = 0;

	CHECK_FOR_INTERRUPTS();
	for (uint32 doc = lo; doc < Min(lo + WINDOW_DOCS, segment->ndocs); doc++)
	{
		merge->buffer.docs[n] = doc;
		n += part->excluded == NULL || !bit_is_set(part->excluded, doc);
	}
	column_numbers_uncached(column == ROW_ADDRESSES ? &segment->rows : &segment->columns[column],
							merge->buffer.docs, n, merge->numbers);
	return n;
}

static ColumnHeader
merge_numbers(Merge *merge, int column)
{
	Range range = EMPTY_RANGE;
	ColumnWriter out;

	for (int i = 0; i < merge->ninputs; i++)
	{
		const SegmentHeader *header = &merge->inputs[i].part->segment->header;

		range = range_cover(range, column == ROW_ADDRESSES ? header->rows.range
														   : header->fields[column].numbers.range);
	}
	column_begin(&out, merge->writer->sink, merge->ndocs, range);
	for (int i = 0; i < merge->ninputs; i++)
	{
		const Part *part = merge->inputs[i].part;

		for (uint32 lo = 0; lo < part->segment->ndocs; lo += WINDOW_DOCS)
			column_add(&out, merge->numbers, read_window(merge, part, column, lo));
	}
	return column_end(&out);
}

static void
merge_norms(Merge *merge, int column)
{
	uint8 *norms = palloc_extended(merge->ndocs, MCXT_ALLOC_HUGE);
	uint32 count = 0;

	for (int i = 0; i < merge->ninputs; i++)
	{
		const Part *part = merge->inputs[i].part;

		for (uint32 lo = 0; lo < part->segment->ndocs; lo += WINDOW_DOCS)
		{
			uint32 n = read_window(merge, part, column, lo);

			for (uint32 j = 0; j < n; j++)
				norms[count++] = (uint8) merge->numbers[j];
		}
	}
	segment_write_norms(merge->writer, column, norms);
}

/* Drops the excluded documents from a block, and closes the gaps that they leave. */
static void
renumber(const Input *input, PostingsBuffer *buffer, bool has_positions)
{
	Size from = 0;
	Size to = 0;
	uint32 kept = 0;

	for (uint32 i = 0; i < buffer->count; i++)
	{
		uint32 doc = buffer->docs[i];
		uint32 frequency = buffer->frequencies[i];
		uint64 word = input->part->excluded[doc / 64];

		if ((word >> doc % 64 & 1) == 0)
		{
			buffer->docs[kept] = doc - input->dropped[doc / 64] -
								 __builtin_popcountll(word & ((UINT64CONST(1) << doc % 64) - 1));
			buffer->frequencies[kept++] = frequency;
			for (uint32 j = 0; has_positions && to != from && j < frequency; j++)
				buffer->gaps[to + j] = buffer->gaps[from + j];
			to += frequency;
		}
		from += frequency;
	}
	buffer->count = kept;
}

static void
copy_list(Merge *merge, const Input *input, ListRef list, bool has_positions)
{
	PostingsBuffer *buffer = &merge->buffer;

	postings_open(input->list, list);
	while (postings_next(input->list, has_positions, buffer))
	{
		CHECK_FOR_INTERRUPTS();
		if (input->dropped != NULL)
			renumber(input, buffer, has_positions);
		for (uint32 i = 0; i < buffer->count; i++)
			buffer->docs[i] += input->base;
		postings_add(merge->writer->postings, &(PostingsBatch){buffer->count, buffer->docs,
															   buffer->frequencies, buffer->gaps});
	}
}

static void
merge_terms(Merge *merge)
{
	Dictionary **dictionaries = palloc(merge->ninputs * sizeof(Dictionary *));
	DictionaryUnion all;
	Bytes key;

	for (int i = 0; i < merge->ninputs; i++)
		dictionaries[i] = &merge->inputs[i].part->segment->terms;
	for (union_open(&all, dictionaries, merge->ninputs); union_next(&all, &key);)
	{
		if (key.length < 2 || key_column(key) >= merge->writer->layout->ncolumns)
			report_damage(dictionaries[0]->source->name, "A term belongs to no column.");
		segment_begin_term(merge->writer, key);
		for (int i = 0; i < all.nholders; i++)
			copy_list(merge, &merge->inputs[all.holders[i]], all.cursors[all.holders[i]].list,
					  space_has_positions(key_space(key)));
		segment_end_term(merge->writer, key);
	}
	union_close(&all);
	for (int i = 0; i < merge->ninputs; i++)
		postings_free(merge->inputs[i].list);
}

void
merge_parts(const Part *parts, int nparts, const Layout *layout, Sink *sink, bool draft)
{
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "forage merge", ALLOCSET_DEFAULT_SIZES);
	MemoryContext previous = MemoryContextSwitchTo(context);
	Merge *merge = palloc0(sizeof(Merge));

	merge->inputs = palloc(nparts * sizeof(Input));
	merge->ninputs = nparts;
	for (int i = 0; i < nparts; i++)
	{
		open_input(&merge->inputs[i], &parts[i], merge->ndocs);
		merge->ndocs += part_count(&parts[i]);
		if (merge->ndocs > MAX_SEGMENT_DOCS)
			ereport(ERROR, (errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
							errmsg("a forage index holds at most %u rows", MAX_SEGMENT_DOCS),
							errhint("Partition the table.")));
	}
	merge->writer = segment_writer_create(sink, layout, merge->ndocs);
	merge->writer->header.rows = merge_numbers(merge, ROW_ADDRESSES);
	for (int i = 0; i < layout->ncolumns; i++)
	{
		if (layout->kinds[i] == COLUMN_WORDS)
			merge_norms(merge, i);
		else if (layout->kinds[i] == COLUMN_NUMBER)
			merge->writer->header.fields[i].numbers = merge_numbers(merge, i);
	}
	merge_terms(merge);
	segment_finish(merge->writer, parts, nparts, draft);
	MemoryContextSwitchTo(previous);
	MemoryContextDelete(context);
}
