/*
 * best.h
 *		Keeps the best k documents of one segment.
 *
 * A document's sort keys and its number become a string of words, in which greater is better and
 * no two documents tie. A scan resumes by asking for what comes after the last string that it saw.
 */
#ifndef FORAGE_BEST_H
#define FORAGE_BEST_H

#include "engine/compile.h"

#define MAX_SORT_KEYS 4
#define MAX_KEY_WORDS (2 * MAX_SORT_KEYS + 1)

#define SORT_BY_SCORE (-1)

typedef struct SortKey
{
	int column; /* a COLUMN_NUMBER or COLUMN_VALUE, or SORT_BY_SCORE */
	bool descending;
	bool nulls_first;
} SortKey;

typedef struct Order
{
	int nkeys;
	SortKey keys[MAX_SORT_KEYS];
} Order;

/* A property of a document, in a form that compares across segments. */
typedef struct Property
{
	bool isnull;
	int64 number; /* a COLUMN_NUMBER's, or a score */
	Bytes term;	  /* a COLUMN_VALUE's */
} Property;

typedef struct Best
{
	const Order *order;
	Compiled *compiled;
	Postings *nulls[MAX_SORT_KEYS]; /* of each key's column */
	int nwords;						/* in a string */
	Size k;
	Size count;
	uint64 *strings; /* once full, the first is the worst of the first k, which may be a heap */
	bool full;
	Size capacity;
	const uint64 *after; /* only what is worse is wanted; may be NULL */
	uint64 bar[2];		 /* the first key's words must reach this */
} Best;

extern void best_begin(Best *best, const Order *order, Compiled *compiled, Size k,
					   const uint64 *after);

/* Asks for no less than this as the first key, which must not be a COLUMN_VALUE. */
extern void best_raise_bar(Best *best, const Property *first);

/* If the first key is a falling score: the least that can still get in. */
static inline int32
best_least_score(const Best *best)
{
	return (int32) (best->bar[0] >> 32);
}

/*
 * If the first key is a falling score, and there is neither a bar nor a string yet: sets a bar on
 * trial. Afterwards, either k documents have reached it, or all is as it was before.
 */
extern void best_try_bar(Best *best, int32 score);
extern bool best_end_trial(Best *best, int32 score);

/* If the first key is a column: the best words that a stretch can have for it. */
extern void best_possible(Best *best, Stretch stretch, uint64 *words);
extern bool best_admits(const Best *best, const uint64 *words);

/* If the first key is a column: keeps the documents that can still get in. */
extern uint32 best_sift(Best *best, uint32 *docs, uint32 n);

/* Scores are needed if a key is the score. */
extern void best_offer(Best *best, const uint32 *docs, const int32 *scores, uint32 n);

/* Puts the strings in order, best first. */
extern void best_finish(Best *best);

/* Takes a string apart. An ordinal is left in a property's number. Returns the document. */
extern uint32 best_decode(const Best *best, const uint64 *string, Property *properties);

/* Reads the numbers of some documents, and which of them are NULL. */
extern void read_property(Column *column, Postings *nulls, const uint32 *docs, uint32 n,
						  int64 *numbers, bool *isnull);

/* Replaces an ordinal by its term, if the column has ordinals. */
extern void resolve_property(Compiled *compiled, int column, Property *property);

extern int compare_properties(const Order *order, const Property *a, const Property *b);

#endif
