/*
 * row.h
 *		A row as the matcher and the index both see it: words, terms and numbers.
 *
 * A term is a byte that names its space, then any bytes. Every question about a keyword, a UUID,
 * a decimal or a jsonb field is put as a range of terms, so neither the matcher nor the index
 * knows about types.
 */
#ifndef FORAGE_ROW_H
#define FORAGE_ROW_H

#include "lib/stringinfo.h"

#include "text/bytes.h"

#define MAX_COLUMNS 32
#define MAX_TERM_BYTES 32000

typedef enum ColumnKind
{
	COLUMN_WORDS,  /* text, broken into words */
	COLUMN_NUMBER, /* one int64 that sorts as the value does */
	COLUMN_VALUE,  /* terms, of which just one is in SPACE_VALUE and sorts as the value does */
	COLUMN_TERMS   /* any number of terms */
} ColumnKind;

/* Spaces that the index treats specially. Any other byte may name a space too. */
#define SPACE_SPELLING 'a' /* a word with its accents; has positions */
#define SPACE_LENGTH 'l'   /* a word column's number of words, as four big-endian bytes */
#define SPACE_VALUE 'v'	   /* a whole value, exactly */
#define SPACE_WORD 'w'	   /* the plain form of a word, after its scope; has positions */

typedef struct ColumnValue
{
	bool isnull;
	int64 number; /* COLUMN_NUMBER */
	Bytes data;	  /* COLUMN_WORDS: UTF-8 text. Otherwise terms, for row_next_term */
} ColumnValue;

/*
 * Takes the next term off the front of a value's data; false when none is left. A position means
 * something only in SPACE_WORD, where those of any one term ascend. Other terms may repeat.
 */
extern bool row_next_term(Bytes *data, Bytes *term, uint32 *position);

/* Whether data that was stored can be taken apart like that. */
extern bool row_terms_are_sound(Bytes data);

/* Adds a term to a value's data. */
extern void row_add_term(StringInfo data, Bytes term, uint32 position);

#endif
