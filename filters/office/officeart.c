/*
 * officeart.c
 *		Walks drawing records, and finds the text that shapes keep among their properties.
 */
#include "officeart.h"

#include "binary.h"
#include "codepage.h"
#include "ooxml.h"

#define SHAPE_PROPERTIES 0xF00B
#define LATER_SHAPE_PROPERTIES 0xF122
#define PROPERTY_SIZE 6
#define PROPERTY_IS_COMPLEX 0x8000
#define PROPERTY_WORDART_TEXT 0x00C0
#define PROPERTY_PACKAGE 0x03A9
#define DIAGRAM_PART "drs/diagrams/data1.xml"

bool
record_next(Slice *rest, Record *record)
{
	Slice header = take(rest, RECORD_HEADER_SIZE);

	record->is_container = (u16_at(header, 0) & 0xF) == 0xF;
	record->instance = u16_at(header, 0) >> 4;
	record->type = u16_at(header, 2);
	record->body = take(rest, u32_at(header, 4));
	record->is_cut = record->body.length < u32_at(header, 4);
	return header.length == RECORD_HEADER_SIZE;
}

Slice
record_find(Slice records, unsigned type)
{
	Record record;

	while (record_next(&records, &record))
		if (record.type == type)
			return record.body;
	return slice_of("");
}

void
add_encoded_line(Document *document, int codepage, Slice text)
{
	Bytes line = {0};

	codepage_decode(codepage, text, &line);
	for (size_t i = 0; i < line.length; i++)
		if (line.data[i] == '\r' || line.data[i] == '\v' || line.data[i] == '\0')
			line.data[i] = '\n';
	text_add_line(document, bytes_slice(&line));
	bytes_free(&line);
}

static void
extract_diagram(Document *document)
{
	ooxml_read_member(document, DIAGRAM_PART);
}

/* Office 2007 saves SmartArt as a picture, with the original in a small package. */
static void
read_diagram(Document *document, Slice package)
{
	Document child = document_inside(document, slice_of(""), package);

	if (memmem(package.data, package.length, DIAGRAM_PART, strlen(DIAGRAM_PART)) != NULL)
		extract_as(&child, &(Format){.extract = extract_diagram});
}

/* A table of properties is followed by the long values, in the same order. */
static void
read_shape_properties(Document *document, const Record *record)
{
	Slice values = record->body;
	Slice table = take(&values, record->instance * PROPERTY_SIZE);

	if (record->type != SHAPE_PROPERTIES && record->type != LATER_SHAPE_PROPERTIES)
		return;
	for (size_t at = 0; at < table.length; at += PROPERTY_SIZE)
		if (u16_at(table, at) & PROPERTY_IS_COMPLEX)
		{
			Slice value = take(&values, u32_at(table, at + 2));

			if ((u16_at(table, at) & 0x3FFF) == PROPERTY_WORDART_TEXT)
				add_encoded_line(document, CODEPAGE_UTF16, value);
			else if ((u16_at(table, at) & 0x3FFF) == PROPERTY_PACKAGE)
				read_diagram(document, value);
		}
}

void
officeart_add_wordart(Document *document, const Record *record)
{
	Slice rest = record->body;
	Record child;

	read_shape_properties(document, record);

	/* Stepping into each container, instead of over it, reaches every depth without a stack. */
	for (Slice at = rest; record->is_container && record_next(&rest, &child); at = rest)
		if (child.is_container)
			rest = rest_at(at, RECORD_HEADER_SIZE);
		else
			read_shape_properties(document, &child);
}
