/*
 * finder.h
 *		Where any number of spans occur in one value, found in one pass over it.
 */
#ifndef FORAGE_FINDER_H
#define FORAGE_FINDER_H

#include "query/condition.h"

typedef struct Finder Finder;

/* A span that a finder looks for. */
typedef struct Sought
{
	const Span *span;
	void *owner;			 /* the caller's */
	struct Sought *children; /* an array, as the span's */
	int pattern;			 /* SPAN_WORD: its number */
	uint64 reading;			 /* the latest in which one of its words was found */
	struct Sought *next;	 /* among those of that reading */
} Sought;

/* Lives in the current context. All spans are added before the first reading. */
extern Finder *finder_create(void);
extern void finder_add(Finder *finder, const Span *span, void *owner);

/* Reads a text, and returns its number of words. Lone words are only counted, unless located. */
extern uint32 finder_read_text(Finder *finder, Breaker *breaker, Bytes text, bool locate);

/* Reads the words of one scope among a value's terms. */
extern void finder_read_terms(Finder *finder, Bytes terms, Bytes scope);

/* The spans that may occur in what was read, linked by next. No other does. */
extern const Sought *finder_candidates(const Finder *finder);

/* These two allocate in the current context. */
extern uint32 finder_count(const Finder *finder, const Sought *sought);
extern Occurrences finder_locate(const Finder *finder, const Sought *sought);

#endif
