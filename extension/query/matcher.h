/*
 * matcher.h
 *		The one-row matcher, which defines what a query means. No row makes it raise.
 */
#ifndef FORAGE_MATCHER_H
#define FORAGE_MATCHER_H

#include "query/condition.h"

typedef struct Matcher Matcher;

/* A matcher serves any number of rows, and is freed with the context that was current here. */
extern Matcher *matcher_create(const BoundQuery *query, int ncolumns, const ColumnKind *kinds);

/* Reads a row, which must outlive the questions below. Unused columns are not looked at. */
extern void matcher_read(Matcher *matcher, const ColumnValue *row);

extern bool matcher_matches(Matcher *matcher);

/* A bit for each of the query's boosts whose condition holds. */
extern uint32 matcher_boosts(Matcher *matcher);

/* How often a clause's span occurs in one of its columns, and how many words that column has. */
extern uint32 matcher_frequency(Matcher *matcher, int clause, int column);
extern uint32 matcher_length(Matcher *matcher, int column);

#endif
