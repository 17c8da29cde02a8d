/*
 * segment_writer.h
 *		Writes a segment in one pass: row addresses, norms and numbers, then terms in order.
 *
 * What can be derived from those, such as ordinals and stem maps, it adds by itself. Its memory
 * belongs to the current context.
 */
#ifndef FORAGE_SEGMENT_WRITER_H
#define FORAGE_SEGMENT_WRITER_H

#include "engine/segment.h"

typedef struct SegmentWriter
{
	Sink *sink;
	const Layout *layout;
	SegmentHeader header; /* the caller fills in rows, and the numbers of COLUMN_NUMBER */
	PostingsWriter *postings;
	DictionaryWriter *terms;
	const uint8 *norms[MAX_COLUMNS];
	float *factors[MAX_COLUMNS];
} SegmentWriter;

extern SegmentWriter *segment_writer_create(Sink *sink, const Layout *layout, uint32 ndocs);

/* The norms must last until the segment is finished. */
extern void segment_write_norms(SegmentWriter *writer, int column, const uint8 *norms);

/* Between these, add the term's postings to writer->postings. A term with none is left out. */
extern void segment_begin_term(SegmentWriter *writer, Bytes key);
extern void segment_end_term(SegmentWriter *writer, Bytes key);

/*
 * The stem maps come from the parts that the segment was merged from, if any. A draft is only ever
 * merged, so it is spared what only queries need.
 */
extern void segment_finish(SegmentWriter *writer, const Part *parts, int nparts, bool draft);

#endif
