/*
 * values.h
 *		Numbers, dates and UUIDs as people write them, and numbers that sort as floats do.
 */
#ifndef FORAGE_VALUES_H
#define FORAGE_VALUES_H

#include "datatype/timestamp.h"

#include "text/bytes.h"

#define UUID_BYTES 16
#define UNIX_TIME_OF_2000 ((int64) (POSTGRES_EPOCH_JDATE - UNIX_EPOCH_JDATE) * SECS_PER_DAY)

/* In the order that PostgreSQL sorts them. */
typedef enum DecimalClass
{
	DECIMAL_MINUS_INFINITY = 1,
	DECIMAL_NEGATIVE,
	DECIMAL_ZERO,
	DECIMAL_POSITIVE,
	DECIMAL_INFINITY,
	DECIMAL_NAN
} DecimalClass;

/* Its magnitude is 0.digits times ten to the exponent. */
typedef struct Decimal
{
	DecimalClass kind;
	Bytes digits; /* neither begin nor end with zero; may have the point among them */
	int32 exponent;
} Decimal;

/* Whole numbers, both included. Wider than any stored number, so that none overflows. */
typedef struct Bounds
{
	int128 first;
	int128 last;
} Bounds;

extern bool decimal_read(Bytes text, Decimal *decimal);

/* Its ceiling as first and its floor as last: an empty range, unless it is whole. */
extern Bounds decimal_range(const Decimal *decimal);

/* Keeps PostgreSQL's order: both zeros are one number, and NaN is above infinity. */
extern int64 number_of_float(double value);
extern double float_of_number(int64 number);

/*
 * Reads an ISO 8601 date or instant, as microseconds since 2000 in UTC. A date is the whole day.
 * Given today's date, reads the name of an interval too.
 */
extern bool period_read(Bytes text, Bytes today, Bounds *period);

/* The days since 2000 whose first instants are in a period. */
extern Bounds period_days(Bounds period);

/* Whether the text, or an end of the range that it is, names an interval. */
extern bool value_names_interval(Bytes text);

/* YYYY-MM-DD in UTC. */
extern Bytes date_text(int64 instant);

/* Splits A..B. Any other text is both of its ends. */
extern bool value_split(Bytes text, Bytes *first, Bytes *last);

extern bool uuid_read(Bytes text, char *uuid);

#endif
