/*
 * number_code.h
 *		The syntax of a number format code.
 */
#ifndef FORAGE_NUMBER_CODE_H
#define FORAGE_NUMBER_CODE_H

#include "pipe.h"

#define MAX_TOKENS 255 /* Excel's limit on a code's length */

typedef enum TokenKind
{
	TOKEN_LITERAL,
	TOKEN_SYMBOL,  /* one of 0 # ? . , % */
	TOKEN_DATE,	   /* a run of one of y m d h s */
	TOKEN_ELAPSED, /* the same, in brackets */
	TOKEN_HALF_DAY,
	TOKEN_GENERAL
} TokenKind;

typedef struct Token
{
	TokenKind kind;
	char letter; /* of a symbol or date, in lower case; 'n' stands for minutes */
	Slice text;
} Token;

/* What lies between two semicolons. */
typedef struct Section
{
	Token tokens[MAX_TOKENS];
	int count;		  /* of tokens */
	Slice condition;  /* such as ">=100" */
	unsigned lcid;	  /* the language of months' names */
	bool is_date;	  /* it has a part of a date or time */
	bool is_half_day; /* hours run to 12 */
	bool is_plain;	  /* it has an exponent or a fraction */
} Section;

/*
 * Parses the section that applies to a value. Returns whether that stands for negative numbers, and
 * so shows their sign itself.
 */
extern bool choose_section(Slice code, double value, Section *section);

#endif
