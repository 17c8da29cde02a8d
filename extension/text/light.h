/*
 * light.h
 *		Light stemmers, which take off inflections only, for languages that Snowball lacks.
 *
 * Each rewrites a plain form in place, and returns its new length, which is no greater.
 */
#ifndef FORAGE_LIGHT_H
#define FORAGE_LIGHT_H

#include "text/bytes.h"

extern uint32 czech_stem(char *word, uint32 length);
extern uint32 polish_stem(char *word, uint32 length);
extern uint32 hebrew_stem(char *word, uint32 length);

/* The word without one, two or three letters that may be particles. */
extern int hebrew_parts(Bytes word, Bytes *parts);

#endif
