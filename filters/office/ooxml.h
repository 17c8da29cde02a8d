/*
 * ooxml.h
 *		The text of Office Open XML outside cells: documents, slides, drawings, charts and comments.
 */
#ifndef FORAGE_OOXML_H
#define FORAGE_OOXML_H

#include "package.h"

/* Adds the text of a part, and then of those that it leads to. */
extern void ooxml_read(Part *part);

/* Does only the second. */
extern void ooxml_follow(Part *part);

/* Adds the text of one member of a ZIP file alone. */
extern void ooxml_read_member(Document *document, const char *name);

/* Adds the text of a document that is one XML file. */
extern void ooxml_read_flat(Document *document);

#endif
