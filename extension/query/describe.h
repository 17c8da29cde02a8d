/*
 * describe.h
 *		What a bound query looks for, in words for people.
 */
#ifndef FORAGE_DESCRIBE_H
#define FORAGE_DESCRIBE_H

#include "query/condition.h"

/* Appends something like: phrase(stem(solar), prefix(pan)) */
extern void span_describe(const Span *span, StringInfo output);

#endif
