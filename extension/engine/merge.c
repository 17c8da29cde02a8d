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
#include "engine/stems.h"

#define ROW_ADDRESSES (-1)

typedef struct Input
{
	const Part *part;
	uint32 base;	 /* the new number of its first document */
	uint32 *dropped; /* how many are excluded before each 64 */
	Postings *list;
} Input;

struct Merge
{
	const Part *parts;
	Input *inputs;
	int ninputs;
	uint32 ndocs;
	SegmentWriter *writer;
	PostingsBuffer buffer;
	int64 numbers[WINDOW_DOCS];
};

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
merge_terms(Merge *merge, Share share)
{
	Dictionary **dictionaries = palloc(merge->ninputs * sizeof(Dictionary *));
	DictionaryUnion all;
	Bytes key;

	for (int i = 0; i < merge->ninputs; i++)
		dictionaries[i] = &merge->inputs[i].part->segment->terms;
	for (union_open(&all, dictionaries, merge->ninputs, share, NULL); union_next(&all, &key);)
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
		postings_release(merge->inputs[i].list);
}

/* Without a sink, it reads the norms and writes nothing. */
static Merge *
begin_merge(const Part *parts, int nparts, const Layout *layout, Sink *sink, bool draft)
{
	Merge *merge = palloc0(sizeof(Merge));

	merge->parts = parts;
	merge->inputs = palloc(nparts * sizeof(Input));
	merge->ninputs = nparts;
	array_reserve(merge->buffer.gaps, merge->buffer.gaps_capacity, 1);
	for (int i = 0; i < nparts; i++)
	{
		open_input(&merge->inputs[i], &parts[i], merge->ndocs);
		merge->ndocs += part_count(&parts[i]);
		if (merge->ndocs > MAX_SEGMENT_DOCS)
			ereport(ERROR, (errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
							errmsg("a forage index holds at most %u rows", MAX_SEGMENT_DOCS),
							errhint("Partition the table.")));
	}
	merge->writer = segment_writer_create(sink, layout, merge->ndocs, draft);
	if (sink != NULL)
		merge->writer->header.rows = merge_numbers(merge, ROW_ADDRESSES);
	for (int i = 0; i < layout->ncolumns; i++)
	{
		if (layout->kinds[i] == COLUMN_WORDS)
			merge_norms(merge, i);
		else if (layout->kinds[i] == COLUMN_NUMBER && sink != NULL)
			merge->writer->header.fields[i].numbers = merge_numbers(merge, i);
	}
	return merge;
}

static MemoryContext
enter_context(void)
{
	return MemoryContextSwitchTo(
		AllocSetContextCreate(CurrentMemoryContext, "forage merge", ALLOCSET_DEFAULT_SIZES));
}

#define leave_context(caller) MemoryContextDelete(MemoryContextSwitchTo(caller))

void
merge_with_crew(const Part *parts, int nparts, const Layout *layout, Sink *sink, bool draft,
				Crew *crew)
{
	MemoryContext caller = enter_context();
	Merge *merge = begin_merge(parts, nparts, layout, sink, draft);
	uint64 size = 0;

	for (int i = 0; i < nparts; i++)
		size += parts[i].segment->source->size;
	merge->writer->crew = crew;
	if (crew == NULL ||
		!crew->write(crew, &(MergePiece){TERMS_PIECE}, size, sink, merge->writer->terms))
		merge_terms(merge, WHOLE_SHARE);
	segment_finish(merge->writer, parts, nparts);
	leave_context(caller);
}

void
merge_parts(const Part *parts, int nparts, const Layout *layout, Sink *sink)
{
	merge_with_crew(parts, nparts, layout, sink, false, NULL);
}

Merge *
merge_join(const Part *parts, int nparts, const Layout *layout)
{
	return begin_merge(parts, nparts, layout, NULL, false);
}

/* The stream of keys is a dictionary and then its header. Its lists are in the other stream. */
void
merge_write_piece(Merge *merge, const MergePiece *piece, Sink *lists, Sink *keys)
{
	MemoryContext caller = enter_context();
	SegmentWriter *writer = merge->writer;

	postings_writer_redirect(writer->postings, lists);
	writer->terms = dictionary_writer_create(keys);
	if (piece->language == TERMS_PIECE)
		merge_terms(merge, piece->share);
	else
		stems_write(writer, piece, merge->parts, merge->ninputs, writer->terms);

	DictionaryHeader header = dictionary_finish(writer->terms);

	sink_write(keys, &header, sizeof(header));
	leave_context(caller);
}

/* The lists begin a page, as they did in the piece, so that their blocks straddle none. */
static uint64
copy_lists(Sink *sink, Source *lists)
{
	Reader reader;

	if (lists->size > 0)
		sink_pad(sink);
	reader_open(&reader, lists);
	for (uint64 at = 0; at < lists->size; at += sink->page_size)
	{
		Size size = Min(sink->page_size, lists->size - at);

		sink_write(sink, reader_get(&reader, at, size), size);
	}
	reader_close(&reader);
	return sink_offset(sink) - lists->size;
}

void
merge_splice(Sink *sink, DictionaryWriter *dictionary, Source *lists, Source *keys)
{
	MemoryContext caller = enter_context();
	uint64 base = copy_lists(sink, lists);
	DictionaryHeader header;
	Dictionary piece;
	DictionaryCursor cursor;
	Reader reader;

	reader_open(&reader, keys);
	reader_copy(&reader, keys->size - sizeof(header), sizeof(header), &header);
	reader_close(&reader);
	dictionary_open(&piece, keys, header);
	cursor_open(&cursor, &piece);
	for (cursor_seek_ordinal(&cursor, 0); cursor.valid; cursor_next(&cursor))
	{
		ListRef list = cursor.list;

		list.start += base;
		list.end += base;
		dictionary_add(dictionary, cursor.key, list);
	}
	cursor_close(&cursor);
	leave_context(caller);
}
