/*
 * explain_score.h
 *		Why a row scored as it did.
 */
#ifndef FORAGE_EXPLAIN_SCORE_H
#define FORAGE_EXPLAIN_SCORE_H

#include "engine/scorer.h"
#include "sql/fields.h"

/* A jsonb for the row that the matcher has read. */
extern Datum explain_score(const Scorer *scorer, Matcher *matcher, const Fields *fields);

#endif
