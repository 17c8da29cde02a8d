/*
 * written_notation.h
 *		What the readers of written values share.
 */
#ifndef FORAGE_WRITTEN_NOTATION_H
#define FORAGE_WRITTEN_NOTATION_H

#include "search/written.h"

/* Long and short, within a date and standing alone. */
#define MONTH_FORMS 4

struct Notation
{
	bool decimal_comma;			   /* 1,234 is less than 2 */
	char first_in_date;			   /* 'd', 'M' or 'y' */
	Bytes months[MONTH_FORMS][12]; /* the first word of each, folded */
};

/* Without case, accents and wide forms, and terminated. Empty if the text is too long. */
extern const char *written_folded(Bytes text);

/* Takes a run of letters off a string. */
extern Bytes written_word(const char **rest);

#endif
