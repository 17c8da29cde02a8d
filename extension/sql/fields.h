/*
 * fields.h
 *		SQL values and comparisons, put in the terms of query/row.h and query/condition.h.
 */
#ifndef FORAGE_FIELDS_H
#define FORAGE_FIELDS_H

#include "access/stratnum.h"
#include "utils/relcache.h"

#include "query/restriction.h"

/* Strategies 1 to 5 are those of a B-tree. */
#define STRATEGY_MATCH 6	 /* text @@@ text or forage.kql */
#define STRATEGY_ROW_MATCH 7 /* record @@@ text or forage.kql; a member of every family */
#define STRATEGY_OVERLAP 8	 /* text[] && text[] */
#define STRATEGY_CONTAINS 9	 /* text[] @> text[] */

/* The columns of an index, or the one unnamed word column of a lone text. */
typedef struct Fields
{
	int count;
	ColumnKind kinds[MAX_COLUMNS];
	Oid types[MAX_COLUMNS];		 /* the operator class's input type; keywords: text or text[] */
	NameData names[MAX_COLUMNS]; /* what a query calls the column */
	bool open_keys;				 /* any other name is a key of the jsonb columns */
	bool forgiving; /* a value that does not fit its column is free text, in any syntax */
} Fields;

/* Fills a flat struct, from the catalogs. Works on a partitioned index too. */
extern void fields_of_index(Relation index, Fields *fields);
extern const Fields *fields_of_text(void);

/* How a query reads the values of a column. */
extern FieldType field_type(const Fields *fields, int column);

/* The result may point into the datum, and into the current memory context. */
extern void field_value(const Fields *fields, int column, Datum datum, bool isnull,
						ColumnValue *value);

/* Whether the stored form gives the value back exactly, as GROUP BY needs. */
extern bool field_is_decodable(const Fields *fields, int column);

/* Raises unless an index can keep whole every value of a row that it may sort or group by. */
extern void fields_require_whole(const Fields *fields, const ColumnValue *row);

/* From a COLUMN_NUMBER's number, or from a COLUMN_VALUE's term in SPACE_VALUE. */
extern Datum field_datum(const Fields *fields, int column, int64 number, Bytes term);

/* Whether stored forms sort as the type's default order does, under the collation. */
extern bool field_is_sortable(const Fields *fields, int column, Oid collation);

/*
 * The condition that holds just where "column operator argument" is true in SQL, for an operator
 * of the column's family other than @@@. The argument is not NULL.
 */
extern Condition *field_condition(const Fields *fields, int column, StrategyNumber strategy,
								  Oid argument_type, Datum argument);

#endif
