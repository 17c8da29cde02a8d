/*
 * charset.c
 *		Chooses an encoding and converts from it. uchardet detects, and ICU converts.
 */
#include "charset.h"

#include <string.h>
#include <uchardet/uchardet.h>
#include <unicode/ucnv.h>
#include <unicode/utf8.h>

#include "host.h"

#define SAMPLE_BYTES 4096
#define DETECTOR_BYTES 65536
#define MAX_LABEL 40

static size_t
at_most(size_t length, size_t limit)
{
	return length < limit ? length : limit;
}

/* The encoding that a byte-order mark gives, or the zero bytes of UTF-16 without one. */
static const char *
evident_encoding(Slice content, int32_t *mark_length)
{
	UErrorCode error = U_ZERO_ERROR;
	size_t pairs = at_most(content.length, SAMPLE_BYTES) / 2;
	size_t little = 0;
	size_t big = 0;
	const char *name =
		ucnv_detectUnicodeSignature(content.data, (int32_t) content.length, mark_length, &error);

	if (name != NULL && strncmp(name, "UTF-", 4) == 0 && strcmp(name, "UTF-7") != 0)
		return name;
	*mark_length = 0;
	if (memchr(content.data, '\0', 2 * pairs) == NULL)
		return NULL;
	for (const char *c = content.data; c < content.data + 2 * pairs; c += 2)
	{
		if (c[0] == 0 && c[1] == 0)
			return NULL;
		little += c[1] == 0 && (c[0] >= ' ' || c[0] == '\n' || c[0] == '\r');
		big += c[0] == 0 && (c[1] >= ' ' || c[1] == '\n' || c[1] == '\r');
	}
	return little * 3 > pairs * 2 ? "UTF-16LE" : big * 3 > pairs * 2 ? "UTF-16BE" : NULL;
}

bool
charset_is_text(Slice content)
{
	size_t length = at_most(content.length, SAMPLE_BYTES);
	uint16_t controls = 0;
	int32_t mark_length;

	for (size_t i = 0; i < length; i++)
	{
		unsigned char c = content.data[i];

		controls += (c < 8) | ((c > '\r') & (c < ' ') & (c != '\033'));
	}

	/* Compressed data has one in ten. */
	return controls <= 2 + length / 50 || evident_encoding(content, &mark_length) != NULL;
}

/* Escape sequences are valid UTF-8 too, but may be ISO-2022. */
static bool
is_plain_utf8(Slice content)
{
	const uint8_t *bytes = (const uint8_t *) content.data;
	int32_t length = (int32_t) content.length;
	UChar32 c = 0;

	for (int32_t i = 0; i < length && c >= 0;)
	{
		uint64_t words[2] = {0x80};

		if (length - i >= (int32_t) sizeof(words))
			memcpy(words, bytes + i, sizeof(words));
		if (((words[0] | words[1]) & UINT64_C(0x8080808080808080)) == 0)
			i += sizeof(words);
		else
			for (int32_t stop = at_most(length, i + sizeof(words)); i < stop && c >= 0;)
				U8_NEXT(bytes, i, length, c);
	}
	return c >= 0 && (memchr(content.data, '\033', content.length) == NULL ||
					  memmem(content.data, content.length, "\033$", 2) == NULL);
}

/* One stray byte, or a character cut off at the end, does not make it another encoding. */
static bool
is_mostly_utf8(Slice content)
{
	const uint8_t *bytes = (const uint8_t *) content.data;
	int32_t length = (int32_t) content.length;
	size_t valid = 0;
	size_t invalid = 0;
	UChar32 c;

	for (int32_t i = 0; i < length;)
	{
		U8_NEXT(bytes, i, length, c);
		valid += c >= 0x80;
		invalid += c < 0;
	}
	return invalid == 0 ? is_plain_utf8(content) : valid >= 4 * invalid;
}

/* Reads a label as browsers do: several name a subset of what their users really write. */
static const char *
encoding_of(Slice label)
{
	static const char *const supersets[][2] = {{"ISO-8859-1", "windows-1252"},
											   {"US-ASCII", "windows-1252"},
											   {"ISO-8859-9", "windows-1254"},
											   {"GB2312", "GB18030"},
											   {"GBK", "GB18030"},
											   {"EUC-KR", "windows-949"}};
	UErrorCode error = U_ZERO_ERROR;
	char name[MAX_LABEL];

	label = slice_trim(label);
	if (label.length == 0 || label.length >= MAX_LABEL)
		return NULL;
	memcpy(name, label.data, label.length);
	name[label.length] = '\0';

	/* The detector has names that ICU lacks. */
	if (slice_is(label, "UHC"))
		return "windows-949";
	if (slice_starts(label, "MAC-"))
		return slice_is(label, "MAC-CYRILLIC") ? "x-mac-cyrillic" : "x-mac-ce";

	/* ICU ignores punctuation in names, so quotes around a label do no harm. */
	const char *known = ucnv_getAlias(name, 0, &error);

	if (known == NULL || strcmp(known, "UTF-8") == 0)
		return known;

	/* ICU lists names for which it has no table. */
	ucnv_close(ucnv_open(known, &error));
	if (U_FAILURE(error))
		return NULL;
	for (size_t i = 0; i < sizeof(supersets) / sizeof(supersets[0]); i++)
	{
		const char *subset = ucnv_getAlias(supersets[i][0], 0, &error);

		if (subset != NULL && strcmp(subset, known) == 0)
			return supersets[i][1];
	}
	return known;
}

const char *
charset_detect(Slice content)
{
	if (is_mostly_utf8(content))
		return "UTF-8";

	uchardet_t detector = uchardet_new();
	size_t first = 0;

	/* The evidence may come after any amount of ASCII. */
	while (first < content.length && (signed char) content.data[first] >= 0 &&
		   content.data[first] != '\033')
		first++;
	content = slice_after(content, first - at_most(first, SAMPLE_BYTES));
	uchardet_handle_data(detector, content.data, at_most(content.length, DETECTOR_BYTES));
	uchardet_data_end(detector);

	const char *encoding = encoding_of(slice_of(uchardet_get_charset(detector)));

	uchardet_delete(detector);
	return encoding ? encoding : "windows-1252";
}

static void
convert(Slice content, const char *encoding, Bytes *out)
{
	size_t room = content.length + content.length / 2;
	UErrorCode error;

	do
	{
		error = U_ZERO_ERROR;
		room = ucnv_convert("UTF-8", encoding, bytes_reserve(out, room), (int32_t) room,
							content.data, (int32_t) content.length, &error);
	} while (error == U_BUFFER_OVERFLOW_ERROR);
	if (U_FAILURE(error))
		host_fail("could not decode it", u_errorName(error));
	out->length += room;
}

/* The last byte of a terminal's colour code that starts here, as in logs, or NULL. */
static const char *
end_of_colour_code(const char *c, const char *end)
{
	if (end - c < 3 || c[0] != '\033' || c[1] != '[')
		return NULL;
	for (c += 2; c < end && ((*c >= '0' && *c <= '9') || *c == ';');)
		c++;
	return c < end && (*c == 'm' || *c == 'K') ? c : NULL;
}

static void
clean_controls(Bytes *text, size_t from)
{
	char *to = text->data + from;
	const char *end = text->data + text->length;

	for (const char *c = to; c < end; c++)
		if ((unsigned char) *c >= ' ' || *c == '\n' || *c == '\t')
			*to++ = *c;
		else if (end_of_colour_code(c, end) != NULL)
			c = end_of_colour_code(c, end);
		else if (*c != '\r')
			*to++ = ' ';
		else if (c + 1 == end || c[1] != '\n')
			*to++ = '\n';
	text->length = to - text->data;
}

Slice
charset_to_utf8(Slice content, Slice declared, Slice embedded, Bytes *buffer)
{
	int32_t mark_length;
	const char *encoding = evident_encoding(content, &mark_length);

	content = slice_after(content, mark_length);
	if (encoding == NULL)
		encoding = encoding_of(declared);

	/* A label that could be read as ASCII is not in UTF-16, whatever it says. */
	if (encoding == NULL && (encoding = encoding_of(embedded)) != NULL &&
		strncmp(encoding, "UTF-", 4) == 0)
		encoding = "UTF-8";
	if (content.length == 0 ||
		((encoding == NULL || strcmp(encoding, "UTF-8") == 0) && is_plain_utf8(content)))
		return content;
	buffer->length = 0;
	convert(content, encoding ? encoding : charset_detect(content), buffer);
	return bytes_slice(buffer);
}

void
charset_decode(Slice content, Slice declared, Slice embedded, Bytes *out)
{
	Bytes buffer = {0};
	size_t from = out->length;

	bytes_add(out, charset_to_utf8(content, declared, embedded, &buffer));
	bytes_free(&buffer);
	if (out->length > from)
		clean_controls(out, from);
}
