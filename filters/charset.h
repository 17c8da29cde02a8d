/*
 * charset.h
 *		Bytes to text.
 */
#ifndef FORAGE_CHARSET_H
#define FORAGE_CHARSET_H

#include "pipe.h"

/* Does it start like text, in any encoding? A stray control character does not matter. */
extern bool charset_is_text(Slice content);

/*
 * Adds the content as UTF-8, with LF for every line end and a space for other control characters.
 * Colour codes are left out. A byte-order mark decides the encoding, then "declared" (by the
 * source), then "embedded" (in the document), then the detector. Either label may be absent or
 * unknown.
 */
extern void charset_decode(Slice content, Slice declared, Slice embedded, Bytes *out);

/* The same, but with control characters left as they are, and with no copy if it is UTF-8. */
extern Slice charset_to_utf8(Slice content, Slice declared, Slice embedded, Bytes *buffer);

/* The likeliest encoding of text that declares none. */
extern const char *charset_detect(Slice content);

#endif
