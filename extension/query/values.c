/*
 * values.c
 *		Reading the values of restrictions.
 *
 * PostgreSQL's input functions would depend on settings, and raise where a misfit must become
 * free text.
 */
#include "postgres.h"

#include <math.h>
#include <time.h>

#include "query/values.h"

#define MAX_EXPONENT 100000000

typedef enum CalendarUnit
{
	UNIT_DAY,
	UNIT_WEEK,
	UNIT_MONTH,
	UNIT_YEAR
} CalendarUnit;

typedef struct NamedInterval
{
	const char *name;
	CalendarUnit unit;
	int shift; /* in units, from the one that today is in */
} NamedInterval;

static const NamedInterval named_intervals[] = {
	{"today", UNIT_DAY, 0},		  {"yesterday", UNIT_DAY, -1},	 {"this week", UNIT_WEEK, 0},
	{"last week", UNIT_WEEK, -1}, {"this month", UNIT_MONTH, 0}, {"last month", UNIT_MONTH, -1},
	{"this year", UNIT_YEAR, 0},  {"last year", UNIT_YEAR, -1},
};

/* Takes the first byte off a text, if it is one of some. */
static bool
take(Bytes *text, const char *bytes)
{
	if (text->length == 0 || text->data[0] == '\0' || strchr(bytes, text->data[0]) == NULL)
		return false;
	*text = bytes_slice(*text, 1, text->length);
	return true;
}

static bool
take_digit(Bytes *text, int *digit)
{
	*digit = text->length > 0 ? text->data[0] - '0' : 0;
	return take(text, "0123456789");
}

static bool
take_number(Bytes *text, int ndigits, int max, int *number)
{
	int digit;

	for (*number = 0; ndigits > 0 && take_digit(text, &digit); ndigits--)
		*number = *number * 10 + digit;
	return ndigits == 0 && *number <= max;
}

/* Returns -1 or 1. */
static int
take_sign(Bytes *text)
{
	if (take(text, "-"))
		return -1;
	take(text, "+");
	return 1;
}

static bool
take_exponent(Bytes *text, int32 *exponent)
{
	if (!take(text, "eE"))
		return true;

	int sign = take_sign(text);
	uint32 before = text->length;
	int magnitude = 0;

	for (int digit; magnitude < MAX_EXPONENT && take_digit(text, &digit);)
		magnitude = magnitude * 10 + digit;
	*exponent += sign * magnitude;
	return text->length < before;
}

bool
decimal_read(Bytes text, Decimal *decimal)
{
	bool negative = take_sign(&text) < 0;
	bool in_fraction = false;
	bool has_digits = false;

	*decimal = (Decimal){.kind = DECIMAL_ZERO};
	if (bytes_spell(text, "nan"))
		decimal->kind = DECIMAL_NAN;
	else if (bytes_spell(text, "infinity"))
		decimal->kind = negative ? DECIMAL_MINUS_INFINITY : DECIMAL_INFINITY;
	if (decimal->kind != DECIMAL_ZERO)
		return true;

	for (int digit;;)
	{
		in_fraction = in_fraction || take(&text, ".");
		if (!take_digit(&text, &digit))
			break;
		has_digits = true;
		if (digit != 0 && decimal->kind == DECIMAL_ZERO)
		{
			decimal->kind = negative ? DECIMAL_NEGATIVE : DECIMAL_POSITIVE;
			decimal->digits.data = text.data - 1;
		}
		if (digit != 0)
			decimal->digits.length = text.data - decimal->digits.data;
		decimal->exponent += decimal->kind == DECIMAL_ZERO ? -in_fraction : !in_fraction;
	}
	return has_digits && take_exponent(&text, &decimal->exponent) && text.length == 0;
}

Bounds
decimal_range(const Decimal *decimal)
{
	Bytes digits = decimal->digits;
	int128 whole = 0;

	if (decimal->kind == DECIMAL_ZERO)
		return (Bounds){0, 0};
	if (digits.length == 0 || decimal->exponent > 19)
		whole = PG_UINT64_MAX;
	else
		for (int i = 0, digit; i < decimal->exponent; i++)
		{
			take(&digits, ".");
			take_digit(&digits, &digit);
			whole = whole * 10 + digit;
		}

	int128 ceiling = whole + (digits.length > 0);

	return decimal->kind < DECIMAL_ZERO ? (Bounds){-whole, -ceiling} : (Bounds){ceiling, whole};
}

int64
number_of_float(double value)
{
	double magnitude = fabs(value);
	int64 bits;

	if (isnan(value))
		return PG_INT64_MAX;
	memcpy(&bits, &magnitude, sizeof(bits));
	return value < 0 ? -bits : bits;
}

double
float_of_number(int64 number)
{
	int64 bits = number < 0 ? -number : number;
	double magnitude;

	if (number == PG_INT64_MAX)
		return NAN;
	memcpy(&magnitude, &bits, sizeof(bits));
	return number < 0 ? -magnitude : magnitude;
}

/* Also brings days and months into range, and sets the day of the week. */
static int64
start_of_day(struct tm *day)
{
	return (timegm(day) - UNIX_TIME_OF_2000) * USECS_PER_SEC;
}

static bool
take_date(Bytes *text, struct tm *day, int64 *start)
{
	int year, month, day_of_month;

	if (!take_number(text, 4, 9999, &year) || !take(text, "-") ||
		!take_number(text, 2, 12, &month) || !take(text, "-") ||
		!take_number(text, 2, 31, &day_of_month))
		return false;
	*day = (struct tm){.tm_year = year - 1900, .tm_mon = month - 1, .tm_mday = day_of_month};
	*start = start_of_day(day);
	return month > 0 && day->tm_mday == day_of_month;
}

/* Takes Z, +hh, +hhmm or +hh:mm, if there is one, and moves an instant to UTC. */
static bool
take_zone(Bytes *text, int64 *instant)
{
	int hours, minutes = 0;

	if (take(text, "Zz") || text->length == 0)
		return true;

	uint32 before = text->length;
	int sign = take_sign(text);

	if (text->length == before || !take_number(text, 2, 23, &hours) ||
		((take(text, ":") || text->length > 0) && !take_number(text, 2, 59, &minutes)))
		return false;
	*instant -= sign * (hours * USECS_PER_HOUR + minutes * USECS_PER_MINUTE);
	return true;
}

/* Reads hh:mm, seconds, a fraction and a zone. What falls between microseconds is empty. */
static bool
read_time(Bytes text, int64 instant, Bounds *period)
{
	int hours, minutes, seconds = 0;
	bool is_between = false;

	if (!take_number(&text, 2, 23, &hours) || !take(&text, ":") ||
		!take_number(&text, 2, 59, &minutes) ||
		(take(&text, ":") && !take_number(&text, 2, 60, &seconds)))
		return false;
	instant += hours * USECS_PER_HOUR + minutes * USECS_PER_MINUTE + seconds * USECS_PER_SEC;
	if (take(&text, "."))
		for (int digit, place = USECS_PER_SEC / 10; take_digit(&text, &digit); place /= 10)
		{
			instant += (int64) digit * place;
			is_between |= place == 0 && digit != 0;
		}
	if (!take_zone(&text, &instant) || text.length > 0)
		return false;
	*period = (Bounds){instant + is_between, instant};
	return true;
}

static const NamedInterval *
find_interval(Bytes name)
{
	for (size_t i = 0; i < lengthof(named_intervals); i++)
		if (bytes_spell(name, named_intervals[i].name))
			return &named_intervals[i];
	return NULL;
}

/* Where the unit begins that is so many after the one that a day is in. Weeks begin on Monday. */
static int64
start_of_unit(struct tm day, CalendarUnit unit, int shift)
{
	if (unit == UNIT_DAY)
		day.tm_mday += shift;
	else if (unit == UNIT_WEEK)
		day.tm_mday += 7 * shift - (day.tm_wday + 6) % 7;
	else
	{
		day.tm_mday = 1;
		day.tm_mon = unit == UNIT_MONTH ? day.tm_mon + shift : MONTHS_PER_YEAR * shift;
	}
	return start_of_day(&day);
}

bool
period_read(Bytes text, Bytes today, Bounds *period)
{
	const NamedInterval *interval = today.length > 0 ? find_interval(text) : NULL;
	struct tm day;
	int64 start;

	if (!take_date(interval != NULL ? &today : &text, &day, &start))
		return false;
	if (interval != NULL)
		*period = (Bounds){start_of_unit(day, interval->unit, interval->shift),
						   start_of_unit(day, interval->unit, interval->shift + 1) - 1};
	else if (text.length == 0)
		*period = (Bounds){start, start + USECS_PER_DAY - 1};
	else
		return take(&text, "Tt ") && read_time(text, start, period);
	return true;
}

static int128
day_of(int128 instant)
{
	return instant / USECS_PER_DAY - (instant % USECS_PER_DAY < 0);
}

Bounds
period_days(Bounds period)
{
	return (Bounds){day_of(period.first - 1) + 1, day_of(period.last)};
}

bool
value_names_interval(Bytes text)
{
	Bytes first, last;

	value_split(text, &first, &last);
	return find_interval(first) != NULL || find_interval(last) != NULL;
}

Bytes
date_text(int64 instant)
{
	time_t time = day_of(instant) * SECS_PER_DAY + UNIX_TIME_OF_2000;
	struct tm day;

	gmtime_r(&time, &day);
	return bytes_of_string(
		psprintf("%04d-%02d-%02d", day.tm_year + 1900, day.tm_mon + 1, day.tm_mday));
}

bool
value_split(Bytes text, Bytes *first, Bytes *last)
{
	const char *dots = text.length > 0 ? memmem(text.data, text.length, "..", 2) : NULL;

	*first = dots ? bytes_slice(text, 0, dots - text.data) : text;
	*last = dots ? bytes_slice(text, first->length + 2, text.length) : text;
	return dots != NULL;
}

bool
uuid_read(Bytes text, char *uuid)
{
	bool braced = take(&text, "{");

	for (int i = 0; i < UUID_BYTES; i++)
	{
		if (i > 0)
			take(&text, "-");
		if (text.length < 2 || !isxdigit((uint8) text.data[0]) || !isxdigit((uint8) text.data[1]))
			return false;

		char pair[] = {text.data[0], text.data[1], '\0'};

		uuid[i] = (char) strtol(pair, NULL, 16);
		text = bytes_slice(text, 2, text.length);
	}
	return braced == take(&text, "}") && text.length == 0;
}
