/*
 * dictionaries.h
 *		The tables forage.noise_words and forage.thesaurus, cached in the session.
 */
#ifndef FORAGE_DICTIONARIES_H
#define FORAGE_DICTIONARIES_H

#include "query/glossary.h"

/* A number that changes whenever the current snapshot shows other dictionaries than the last. */
extern uint64 dictionaries_serial(void);

/* As the current snapshot shows it. Valid until the next call of either function. */
extern const Glossary *dictionaries_glossary(Language *language);

/* By name or tag. Raises if there is none such. */
extern Language *language_named(const char *name);

#define LANGUAGE_HINT \
	"Name a language in full, such as \"german\", or by its tag, such as \"de\"; or use \"none\"."

#endif
