/*
 * xlsb.c
 *		Excel's binary packages (MS-XLSB): the parts of XLSX, as records. Drawings are still XML.
 */
#include "binary.h"
#include "codepage.h"
#include "ooxml.h"
#include "office.h"
#include "workbook.h"

#define MAIN_PART "xl/workbook.bin"

typedef enum RecordType
{
	ROW = 0,
	CELL_RK = 2,
	CELL_BOOLEAN = 4,
	CELL_NUMBER = 5,
	CELL_STRING = 6,
	CELL_SHARED = 7,
	FORMULA_STRING = 8,
	FORMULA_NUMBER = 9,
	FORMULA_BOOLEAN = 10,
	SHORT_CELL_RK = 13, /* these five are the first five without a column */
	SHORT_CELL_SHARED = 18,
	SHARED_STRING = 19,
	FORMAT = 44,
	STYLE = 47,
	CELL_RICH_STRING = 62,
	WORKBOOK_PROPERTIES = 153,
	SHEET = 156,
	HEADERS = 479,
	BEGIN_CELL_STYLES = 617,
	END_CELL_STYLES = 618,
	COMMENT_TEXT = 637
} RecordType;

typedef struct Reader
{
	Workbook workbook;
	Part *main;			 /* NULL while a sheet is read */
	bool in_cell_styles; /* as against the named styles */
	Bytes text;			 /* scratch */
} Reader;

static void read_part(Reader *reader, Zip *zip, const char *name);

/* Seven bits a byte, while the eighth is set. */
static size_t
take_varying(Slice *rest)
{
	size_t number = 0;

	for (int shift = 0; shift < 28; shift += 7)
	{
		unsigned byte = u8_at(take(rest, 1), 0);

		number |= (byte & 0x7F) << shift;
		if (byte < 0x80)
			break;
	}
	return number;
}

/* It is valid until the next. */
static Slice
take_string(Reader *reader, Slice *rest)
{
	size_t count = u32_at(take(rest, 4), 0);

	reader->text.length = 0;
	if (count != UINT32_MAX)
		codepage_decode(CODEPAGE_UTF16, take(rest, 2 * count), &reader->text);
	return bytes_slice(&reader->text);
}

static Slice
string_at(Reader *reader, Slice body, size_t offset)
{
	body = rest_at(body, offset);
	return take_string(reader, &body);
}

/* "cell" starts with its style. */
static void
read_cell(Reader *reader, unsigned type, Slice cell)
{
	Workbook *workbook = &reader->workbook;
	size_t style = number_at(cell, 0, 3);

	if (type == CELL_RK)
		workbook_add_number(workbook, style, rk_number(u32_at(cell, 4)));
	else if (type == CELL_NUMBER || type == FORMULA_NUMBER)
		workbook_add_number(workbook, style, double_at(cell, 4));
	else if (type == CELL_BOOLEAN || type == FORMULA_BOOLEAN)
		workbook_add_boolean(workbook, u8_at(cell, 4));
	else if (type == CELL_SHARED)
		workbook_add_shared(workbook, u32_at(cell, 4));
	else if (type == CELL_STRING || type == FORMULA_STRING || type == CELL_RICH_STRING)
		workbook_add_text(workbook, string_at(reader, cell, 4 + (type == CELL_RICH_STRING)));
}

static void
read_sheet(Reader *reader, Slice body)
{
	Part *main = reader->main;
	Part sheet;
	Part comments;

	/* The first files of Excel 2007 have one number more before the strings. */
	take(&body, u32_at(body, 8) != UINT32_MAX && u16_at(body, 14) == 0 ? 12 : 8);
	if (!part_open(&sheet, main, part_relationship(main, take_string(reader, &body))))
		return;
	reader->main = NULL;
	text_add_line(reader->workbook.document, take_string(reader, &body));
	read_part(reader, main->package->zip, sheet.name);

	/* Having been opened here, the comments are not taken for XML afterwards. */
	const char *name = part_target(&sheet, "comments");

	if (name != NULL && part_open(&comments, &sheet, &(Relationship){.target = (char *) name}))
	{
		read_part(reader, main->package->zip, name);
		part_close(&comments);
	}
	ooxml_follow(&sheet);
	part_close(&sheet);
	reader->main = main;
}

static void
read_record(Reader *reader, unsigned type, Slice body)
{
	Workbook *workbook = &reader->workbook;

	if (type == ROW)
		text_break(workbook->document);
	else if (type <= FORMULA_BOOLEAN || type == CELL_RICH_STRING)
		read_cell(reader, type, rest_at(body, 4));
	else if (type >= SHORT_CELL_RK && type <= SHORT_CELL_SHARED)
		read_cell(reader, type - SHORT_CELL_RK + CELL_RK, body);
	else if (type == SHARED_STRING)
	{
		bytes_add(&workbook->strings, string_at(reader, body, 1));
		workbook_end_string(workbook);
	}
	else if (type == FORMAT)
		workbook_define_format(workbook, u16_at(body, 0), string_at(reader, body, 2));
	else if (type == BEGIN_CELL_STYLES || type == END_CELL_STYLES)
		reader->in_cell_styles = type == BEGIN_CELL_STYLES;
	else if (type == STYLE && reader->in_cell_styles)
		workbook_define_style(workbook, u16_at(body, 2));
	else if (type == WORKBOOK_PROPERTIES)
		workbook->from_1904 = u8_at(body, 0) & 1;
	else if (type == SHEET && reader->main != NULL)
		read_sheet(reader, body);
	else if (type == COMMENT_TEXT)
		text_add_line(workbook->document, string_at(reader, body, 1));
	else if (type == HEADERS)
		for (take(&body, 2); body.length > 0;)
			workbook_add_header(workbook, take_string(reader, &body));
}

static void
read_part(Reader *reader, Zip *zip, const char *name)
{
	Document *document = reader->workbook.document;
	Bytes content = {0};

	if (name != NULL)
		zip_read(zip, name, &content);
	for (Slice rest = bytes_slice(&content); rest.length > 0 && !text_is_full(document);)
	{
		unsigned type = take_varying(&rest);
		size_t size = take_varying(&rest);

		if (size > rest.length)
			report_damaged(document, "its records break off");
		read_record(reader, type, take(&rest, size));
	}
	bytes_free(&content);
}

static void
read_workbook(Part *main)
{
	Reader reader = {.workbook.document = main->package->document};

	read_part(&reader, main->package->zip, part_target(main, "styles"));
	read_part(&reader, main->package->zip, part_target(main, "sharedStrings"));
	reader.main = main;
	read_part(&reader, main->package->zip, main->name);
	workbook_end(&reader.workbook);
	bytes_free(&reader.text);
}

static bool
recognize(Document *document)
{
	return zip_has(document_zip(document), MAIN_PART);
}

static void
extract(Document *document)
{
	package_read(document, MAIN_PART, read_workbook);
}

const Format xlsb_format = {"application/vnd.ms-excel.sheet.binary.macroenabled.12", "xlsb",
							recognize, extract};
