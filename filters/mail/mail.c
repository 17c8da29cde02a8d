/*
 * mail.c
 *		A message's people, subject and body, and how to know one by its headers.
 */
#include "mail.h"

#include <glib.h>

#define MAX_NAME_BYTES 80
#define MAX_HEADER_BYTES 65536

void
mail_put_address(Document *message, const char *role, Slice name, Slice address)
{
	Bytes whole = {0};

	name = slice_trim(name);
	address = slice_trim(address);
	bytes_add(&whole, name.length > 0 ? name : address);
	if (strcmp(role, "from") == 0)
		property_put(message, "author", bytes_slice(&whole));
	if (address.length > 0 && !slice_is(address, bytes_string(&whole)))
		bytes_printf(&whole, " <%.*s>", (int) address.length, address.data);
	if (message->depth == 0)
		property_put(message, role, bytes_slice(&whole));
	text_add_line(message, bytes_slice(&whole));
	bytes_free(&whole);
}

void
mail_put_subject(Document *message, Slice subject)
{
	property_put(message, "title", subject);
	property_put(message, "subject", subject);
}

bool
mail_add_body(Document *message, const Format *format, Slice body, Slice charset)
{
	Document part = document_inside(message, slice_of(""), body);
	const Bytes *text = &message->extraction->text;
	size_t start = text->length;

	part.charset = charset;
	part.is_quiet = true;
	extract_as(&part, format);
	return slice_trim(slice_after(bytes_slice(text), MIN(start, text->length))).length > 0;
}

static bool
is_header_name(Slice name)
{
	for (size_t i = 0; i < name.length; i++)
		if (!g_ascii_isgraph(name.data[i]))
			return false;
	return name.length > 0;
}

bool
mail_begins_with_header(Slice content)
{
	const char *colon = memchr(content.data, ':', MIN(content.length, MAX_NAME_BYTES));

	return colon != NULL && g_ascii_isalpha(content.data[0]) &&
		   is_header_name((Slice){content.data, colon - content.data}) &&
		   !slice_starts(slice_after(content, colon - content.data), "://");
}

/* A memo also has "From:" and "Subject:", but no address and nothing that a program adds. */
bool
mail_begins(Slice content)
{
	Slice rest = {content.data, MIN(content.length, MAX_HEADER_BYTES)};
	Slice line;
	int usual = 0;
	bool is_sure = false;

	if (!mail_begins_with_header(rest))
		return false;
	while (slice_split(&rest, "\n", &line))
	{
		const char *colon = memchr(line.data, ':', line.length);
		Slice name = {line.data, colon ? colon - line.data : 0};

		if (slice_starts(line, " ") || slice_starts(line, "\t"))
			continue;
		if (!is_header_name(name))
			break;
		if (ONE_OF(name, "content-type") && memmem(line.data, line.length, "multipart/", 10))
			return true;

		bool is_technical = ONE_OF(name, "received", "return-path", "message-id", "mime-version",
								   "delivered-to", "dkim-signature", "content-transfer-encoding");

		usual +=
			is_technical || ONE_OF(name, "from", "to", "cc", "subject", "date", "content-type");
		is_sure |= is_technical || (ONE_OF(name, "from") && memchr(line.data, '@', line.length));
		if (is_sure && usual >= 2)
			return true;
	}
	return false;
}
