/*
 * keys.h
 *		Scan keys as conditions, for index scans and the custom scan alike.
 */
#ifndef FORAGE_KEYS_H
#define FORAGE_KEYS_H

#include "access/skey.h"

#include "sql/kql.h"

/*
 * The condition that all the keys set. Of a key it reads the flags, column, strategy, argument and
 * subtype, which is the argument's type or, for an array, its elements'.
 */
extern Condition *condition_of_keys(const Fields *fields, const ScanKeyData *keys, int nkeys);

/* The query in a key whose operator is @@@, and whose argument is neither NULL nor an array. */
extern ParsedQuery query_of_key(const ScanKeyData *key);

/* The column that such a key searches, or ALL_COLUMNS. */
static inline int
column_of_key(const ScanKeyData *key)
{
	return key->sk_strategy == STRATEGY_ROW_MATCH ? ALL_COLUMNS : key->sk_attno - 1;
}

static inline bool
is_match_strategy(int strategy)
{
	return strategy == STRATEGY_MATCH || strategy == STRATEGY_ROW_MATCH;
}

#endif
