/*
 * spreadsheet_xml.c
 *		Excel's XML of 2003, which many programs still export, often under the name of an XLS file.
 */
#include "xml_events.h"

typedef struct Workbook
{
	Document *document;
	Bytes text;		/* of the cell or property that is open */
	int data_depth; /* of the element that has a cell's or a comment's text, or 0 */
	bool in_usual;	/* properties */
	bool in_custom;
} Workbook;

static void
on_start(void *state, const XmlElement *element)
{
	Workbook *book = state;
	Slice name = slice_of(element->name);

	if (book->data_depth > 0)
		return;
	book->text.length = 0;
	if (element->depth == 1)
	{
		book->in_usual = slice_is(name, "DocumentProperties");
		book->in_custom = slice_is(name, "CustomDocumentProperties");
	}
	if (slice_is(name, "Data"))
		book->data_depth = element->depth;
	else if (slice_is(name, "Worksheet"))
		text_add_line(book->document, xml_attribute(element, "Name"));
}

static void
on_text(void *state, Slice text)
{
	bytes_add(&((Workbook *) state)->text, text);
}

static void
put_usual(Document *document, const char *name, Slice value)
{
	Slice key = slice_of(name);

	if (slice_is(key, "Created") || slice_is(key, "LastSaved"))
		property_put_date(document, slice_is(key, "Created") ? "created" : "modified", value);
	else if (!slice_is(key, "Version"))
		property_put(document, slice_is(key, "LastAuthor") ? "last_author" : name, value);
}

static void
on_end(void *state, const XmlElement *element)
{
	Workbook *book = state;
	Slice text = bytes_slice(&book->text);

	if (book->data_depth > 0 && element->depth == book->data_depth)
	{
		text_add(book->document, text);
		text_space(book->document);
		book->data_depth = 0;
	}
	else if (slice_is(slice_of(element->name), "Row"))
		text_break(book->document);
	else if (element->depth == 2 && book->in_usual)
		put_usual(book->document, element->name, text);
	else if (element->depth == 2 && book->in_custom)
		property_put(book->document, element->name, text);
}

static void
extract_workbook(Document *document)
{
	Workbook book = {document};

	xml_parse(document, document->content, &(XmlHandler){on_start, on_end, on_text}, &book);
	bytes_free(&book.text);
}

static bool
recognize_workbook(Document *document)
{
	return xml_root_is(document, "Workbook", "urn:schemas-microsoft-com:office:spreadsheet");
}

const Format spreadsheet_xml_format = {"application/vnd.ms-spreadsheetml", "xml xls",
									   recognize_workbook, extract_workbook};
