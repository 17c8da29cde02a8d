/*
 * filter_host.c
 *		forage-filter: tells what a document is, and extracts its text if the format is ours.
 *
 * All that it needs is loaded before it enters the sandbox, where it can open nothing.
 */
#include <magic.h>
#include <string.h>

#include "charset.h"
#include "filter.h"
#include "host.h"
#include "sandbox.h"

#define MAX_CHARACTERS 10000000
#define MAGIC_BYTES 65536

/* The first to recognize a document has it. */
static const Format *const formats[] = {&html_format, &text_format, NULL};

static Slice setup;
static magic_t magic;

static bool
is_ours(const char *media_type)
{
	Slice type;

	for (Slice rest = setup; field_next(&rest, "type", &type);)
		if (slice_is(type, media_type))
			return true;
	return false;
}

static const char *
type_by_magic(Slice content)
{
	const char *type = magic_buffer(magic, content.data,
									content.length < MAGIC_BYTES ? content.length : MAGIC_BYTES);

	return type ? type : "application/octet-stream";
}

static void
put_text(Slice text)
{
	size_t characters = 0;

	if (text.length > MAX_CHARACTERS)
		for (size_t i = 0; i < text.length; i++)
			if ((text.data[i] & 0xC0) != 0x80 && ++characters > MAX_CHARACTERS)
			{
				text.length = i;
				field_printf(&host_output, "partial",
							 "its text was cut at the cap of %d characters", MAX_CHARACTERS);
			}
	field_put(&host_output, "text", slice_trim(text));
}

static void
filter(Slice fields)
{
	Document document = {.content = field_get(fields, "content"),
						 .extension = slice_extension(field_get(fields, "name")),
						 .type = field_get(fields, "type"),
						 .charset = field_get(fields, "charset"),
						 .want_links = field_has(fields, "base")};
	const Format *const *format = formats;

	if (document.content.data == NULL)
		document.content = slice_of("");
	document.is_text = charset_is_text(document.content);
	while (*format != NULL && !(*format)->recognize(&document))
		format++;

	const char *type = *format ? (*format)->media_type : type_by_magic(document.content);
	bool ours = *format != NULL && is_ours(type) && !field_has(fields, "head");
	size_t begun = host_begin_result(field_get(fields, "id"), ours ? "text" : "other");
	Bytes text = {0};

	field_put(&host_output, "type", slice_of(type));
	if (ours)
	{
		(*format)->extract(&document, &host_output, &text);
		put_text(bytes_slice(&text));
	}
	field_end(&host_output, begun);
	bytes_free(&text);
}

int
main(void)
{
	sandbox_begin(SANDBOX_FILTERING);
	magic = magic_open(MAGIC_MIME_TYPE | MAGIC_NO_CHECK_COMPRESS | MAGIC_NO_CHECK_ELF);
	if (magic == NULL || magic_load(magic, NULL) != 0)
		host_fail("could not load libmagic's database", magic ? magic_error(magic) : "no memory");
	sandbox_enter();
	setup = host_setup();
	host_ready();

	/* Each reply goes out before the next document is touched, so a crash blames the right one. */
	for (;;)
	{
		filter(host_request().value);
		host_flush();
	}
}
