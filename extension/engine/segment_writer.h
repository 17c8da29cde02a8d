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

#define TERMS_PIECE (-1)

/* A share of the keys of one of a merged segment's dictionaries, with their lists. */
typedef struct MergePiece
{
	int language;	 /* the layout's number for that of a stem map, or TERMS_PIECE */
	Segment *merged; /* for a stem map: the segment as far as its terms */
	Share share;
} MergePiece;

/* Processes that share the work of a merge; see merge.h. */
typedef struct Crew
{
	/*
	 * Has all pieces of a kind written, which together are as much work as merging so many bytes,
	 * and splices them. False if it has done nothing, as for little work.
	 */
	bool (*write)(struct Crew *crew, const MergePiece *kind, uint64 size, Sink *sink,
				  DictionaryWriter *dictionary);
} Crew;

typedef struct SegmentWriter
{
	Sink *sink;
	Crew *crew; /* may be NULL */
	const Layout *layout;
	bool draft;
	SegmentHeader header; /* the caller fills in rows, and the numbers of COLUMN_NUMBER */
	PostingsWriter *postings;
	DictionaryWriter *terms;
	const uint8 *norms[MAX_COLUMNS];
	float *factors[MAX_COLUMNS];
} SegmentWriter;

/* A draft is only ever merged, so it is spared what only queries need. */
extern SegmentWriter *segment_writer_create(Sink *sink, const Layout *layout, uint32 ndocs,
											bool draft);

/* The norms must last until the segment is finished. Without a sink, they are only taken note of.
 */
extern void segment_write_norms(SegmentWriter *writer, int column, const uint8 *norms);

/* Between these, add the term's postings to writer->postings. A term with none is left out. */
extern void segment_begin_term(SegmentWriter *writer, Bytes key);
extern void segment_end_term(SegmentWriter *writer, Bytes key);

/* The stem maps come from the parts that the segment was merged from, if any. */
extern void segment_finish(SegmentWriter *writer, const Part *parts, int nparts);

#endif
