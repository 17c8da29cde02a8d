/*
 * noise.h
 *		The noise words that each language starts with.
 */
#ifndef FORAGE_NOISE_H
#define FORAGE_NOISE_H

/* Spellings with spaces between, for a language's full name. Empty if it has none. */
extern const char *default_noise_words(const char *language);

#endif
