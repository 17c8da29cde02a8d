/*
 * mbox.c
 *		Mailboxes in one file. Each is one item, with the title and author of its first message.
 *
 * Not every program quotes a line of text that begins with "From ", so a separator is known by
 * its time of day, or by the header that follows it.
 */
#include <glib.h>

#include "mail.h"

#define MOZILLA_STATUS "X-Mozilla-Status: "
#define MOZILLA_DELETED 0x0008
#define STATUS_BYTES 512

/* Such as "From - Mon Jun  1 10:00:00 2009". */
static bool
has_time(Slice line)
{
	static const char form[] = " 00:00:00 ";
	size_t matched = 0;

	for (size_t i = 0; i < line.length && form[matched] != '\0'; i++)
		matched = form[matched] == (g_ascii_isdigit(line.data[i]) ? '0' : line.data[i])
					  ? matched + 1
					  : line.data[i] == ' ';
	return form[matched] == '\0' &&
		   g_ascii_isdigit(slice_trim(line).data[slice_trim(line).length - 1]);
}

/* What follows a separator line that begins here, or an absent value if this is none. */
static Slice
after_separator(Slice rest)
{
	Slice line;

	if (!slice_starts(rest, "From "))
		return (Slice){0};
	slice_split(&rest, "\n", &line);

	bool is_dated = has_time(line);

	/* Some programs write a second one, quoted. */
	if (slice_starts(rest, ">From "))
		slice_split(&rest, "\n", &line);
	return is_dated || mail_begins_with_header(rest) ? rest : (Slice){0};
}

/* Takes all up to the next separator, and the separator. */
static Slice
take_message(Slice *rest)
{
	Slice message = *rest;
	const char *end = rest->data + rest->length;

	for (const char *c = rest->data; (c = memmem(c, end - c, "\nFrom ", 6)) != NULL; c++)
		if ((*rest = after_separator((Slice){c + 1, end - c - 1})).data != NULL)
			return (Slice){message.data, c + 1 - message.data};
	*rest = (Slice){0};
	return message;
}

/* Thunderbird only marks a message, until the folder is compacted. */
static bool
is_deleted(Slice message)
{
	const char *status = memmem(message.data, MIN(message.length, STATUS_BYTES), MOZILLA_STATUS,
								strlen(MOZILLA_STATUS));
	size_t last_digit = status ? status - message.data + strlen(MOZILLA_STATUS) + 3 : 0;

	return status != NULL && last_digit < message.length &&
		   g_ascii_isxdigit(message.data[last_digit]) &&
		   (g_ascii_xdigit_value(message.data[last_digit]) & MOZILLA_DELETED) != 0;
}

static void
extract_mbox(Document *document)
{
	Slice others = after_separator(document->content);
	Document only = *document;
	bool is_described = document->depth > 0;

	/* Many programs save a single message with a separator before it. */
	only.content = take_message(&others);
	if (others.length == 0 && !is_deleted(only.content))
	{
		mail_format.extract(&only);
		return;
	}
	for (Slice rest = after_separator(document->content);
		 rest.length > 0 && !text_is_full(document);)
	{
		Document message = document_inside(document, slice_of(""), take_message(&rest));

		if (is_deleted(message.content))
			continue;
		if (!is_described)
			mail_describe(document, message.content);
		is_described = true;
		extract_as(&message, &mail_format);
	}
}

static bool
recognize_mbox(Document *document)
{
	Slice first = after_separator(document->content);

	return first.data != NULL &&
		   (mail_begins(first) || ONE_OF(document->extension, "mbox", "mbx", "eml"));
}

const Format mbox_format = {"application/mbox", "mbox eml mbx", recognize_mbox, extract_mbox};
