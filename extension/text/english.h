/*
 * english.h
 *		What Snowball does not know of English: irregular forms, and prefixes.
 */
#ifndef FORAGE_ENGLISH_H
#define FORAGE_ENGLISH_H

#include "text/bytes.h"

/* The base of an irregular form that is no word in its own right; else the word itself. */
extern Bytes english_base(Bytes word);

/* Other words that should find this one: its base, or what follows its prefix. At most two. */
extern int english_parts(Bytes word, Bytes *parts);

/* As language_mark_beginnings, for the words whose stems begin otherwise than they do. */
extern void english_mark_beginnings(Bytes stem, uint32 *beginnings);

#endif
