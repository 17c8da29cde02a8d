/*
 * number_format.c
 *		Lays out a number or a date by the tokens of its format code.
 *
 * The libraries that do this come with a whole spreadsheet program, or with GTK.
 */
#include "number_format.h"

#include <math.h>
#include <time.h>
#include <unicode/udat.h>
#include <unicode/ustring.h>

#include "binary.h"
#include "number_code.h"

#define MAX_DIGITS 15
#define DAYS_TO_10000 2958466
#define LCID_ENGLISH 0x409

static void
add_integer(uint64_t number, size_t width, Bytes *out)
{
	char digits[24];
	size_t start = sizeof(digits);

	while (start > 0 && (number > 0 || sizeof(digits) - start < width))
	{
		digits[--start] = '0' + number % 10;
		number /= 10;
	}
	bytes_add(out, (Slice){digits + start, sizeof(digits) - start});
}

void
number_format_plain(double value, Bytes *out)
{
	if (!isfinite(value))
		return;
	if (value < 0)
		bytes_add_char(out, '-');
	value = fabs(value);
	if (value < 1e18 && value == floor(value))
		add_integer((uint64_t) value, 1, out);
	else
		bytes_printf(out, "%.*G", MAX_DIGITS, value);
}

/* Adds the name of a month or weekday. Opening ICU's data is slow, so the last language is kept. */
static void
add_name(unsigned lcid, UDateFormatSymbolType type, int index, Bytes *out)
{
	static UDateFormat *names;
	static unsigned names_lcid;
	UErrorCode status = U_ZERO_ERROR;
	UChar name[64];
	int32_t length = 0;

	/* From 0xF000, the number stands for whatever language the reader has. */
	if (lcid == 0 || lcid >= 0xF000)
		lcid = LCID_ENGLISH;
	if (lcid != names_lcid)
	{
		char locale[ULOC_FULLNAME_CAPACITY + 32] = "en";

		uloc_getLocaleForLCID(lcid, locale, ULOC_FULLNAME_CAPACITY, &status);
		status = U_ZERO_ERROR;
		uloc_setKeywordValue("calendar", "gregorian", locale, sizeof(locale), &status);
		udat_close(names);
		names = udat_open(UDAT_PATTERN, UDAT_PATTERN, locale, u"UTC", -1, u"y", -1, &status);
		names_lcid = lcid;
	}
	if (names == NULL)
		return;
	length = udat_getSymbols(names, type, index, name, 64, &status);
	u_strToUTF8(bytes_reserve(out, 3 * 64), 3 * 64, &length, name, length, &status);
	if (U_SUCCESS(status))
		out->length += length;
}

static void
add_date_part(const Section *section, const Token *token, const struct tm *time, Bytes *out)
{
	size_t run = token->text.length;
	size_t width = run > 1 ? 2 : 1;
	int year = time->tm_year + 1900;

	if (token->letter == 'y')
		add_integer(run > 2 ? year : year % 100, 2, out);
	else if (token->letter == 'm' && run > 2)
		add_name(section->lcid, run == 3 ? UDAT_SHORT_MONTHS : UDAT_MONTHS, time->tm_mon, out);
	else if (token->letter == 'm')
		add_integer(time->tm_mon + 1, width, out);
	else if (token->letter == 'd' && run > 2)
		add_name(section->lcid, run == 3 ? UDAT_SHORT_WEEKDAYS : UDAT_WEEKDAYS, time->tm_wday + 1,
				 out);
	else if (token->letter == 'd')
		add_integer(time->tm_mday, width, out);
	else if (token->letter == 'h')
		add_integer(section->is_half_day ? (time->tm_hour + 11) % 12 + 1 : time->tm_hour, width,
					out);
	else
		add_integer(token->letter == 'n' ? time->tm_min : time->tm_sec, width, out);
}

static NumberKind
add_date(const Section *section, double days, bool from_1904, Bytes *out)
{
	int64_t milliseconds = llround(days * 86400000);
	int64_t seconds = milliseconds / 1000;

	/* Excel counts a 29 February in 1900. */
	int64_t start = (from_1904 ? DAYS_TO_1904 : days < 60) - DAYS_TO_1970;
	time_t moment = start * 86400 + seconds;
	int place = 100;
	bool has_day = false;
	struct tm time;

	gmtime_r(&moment, &time);
	for (const Token *token = section->tokens; token < section->tokens + section->count; token++)
	{
		has_day |= token->kind == TOKEN_DATE && strchr("ymd", token->letter) != NULL;
		if (token->kind == TOKEN_DATE)
			add_date_part(section, token, &time, out);
		else if (token->kind == TOKEN_ELAPSED)
			add_integer(seconds / (token->letter == 'h'	  ? 3600
								   : token->letter == 's' ? 1
														  : 60),
						token->text.length, out);
		else if (token->kind == TOKEN_HALF_DAY)
			bytes_add(out, (Slice){time.tm_hour < 12 ? "AM" : "PM", token->text.length / 2});
		else if (token->letter == '0' && place > 0)
		{
			add_integer(milliseconds / place % 10, 1, out);
			place /= 10;
		}
		else
			bytes_add(out, token->text);
	}
	return has_day ? SHOWN_AS_DATE : SHOWN_AS_TIME;
}

static bool
is_placeholder(const Token *token)
{
	return token->kind == TOKEN_SYMBOL && strchr("0#?", token->letter) != NULL;
}

/* The digits of a number, and how a section lays them out. */
typedef struct Digits
{
	int places;		 /* placeholders before the point */
	int decimals;	 /* and after it */
	bool is_grouped; /* by thousands */
	uint64_t number; /* rounded, and without its point */
	int length;		 /* its digits before the point */
} Digits;

static unsigned
digit_at(const Digits *digits, int power)
{
	uint64_t number = digits->number;

	for (int i = -digits->decimals; i < power && number > 0; i++)
		number /= 10;
	return number % 10;
}

/* False if the number has too many digits. */
static bool
find_digits(const Section *section, double value, Digits *digits)
{
	const Token *end = section->tokens + section->count;
	bool after_point = false;

	for (const Token *token = section->tokens; token < end; token++)
		if (is_placeholder(token))
		{
			*(after_point ? &digits->decimals : &digits->places) += 1;
			value *= after_point ? 10 : 1;
		}
		else if (token->kind != TOKEN_SYMBOL)
			continue;
		else if (token->letter == '.')
			after_point = true;
		else if (token->letter == '%')
			value *= 100;
		else if (token + 1 < end && is_placeholder(token + 1))
			digits->is_grouped = true;
		else if (digits->places + digits->decimals > 0)
			value /= 1000;
	if (!(value < 1e15))
		return false;

	/* 2.675 is stored as a little less, and still rounds up. */
	digits->number = (uint64_t) llround(value * (1 + 4e-16));
	digits->length = -digits->decimals;
	for (uint64_t rest = digits->number; rest > 0; rest /= 10)
		digits->length++;
	return true;
}

static void
add_digit(const Digits *digits, int power, Bytes *out)
{
	bytes_add_char(out, '0' + digit_at(digits, power));
	if (digits->is_grouped && power > 0 && power % 3 == 0)
		bytes_add_char(out, ',');
}

/* Is any digit from this decimal place on not zero? */
static bool
has_more_decimals(const Digits *digits, int power)
{
	for (; power >= -digits->decimals; power--)
		if (digit_at(digits, power) != 0)
			return true;
	return false;
}

static void
add_number(const Section *section, const Digits *digits, double value, Bytes *out)
{
	int power = digits->places - 1;
	int excess = digits->length - 1; /* digits without a placeholder go before the first */

	for (const Token *token = section->tokens; token < section->tokens + section->count; token++)
	{
		if (is_placeholder(token) || (token->kind == TOKEN_SYMBOL && token->letter == '.'))
			for (; excess >= digits->places; excess--)
				add_digit(digits, excess, out);
		if (token->kind == TOKEN_GENERAL)
			number_format_plain(value, out);
		else if (is_placeholder(token))
		{
			if (token->letter == '0' ||
				(power >= 0 ? power < digits->length : has_more_decimals(digits, power)))
				add_digit(digits, power, out);
			power--;
		}
		else if (token->kind != TOKEN_SYMBOL || token->letter != ',')
			bytes_add(out, token->text);
	}
}

NumberKind
number_format(Slice code, double value, bool from_1904, Bytes *out)
{
	Section section;
	Digits digits = {0};

	if (code.length == 0)
	{
		number_format_plain(value, out);
		return SHOWN_AS_NUMBER;
	}

	bool shows_sign = choose_section(part_at(code, 0, 4 * MAX_TOKENS), value, &section);

	if (section.is_date && value >= 0 && value < DAYS_TO_10000)
		return add_date(&section, value, from_1904, out);
	if (section.is_date || section.is_plain || section.count == 0 ||
		!find_digits(&section, fabs(value), &digits))
		number_format_plain(value, out);
	else
	{
		if (value < 0 && !shows_sign)
			bytes_add_char(out, '-');
		add_number(&section, &digits, fabs(value), out);
	}
	return SHOWN_AS_NUMBER;
}

Slice
number_format_builtin(unsigned id)
{
	/* Some follow the reader's region. Those have no currency sign here, and dates as in ISO 8601.
	 */
	static const char *const codes[] = {[1] = "0",
										[2] = "0.00",
										[3] = "#,##0",
										[4] = "#,##0.00",
										[5 ... 6] = "#,##0",
										[7 ... 8] = "#,##0.00",
										[9] = "0%",
										[10] = "0.00%",
										[14] = ISO_DATE_FORMAT,
										[15] = "d-mmm-yy",
										[16] = "d-mmm",
										[17] = "mmm-yy",
										[18] = "h:mm AM/PM",
										[19] = "h:mm:ss AM/PM",
										[20] = "h:mm",
										[21] = "h:mm:ss",
										[22] = (ISO_DATE_FORMAT " h:mm"),
										[27 ... 31] = ISO_DATE_FORMAT,
										[32 ... 35] = "h:mm:ss",
										[36] = ISO_DATE_FORMAT,
										[37 ... 38] = "#,##0",
										[39 ... 40] = "#,##0.00",
										[41 ... 42] = "#,##0",
										[43 ... 44] = "#,##0.00",
										[45] = "mm:ss",
										[46] = "[h]:mm:ss",
										[47] = "mm:ss.0",
										[50 ... 58] = ISO_DATE_FORMAT};

	return slice_of(id < sizeof(codes) / sizeof(codes[0]) && codes[id] ? codes[id] : "");
}
