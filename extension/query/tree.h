/*
 * tree.h
 *		A parsed query, before any name in it is known to be a field, and its text form.
 */
#ifndef FORAGE_TREE_H
#define FORAGE_TREE_H

#include "lib/stringinfo.h"

#include "query/xrank.h"
#include "text/language.h"

#define MAX_QUERY_BYTES (1024 * 1024)
#define MAX_QUERY_WORDS 50000
#define MAX_QUERY_DEPTH 500
#define MAX_VALUE_BYTES \
	8192 /* of a restriction's name or value: 2,048 characters of any script \
		  */
#define MAX_DISTANCE 1000000

#define UNIT_WEIGHT 1000 /* weights are whole thousandths, so that their text form is exact */
#define MAX_TREE_WEIGHT (1000 * UNIT_WEIGHT)

typedef enum TreeKind
{
	TREE_WORD,
	TREE_PHRASE, /* of two or more words */
	TREE_VALUE,	 /* text as it was typed, which stands for words only inside a field */
	TREE_FIELD,	 /* a restriction; its child has values in place of words */
	TREE_AND,
	TREE_OR,
	TREE_NOT,
	TREE_ALL, /* terms side by side, whose logic depends on which of them are fields */
	TREE_ANY,
	TREE_MUST, /* a term of those with a plus sign */
	TREE_WORDS,
	TREE_NEAR,
	TREE_ONEAR,
	TREE_XRANK /* the matches of its first child, boosted where the second matches */
} TreeKind;

/* In the order that a lexer must try them. */
typedef enum Comparison
{
	COMPARE_CONTAINS,
	COMPARE_EQUAL,
	COMPARE_NOT_EQUAL,
	COMPARE_AT_MOST,
	COMPARE_AT_LEAST,
	COMPARE_LESS,
	COMPARE_GREATER
} Comparison;

/* How a word or a value was typed. */
typedef struct Form
{
	bool quoted; /* so it is not stemmed */
	bool prefix;
	uint8 edits; /* above zero if it is fuzzy */
} Form;

typedef struct Tree
{
	TreeKind kind;
	Form form;			   /* WORD, VALUE */
	Bytes text;			   /* WORD: its spelling. VALUE: itself. FIELD: its name */
	Bytes today;		   /* VALUE: the date of the query, if it names an interval */
	Comparison comparison; /* FIELD */
	int distance;		   /* NEAR, ONEAR */
	const Xrank *xrank;	   /* XRANK */
	uint32 weight;
	int depth;		  /* levels below it */
	bool lenient;	  /* FIELD: a value that does not fit is free text */
	bool is_span;	  /* it occurs at positions, so NEAR can take it */
	bool is_noise;	  /* all of it is noise words */
	bool has_words;	  /* it asks for free text other than noise */
	bool is_expanded; /* the thesaurus has seen it */
	int nchildren;
	struct Tree *first; /* child */
	struct Tree *last;
	struct Tree *next; /* sibling */
} Tree;

typedef struct ParsedQuery
{
	Language *language;
	Tree *tree;	 /* NULL matches nothing */
	bool is_cut; /* words past the limits were left out */
} ParsedQuery;

extern Tree *tree_create(TreeKind kind);

/* A NULL child is left out. */
extern void tree_add(Tree *parent, Tree *child);

extern Tree *tree_of_token(const Token *token, Form form);

/* The word or phrase that a text breaks into, or NULL. Only its last word is a prefix or fuzzy. */
extern Tree *tree_of_text(Breaker *breaker, Bytes text, Form form);

extern const char *comparison_symbol(Comparison comparison);

/* The length of the comparison that begins the text, or 0. */
extern int comparison_read(Bytes text, Comparison *comparison);

/* The length of the decimal number that begins the text, or 0. The weight may be out of range. */
extern uint32 weight_read(Bytes text, uint32 *weight);

/* Appends the canonical text form. */
extern void query_write(ParsedQuery query, StringInfo output);

/* Reads a text form, and raises unless it is well formed. The tree points into the text. */
extern ParsedQuery query_read(Bytes text);

#endif
