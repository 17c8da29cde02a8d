/*
 * number_format.h
 *		A cell's number as Excel shows it.
 */
#ifndef FORAGE_NUMBER_FORMAT_H
#define FORAGE_NUMBER_FORMAT_H

#include "pipe.h"

#define ISO_DATE_FORMAT "yyyy-mm-dd"

/* A date is a count of days from 30 December 1899. */
#define DAYS_TO_1904 1462
#define DAYS_TO_1970 25569

typedef enum NumberKind
{
	SHOWN_AS_NUMBER,
	SHOWN_AS_DATE,
	SHOWN_AS_TIME
} NumberKind;

/*
 * Adds the number under a format code such as "#,##0.00" or "d mmm yyyy". Fractions, exponents and
 * whatever the code cannot show come out as plain digits.
 */
extern NumberKind number_format(Slice code, double value, bool from_1904, Bytes *out);

/* Adds the number as it would be typed. */
extern void number_format_plain(double value, Bytes *out);

/* The code of a format that files name only by number. */
extern Slice number_format_builtin(unsigned id);

#endif
