/*
 * officeart.c
 *		Walks drawing records, and finds the text that shapes keep among their properties.
 */
#include "officeart.h"

#include "binary.h"
#include "codepage.h"

#define SHAPE_PROPERTIES 0xF00B
#define PROPERTY_SIZE 6
#define PROPERTY_IS_COMPLEX 0x8000
#define PROPERTY_WORDART_TEXT 0x00C0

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
	text_add_line(document, bytes_slice(&line));
	bytes_free(&line);
}

/* A table of properties is followed by the long values, in the same order. */
static void
read_shape_properties(Document *document, const Record *record)
{
	Slice values = record->body;
	Slice table = take(&values, record->instance * PROPERTY_SIZE);

	for (size_t at = 0; at < table.length; at += PROPERTY_SIZE)
		if (u16_at(table, at) & PROPERTY_IS_COMPLEX)
		{
			Slice value = take(&values, u32_at(table, at + 2));

			if ((u16_at(table, at) & 0x3FFF) == PROPERTY_WORDART_TEXT)
				add_encoded_line(document, CODEPAGE_UTF16, value);
		}
}

void
officeart_add_wordart(Document *document, const Record *record)
{
	Slice rest = record->body;
	Record child;

	if (record->type == SHAPE_PROPERTIES)
		read_shape_properties(document, record);

	/* Stepping into each container, instead of over it, reaches every depth without a stack. */
	for (Slice at = rest; record->is_container && record_next(&rest, &child); at = rest)
		if (child.is_container)
			rest = rest_at(at, RECORD_HEADER_SIZE);
		else if (child.type == SHAPE_PROPERTIES)
			read_shape_properties(document, &child);
}
