/*
 * markup.h
 *		The text of Office Open XML outside cells: documents, slides, drawings, charts and comments.
 */
#ifndef FORAGE_MARKUP_H
#define FORAGE_MARKUP_H

#include "package.h"

/* Adds the text of a part, and then of those that it leads to. */
extern void markup_read(Part *part);

/* Does only the second. */
extern void markup_follow(Part *part);

/* Adds the text of a document that is one XML file. */
extern void markup_read_flat(Document *document);

#endif
