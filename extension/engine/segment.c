/*
 * segment.c
 *		Opens a segment.
 */
#include "postgres.h"

#include "engine/segment.h"

Segment *
segment_from_header(Source *source, const SegmentHeader *header)
{
	Segment *segment = palloc0(sizeof(Segment));

	segment->source = source;
	segment->header = *header;
	segment->ndocs = header->ndocs;
	segment->context = CurrentMemoryContext;
	dictionary_open(&segment->terms, source, header->terms);
	dictionary_open(&segment->buckets, source, header->buckets);
	column_open(&segment->rows, source, header->rows, header->ndocs);
	segment->columns = palloc(header->ncolumns * sizeof(Column));
	for (int i = 0; i < header->ncolumns; i++)
		column_open(&segment->columns[i], source, header->fields[i].numbers, header->ndocs);
	for (int i = 0; i < header->nmaps; i++)
	{
		StemMap *map = palloc(sizeof(StemMap));

		map->signature = header->maps[i].signature;
		dictionary_open(&map->dictionary, source, header->maps[i].dictionary);
		map->next = segment->maps;
		segment->maps = map;
	}
	return segment;
}

static bool
header_fits(const SegmentHeader *header, const Layout *layout, uint64 size)
{
	/* Even a segment of empty rows has a zone for each window. */
	if (header->ndocs == 0 || header->ndocs > MAX_SEGMENT_DOCS ||
		windows_for(header->ndocs) > size / sizeof(Range) || header->nmaps > MAX_LANGUAGES ||
		header->ncolumns != layout->ncolumns)
		return false;
	for (int i = 0; i < layout->ncolumns; i++)
	{
		const FieldHeader *field = &header->fields[i];

		if (field->kind != layout->kinds[i])
			return false;
		if (field->kind == COLUMN_WORDS &&
			(field->numbers.range.min != 0 || field->numbers.range.max != PG_UINT8_MAX))
			return false;
	}
	return true;
}

Segment *
segment_open(Source *source, const Layout *layout)
{
	SegmentHeader header;
	Reader reader;

	reader_open(&reader, source);
	reader_copy(&reader, source->size - sizeof(header), sizeof(header), &header);
	reader_close(&reader);
	if (!header_fits(&header, layout, source->size))
		report_damage(source->name, "A segment's header is malformed.");
	return segment_from_header(source, &header);
}

Bytes
key_make(int column, char space, Bytes scope, Bytes text)
{
	char *key = palloc(2 + scope.length + text.length);

	key[0] = (char) column;
	key[1] = space;
	if (scope.length > 0)
		memcpy(key + 2, scope.data, scope.length);
	if (text.length > 0)
		memcpy(key + 2 + scope.length, text.data, text.length);
	return (Bytes){key, 2 + scope.length + text.length};
}

Bytes
key_of_term(int column, Bytes term)
{
	return key_make(column, term.data[0], (Bytes){0}, (Bytes){term.data + 1, term.length - 1});
}
