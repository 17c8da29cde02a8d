/*
 * markup.c
 *		Fuzzes the readers of HTML, XML and plain text, and the detection of encoding and language.
 *
 * The first byte chooses the name, and so the reader, of an input whose content leaves that open.
 */
#include "language.h"
#include "office.h"

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const char *const names[] = {"a.html", "a.xml", "a.csv", "a.json", "a.md", "a"};
	Slice content = {(const char *) data, size};
	const char *name = names[u8_at(take(&content, 1), 0) % G_N_ELEMENTS(names)];
	Extraction extraction;
	Document document = extraction_begin(&extraction, content, 0);
	Bytes reply = {0};

	load_formats();
	document.name = slice_of(name);
	document.want_links = size % 2;

	/* The other formats have targets of their own. */
	const Format *format = format_of(&document);

	if (format != NULL && (strstr(format->media_type, "text/") || format == &xml_format ||
						   format == &json_format || format == &spreadsheet_xml_format))
		format->extract(&document);
	document_close(&document);
	language_settle(&extraction);
	extraction_end(&extraction, &reply);
	if (!fields_are_whole(bytes_slice(&reply)))
		abort();
	bytes_free(&reply);
	return 0;
}
