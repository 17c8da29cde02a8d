/*
 * workbook.c
 *		Turns cells into text.
 */
#include "workbook.h"

#include <math.h>

#include "binary.h"
#include "number_format.h"

#define ISO_DATE_LENGTH 10

void
workbook_end_string(Workbook *workbook)
{
	ARRAY_ADD(&workbook->string_ends, workbook->strings.length);
}

void
workbook_define_format(Workbook *workbook, unsigned id, Slice code)
{
	if (workbook->formats == NULL)
		workbook->formats = g_hash_table_new_full(NULL, NULL, NULL, free);
	if (code.length == 0 || ONE_OF(code, "general"))
		code = slice_of("");
	g_hash_table_insert(workbook->formats, GUINT_TO_POINTER(id),
						slice_copy(part_at(code, 0, 1024)));
}

void
workbook_define_style(Workbook *workbook, unsigned format_id)
{
	ARRAY_ADD(&workbook->styles, format_id);
}

void
workbook_add_text(Workbook *workbook, Slice text)
{
	text_add(workbook->document, slice_trim(text));
	text_space(workbook->document);
}

void
workbook_add_shared(Workbook *workbook, size_t index)
{
	const size_t *ends = ARRAY_OF(size_t, workbook->string_ends);

	if (index >= ARRAY_COUNT(size_t, workbook->string_ends))
	{
		workbook->lacks_strings = true;
		return;
	}

	size_t start = index > 0 ? ends[index - 1] : 0;

	workbook_add_text(workbook,
					  part_at(bytes_slice(&workbook->strings), start, ends[index] - start));
}

void
workbook_add_boolean(Workbook *workbook, bool value)
{
	workbook_add_text(workbook, slice_of(value ? "TRUE" : "FALSE"));
}

/* Keeps the plain form that has been added from "start" on, unless the cell shows it anyway. */
static void
end_plain_form(Workbook *workbook, Slice shown, size_t start)
{
	Bytes *forms = &workbook->plain_forms;
	Slice form = rest_at(bytes_slice(forms), start);

	if (shown.length >= form.length &&
		memmem(rest_at(shown, 0).data, shown.length, form.data, form.length))
		forms->length = start;
	else
		bytes_add_char(forms, ' ');
}

void
workbook_note_number(Workbook *workbook, Slice shown, double value)
{
	size_t start = workbook->plain_forms.length;
	double cents = fabs(value) * 100;

	/* Small numbers are not grouped, and nobody types the many decimals of a computed one. */
	if (cents >= 100000 && fabs(cents - round(cents)) < 1e-4)
	{
		number_format_plain(fabs(value), &workbook->plain_forms);
		end_plain_form(workbook, shown, start);
	}
}

void
workbook_note_date(Workbook *workbook, Slice shown, Slice date)
{
	size_t start = workbook->plain_forms.length;

	bytes_add(&workbook->plain_forms, part_at(date, 0, ISO_DATE_LENGTH));
	end_plain_form(workbook, shown, start);
}

static Slice
format_of_style(const Workbook *workbook, size_t style)
{
	unsigned id = style < ARRAY_COUNT(unsigned, workbook->styles)
					  ? ARRAY_OF(unsigned, workbook->styles)[style]
					  : 0;
	const char *code =
		workbook->formats ? g_hash_table_lookup(workbook->formats, GUINT_TO_POINTER(id)) : NULL;

	return code ? slice_of(code) : number_format_builtin(id);
}

void
workbook_add_number(Workbook *workbook, size_t style, double value)
{
	Slice code = format_of_style(workbook, style);
	size_t start = workbook->plain_forms.length;

	workbook->shown.length = 0;

	NumberKind kind = number_format(code, value, workbook->from_1904, &workbook->shown);
	Slice shown = bytes_slice(&workbook->shown);

	workbook_add_text(workbook, shown);
	if (kind == SHOWN_AS_DATE)
	{
		number_format(slice_of(ISO_DATE_FORMAT), value, workbook->from_1904,
					  &workbook->plain_forms);
		end_plain_form(workbook, shown, start);
	}
	else if (kind == SHOWN_AS_NUMBER && code.length > 0)
		workbook_note_number(workbook, shown, value);
}

void
workbook_add_date(Workbook *workbook, size_t style, Slice iso_8601)
{
	char *text = g_strdup_printf("%.*s%s", (int) MIN(iso_8601.length, 64), iso_8601.data,
								 iso_8601.length == ISO_DATE_LENGTH ? "T00:00:00" : "");
	GTimeZone *utc = g_time_zone_new_utc();
	GDateTime *time = g_date_time_new_from_iso8601(text, utc);

	if (time == NULL || format_of_style(workbook, style).length == 0)
		workbook_add_text(workbook, iso_8601);
	else
		workbook_add_number(workbook, style,
							(double) g_date_time_to_unix(time) / 86400 + DAYS_TO_1970 -
								(workbook->from_1904 ? DAYS_TO_1904 : 0));
	g_clear_pointer(&time, g_date_time_unref);
	g_time_zone_unref(utc);
	g_free(text);
}

double
rk_number(uint32_t rk)
{
	uint64_t bits = (uint64_t) (rk & ~3U) << 32;
	double value = (int32_t) rk >> 2;

	if (!(rk & 2))
		memcpy(&value, &bits, sizeof(value));
	return rk & 1 ? value / 100 : value;
}

/* How much follows an ampersand: a font, a size, a colour, or one letter. */
static size_t
code_length(Slice code)
{
	size_t length = 1;

	if (u8_at(code, 0) == '"')
		while (length < code.length && code.data[length++] != '"')
			;
	else if (g_ascii_isdigit(u8_at(code, 0)))
		while (length < 3 && g_ascii_isdigit(u8_at(code, length)))
			length++;
	else if (u8_at(code, 0) == 'K')
		length = 7;
	return u8_at(code, 0) < 0x80 ? length : 0;
}

void
workbook_add_header(Workbook *workbook, Slice header)
{
	Document *document = workbook->document;

	text_break(document);
	while (header.length > 0)
	{
		const char *ampersand = memchr(header.data, '&', header.length);

		text_add(document,
				 take(&header, ampersand ? (size_t) (ampersand - header.data) : header.length));
		take(&header, 1);

		Slice code = take(&header, code_length(header));

		/* Sections and fields separate words; changes of font do not. */
		if (slice_is(code, "&"))
			text_add(document, code);
		else if (code.length > 0 && strchr("LCRPNDTAFZG", code.data[0]) != NULL)
			text_space(document);
	}
	text_break(document);
}

void
workbook_end(Workbook *workbook)
{
	text_add_line(workbook->document, bytes_slice(&workbook->plain_forms));
	if (workbook->lacks_strings)
		report_damaged(workbook->document, "the text of some cells is missing");
	g_clear_pointer(&workbook->formats, g_hash_table_destroy);
	bytes_free(&workbook->strings);
	bytes_free(&workbook->string_ends);
	bytes_free(&workbook->styles);
	bytes_free(&workbook->plain_forms);
	bytes_free(&workbook->shown);
}
