/*
 * xrank.h
 *		The parameters of XRANK, which read the same in KQL and in a query's text form.
 */
#ifndef FORAGE_XRANK_H
#define FORAGE_XRANK_H

#include "lib/stringinfo.h"

#include "text/bytes.h"

#define MAX_XRANKS 32 /* in a query */

/* What each multiplies. */
typedef enum Factor
{
	FACTOR_CONSTANT,   /* cb: 1 */
	FACTOR_RANGE,	   /* rb: the greatest score less the least */
	FACTOR_PERCENTAGE, /* pb: the row's score less the least */
	FACTOR_AVERAGE,	   /* avgb: the mean */
	FACTOR_DEVIATION,  /* stdb: the standard deviation */
	FACTOR_NORMALIZED, /* nb: the mean times the variance, over the mean of the squares */
	FACTOR_COUNT
} Factor;

typedef struct Xrank
{
	double factors[FACTOR_COUNT];
	uint32 results; /* n: the statistics are of the best so many; 0 for all */
} Xrank;

/* Reads parameters such as "cb=100, n=20". Returns what is wrong with them, or NULL. */
extern const char *xrank_read(Bytes text, Xrank *xrank);
extern void xrank_write(const Xrank *xrank, StringInfo output);

#endif
