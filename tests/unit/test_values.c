/*
 * test_values.c
 *		Stored numbers and terms sort as their values do.
 */
#include "postgres.h"

#include <float.h>
#include <math.h>

#include "query/terms.h"
#include "shim.h"

static const double floats[] = {-INFINITY,	  -DBL_MAX, -1,		 -DBL_TRUE_MIN, 0,
								DBL_TRUE_MIN, 1,		DBL_MAX, INFINITY,		NAN};

static const char *const not_decimals[] = {"", "-", ".", "1.2.3", "1e", "1x", "0x10", "1 ", "e5"};

static const char *const not_dates[] = {"2024-1-01",
										"2024-00-10",
										"2024-02-30",
										"2024-01-01T",
										"2024-01-01T24:00",
										"2024-01-01T10:00+1",
										"2024-01-01T10:00:00Zx",
										"today"};

static Bytes
term_of(const char *number)
{
	StringInfoData buffer;
	Decimal decimal;

	initStringInfo(&buffer);
	if (!decimal_read(bytes_of_string(number), &decimal))
		elog(ERROR, "%s is not read", number);
	return term_of_decimal(&buffer, SPACE_VALUE, (Bytes){0}, &decimal);
}

/* Few and short, so that equal values come in many spellings, and a double holds each. */
static const char *
random_decimal(void)
{
	static const char *const signs[] = {"", "-", "+"};
	static const char *const wholes[] = {"", "0", "1", "10", "012", "9", "100"};
	static const char *const fractions[] = {"0", "1", "10", "01", "2", "12", "999"};
	static const char *const exponents[] = {"", "", "e1", "E-2", "e+3"};

	if (random_below(30) == 0)
		return psprintf("%sInfinity", random_item(signs));
	return psprintf("%s%s.%s%s", random_item(signs), random_item(wholes), random_item(fractions),
					random_item(exponents));
}

static void
compare_decimals(void *unused)
{
	const char *a = random_decimal();
	const char *b = random_decimal();
	double x = strtod(a, NULL);
	double y = strtod(b, NULL);
	int order = bytes_compare(term_of(a), term_of(b));
	Decimal decimal;

	decimal_read(bytes_of_string(a), &decimal);

	Bounds whole = decimal_range(&decimal);

	if ((order < 0) != (x < y) || (order > 0) != (x > y) ||
		(isfinite(x) && ((double) whole.first != ceil(x) || (double) whole.last != floor(x))))
		elog(ERROR, "%s against %s", a, b);
}

static void
test_long_terms(void)
{
	Bytes value = {palloc0(100000), 100000};
	StringInfoData buffer;

	initStringInfo(&buffer);

	Bytes term = bytes_copy(term_of_bytes(&buffer, SPACE_VALUE, (Bytes){0}, value));

	ok(term_is_cut(term) && term.length < MAX_TERM_BYTES, "a long term is cut");
	value.length--;
	ok(!bytes_equal(term, term_of_bytes(&buffer, SPACE_VALUE, (Bytes){0}, value)),
	   "and differs by its end");
}

int
main(void)
{
	bool agrees = true;
	char uuid[UUID_BYTES];
	Decimal decimal;
	Bounds period;

	for (size_t i = 1; i < lengthof(floats); i++)
		ok(number_of_float(floats[i - 1]) < number_of_float(floats[i]) &&
			   float_of_number(number_of_float(floats[i - 1])) == floats[i - 1],
		   "%g comes back, and sorts before %g", floats[i - 1], floats[i]);
	ok(number_of_float(-0.0) == number_of_float(0.0), "there is one zero");
	ok(number_of_float(-NAN) == number_of_float(NAN), "there is one NaN");

	for (int i = 0; i < 50000 && agrees; i++)
		agrees = shim_try(compare_decimals, NULL);
	if (!ok(agrees, "decimals sort and round as doubles do"))
		diag("%s", shim_error.message);
	ok(bytes_compare(term_of("Infinity"), term_of("NaN")) < 0, "NaN is the greatest decimal");

	for (size_t i = 0; i < lengthof(not_decimals); i++)
		ok(!decimal_read(bytes_of_string(not_decimals[i]), &decimal), "\"%s\" is no number",
		   not_decimals[i]);
	for (size_t i = 0; i < lengthof(not_dates); i++)
		ok(!period_read(bytes_of_string(not_dates[i]), (Bytes){0}, &period), "\"%s\" is no date",
		   not_dates[i]);
	ok(period_read(bytes_of_string("2000-01-01T00:00:00.0000015Z"), (Bytes){0}, &period) &&
		   period.first == 2 && period.last == 1,
	   "an instant between microseconds equals neither");
	ok(uuid_read(bytes_of_string("{A0EEBC99-9c0b-4ef8-bb6d-6bb9bd380a11}"), uuid) &&
		   memcmp(uuid, "\xA0\xEE\xBC\x99\x9C\x0B\x4E\xF8\xBB\x6D\x6B\xB9\xBD\x38\x0A\x11", 16) ==
			   0,
	   "a UUID is read");
	test_long_terms();
	return done_testing();
}
