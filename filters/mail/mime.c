/*
 * mime.c
 *		Internet mail, and web pages that are saved in its form, with GMime.
 */
#include <gmime/gmime.h>

#include "mail.h"

#define MAX_PART_DEPTH 64
#define HEAD_BYTES 4096

typedef struct SavedPage
{
	Document *document;
	bool has_root;
} SavedPage;

static void read_message(Document *document, GMimeMessage *message, int depth);
static bool read_part(Document *document, GMimeObject *part, int depth);

/* Editors add a byte-order mark or empty lines, and Apple Mail the length on a line of its own. */
static Slice
message_in(Slice content)
{
	Slice rest = content;
	Slice line = {0};

	if (slice_starts(rest, "\xEF\xBB\xBF"))
		rest = slice_after(rest, 3);
	while (slice_starts(rest, "\r") || slice_starts(rest, "\n"))
		rest = slice_after(rest, 1);
	if (rest.length == 0 || !g_ascii_isdigit(rest.data[0]))
		return rest;

	size_t length = slice_number(rest);

	slice_split(&rest, "\n", &line);
	return line.length < 16 && length <= rest.length ? (Slice){rest.data, length} : content;
}

static GMimeMessage *
parse(Slice content)
{
	static bool is_ready;

	if (!is_ready)
		g_mime_init();
	is_ready = true;

	GMimeStream *stream = g_mime_stream_mem_new_with_buffer(content.data, content.length);
	GMimeParser *parser = g_mime_parser_new_with_stream(stream);
	GMimeMessage *message = g_mime_parser_construct_message(parser, NULL);

	g_object_unref(parser);
	g_object_unref(stream);
	return message;
}

static bool
has_type(GMimeObject *part, const char *type, const char *subtype)
{
	return g_mime_content_type_is_type(g_mime_object_get_content_type(part), type, subtype);
}

/* Mail that says ASCII, or says nothing and so means it, is often something else. */
static Slice
charset_of(GMimeObject *part)
{
	Slice charset = slice_of(g_mime_object_get_content_type_parameter(part, "charset"));

	return ONE_OF(charset, "us-ascii", "ascii") ? (Slice){0} : charset;
}

/* A part's content without its transfer encoding. It lives as long as the stream. */
static GMimeStream *
decode(GMimeObject *part, Slice *content)
{
	GMimeStream *stream = g_mime_stream_mem_new();
	GMimeDataWrapper *wrapper = g_mime_part_get_content(GMIME_PART(part));

	if (wrapper != NULL)
		g_mime_data_wrapper_write_to_stream(wrapper, stream);

	GByteArray *bytes = g_mime_stream_mem_get_byte_array(GMIME_STREAM_MEM(stream));

	*content = bytes->len ? (Slice){(const char *) bytes->data, bytes->len} : slice_of("");
	return stream;
}

static bool
read_leaf(Document *document, GMimeObject *part)
{
	Slice name = slice_of(g_mime_part_get_filename(GMIME_PART(part)));
	Slice content;
	GMimeStream *stream = decode(part, &content);
	Document child = document_inside(document, name, content);
	bool has_words = true;

	child.charset = charset_of(part);
	if (has_type(part, "text", "html"))
		child.type = slice_of("text/html");
	if (name.length == 0 && (child.type.data != NULL || has_type(part, "text", "plain")))
		has_words = mail_add_body(document, child.type.data ? &html_format : &text_format, content,
								  child.charset);
	else
		extract_as(&child, NULL);
	g_object_unref(stream);
	return has_words;
}

/* They say the same, and the last is the richest. An invitation or a file may be among them. */
static bool
read_alternatives(Document *document, GMimeMultipart *parts, int depth)
{
	bool has_words = false;

	for (int i = g_mime_multipart_get_count(parts) - 1; i >= 0; i--)
	{
		GMimeObject *part = g_mime_multipart_get_part(parts, i);
		bool is_body = has_type(part, "text", "plain") || has_type(part, "text", "html");

		if (!is_body && !GMIME_IS_MULTIPART(part))
			read_part(document, part, depth);
		else if (!is_body || !has_words)
			has_words |= read_part(document, part, depth);
	}
	return has_words;
}

static bool
read_multipart(Document *document, GMimeMultipart *parts, int depth)
{
	int count = g_mime_multipart_get_count(parts);
	bool has_words = false;

	/* With the wrong boundary, everything is before the first part. */
	if (count == 0)
		return mail_add_body(document, &text_format, slice_of(g_mime_multipart_get_prologue(parts)),
							 (Slice){0});
	if (has_type(GMIME_OBJECT(parts), "multipart", "alternative"))
		return read_alternatives(document, parts, depth);
	for (int i = 0; i < count; i++)
		has_words |= read_part(document, g_mime_multipart_get_part(parts, i), depth);
	return has_words;
}

/* True if it gave words. */
static bool
read_part(Document *document, GMimeObject *part, int depth)
{
	if (part == NULL || text_is_full(document) ||
		has_type(part, "application", "pkcs7-signature") ||
		has_type(part, "application", "x-pkcs7-signature") ||
		has_type(part, "application", "pgp-signature") || has_type(part, "text", "css") ||
		has_type(part, "application", "applefile"))
		return false;
	if (depth > MAX_PART_DEPTH)
		report_limit(document, "%d parts inside one another", MAX_PART_DEPTH);
	else if (has_type(part, "multipart", "encrypted"))
		report_encrypted(document);
	else if (GMIME_IS_MULTIPART(part))
		return read_multipart(document, GMIME_MULTIPART(part), depth + 1);
	else if (GMIME_IS_PART(part))
		return read_leaf(document, part);
	else if (GMIME_IS_MESSAGE_PART(part))
	{
		/* It is already parsed, and a thread may have been forwarded many times. */
		Document inner = document_inside(document, slice_of(""), slice_of(""));

		inner.depth = MAX(document->depth, 1);
		read_message(&inner, g_mime_message_part_get_message(GMIME_MESSAGE_PART(part)), depth + 1);
		return true;
	}
	return false;
}

static Slice
address_of(InternetAddress *one)
{
	return slice_of(INTERNET_ADDRESS_IS_MAILBOX(one)
						? internet_address_mailbox_get_addr(INTERNET_ADDRESS_MAILBOX(one))
						: NULL);
}

static void
put_addresses(Document *document, const char *role, InternetAddressList *list)
{
	for (int i = 0; i < internet_address_list_length(list); i++)
	{
		InternetAddress *one = internet_address_list_get_address(list, i);

		if (INTERNET_ADDRESS_IS_GROUP(one))
			put_addresses(document, role,
						  internet_address_group_get_members(INTERNET_ADDRESS_GROUP(one)));
		else
			mail_put_address(document, role, slice_of(internet_address_get_name(one)),
							 address_of(one));
	}
}

/* A header that is no list of addresses, such as a bare name, is kept as it was written. */
static void
put_people(Document *document, const char *role, GMimeMessage *message, GMimeAddressType type)
{
	InternetAddressList *list = g_mime_message_get_addresses(message, type);

	put_addresses(document, role, list);
	if (internet_address_list_length(list) == 0)
		mail_put_address(document, role,
						 slice_of(g_mime_object_get_header(GMIME_OBJECT(message), role)),
						 slice_of(""));
}

static void
put_date(Document *document, const char *name, GMimeMessage *message)
{
	if (g_mime_message_get_date(message) != NULL)
		property_put_time(document, name, g_date_time_to_unix(g_mime_message_get_date(message)));
}

static void
read_message(Document *document, GMimeMessage *message, int depth)
{
	if (message == NULL)
	{
		report_damaged(document, "a message has no headers");
		return;
	}
	mail_put_subject(document, slice_of(g_mime_message_get_subject(message)));
	put_people(document, "from", message, GMIME_ADDRESS_TYPE_FROM);
	put_people(document, "to", message, GMIME_ADDRESS_TYPE_TO);
	put_people(document, "cc", message, GMIME_ADDRESS_TYPE_CC);
	put_people(document, "bcc", message, GMIME_ADDRESS_TYPE_BCC);
	put_date(document, "sent", message);
	put_date(document, "created", message);
	property_put(document, "message_id", slice_of(g_mime_message_get_message_id(message)));
	property_put(document, "keywords",
				 slice_of(g_mime_object_get_header(GMIME_OBJECT(message), "Keywords")));
	read_part(document, g_mime_message_get_mime_part(message), depth);
}

static void
extract_mail(Document *document)
{
	GMimeMessage *message = parse(message_in(document->content));

	if (message != NULL)
		read_message(document, message, 0);
	else
		text_format.extract(document);
	g_clear_object(&message);
}

static bool
recognize_mail(Document *document)
{
	Slice message = message_in(document->content);

	if (ONE_OF(document->extension, "eml") || ONE_OF(document->type, "message/rfc822"))
		return mail_begins_with_header(message);
	return mail_begins(message);
}

const Format mail_format = {"message/rfc822", "eml emlx", recognize_mail, extract_mail};

void
mail_describe(Document *mailbox, Slice content)
{
	GMimeMessage *message = parse(content);

	if (message == NULL)
		return;

	InternetAddress *sender =
		internet_address_list_get_address(g_mime_message_get_from(message), 0);

	property_put(mailbox, "title", slice_of(g_mime_message_get_subject(message)));
	if (sender != NULL)
	{
		property_put(mailbox, "author", slice_of(internet_address_get_name(sender)));
		property_put(mailbox, "author", address_of(sender));
	}
	g_object_unref(message);
}

/* The first page is the document, and the others are its frames. The rest is their decoration. */
static void
read_saved_part(GMimeObject *parent, GMimeObject *part, void *state)
{
	SavedPage *saved = state;
	Document page = *saved->document;

	if (!GMIME_IS_PART(part) ||
		!(has_type(part, "text", "html") || has_type(part, "application", "xhtml+xml")))
		return;

	GMimeStream *stream = decode(part, &page.content);

	page.charset = charset_of(part);
	page.want_links = false;
	page.is_quiet = saved->has_root;
	html_format.extract(&page);
	text_break(&page);
	saved->has_root = true;
	g_object_unref(stream);
}

static void
extract_mhtml(Document *document)
{
	GMimeMessage *message = parse(message_in(document->content));
	SavedPage saved = {document};

	if (message != NULL)
		g_mime_message_foreach(message, read_saved_part, &saved);
	if (!saved.has_root)
		read_message(document, message, 0);
	else if (document->depth == 0)
	{
		property_put(document, "title", slice_of(g_mime_message_get_subject(message)));
		put_date(document, "modified", message);
	}
	g_clear_object(&message);
}

/* Mail with pictures in it has the same type, but it also has someone to go to. */
static bool
recognize_mhtml(Document *document)
{
	Slice head = {document->content.data, MIN(document->content.length, HEAD_BYTES)};
	Slice line;
	Slice name;
	bool is_related = false;

	if (!recognize_mail(document))
		return false;
	for (head = message_in(head); slice_split(&head, "\n", &line) && line.length > 1;)
	{
		is_related |= memmem(line.data, line.length, "multipart/related", 17) != NULL;
		if (slice_split(&line, ":", &name) && ONE_OF(name, "to", "cc", "received", "message-id"))
			return false;
	}
	return is_related || ONE_OF(document->extension, "mht", "mhtml");
}

const Format mhtml_format = {"multipart/related", "mhtml mht", recognize_mhtml, extract_mhtml};
