/*
 * workbook.h
 *		What spreadsheets have in common: shared strings, cell styles, and cells as text.
 *
 * A number is added as the sheet shows it. A date or a large number that then looks different from
 * how it is typed, such as "14 Mar 24" or "1,234,567.00", is added in that plain form too. The
 * plain forms come after the last sheet, where they break no phrase.
 */
#ifndef FORAGE_WORKBOOK_H
#define FORAGE_WORKBOOK_H

#include <glib.h>

#include "filter.h"

/* All zeros but for "document" is an empty one. */
typedef struct Workbook
{
	Document *document;
	bool from_1904;		 /* dates count from that year, not from 1900 */
	Bytes strings;		 /* the shared ones, end to end */
	Bytes string_ends;	 /* size_t, for each of them */
	bool lacks_strings;	 /* a cell has named one that is not there */
	GHashTable *formats; /* number format codes by their ids */
	Bytes styles;		 /* unsigned: the id of each cell style's number format */
	Bytes plain_forms;	 /* to be added at the end */
	Bytes shown;		 /* scratch */
} Workbook;

/* Makes a shared string of what has been added to "strings" since the last. */
extern void workbook_end_string(Workbook *workbook);
extern void workbook_define_format(Workbook *workbook, unsigned id, Slice code);
extern void workbook_define_style(Workbook *workbook, unsigned format_id);

/* Each of these adds a cell. */
extern void workbook_add_text(Workbook *workbook, Slice text);
extern void workbook_add_shared(Workbook *workbook, size_t index);
extern void workbook_add_boolean(Workbook *workbook, bool value);
extern void workbook_add_number(Workbook *workbook, size_t style, double value);
extern void workbook_add_date(Workbook *workbook, size_t style, Slice iso_8601);

/* The value of a number in the 30-bit form of XLS and XLSB. */
extern double rk_number(uint32_t rk);

/* For a cell that has been added as "shown". A date is in ISO 8601. */
extern void workbook_note_number(Workbook *workbook, Slice shown, double value);
extern void workbook_note_date(Workbook *workbook, Slice shown, Slice date);

/* Adds a header or footer without its codes. */
extern void workbook_add_header(Workbook *workbook, Slice header);

/* Adds the plain forms, and frees all. */
extern void workbook_end(Workbook *workbook);

#endif
