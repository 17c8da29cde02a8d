/*
 * compounds.h
 *		Splits the compounds of German, Dutch and the Nordic languages, by a list of words.
 */
#ifndef FORAGE_COMPOUNDS_H
#define FORAGE_COMPOUNDS_H

#include "text/word_list.h"

#define MAX_PARTS 12

/* How a language joins words. Each string holds words with spaces between, without accents. */
typedef struct Compounding
{
	const char *files;	 /* of its word lists, as Debian names them */
	const char *links;	 /* may follow a part that is not the last */
	const char *dropped; /* such a part may have lost one of these endings */
	const char *affixes; /* are in the lists, but make no parts */
	bool capital_nouns;
} Compounding;

extern const Compounding german_compounding;
extern const Compounding dutch_compounding;
extern const Compounding swedish_compounding;
extern const Compounding danish_compounding;
extern const Compounding norwegian_compounding;

/* The parts of a plain form, and the parts of those, as slices of it. Returns their number. */
extern int compound_parts(const Compounding *rules, const WordList *list, Bytes word, Bytes *parts);

#endif
