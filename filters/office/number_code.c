/*
 * number_code.c
 *		Splits a number format code into sections and tokens (ECMA-376 part 1, 18.8.31).
 */
#include "number_code.h"

#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

#include "binary.h"

static bool
starts_folded(Slice text, const char *word)
{
	return text.length >= strlen(word) && strncasecmp(text.data, word, strlen(word)) == 0;
}

static Slice
take_until(Slice *rest, char end)
{
	const char *found = memchr(rest->data, end, rest->length);
	Slice part = take(rest, found ? (size_t) (found - rest->data) : rest->length);

	take(rest, 1);
	return part;
}

static Slice
take_character(Slice *rest)
{
	size_t length = 1;

	while ((u8_at(*rest, length) & 0xC0) == 0x80)
		length++;
	return take(rest, length);
}

static double
parse_short(Slice text, int base)
{
	char string[32] = {0};

	memcpy(string, text.data, text.length < sizeof(string) ? text.length : sizeof(string) - 1);
	return base == 16 ? (double) (strtoul(string, NULL, 16) & 0xFFFF) : strtod(string, NULL);
}

/* A currency and language, a condition, elapsed time or a colour. */
static Token
read_bracket(Slice inside, Section *section)
{
	char first = tolower(u8_at(inside, 0));
	Token token = {TOKEN_LITERAL, 0, {"", 0}};

	if (first == '$')
	{
		take(&inside, 1);
		token.text = take_until(&inside, '-');
		section->lcid = (unsigned) parse_short(inside, 16);
	}
	else if (first == '<' || first == '>' || first == '=')
		section->condition = inside;
	else if ((first == 'h' || first == 'm' || first == 's') && inside.length <= 2)
		token = (Token){TOKEN_ELAPSED, first, inside};
	return token;
}

static Token
read_letters(Slice *rest, Section *section)
{
	char letter = tolower(u8_at(*rest, 0));
	size_t run = 1;

	if (starts_folded(*rest, "general"))
		return (Token){TOKEN_GENERAL, 0, take(rest, 7)};
	if (starts_folded(*rest, "am/pm") || starts_folded(*rest, "a/p"))
		return (Token){TOKEN_HALF_DAY, 0, take(rest, u8_at(*rest, 1) == '/' ? 3 : 5)};
	if (letter == 'e' && (u8_at(*rest, 1) == '+' || u8_at(*rest, 1) == '-'))
		section->is_plain = true;
	while (tolower(u8_at(*rest, run)) == letter)
		run++;

	Slice text = take(rest, run);

	/* Years of an era are shown as common ones, without the era's name. */
	if (letter == 'e' && !section->is_plain)
		return (Token){TOKEN_DATE, 'y', slice_of("yyyy")};
	if (letter == 'g')
		text.length = 0;
	return (Token){strchr("ymdhs", letter) ? TOKEN_DATE : TOKEN_LITERAL, letter, text};
}

static Token
read_token(Slice *rest, Section *section)
{
	if (isalpha(u8_at(*rest, 0)))
		return read_letters(rest, section);

	Slice text = take_character(rest);

	switch (text.data[0])
	{
		case '"':
			return (Token){TOKEN_LITERAL, 0, take_until(rest, '"')};
		case '\\':
			return (Token){TOKEN_LITERAL, 0, take_character(rest)};
		case '_':
		case '*':
			take_character(rest);
			return (Token){TOKEN_LITERAL, 0, slice_of(" ")};
		case '[':
			return read_bracket(take_until(rest, ']'), section);
		case '@':
			return (Token){TOKEN_GENERAL, 0, text};
		case '0':
		case '#':
		case '?':
		case '.':
		case ',':
		case '%':
			return (Token){TOKEN_SYMBOL, text.data[0], text};
		default:
			return (Token){TOKEN_LITERAL, text.data[0], text};
	}
}

static void
read_section(Slice *rest, Section *section)
{
	Token *previous = NULL; /* part of a date */

	section->count = 0;
	section->condition = slice_of("");
	section->lcid = 0;
	section->is_date = section->is_half_day = section->is_plain = false;
	while (rest->length > 0 && rest->data[0] != ';' && section->count < MAX_TOKENS)
	{
		Token *token = &section->tokens[section->count++];

		*token = read_token(rest, section);
		section->is_half_day |= token->kind == TOKEN_HALF_DAY;
		section->is_plain |= token->letter == '/';
		if (token->kind != TOKEN_DATE && token->kind != TOKEN_ELAPSED)
			continue;
		section->is_date = true;
		if (token->letter == 'm' && token->text.length <= 2 &&
			(token->kind == TOKEN_ELAPSED || (previous && previous->letter == 'h')))
			token->letter = 'n';
		if (token->letter == 's' && previous && previous->letter == 'm')
			previous->letter = 'n';
		previous = token;
	}
	take(rest, 1);
}

static bool
condition_holds(Slice condition, double value)
{
	size_t length = ispunct(u8_at(condition, 1)) && u8_at(condition, 1) != '-' ? 2 : 1;
	double limit = parse_short(rest_at(condition, length), 10);

	return memchr(condition.data, value < limit ? '<' : value > limit ? '>' : '=', length) != NULL;
}

bool
choose_section(Slice code, double value, Section *section)
{
	bool conditional = false;

	for (int i = 0;; i++)
	{
		read_section(&code, section);
		if (section->condition.length > 0)
		{
			conditional = true;
			if (condition_holds(section->condition, value) || code.length == 0)
				return false;
			continue;
		}

		/* Positive, negative, zero. Where there is no third, the first serves zero too. */
		bool has_third = memchr(code.data, ';', code.length) != NULL;

		if (conditional || i == 2 || code.length == 0 || slice_is(code, "@") ||
			(i == 0 ? value > 0 || (value == 0 && !has_third) : value < 0))
			return i == 1 && !conditional;
	}
}
