/*
 * bind.h
 *		A parsed query to a condition on columns, and the clauses of its score.
 */
#ifndef FORAGE_BIND_H
#define FORAGE_BIND_H

#include "query/restriction.h"

/*
 * Binds to a whole row if the column is negative, and else to that word column, where no name is a
 * field. A text condition that the query repeats is one node, with several parents. Raises where
 * a value does not fit its field, unless that is lenient. The result points into the tree's text.
 */
extern BoundQuery *query_bind(ParsedQuery query, const Schema *schema, int column);

#endif
