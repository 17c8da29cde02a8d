/*
 * trace.h
 *		Ties a call of forage.score to the index whose statistics it uses.
 */
#ifndef FORAGE_TRACE_H
#define FORAGE_TRACE_H

#include "nodes/primnodes.h"

/* A call as the planner has rewritten it. */
typedef struct ScoreCall
{
	Node *value;
	Node *query;
	Oid index;
	int column; /* or ALL_COLUMNS */
} ScoreCall;

/* Whether an expression is such a call. No SQL text can produce one. */
extern bool score_call_parse(Node *node, ScoreCall *call);

#endif
