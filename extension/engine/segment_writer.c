/*
 * segment_writer.c
 *		Writes a segment, for the inverter and for merges alike.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "engine/buckets.h"
#include "engine/norms.h"
#include "engine/segment_writer.h"
#include "engine/stems.h"

/* Ordinals are worked out for so many documents at a time. */
#define ORDINAL_SLICE (1U << 21)

/* A key of a stem map, with its part of a united list, takes as long as merging so many bytes. */
#define STEM_KEY_WEIGHT 256

SegmentWriter *
segment_writer_create(Sink *sink, const Layout *layout, uint32 ndocs, bool draft)
{
	SegmentWriter *writer = palloc0(sizeof(SegmentWriter));

	writer->sink = sink;
	writer->layout = layout;
	writer->draft = draft;
	writer->header.ndocs = ndocs;
	writer->header.ncolumns = (uint16) layout->ncolumns;
	for (int i = 0; i < layout->ncolumns; i++)
		writer->header.fields[i].kind = layout->kinds[i];
	writer->postings = postings_writer_create(sink);
	writer->terms = dictionary_writer_create(sink);
	return writer;
}

static ColumnHeader
store_norms(Sink *sink, const uint8 *norms, uint32 ndocs)
{
	ColumnWriter out;

	column_begin(&out, sink, ndocs, (Range){0, PG_UINT8_MAX});
	for (uint32 from = 0; from < ndocs; from += BLOCK_DOCS)
	{
		int64 numbers[BLOCK_DOCS];
		uint32 n = Min(BLOCK_DOCS, ndocs - from);

		for (uint32 i = 0; i < n; i++)
			numbers[i] = norms[from + i];
		column_add(&out, numbers, n);
	}
	return column_end(&out);
}

void
segment_write_norms(SegmentWriter *writer, int column, const uint8 *norms)
{
	FieldHeader *field = &writer->header.fields[column];
	const uint32 *lengths = norm_lengths();

	for (uint32 i = 0; i < writer->header.ndocs; i++)
	{
		field->total_length += lengths[norms[i]];
		field->with_words += norms[i] > 0;
	}
	if (writer->sink != NULL)
		field->numbers = store_norms(writer->sink, norms, writer->header.ndocs);
	writer->norms[column] = norms;
	writer->factors[column] = palloc(NORM_COUNT * sizeof(float));
	norm_factors(field_average_length(field->total_length, field->with_words), 1,
				 writer->factors[column]);
}

void
segment_begin_term(SegmentWriter *writer, Bytes key)
{
	bool is_word = space_has_positions(key_space(key));

	postings_begin(writer->postings, is_word,
				   is_word && !writer->draft ? writer->norms[key_column(key)] : NULL,
				   writer->factors[key_column(key)]);
}

void
segment_end_term(SegmentWriter *writer, Bytes key)
{
	ListRef list = postings_end(writer->postings);

	if (list.count > 0)
		dictionary_add(writer->terms, key, list);
}

/* Notes, for the documents from lo up to hi, which of a range of terms each has. */
static void
fill_ordinals(Segment *segment, Range terms, uint32 lo, uint32 hi, int64 *ordinals)
{
	Postings *list = postings_create(segment->source, segment->ndocs);
	PostingsBuffer *buffer = palloc0(sizeof(PostingsBuffer));
	DictionaryCursor cursor;

	for (uint32 doc = lo; doc < hi; doc++)
		ordinals[doc - lo] = terms.min;
	cursor_open(&cursor, &segment->terms);
	for (cursor_seek_ordinal(&cursor, terms.min);
		 cursor.valid && (int64) cursor.ordinal <= terms.max; cursor_next(&cursor))
	{
		CHECK_FOR_INTERRUPTS();
		postings_open(list, cursor.list);
		postings_skip_to(list, lo);
		while (postings_next(list, false, buffer) && buffer->docs[0] < hi)
		{
			for (uint32 i = 0; i < buffer->count; i++)
			{
				if (buffer->docs[i] >= lo && buffer->docs[i] < hi)
					ordinals[buffer->docs[i] - lo] = (int64) cursor.ordinal;
			}
		}
	}
	cursor_close(&cursor);
	postings_free(list);
	pfree(buffer);
}

static void
write_ordinals(SegmentWriter *writer, Segment *segment, int column)
{
	int64 *ordinals = palloc(Min(segment->ndocs, ORDINAL_SLICE) * sizeof(int64));
	DictionaryCursor cursor;
	ColumnWriter out;
	Range terms;

	cursor_open(&cursor, &segment->terms);
	cursor_seek(&cursor, key_make(column, SPACE_VALUE, (Bytes){0}, (Bytes){0}));
	terms.min = (int64) cursor.ordinal;
	cursor_seek(&cursor, key_make(column, SPACE_VALUE + 1, (Bytes){0}, (Bytes){0}));
	terms.max = (int64) cursor.ordinal - 1;
	cursor_close(&cursor);

	column_begin(&out, writer->sink, segment->ndocs, terms);
	for (uint32 lo = 0; lo < segment->ndocs; lo += ORDINAL_SLICE)
	{
		uint32 hi = Min(lo + ORDINAL_SLICE, segment->ndocs);

		fill_ordinals(segment, terms, lo, hi, ordinals);
		column_add(&out, ordinals, hi - lo);
	}
	writer->header.fields[column].numbers = column_end(&out);
	pfree(ordinals);
}

static StemMapHeader
write_map(SegmentWriter *writer, const MergePiece *whole, const Part *parts, int nparts)
{
	Language *language = writer->layout->languages[whole->language];
	DictionaryWriter *dictionary = dictionary_writer_create(writer->sink);
	uint64 size = 0;

	for (int i = 0; i < nparts; i++)
		size += stems_of_segment(parts[i].segment, language)->header.nkeys * STEM_KEY_WEIGHT;
	if (writer->crew == NULL ||
		!writer->crew->write(writer->crew, whole, size, writer->sink, dictionary))
		stems_write(writer, whole, parts, nparts, dictionary);
	return (StemMapHeader){language_signature(language), dictionary_finish(dictionary)};
}

void
segment_finish(SegmentWriter *writer, const Part *parts, int nparts)
{
	bool draft = writer->draft;
	const Layout *layout = writer->layout;
	SegmentHeader *header = &writer->header;

	header->terms = dictionary_finish(writer->terms);

	Segment *segment = segment_from_header(writer->sink->read_back(writer->sink), header);
	Part itself = {segment, NULL};

	for (int i = 0; i < layout->ncolumns && !draft; i++)
	{
		if (layout->kinds[i] == COLUMN_VALUE)
			write_ordinals(writer, segment, i);
	}
	if (!draft)
		header->buckets = buckets_write(writer, segment);
	for (int i = 0; i < layout->nlanguages; i++)
		header->maps[header->nmaps++] =
			write_map(writer, &(MergePiece){i, draft ? NULL : segment, WHOLE_SHARE},
					  nparts > 0 ? parts : &itself, Max(nparts, 1));
	sink_write(writer->sink, header, sizeof(SegmentHeader));
}
