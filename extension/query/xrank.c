/*
 * xrank.c
 *		Reading and writing the parameters of XRANK.
 */
#include "postgres.h"

#include <math.h>

#include "common/shortest_dec.h"

#include "query/xrank.h"

#define MAX_FACTOR 1000000
#define MAX_NUMBER_BYTES 40

static const char *const names[] = {"cb", "rb", "pb", "avgb", "stdb", "nb", [FACTOR_COUNT] = "n"};

/* Takes the bytes up to a space, a comma or an equals sign, and then those. */
static Bytes
take_item(Bytes *text, bool *is_name)
{
	Bytes item = {text->data, 0};
	uint32 at = 0;

	while (at < text->length && (uint8) text->data[at] > ' ' && !strchr(",=", text->data[at]))
		item.length = ++at;
	for (*is_name = false;
		 at < text->length && ((uint8) text->data[at] <= ' ' || strchr(",=", text->data[at])); at++)
		*is_name |= text->data[at] == '=';
	*text = bytes_slice(*text, at, text->length);
	return item;
}

/* NaN if it is no decimal number. */
static double
number_of(Bytes text)
{
	char digits[MAX_NUMBER_BYTES] = {0};
	char *end;

	memcpy(digits, text.data, Min(text.length, sizeof(digits) - 1));

	double number = strtod(digits, &end);

	return text.length > 0 && end - digits == text.length && !strpbrk(digits, "xX") ? number : NAN;
}

const char *
xrank_read(Bytes text, Xrank *xrank)
{
	uint32 given = 0;

	*xrank = (Xrank){0};
	while (text.length > 0)
	{
		bool is_name;
		Bytes name = take_item(&text, &is_name);
		size_t i = 0;

		if (name.length == 0 && !is_name)
			continue;
		while (i < lengthof(names) && !bytes_spell(name, names[i]))
			i++;
		if (i == lengthof(names) || !is_name || (given >> i & 1))
			return "XRANK takes cb, rb, pb, avgb, stdb, nb and n, once each, as in XRANK(cb=100).";
		given |= 1 << i;

		double number = number_of(take_item(&text, &is_name));

		if (is_name || !(fabs(number) <= MAX_FACTOR))
			return "A parameter of XRANK must be a number from -1000000 to 1000000.";
		if (i < FACTOR_COUNT)
			xrank->factors[i] = number;
		else if (number < 0 || number != floor(number))
			return "The parameter n must be a whole number from 0.";
		else
			xrank->results = (uint32) number;
	}
	return given % (1 << FACTOR_COUNT) == 0 ? "XRANK needs a boost, as in XRANK(cb=100)." : NULL;
}

void
xrank_write(const Xrank *xrank, StringInfo output)
{
	for (int i = 0; i < FACTOR_COUNT; i++)
	{
		char digits[DOUBLE_SHORTEST_DECIMAL_LEN];

		if (i != FACTOR_CONSTANT && xrank->factors[i] == 0)
			continue;
		double_to_shortest_decimal_buf(xrank->factors[i] + 0.0, digits);
		appendStringInfo(output, "%s%s=%s", i > 0 ? " " : "", names[i], digits);
	}
	if (xrank->results > 0)
		appendStringInfo(output, " n=%u", xrank->results);
}
