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
extern const char *language_name(const Language *language);
extern bool language_has_stems(const Language *language);

/* Names the language and its stemmer's behaviour: stems stored under another are not trusted. */
extern uint64 language_signature(Language *language);

/*
 * The stem of a plain form or a spelling, without accents, never empty, and with no byte below
 * 0x20. The buffer holds MAX_WORD_BYTES.
 */
extern Bytes language_stem(Language *language, Bytes word, char *buffer);

/* Whether every word that begins with ASCII has a stem that begins with the same byte. */
extern bool language_keeps_initials(const Language *language);

/* Whether a spelling is one of the language's built-in noise words. */
extern bool language_is_noise(const Language *language, Bytes word);

#endif
