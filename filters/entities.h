/*
 * entities.h
 *		Character references, such as "&eacute;" and "&#233;".
 */
#ifndef FORAGE_ENTITIES_H
#define FORAGE_ENTITIES_H

#include <glib.h>

#include "pipe.h"

#define REFERENCE_BUFFER 40

/* Longer text is not taken for a document's own entity, which bounds how far references expand. */
#define MAX_ENTITY_BYTES 256

/*
 * Takes a reference from "rest", which starts with "&", and returns its text, perhaps in "buffer".
 * If there is none, it takes and returns the "&". "own" maps a document's own names, or is NULL.
 */
extern Slice take_reference(Slice *rest, GHashTable *own, bool in_attribute, char *buffer);

#endif
