/*
 * records.h
 *		Rows that wait to be inverted, one after another in a run of bytes.
 */
#ifndef FORAGE_RECORDS_H
#define FORAGE_RECORDS_H

#include "engine/inverter.h"

typedef struct Records
{
	uint8 *data;
	Size size;
	Size capacity;
} Records;

extern void records_add(Records *records, const Layout *layout, int64 address,
						const ColumnValue *row);

/* Inverts the records ahead of a decoder, until there is none or the budget is spent. */
extern Inverter *records_invert(Decoder *records, const Layout *layout, Size budget);

#endif
