/*
 * clauses.h
 *		The text conditions of a query, each made once, and the clauses that they become.
 */
#ifndef FORAGE_CLAUSES_H
#define FORAGE_CLAUSES_H

#include "query/condition.h"

/* Zeroed, it is empty. */
typedef struct Clauses
{
	struct texts_hash *texts;
	Clause *items;
	int count;
	int capacity;
} Clauses;

/*
 * The one CONDITION_TEXT that looks for the same words in the same place. A weight above zero is
 * added to its clause.
 */
extern Condition *clauses_add(Clauses *clauses, Span *span, uint32 columns, Bytes scope,
							  double weight);

/* As condition_join, but a text condition from clauses_add is a child only once. */
extern Condition *clauses_join(ConditionKind kind, Condition *const *parts, int count);

#endif
