/*
 * sample.h
 *		A schema with a column of every type, and queries against it as text.
 */
#ifndef FORAGE_SAMPLE_H
#define FORAGE_SAMPLE_H

#include "query/bind.h"
#include "query/parser.h"

#define SAMPLE_NOW (INT64CONST(8840) * 86400 * 1000000 + 1) /* Friday, 15 March 2024 */

/* title, body, tag, size, ratio, score, open, day, modified, price, id, and the jsonb props. */
extern const Schema sample_schema;
extern const ColumnKind sample_kinds[];

extern ParsedQuery sample_parse(Bytes text, const char *language, Syntax syntax, bool match_any);
extern Bytes sample_text_form(ParsedQuery query);

/* The words of a text, each followed by its spelling after a slash if it has one. */
extern const char *sample_words(Bytes text);

/*
 * Writes a query, reads it back, binds it to a row and to a column, matches a text and makes its
 * snippet. Aborts if two of these disagree.
 */
extern void sample_exercise(ParsedQuery query, Bytes text);

#endif
