/*
 * lexicon.h
 *		Which of a query's patterns a word belongs to.
 */
#ifndef FORAGE_LEXICON_H
#define FORAGE_LEXICON_H

#include "query/condition.h"

typedef struct Lexicon
{
	uint32 beginnings[256]; /* of the plain forms that a pattern may have; see language.h */
	MemoryContext context;
	int npatterns;
	struct keys_hash *keys; /* by a pattern's text, or by its stems */
	bool has_exact;
	uint32 longest_prefix;
	struct Member *fuzzy;	  /* every fuzzy pattern */
	struct Member *languages; /* a stem pattern of each language */
	struct memo_hash *memo;	  /* the answers for recent words */
	MemoryContext memo_context;
	int *found; /* the answer under way */
} Lexicon;

/* Lives in the current context. */
extern Lexicon *lexicon_create(void);

/* The pattern's number, counted from zero. Equal patterns have one. None is added after a look-up.
 */
extern int lexicon_add(Lexicon *lexicon, const Pattern *pattern);

/* The numbers of a word's patterns and then -1, valid until the next call. */
extern const int *lexicon_find(Lexicon *lexicon, const Token *token);

#endif
