/*
 * likeness.h
 *		How alike a few texts are, by their opening words and nothing else.
 */
#ifndef FORAGE_LIKENESS_H
#define FORAGE_LIKENESS_H

#include "text/bytes.h"

#define MAX_LIKENED 30
#define LIKENED_BYTES 1500 /* of a text, about as many as are read */

typedef struct Likeness Likeness;

extern Likeness *likeness_create(void);

/* Adds to one of the texts, which are numbered from 0 and come in that order. */
extern void likeness_read(Likeness *likeness, int text, Bytes more);

/* Sets cosines[a][b], for each a < b, from 0 to 1. Frees the likeness. */
extern void likeness_finish(Likeness *likeness, float cosines[MAX_LIKENED][MAX_LIKENED]);

#endif
