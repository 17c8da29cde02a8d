/*
 * terms.h
 *		The terms that values become, and comparisons as ranges of terms or numbers.
 *
 * Rows and queries both come here, so they cannot encode a value differently. A scope is empty in
 * a column of one type, and stands for a key in a jsonb column.
 */
#ifndef FORAGE_TERMS_H
#define FORAGE_TERMS_H

#include "query/condition.h"
#include "query/tree.h"
#include "query/values.h"
#include "text/word.h"

#define SPACE_INSTANT 'd' /* a date in jsonb */
#define SPACE_FOLDED 'f'  /* a whole value, without case and accents */
#define SPACE_DECIMAL 'n' /* a number in jsonb */

#define MAX_SCOPE_BYTES (MAX_WORD_BYTES + 1)

/* These overwrite the buffer, and return its contents. A term too long is cut, and ends in a hash.
 */
extern Bytes term_of_bytes(StringInfo buffer, char space, Bytes scope, Bytes value);
extern Bytes term_of_folded(StringInfo buffer, Bytes scope, Bytes text);
extern Bytes term_of_decimal(StringInfo buffer, char space, Bytes scope, const Decimal *decimal);
extern Bytes term_of_instant(StringInfo buffer, Bytes scope, int64 instant);
extern Bytes term_of_length(StringInfo buffer, uint32 length);

/* Whether a term was too long. It then still equals only itself, but gives no value back. */
extern bool term_is_cut(Bytes term);

/* Adds a folded key to a path, after a dot if it is not the first. */
extern void path_append(Word *path, Bytes key, StringInfo buffer);

/* The buffer holds MAX_SCOPE_BYTES. No scope begins another. */
extern Bytes scope_of_path(const Word *path, char *buffer);

extern Condition *terms_beginning(int column, Bytes prefix);

/*
 * Compares a column with the value that covers the terms from first to last, which begin with the
 * same space and scope. Any comparison but COMPARE_NOT_EQUAL.
 */
extern Condition *terms_compare(int column, Comparison comparison, Bytes scope, Bytes first,
								Bytes last);
extern Condition *numbers_compare(int column, Comparison comparison, Bounds value);

#endif
