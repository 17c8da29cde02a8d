/*
 * language.h
 *		Linguistics, as functions of one word.
 */
#ifndef FORAGE_LANGUAGE_H
#define FORAGE_LANGUAGE_H

#include "text/breaker.h"

typedef struct Language Language; /* lives as long as the process */

/* By full name or BCP 47 tag, in any case; NULL if there is none such. "none" is a language. */
extern Language *language_find(const char *name);

/* Those on offer, one after another: NULL gives the first, and follows the last. */
extern Language *language_next(Language *previous);

extern const char *language_name(const Language *language);
extern bool language_has_stems(const Language *language);

/* Names the language and its stems: stems stored under another are not trusted. */
extern uint64 language_signature(Language *language);

/*
 * The stem of a plain form or a spelling, without accents, never empty, and with no byte below
 * 0x20. The buffer holds MAX_WORD_BYTES.
 */
extern Bytes language_stem(Language *language, Bytes word, char *buffer);

#define MAX_STEMS 13

/* The stems that find a word: its own, and then those of its parts. They are distinct. */
typedef struct Stems
{
	int count;
	Bytes items[MAX_STEMS];
	char buffers[MAX_STEMS][MAX_WORD_BYTES];
} Stems;

/* For a plain form. A spelling is found by these and by its own stem. */
extern void language_stems(Language *language, Bytes plain, Stems *stems);
extern bool stems_include(const Stems *stems, Bytes stem);

/* The first bytes of the words that the language stems. Any other word is its own stem. */
typedef struct Script
{
	uint8 first;
	uint8 last;
} Script;

extern Script language_script(const Language *language);

/*
 * Marks how the plain forms that a stem finds may begin. There is an item for each first byte, and
 * in it a bit for the second.
 */
extern void language_mark_beginnings(const Language *language, Bytes stem, uint32 *beginnings);

#define beginning_bit(second) ((uint32) 1 << ((second) &31))

#endif
