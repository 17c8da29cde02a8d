/*
 * records.c
 *		Rows that wait to be inverted.
 *
 * A record is the row's address, and then for each column its size plus one, or 0 for NULL, and
 * its bytes.
 */
#include "postgres.h"

#include "engine/records.h"

static Bytes
bytes_of(ColumnKind kind, const ColumnValue *value)
{
	if (value->isnull)
		return (Bytes){0};
	if (kind == COLUMN_NUMBER)
		return (Bytes){(const char *) &value->number, sizeof(int64)};
	return value->data;
}

void
records_add(Records *records, const Layout *layout, int64 address, const ColumnValue *row)
{
	Size most = MAX_VARINT_BYTES;

	for (int i = 0; i < layout->ncolumns; i++)
		most += MAX_VARINT_BYTES + bytes_of(layout->kinds[i], &row[i]).length;
	array_reserve(records->data, records->capacity, records->size + most);

	uint8 *out = varint_put(records->data + records->size, address);

	for (int i = 0; i < layout->ncolumns; i++)
	{
		Bytes bytes = bytes_of(layout->kinds[i], &row[i]);

		out = varint_put(out, row[i].isnull ? 0 : (uint64) bytes.length + 1);
		if (bytes.length > 0)
			memcpy(out, bytes.data, bytes.length);
		out += bytes.length;
	}
	records->size = out - records->data;
}

static void
read_value(Decoder *records, ColumnKind kind, ColumnValue *value)
{
	uint64 size = decode_varint(records);

	*value = (ColumnValue){.isnull = size == 0};
	if (value->isnull)
		return;
	if (kind == COLUMN_NUMBER)
		value->number = (int64) load64(decode_bytes(records, sizeof(int64)));
	else
		value->data = (Bytes){(const char *) decode_bytes(records, size - 1), size - 1};
	if (kind != COLUMN_WORDS && !row_terms_are_sound(value->data))
		report_damage(records->name, "A pending row is malformed.");
}

Inverter *
records_invert(Decoder *records, const Layout *layout, Size budget)
{
	Inverter *inverter = inverter_create(layout);

	do
	{
		ColumnValue row[MAX_COLUMNS];
		int64 address = (int64) decode_varint(records);

		for (int i = 0; i < layout->ncolumns; i++)
			read_value(records, layout->kinds[i], &row[i]);
		inverter_add(inverter, address, row);
	} while (records->at < records->end && !inverter_is_full(inverter, budget));
	return inverter;
}
