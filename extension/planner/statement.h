/*
 * statement.h
 *		Fixes an index's segments and statistics for one execution of a statement.
 *
 * Its scans and its calls of forage.score then agree on every score, whatever is written or merged
 * meanwhile. A statement is known by its executor's memory context.
 */
#ifndef FORAGE_STATEMENT_H
#define FORAGE_STATEMENT_H

#include "access/shape.h"
#include "access/view.h"
#include "engine/search.h"
#include "sql/kql.h"

typedef struct Statement Statement;

extern Statement *statement_of(MemoryContext executor);

/* Differs for every statement that this process has had. */
extern uint64 statement_serial(const Statement *statement);

extern View *statement_view(Statement *statement, Relation index);

/*
 * A scorer for a query on a column of an index, or on ALL_COLUMNS, with the statistics of all its
 * partitions. It is made in the current context. A caller with a search of that very query on the
 * statement's view of that index passes it, which spares looking its words up again.
 */
extern Scorer *statement_scorer(Statement *statement, Oid index, int column, ParsedQuery query,
								Search *search);

#endif
