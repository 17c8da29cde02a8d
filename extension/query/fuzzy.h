/*
 * fuzzy.h
 *		Which words are within a few edits of another, and which could be next in a sorted list.
 */
#ifndef FORAGE_FUZZY_H
#define FORAGE_FUZZY_H

#include "query/condition.h"

/* No word that is near can have more characters. */
#define FUZZY_DEPTH (MAX_WORD_BYTES + MAX_EDITS + 1)
#define FUZZY_BYTES (4 * FUZZY_DEPTH)

/* Where things stand after some characters of a word. */
typedef struct FuzzyState
{
	int32 code;					/* the last of them */
	uint16 end;					/* their length in bytes */
	uint8 equal;				/* the band's characters that it equals */
	uint8 reach[MAX_EDITS + 1]; /* by the most edits: the band's prefixes that they can be */
} FuzzyState;

/* Tests words against a PATTERN_FUZZY, and is quickest when each begins as the last did. */
typedef struct Fuzzy
{
	int edits;
	int length;
	int32 wanted[FUZZY_DEPTH + 2 * MAX_EDITS + 2]; /* the pattern's characters, with margins */
	int depth;									   /* states in hand, after the first */
	FuzzyState states[FUZZY_DEPTH + 1];
} Fuzzy;

extern void fuzzy_begin(Fuzzy *fuzzy, const Pattern *pattern);
extern bool fuzzy_matches(Fuzzy *fuzzy, Bytes plain);

/*
 * After a word that did not match: a string, in a buffer of FUZZY_BYTES, such that no word between
 * that one and this matches. It is empty if the very next word might.
 */
extern Bytes fuzzy_skip(Fuzzy *fuzzy, Bytes plain, char *buffer);

#endif
