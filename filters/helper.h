/*
 * helper.h
 *		Programs that forage-filter asks for help, each in a sandbox of its own.
 *
 * A helper answers a request with "begin", any number of frames, and "end". If it dies, "crashed"
 * stands in for the rest.
 */
#ifndef FORAGE_HELPER_H
#define FORAGE_HELPER_H

#include "filter.h"

typedef struct Helper
{
	const char *program; /* installed beside this one */
	int requests;		 /* our ends of its pipes, or 0 */
	int replies;
	int64_t asked; /* requests so far, and so the id of the last */
} Helper;

typedef void (*FrameReader)(void *state, Field frame);

/* Must precede the sandbox. The program itself starts with the first request. */
extern void helper_prepare(Helper *helper);

/*
 * Sends a document with further fields, and gives each frame of the answer to "read", which must
 * not ask the same helper. A helper that fails is reported, and starts again for the next request.
 */
extern void helper_ask(Helper *helper, Document *document, Slice fields, FrameReader read,
					   void *state);

extern Helper pdf_helper;
extern Helper ocr_helper;

#endif
