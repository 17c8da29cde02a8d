/*
 * kql.h
 *		Queries as SQL values.
 */
#ifndef FORAGE_KQL_H
#define FORAGE_KQL_H

#include "sql/fields.h"

typedef struct varlena Kql; /* a forage.kql: flat, and equal queries have equal bytes */

#define ALL_COLUMNS (-1)

/* Defines the settings forage.language and forage.word_list_path. */
extern void kql_init(void);

/* As forage.query. NULL takes the setting for language, and the default for the others. */
extern Kql *kql_parse(const text *query, const char *language, const char *match,
					  const char *syntax);

/* An argument that is a forage.kql, or else text, which is parsed leniently. */
extern Kql *kql_from_argument(Datum argument, bool is_text);

/*
 * Whether a function's query comes from the row that is being scanned. A leakproof operator may
 * then run ahead of a condition that hides the row, and must raise nothing that depends on the
 * query.
 */
extern bool kql_may_be_hidden(const FmgrInfo *function);

/* As kql_from_argument, but silent about a query that may be hidden. */
extern Kql *kql_from_call(const FmgrInfo *function, Datum argument, bool is_text);

/*
 * Binds a query to a whole row (ALL_COLUMNS), or to one word column. There no name is a field,
 * and the condition is false where the column is NULL. Text that the query repeats is one node.
 */
extern BoundQuery *kql_bind(const Kql *query, const Fields *fields, int column);

/* What a call site keeps of its query from row to row. Zeroed, it is empty. */
typedef struct QueryCache
{
	MemoryContext context; /* holds the rest, and is reset whenever the query changes */
	BoundQuery *query;
	void *state; /* the caller's, such as a matcher: NULL after a change, and kept in the context */
	Bytes argument; /* what the query was made from, with the rest */
	bool is_text;
	const Fields *fields;
	int column;
	Language *language;
	int64 now;
	uint64 dictionaries; /* their serial number */
} QueryCache;

/* Binds an argument of a function as kql_bind does, unless the cache has it. */
extern void kql_cache_update(QueryCache *cache, const FmgrInfo *function, Datum argument,
							 bool is_text, const Fields *fields, int column);

#endif
