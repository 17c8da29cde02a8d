/*
 * row.c
 *		The terms of a value in memory: each is a header, then its bytes.
 */
#include "postgres.h"

#include "query/row.h"

typedef struct TermHeader
{
	uint32 length;
	uint32 position;
} TermHeader;

void
row_add_term(StringInfo data, Bytes term, uint32 position)
{
	TermHeader header = {term.length, position};

	appendBinaryStringInfo(data, (const char *) &header, sizeof(header));
	appendBinaryStringInfo(data, term.data, term.length);
}

bool
row_terms_are_sound(Bytes data)
{
	TermHeader header;

	for (; data.length >= sizeof(header);
		 data = bytes_slice(data, sizeof(header) + header.length, data.length))
	{
		memcpy(&header, data.data, sizeof(header));
		if (header.length == 0 || header.length > Min(data.length - sizeof(header), MAX_TERM_BYTES))
			return false;
	}
	return data.length == 0;
}

bool
row_next_term(Bytes *data, Bytes *term, uint32 *position)
{
	TermHeader header;

	if (data->length == 0)
		return false;
	memcpy(&header, data->data, sizeof(header));
	*term = (Bytes){data->data + sizeof(header), header.length};
	*position = header.position;
	*data = bytes_slice(*data, sizeof(header) + header.length, data->length);
	return true;
}
