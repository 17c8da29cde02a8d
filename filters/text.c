/*
 * text.c
 *		Plain text, which includes Markdown, CSV, logs and source code.
 */
#include "charset.h"
#include "filter.h"

static bool
recognize_text(Document *document)
{
	/* These are written in characters, but not ones that people read. */
	return document->is_text && !slice_starts(document->content, "%PDF-") &&
		   !slice_starts(document->content, "%!PS") && !slice_starts(document->content, "{\\rtf");
}

static void
extract_text(Document *document)
{
	Bytes text = {0};

	charset_decode(document->content, document->charset, (Slice){0}, &text);
	text_add(document, bytes_slice(&text));
	bytes_free(&text);
}

const Format text_format = {"text/plain", "txt *", recognize_text, extract_text};
