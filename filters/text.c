/*
 * text.c
 *		Plain text, which includes Markdown, CSV, logs and source code.
 */
#include "charset.h"
#include "filter.h"

static bool
recognize_text(const Document *document)
{
	/* These are written in characters, but not ones that people read. */
	return document->is_text && !slice_starts(document->content, "%PDF-") &&
		   !slice_starts(document->content, "%!PS") && !slice_starts(document->content, "{\\rtf");
}

static void
extract_text(const Document *document, Bytes *reply, Bytes *text)
{
	if (document->extension.length == 0)
		field_put(reply, "filetype", slice_of("txt"));
	charset_decode(document->content, document->charset, (Slice){0}, text);
}

const Format text_format = {"text/plain", recognize_text, extract_text};
