/*
 * objects.h
 *		Documents that are embedded in office files as OLE objects.
 *
 * An object that holds no document, such as an equation or a control, is passed over.
 */
#ifndef FORAGE_OBJECTS_H
#define FORAGE_OBJECTS_H

#include "filter.h"
#include "ole.h"

/* An object in a storage of the document's own compound file. */
extern void extract_stored_object(Document *document, Storage *parent, const char *name);

/* An object that is a file of its own, compound or not. */
extern void extract_object(Document *document, Slice content);

/* An object in the form that RTF has. */
extern void extract_ole1_object(Document *document, Slice object);

/* Reads one of the document's own streams, and reports if it is damaged. */
extern Slice read_document_stream(Document *document, const char *name, Bytes *out);

/* The same for its main stream, which is the whole file if that is not compound. */
extern Slice read_main_stream(Document *document, const char *name, Bytes *out);

#endif
