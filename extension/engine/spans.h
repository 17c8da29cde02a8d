/*
 * spans.h
 *		How often a word, a phrase or a proximity occurs in some documents of one column.
 */
#ifndef FORAGE_SPANS_H
#define FORAGE_SPANS_H

#include "engine/postings.h"
#include "engine/scratch.h"
#include "query/condition.h"

typedef struct SpanNode
{
	const Span *span;
	Postings *list;				/* of a word; NULL if the segment lacks it */
	struct SpanNode **children; /* in the span's order */
	int *rarest_first;	/* in a phrase or proximity of words that all occur: their indexes */
	Occurrences *found; /* for each child, in the document in hand */
	Places places[2];	/* in the batch of documents in hand */
	Size next_place;
	MemoryContext context;
} SpanNode;

/* Call once the children are in place. */
extern void span_prepare(SpanNode *node);

/* Which of some ascending documents have the span, by index, and how often if that is asked. */
extern uint32 span_frequencies(SpanNode *node, const uint32 *docs, uint32 n, uint32 *hits,
							   uint32 *frequencies);

/* The same for a span that is bounded, but from above, and without reading positions. */
extern uint32 span_frequency_bounds(SpanNode *node, const uint32 *docs, uint32 n, uint32 *hits,
									uint32 *frequencies);

static inline bool
span_is_bounded(const SpanNode *node)
{
	return node->list != NULL || node->rarest_first != NULL;
}

/* Bounds the span's impact; 0 if it surely does not occur. */
extern int span_impact(SpanNode *node, Stretch stretch);

#endif
