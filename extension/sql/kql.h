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

extern Kql *kql_of(ParsedQuery query);

/* The language of that name, or for NULL that of the setting. */
extern Language *kql_language(const char *name);

/* As forage.query. NULL takes the setting for language, and the default for the others. */
extern Kql *kql_parse(const text *query, const char *language, const char *match,
					  const char *syntax);

/* A forage.kql, or else text, which is parsed leniently. The result is all in the current context.
 */
extern ParsedQuery kql_from_argument(Datum argument, bool is_text);

/*
 * Whether a function's query comes from the row that is being scanned. A leakproof operator may
 * then run ahead of a condition that hides the row, and must raise nothing that depends on the
 * query.
 */
extern bool kql_may_be_hidden(const FmgrInfo *function);

/*
 * Binds a query to a whole row (ALL_COLUMNS), or to one word column. There no name is a field,
 * and the condition is false where the column is NULL. Text that the query repeats is one node.
 * The result points into the query.
 */
extern BoundQuery *kql_bind(ParsedQuery query, const Fields *fields, int column);

/* What a call site keeps of its query from row to row. Zeroed, it is empty. */
typedef struct QueryCache
{
	MemoryContext context; /* holds the rest, and is reset whenever the query changes */
	void *state;		   /* what the caller made of the query */
	Bytes argument;		   /* what the query was made from, with the rest */
	Language *language;
	int64 now;
	uint64 dictionaries; /* their serial number */
	uint64 statement;
} QueryCache;

/* Makes something of a query, such as a matcher, in the current context. */
typedef void *(*QueryPreparer)(ParsedQuery query, void *arg);

/*
 * What was made of a call's second argument, made again only if its meaning or the statement has
 * changed. The statement is any serial number.
 */
extern void *kql_cached(QueryCache *cache, FunctionCallInfo fcinfo, bool is_text, uint64 statement,
						QueryPreparer prepare, void *arg);

#endif
