/*
 * formats.h
 *		Tells what a document is.
 */
#ifndef FORAGE_FORMATS_H
#define FORAGE_FORMATS_H

#include "filter.h"

/* Readies the libraries. It reads their files, so it comes before the sandbox. */
extern void formats_load(void);

/* The format that reads it, or NULL. */
extern const Format *format_of(Document *document);

/* The media type of a document that no format reads. It is valid until the next call. */
extern const char *foreign_type_of(const Document *document);

/* Closes the containers that were opened to recognize or read it. */
extern void document_close(Document *document);

#endif
