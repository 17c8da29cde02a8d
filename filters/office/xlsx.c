/*
 * xlsx.c
 *		Excel's XML workbooks (ECMA-376 part 1, 18).
 */
#include "binary.h"
#include "ooxml.h"
#include "office.h"
#include "workbook.h"

#define MAIN_PART "xl/workbook.xml"
#define ESCAPE_LENGTH 7 /* _xHHHH_ */

typedef struct Reader
{
	Workbook workbook;
	Part *main;
	bool in_cell_styles; /* as against the named styles, which have the same elements */
	bool in_reading;	 /* the pronunciation of Japanese text */
	bool takes_text;	 /* an element with a value is open */
	Bytes value;		 /* of the cell, string or header */
	char type;			 /* of the cell: the first letter of its "t", or 't' for any text */
	size_t style;		 /* of the cell */
} Reader;

/* Takes the value, with its escaped characters restored. It is valid until the next begins. */
static Slice
take_string(Reader *reader)
{
	const char *from = bytes_string(&reader->value);
	const char *end = from + reader->value.length;
	char *to = reader->value.data;

	reader->value.length = 0;
	if (memchr(from, '_', end - from) == NULL)
		return (Slice){from, end - from};
	while (from < end)
		if (from[0] == '_' && from[1] == 'x' && strspn(from + 2, "0123456789ABCDEFabcdef") == 4 &&
			from[6] == '_')
		{
			gunichar character = strtoul(from + 2, NULL, 16);

			to += g_unichar_to_utf8(g_unichar_validate(character) ? character : ' ', to);
			from += ESCAPE_LENGTH;
		}
		else
			*to++ = *from++;
	return (Slice){reader->value.data, to - reader->value.data};
}

static void
start_style(void *state, const XmlElement *element)
{
	Reader *reader = state;

	if (element->depth == 1)
		reader->in_cell_styles = is_named(element, "cellXfs");
	else if (reader->in_cell_styles && is_named(element, "xf"))
		workbook_define_style(&reader->workbook, slice_number(xml_attribute(element, "numFmtId")));
	else if (element->depth == 2 && is_named(element, "numFmt"))
		workbook_define_format(&reader->workbook, slice_number(xml_attribute(element, "numFmtId")),
							   xml_attribute(element, "formatCode"));
}

static bool
is_header(const XmlElement *element)
{
	return element->depth == 2 && ONE_OF(slice_of(element->name), "oddHeader", "oddFooter",
										 "evenHeader", "evenFooter", "firstHeader", "firstFooter");
}

static void
start_cell(Reader *reader, const XmlElement *element)
{
	Slice type = xml_attribute(element, "t");

	reader->type = type.length > 1 ? 't' : u8_at(type, 0);
	reader->style = slice_number(xml_attribute(element, "s"));
	reader->value.length = 0;
}

static void
end_cell(Reader *reader)
{
	Workbook *workbook = &reader->workbook;
	Slice value = take_string(reader);
	char *end;

	if (value.length == 0 || reader->type == 'e')
		return;
	if (reader->type == 's')
		workbook_add_shared(workbook, slice_number(slice_trim(value)));
	else if (reader->type == 'b')
		workbook_add_boolean(workbook, !ONE_OF(value, "0", "false"));
	else if (reader->type == 'd')
		workbook_add_date(workbook, reader->style, value);
	else
	{
		double number = reader->type == 't' ? 0 : g_ascii_strtod(value.data, &end);

		if (reader->type != 't' && end == value.data + value.length)
			workbook_add_number(workbook, reader->style, number);
		else
			workbook_add_text(workbook, value);
	}
}

/* These three read sheets and shared strings alike. */
static void
start(void *state, const XmlElement *element)
{
	Reader *reader = state;

	if (is_named(element, "c"))
		start_cell(reader, element);
	else if (is_named(element, "v") || is_named(element, "t"))
		reader->takes_text = !reader->in_reading;
	else if (is_named(element, "is"))
		reader->value.length = 0;
	else if (is_named(element, "rPh"))
		reader->in_reading = true;
	else if (!is_named(element, "row"))
		reader->takes_text = is_header(element);
}

static void
end(void *state, const XmlElement *element)
{
	Reader *reader = state;
	bool took_text = reader->takes_text;

	reader->takes_text = false;
	if (is_named(element, "c"))
		end_cell(reader);
	else if (is_named(element, "row"))
		text_break(reader->workbook.document);
	else if (is_named(element, "si"))
	{
		bytes_add(&reader->workbook.strings, take_string(reader));
		workbook_end_string(&reader->workbook);
	}
	else if (is_named(element, "rPh"))
		reader->in_reading = false;
	else if (took_text && element->name[1] != '\0')
		workbook_add_header(&reader->workbook, take_string(reader));
}

static void
add_text(void *state, Slice text)
{
	Reader *reader = state;

	if (reader->takes_text)
		bytes_add(&reader->value, text);
}

static const XmlHandler cells = {start, end, add_text};

static void
read_listed_sheet(void *state, const XmlElement *element)
{
	Reader *reader = state;
	Part sheet;

	if (is_named(element, "workbookPr") && element->depth == 1)
		reader->workbook.from_1904 = ONE_OF(xml_attribute(element, "date1904"), "1", "true");
	if (!is_named(element, "sheet") ||
		!part_open(&sheet, reader->main,
				   part_relationship(reader->main, xml_prefixed_attribute(element, "id"))))
		return;
	reader->value.length = 0;
	bytes_add(&reader->value, xml_attribute(element, "name"));
	text_add_line(reader->workbook.document, take_string(reader));
	zip_parse_xml(sheet.package->zip, sheet.name, &cells, reader);
	ooxml_follow(&sheet);
	part_close(&sheet);
}

static void
read_workbook(Part *main)
{
	Reader reader = {.workbook.document = main->package->document, .main = main};
	const char *styles = part_target(main, "styles");
	const char *strings = part_target(main, "sharedStrings");
	Zip *zip = main->package->zip;

	if (styles != NULL)
		zip_parse_xml(zip, styles, &(XmlHandler){.start = start_style}, &reader);
	if (strings != NULL)
		zip_parse_xml(zip, strings, &cells, &reader);
	zip_parse_xml(zip, main->name, &(XmlHandler){.start = read_listed_sheet}, &reader);
	workbook_end(&reader.workbook);
	bytes_free(&reader.value);
}

static bool
recognize(Document *document)
{
	return package_is(document, MAIN_PART, NAMES(".spreadsheetml.", ".ms-excel."));
}

static void
extract(Document *document)
{
	package_read(document, MAIN_PART, read_workbook);
}

const Format xlsx_format = {"application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
							"xlsx xlsm xltx xltm xlam", recognize, extract};
