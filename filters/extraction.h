/*
 * extraction.h
 *		The beginning and end of an extraction, for the programs that run readers.
 */
#ifndef FORAGE_EXTRACTION_H
#define FORAGE_EXTRACTION_H

#include "filter.h"

/* Returns the outermost document. Readers stop after "milliseconds", unless that is 0. */
extern Document extraction_begin(Extraction *extraction, Slice content, int64_t milliseconds);

/* Adds the fields of the reply to "out", and frees the rest. */
extern void extraction_end(Extraction *extraction, Bytes *out);

/* Reports a cause in the reader's own words. */
extern void report(Document *document, const char *cause, ...)
	__attribute__((format(printf, 2, 3)));

/* Milliseconds until readers must stop, at least 1, or 0 if they need not. */
extern int64_t extraction_time_left(const Extraction *extraction);

#endif
