/*
 * written.h
 *		Numbers, dates and truth values as people write them in a document's properties.
 *
 * Each reader takes any bytes, and raises nothing because of them. A locale, such as de_CH, is
 * asked only what the text leaves open, and for its names of months.
 */
#ifndef FORAGE_WRITTEN_H
#define FORAGE_WRITTEN_H

#include "text/bytes.h"

/* Nothing longer is a number or a date. */
#define MAX_WRITTEN_BYTES 128

typedef struct Notation Notation;

/* In the current memory context. NULL if there is no such locale. */
extern Notation *notation_create(const char *locale);

/* As the type numeric takes it, or NULL. */
extern char *written_number(Bytes text, const Notation *notation);

/* As YYYY-MM-DDThh:mm:ssZ, or NULL. */
extern char *written_date(Bytes text, const Notation *notation);

/* False if the text is neither. */
extern bool written_boolean(Bytes text, bool *value);

#endif
