/*
 * rank.h
 *		Scores a segment's documents, and finds the best without scoring most.
 */
#ifndef FORAGE_RANK_H
#define FORAGE_RANK_H

#include "engine/best.h"

/* What a search did, for EXPLAIN. */
typedef struct Work
{
	uint64 stretches; /* looked into */
	uint64 skipped;	  /* ruled out by their bounds */
	uint64 scored;	  /* documents for which a first clause was */
} Work;

/* Offers every match that can get in. The first key is a falling score. */
extern void rank_best(Compiled *compiled, const Scorer *scorer, Best *best, Work *work);

/* Scores up to STRETCH_DOCS ascending documents. */
extern void rank_documents(Compiled *compiled, const Scorer *scorer, const uint32 *docs, uint32 n,
						   int32 *scores);

#endif
