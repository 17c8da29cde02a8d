/*
 * written.c
 *		Locales, and numbers and truth values as people write them.
 *
 * ICU's own parsers take one pattern of one locale, and a folder of documents has many of both. So
 * the text decides wherever it can: 1.234,5 and 1,234.5 are the same number everywhere.
 */
#include "postgres.h"

#include <unicode/uchar.h>
#include <unicode/udat.h>
#include <unicode/uloc.h>
#include <unicode/unum.h>
#include <unicode/ustring.h>

#include "query/values.h"
#include "search/written_notation.h"
#include "text/characters.h"

#define MAX_SYMBOL_UNITS 64
#define MAX_EXPONENT 1000

const char *
written_folded(Bytes text)
{
	StringInfoData folded;

	initStringInfo(&folded);
	if (text.length <= MAX_WRITTEN_BYTES)
		fold_text(text, &folded);
	return folded.data;
}

/* Steps over one character. Bytes that are not UTF-8 give a negative one. */
static UChar32
take_character(const char **rest)
{
	int32 length = 0;
	UChar32 character;

	U8_NEXT((const uint8 *) *rest, length, -1, character);
	*rest += length;
	return character;
}

Bytes
written_word(const char **rest)
{
	const char *start = *rest;

	for (const char *next = start;
		 U_GET_GC_MASK(take_character(&next)) & (U_GC_L_MASK | U_GC_M_MASK);)
		*rest = next;
	return (Bytes){start, *rest - start};
}

static Bytes
month_name(const UDateFormat *format, UDateFormatSymbolType form, int month)
{
	UErrorCode status = U_ZERO_ERROR;
	UChar units[MAX_SYMBOL_UNITS];
	char name[MAX_WRITTEN_BYTES];
	int32 length = udat_getSymbols(format, form, month, units, lengthof(units), &status);

	u_strToUTF8(name, sizeof(name), &length, units, length, &status);

	const char *rest = written_folded((Bytes){name, U_SUCCESS(status) ? length : 0});
	Bytes word = written_word(&rest);

	/* A name such as "thang 5" is read as its number. */
	return strpbrk(rest, "0123456789") == NULL ? word : (Bytes){0};
}

static void
learn_dates(Notation *notation, const UDateFormat *format, UErrorCode *status)
{
	static const UDateFormatSymbolType forms[MONTH_FORMS] = {
		UDAT_MONTHS, UDAT_SHORT_MONTHS, UDAT_STANDALONE_MONTHS, UDAT_STANDALONE_SHORT_MONTHS};
	UChar pattern[MAX_SYMBOL_UNITS] = {0};

	udat_toPattern(format, false, pattern, lengthof(pattern) - 1, status);
	notation->first_in_date = (char) pattern[u_strcspn(pattern, u"dMy")];
	for (int form = 0; form < MONTH_FORMS; form++)
		for (int month = 0; month < 12; month++)
			notation->months[form][month] = month_name(format, forms[form], month);
}

Notation *
notation_create(const char *locale)
{
	if (uloc_getISO3Language(locale)[0] == '\0')
		return NULL;

	Notation *notation = palloc0(sizeof(Notation));
	char *western = psprintf("%s@calendar=gregorian;numbers=latn", locale);
	UErrorCode status = U_ZERO_ERROR;
	UNumberFormat *numbers = unum_open(UNUM_DECIMAL, NULL, 0, western, NULL, &status);
	UDateFormat *dates = udat_open(UDAT_NONE, UDAT_SHORT, western, u"UTC", -1, NULL, 0, &status);
	UChar separator[MAX_SYMBOL_UNITS] = {0};

	unum_getSymbol(numbers, UNUM_DECIMAL_SEPARATOR_SYMBOL, separator, lengthof(separator), &status);
	notation->decimal_comma = separator[0] == ',';
	if (U_SUCCESS(status))
		learn_dates(notation, dates, &status);
	unum_close(numbers);
	udat_close(dates);
	return U_SUCCESS(status) ? notation : NULL;
}

/*
 * Steps over what may stand beside a number's digits: signs, brackets, per cent, and the symbol or
 * the three letters of a currency. Any other word, such as "million", may change the value.
 */
static void
take_trimmings(const char **rest, bool *negative)
{
	for (;;)
	{
		const char *next = *rest;
		Bytes word = written_word(&next);
		bool is_currency =
			*next == '$' || bytes_among(word, "usd eur gbp chf jpy cny cad aud nzd inr "
											  "sek nok dkk pln czk huf brl mxn zar kr");
		UChar32 character = word.length > 0 ? 0 : take_character(&next);
		bool is_minus = character == '-' || character == 0x2212 || character == 0x2013;

		if (word.length > 0
				? !is_currency
				: !is_minus && u_charType(character) != U_CURRENCY_SYMBOL &&
					  (character <= 0 || character > 127 || !strchr(" \t+%()", character)))
			return;
		*negative |= is_minus || character == '(';
		*rest = next;
	}
}

/* Takes digits and the separators among them. Spaces and apostrophes all become spaces. */
static char *
take_figures(const char **rest)
{
	char *figures = palloc0(strlen(*rest) + 1);

	for (char *end = figures;;)
	{
		const char *next = *rest;
		UChar32 character = take_character(&next);

		if (character == '\'' || character == 0x2019)
			character = ' ';
		if (!(character >= '0' && character <= '9') &&
			!((character == '.' || character == ',' || character == ' ') && isdigit((uint8) *next)))
			return figures;
		*end++ = (char) character;
		*rest = next;
	}
}

/* The decimal separator, or the end if there is none. */
static char *
find_point(char *figures, const Notation *notation)
{
	char *end = figures + strlen(figures);
	char *first = strpbrk(figures, "., ");
	char *last = end;

	while (last > figures && isdigit((uint8) last[-1]))
		last--;
	if (last-- == figures || *last == ' ' || strchr(figures, *last) != last)
		return end;

	bool may_group = first == last && end - last == 4 && last - figures <= 3 && *figures > '0';

	return may_group && (*last == ',') != notation->decimal_comma ? end : last;
}

/* Groups have three digits. In India, all but the last have two. */
static bool
is_grouped_well(const char *figures, const char *point)
{
	const char *separator = figures + strspn(figures, "0123456789");

	if (separator < point && (separator == figures || separator - figures > 3))
		return false;
	for (const char *at = separator; at < point;)
	{
		const char *next = at + 1 + strspn(at + 1, "0123456789");

		if (*at != *separator ||
			(next - at != 4 && (next - at != 3 || next == point || *at != ',')))
			return false;
		at = next;
	}
	return true;
}

char *
written_number(Bytes text, const Notation *notation)
{
	const char *rest = written_folded(text);
	bool negative = false;
	StringInfoData number;
	Decimal decimal;

	take_trimmings(&rest, &negative);

	char *figures = take_figures(&rest);
	char *point = find_point(figures, notation);
	Bytes exponent = {rest, rest[0] == 'e' && rest[1] != 'u' ? strspn(rest, "e+-0123456789") : 0};
	bool whole_amount = strncmp(rest, ",-", 2) == 0 || strncmp(rest, ".-", 2) == 0;

	rest += whole_amount ? 2 : exponent.length;
	take_trimmings(&rest, &negative);
	if (*figures == '\0' || *rest != '\0' || !is_grouped_well(figures, point))
		return NULL;
	initStringInfo(&number);
	appendStringInfoString(&number, negative ? "-0" : "0");
	for (const char *at = figures; *at != '\0'; at++)
		if (at == point || isdigit((uint8) *at))
			appendStringInfoChar(&number, at == point ? '.' : *at);
	appendBinaryStringInfo(&number, exponent.data, (int) exponent.length);
	return decimal_read((Bytes){number.data, number.len}, &decimal) &&
				   abs(decimal.exponent) <= MAX_EXPONENT
			   ? number.data
			   : NULL;
}

bool
written_boolean(Bytes text, bool *value)
{
	Bytes word = bytes_of_string(written_folded(text));

	*value = bytes_among(word, "true t yes y on 1 -1 x checked ja wahr oui vrai si sim tak да 是");
	return *value ||
		   bytes_among(word,
					   "false f no n off 0 unchecked nein falsch non faux nee nej nao nie нет 否");
}
