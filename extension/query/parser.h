/*
 * parser.h
 *		KQL text to a tree.
 */
#ifndef FORAGE_PARSER_H
#define FORAGE_PARSER_H

#include "query/glossary.h"

typedef enum Syntax
{
	SYNTAX_STRICT,	/* raises an error that gives the position */
	SYNTAX_LENIENT, /* what is not KQL, or is past a limit, is read as plain */
	SYNTAX_PLAIN	/* words alone, as far as the limits */
} Syntax;

typedef struct ParseOptions
{
	Language *language;
	Syntax syntax;
	bool match_any;
	int64 now;				  /* for named intervals: microseconds since 2000, in UTC */
	const Glossary *glossary; /* of the language */
} ParseOptions;

/* The tree may point into the text. */
extern ParsedQuery query_parse(Bytes text, const ParseOptions *options);

#endif
