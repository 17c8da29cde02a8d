/*
 * condition.h
 *		A query bound to columns: what the matcher tests and the index accelerates.
 *
 * Logic here has two values. Nothing is found in a NULL column, so the negation of that holds.
 */
#ifndef FORAGE_CONDITION_H
#define FORAGE_CONDITION_H

#include "query/row.h"
#include "query/xrank.h"
#include "text/language.h"

typedef enum PatternKind
{
	PATTERN_EXACT,	/* the plain form is the text */
	PATTERN_PREFIX, /* the plain form begins with the text */
	PATTERN_FUZZY,	/* the plain form is within so many edits of the text */
	PATTERN_STEM	/* a stem of the plain form, or that of the spelling, is one of the stems */
} PatternKind;

/* A set of words. */
typedef struct Pattern
{
	PatternKind kind;
	Bytes text;			/* a plain form */
	int edits;			/* PATTERN_FUZZY */
	Language *language; /* PATTERN_STEM */
	int nstems;
	Bytes stems[2]; /* distinct: of the query word's plain form and of its spelling */
} Pattern;

typedef enum SpanKind
{
	SPAN_WORD,	 /* a word of the pattern */
	SPAN_PHRASE, /* two or more children, each right after the last */
	SPAN_ANY,	 /* any child */
	SPAN_NEAR	 /* two children, with few words between */
} SpanKind;

/* Something that occurs at positions of one column. */
typedef struct Span
{
	SpanKind kind;
	Pattern pattern; /* SPAN_WORD */
	int distance;	 /* SPAN_NEAR: most words between */
	bool ordered;	 /* SPAN_NEAR: the first child comes first */
	int nchildren;
	struct Span **children;
} Span;

typedef enum ConditionKind
{
	CONDITION_AND, /* with no children, always true */
	CONDITION_OR,  /* with no children, never true */
	CONDITION_NOT,
	CONDITION_TEXT,	  /* the span occurs in one of the columns */
	CONDITION_TERMS,  /* the column has a term with low <= term < high, in one space */
	CONDITION_NUMBER, /* the column's number has min <= number <= max */
	CONDITION_PRESENT /* the column is not NULL */
} ConditionKind;

typedef struct Condition
{
	ConditionKind kind;
	int nchildren;
	struct Condition **children;
	int column;		/* TERMS, NUMBER, PRESENT */
	uint32 columns; /* TEXT: a bit for each column */
	Span *span;		/* TEXT */
	Bytes scope;	/* TEXT: empty in word columns; a jsonb key's prefix, and then no stems */
	Bytes low;		/* TERMS */
	Bytes high;
	int64 min; /* NUMBER */
	int64 max;
} Condition;

/* One addend of the score. It counts wherever its span occurs, whatever else the row has. */
typedef struct Clause
{
	Condition *text; /* a CONDITION_TEXT on word columns; the very node, if the tree has it */
	float weight;	 /* above zero */
} Clause;

/* What XRANK adds to the score of the rows that meet a condition. */
typedef struct Boost
{
	Condition *condition;
	Xrank xrank;
} Boost;

typedef struct BoundQuery
{
	Condition *condition;
	int nclauses;
	Clause *clauses; /* the positive text of the query, in its order */
	int nboosts;
	Boost *boosts;
} BoundQuery;

/* A zeroed node, with room for its children. */
extern Condition *condition_create(ConditionKind kind, int nchildren);

/*
 * The AND or OR of some conditions, flattened; the condition itself if there is just one. NULLs are
 * left out, and nothing but NULLs gives NULL.
 */
extern Condition *condition_join(ConditionKind kind, Condition *const *parts, int count);
extern Condition *condition_not(Condition *condition);

/* Whether two patterns have the same words. Then they have the same key too. */
extern bool patterns_equal(const Pattern *a, const Pattern *b);

static inline Bytes
pattern_key(const Pattern *pattern)
{
	return pattern->kind == PATTERN_STEM ? pattern->stems[0] : pattern->text;
}

/*
 * Whether a pattern stands for any number of unrelated words. As a span by itself, it then occurs
 * as often as the most frequent of them.
 */
static inline bool
pattern_is_open(const Pattern *pattern)
{
	return pattern->kind == PATTERN_PREFIX || pattern->kind == PATTERN_FUZZY;
}

#define MAX_EDITS 2 /* a character added, removed, replaced, or swapped with the next */

/* Positions first to last, both included. */
typedef struct Occurrence
{
	uint32 first;
	uint32 last;
} Occurrence;

typedef struct Occurrences
{
	Occurrence *items; /* distinct, by first and then last; grown in the current context */
	uint32 count;
	uint32 capacity;
} Occurrences;

extern void occurrences_reserve(Occurrences *occurrences, uint32 capacity);

/*
 * Where a span other than a word occurs, given where its children do. Overwrites the result.
 * A SPAN_NEAR pairs each occurrence of a child with the nearest of the other child on either side.
 */
extern void span_combine(const Span *span, const Occurrences *children, Occurrences *result);

#endif
