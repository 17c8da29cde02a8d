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

/* Appends a few kilobytes at most. Leaves working memory in the current context. */
extern void snipper_write(Snipper *snipper, Bytes text, StringInfo output);

#endif
