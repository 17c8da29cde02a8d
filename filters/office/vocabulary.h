/*
 * vocabulary.h
 *		What the names of elements or control words mean to a reader.
 */
#ifndef FORAGE_VOCABULARY_H
#define FORAGE_VOCABULARY_H

#include "pipe.h"

#define VOCABULARY_SLOTS 1024

typedef struct Word
{
	const char *name;
	int meaning;	  /* not 0 */
	const char *text; /* for the reader's own use */
} Word;

/* Only "words" is to be set. The list ends with a NULL name, and is far shorter than "slots". */
typedef struct Vocabulary
{
	const Word *words;
	bool is_indexed;
	const Word *slots[VOCABULARY_SLOTS];
} Vocabulary;

/* For a name that is not listed, a word whose meaning is 0. */
extern const Word *vocabulary_find(Vocabulary *vocabulary, Slice name);

#endif
