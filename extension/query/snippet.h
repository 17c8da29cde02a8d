/*
 * snippet.h
 *		The best passages of a text, as HTML with the hits marked.
 */
#ifndef FORAGE_SNIPPET_H
#define FORAGE_SNIPPET_H

#include "query/condition.h"

typedef struct Snipper Snipper;

/* Serves any number of a column's texts, and is freed with the context that was current here. */
extern Snipper *snipper_create(const BoundQuery *query, int column);

/* How hits are set off. */
typedef struct Markup
{
	Bytes start_tag;
	Bytes end_tag;
	bool escapes; /* the text, as HTML */
} Markup;

/* In place of <mark> in HTML. */
extern void snipper_set_markup(Snipper *snipper, Markup markup);

/* Reports the bytes that each mark in the whole text would cover, in order. */
typedef void (*MarkReader)(uint32 start, uint32 end, void *state);
extern void snipper_locate(Snipper *snipper, Bytes text, MarkReader read_mark, void *state);

/* Appends a few kilobytes at most. Leaves working memory in the current context. */
extern void snipper_write(Snipper *snipper, Bytes text, StringInfo output);

#endif
