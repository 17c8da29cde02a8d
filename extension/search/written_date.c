/*
 * written_date.c
 *		Dates as people write them.
 *
 * The text is taken apart into numbers, a month's name and a time of day. Words that are none of
 * those, such as "Friday" and "de", are passed over. PostgreSQL's reader would depend on settings,
 * know English alone, and take "now" for a date.
 */
#include "postgres.h"

#include <time.h>

#include "query/values.h"
#include "search/written_notation.h"

#define DIGITS "0123456789"
#define FIRST_SHORT_YEAR 1950 /* what two digits can stand for */

typedef struct DatePart
{
	int value;
	int digits;
} DatePart;

typedef struct DateReader
{
	const char *rest;
	const Notation *notation;
	int count;
	DatePart parts[3]; /* numbers outside the time */
	bool has_dots;	   /* between them, which is never done with the month first */
	bool has_words;	   /* in the Latin alphabet, as in "Q3 2024" */
	int month;		   /* from 1, if it was named */
	bool has_time;
	int hour, minute, second;
	int offset; /* minutes east of Greenwich */
} DateReader;

static const struct
{
	const char *names;
	int hours;
} zones[] = {{"pst", -8},	 {"pdt mst", -7},	 {"mdt cst", -6},	   {"cdt est", -5},
			 {"edt", -4},	 {"bst cet mez", 1}, {"cest mesz eet", 2}, {"eest msk", 3},
			 {"jst kst", 9}, {"aest", 10},		 {"aedt", 11}};

static bool
take_byte(DateReader *reader, const char *among)
{
	bool found = *reader->rest != '\0' && strchr(among, *reader->rest) != NULL;

	reader->rest += found;
	return found;
}

static int
take_digits(DateReader *reader, int most)
{
	int value = 0;

	for (; most > 0 && isdigit((uint8) *reader->rest); most--)
		value = value * 10 + (*reader->rest++ - '0');
	return value;
}

/* Either hh:mm:ss.fff or hhmmss, of which the end may be missing. */
static void
take_time(DateReader *reader)
{
	reader->has_time = true;
	reader->hour = take_digits(reader, 2);
	take_byte(reader, ":");
	reader->minute = take_digits(reader, 2);
	take_byte(reader, ":");
	reader->second = take_digits(reader, 2);
	if (take_byte(reader, ".,"))
		reader->rest += strspn(reader->rest, DIGITS);
}

static void
take_offset(DateReader *reader)
{
	int sign = *reader->rest++ == '-' ? -1 : 1;
	int hours = take_digits(reader, strspn(reader->rest, DIGITS) == 3 ? 1 : 2);

	take_byte(reader, ":'");
	reader->offset = sign * (hours * 60 + take_digits(reader, 2));
}

static bool
add_part(DateReader *reader, int digits)
{
	if (reader->count == lengthof(reader->parts) || digits > 4 || digits == 3)
		return false;
	reader->parts[reader->count++] = (DatePart){take_digits(reader, digits), digits};
	reader->has_dots |= reader->count == 1 && *reader->rest == '.';
	return true;
}

static bool
take_number(DateReader *reader)
{
	int digits = (int) strspn(reader->rest, DIGITS);
	const char *after = reader->rest + digits + (reader->rest[digits] == ' ');

	if (digits >= 8 && reader->count == 0)
		return add_part(reader, 4) && add_part(reader, 2) && add_part(reader, 2);
	/* EXIF puts colons in the date too. */
	bool in_date =
		reader->count == 0 ? digits == 4 : reader->parts[0].digits == 4 && reader->rest[-1] == ':';

	if ((reader->rest[digits] != ':' || in_date) && reader->count + (reader->month > 0) < 3)
		return add_part(reader, digits);

	/* PDF writes Z00'00'. */
	if (reader->has_time)
		return take_digits(reader, 4) == 0;

	/* A lone number is an hour only with am or pm. */
	if (digits <= 2 && reader->rest[digits] != ':' && *after != 'a' && *after != 'p')
		return false;
	take_time(reader);
	return true;
}

static int
month_named(Bytes word, const Notation *notation)
{
	const char *english =
		"january february march april may june july august september october november december";
	Bytes name;

	for (int form = 0; form < MONTH_FORMS; form++)
		for (int month = 0; month < 12; month++)
			if (bytes_equal(notation->months[form][month], word))
				return month + 1;
	for (int month = 1; bytes_next_word(&english, &name); month++)
		if (word.length >= 3 && bytes_begin_with(name, word))
			return month;
	return 0;
}

/* Of two months the last counts, as the first may be a weekday: "mar. 4 juin". */
static void
note_word(DateReader *reader, Bytes word)
{
	int month = month_named(word, reader->notation);

	reader->has_words |= !IS_HIGHBIT_SET(word.data[0]);
	if (month > 0)
		reader->month = month;
	if (!reader->has_time)
		return;
	if (bytes_among(word, "am pm a p") && reader->hour <= 12)
		reader->hour = reader->hour % 12 + (word.data[0] == 'p' ? 12 : 0);
	for (Size i = 0; i < lengthof(zones) && reader->offset == 0; i++)
		if (bytes_among(word, zones[i].names))
			reader->offset = zones[i].hours * 60;
}

static bool
take_apart(DateReader *reader)
{
	while (*reader->rest != '\0')
	{
		Bytes word = written_word(&reader->rest);

		if (word.length > 0)
			note_word(reader, word);
		else if (reader->has_time && strchr("+-", *reader->rest) &&
				 isdigit((uint8) reader->rest[1]) && (reader->count == 3 || reader->month > 0))
			take_offset(reader);
		else if (!isdigit((uint8) *reader->rest))
			reader->rest++;
		else if (!take_number(reader))
			return false;
	}
	return true;
}

/* Leaves the year, the month and the day in that order. A month alone begins on its first. */
static bool
arrange(const DateReader *reader, DatePart *date)
{
	const DatePart *parts = reader->parts;
	char first = reader->notation->first_in_date;
	bool year_first = parts[0].digits == 4;

	date[0] = parts[year_first ? 0 : Max(reader->count - 1, 0)];
	date[1] = (DatePart){Max(reader->month, 1)};
	date[2] = (DatePart){1};
	if (reader->count < 3 && reader->month == 0 && reader->has_words)
		return false;
	if (reader->count < 2)
		return year_first;
	if (reader->count == 2)
	{
		date[reader->month > 0 ? 2 : 1] = parts[year_first];
		return reader->month > 0 || date[0].digits == 4;
	}
	if (year_first || (first == 'y' && parts[2].digits < 4))
		memcpy(date, parts, sizeof(reader->parts));
	else
	{
		bool day_first =
			parts[0].value > 12 || (parts[1].value <= 12 && (first != 'M' || reader->has_dots));

		date[1] = parts[day_first];
		date[2] = parts[!day_first];
	}
	return reader->month == 0;
}

char *
written_date(Bytes text, const Notation *notation)
{
	DateReader reader = {written_folded(text), notation};
	DatePart date[3];
	Bounds period;
	struct tm utc;

	if (!take_apart(&reader) || !arrange(&reader, date) || date[0].digits < 2)
		return NULL;
	if (date[0].digits == 2)
		date[0].value = FIRST_SHORT_YEAR + (date[0].value + 100 - FIRST_SHORT_YEAR % 100) % 100;

	char *local = psprintf("%04d-%02d-%02dT%02d:%02d:%02d", date[0].value, date[1].value,
						   date[2].value, reader.hour, reader.minute, reader.second);

	if (!period_read(bytes_of_string(local), (Bytes){0}, &period) || abs(reader.offset) >= 24 * 60)
		return NULL;

	time_t time = (time_t) (period.first / USECS_PER_SEC) + UNIX_TIME_OF_2000 - reader.offset * 60L;

	gmtime_r(&time, &utc);
	if (utc.tm_year < 1 - 1900 || utc.tm_year > 9999 - 1900)
		return NULL;
	return psprintf("%04d-%02d-%02dT%02d:%02d:%02dZ", utc.tm_year + 1900, utc.tm_mon + 1,
					utc.tm_mday, utc.tm_hour, utc.tm_min, utc.tm_sec);
}
