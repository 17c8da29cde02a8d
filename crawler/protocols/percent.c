/*
 * percent.c
 *		Percent-encoding.
 */
#include "percent.h"

#include <ctype.h>
#include <string.h>

static bool
is_unreserved(unsigned char c)
{
	return (unsigned) ((c | 0x20) - 'a') < 26 || (unsigned) (c - '0') < 10 || c == '-' ||
		   c == '.' || c == '_' || c == '~';
}

/* Adds a byte, as an escape unless it is unreserved or one of "literal". */
static void
add_byte(Bytes *out, unsigned char c, const char *literal)
{
	static const char digits[] = "0123456789ABCDEF";

	if (is_unreserved(c) || (c != '\0' && strchr(literal, c) != NULL))
		bytes_add_char(out, (char) c);
	else
		bytes_add(out, (Slice){(char[]){'%', digits[c >> 4], digits[c & 15]}, 3});
}

static int
digit_value(unsigned char c)
{
	return isdigit(c) ? c - '0' : tolower(c) - 'a' + 10;
}

/* The byte that an escape at this offset stands for, or -1. */
static int
escape_at(Slice text, size_t at)
{
	const unsigned char *c = (const unsigned char *) text.data + at;

	if (c[0] != '%' || text.length - at < 3 || !isxdigit(c[1]) || !isxdigit(c[2]))
		return -1;
	return digit_value(c[1]) * 16 + digit_value(c[2]);
}

void
percent_encode(Bytes *out, Slice path)
{
	for (size_t i = 0; i < path.length; i++)
		add_byte(out, path.data[i], "/!$&()*+,=:@");
}

void
percent_encode_all(Bytes *out, Slice text)
{
	for (size_t i = 0; i < text.length; i++)
		add_byte(out, text.data[i], "");
}

void
percent_decode(Bytes *out, Slice text)
{
	for (size_t i = 0; i < text.length; i++)
	{
		int escaped = escape_at(text, i);

		bytes_add_char(out, (char) (escaped < 0 ? text.data[i] : escaped));
		if (escaped >= 0)
			i += 2;
	}
}

void
percent_normalize(Bytes *out, Slice text)
{
	size_t plain = 0;

	while (plain < text.length && (is_unreserved(text.data[plain]) || text.data[plain] == '/'))
		plain++;
	bytes_add(out, (Slice){text.data, plain});
	for (size_t i = plain; i < text.length; i++)
	{
		int escaped = escape_at(text, i);

		if (escaped < 0)
			add_byte(out, text.data[i], ":/?#[]@!$&'()*+,;=");
		else
		{
			add_byte(out, escaped, "");
			i += 2;
		}
	}
}
