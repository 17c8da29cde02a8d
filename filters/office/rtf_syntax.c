/*
 * rtf_syntax.c
 *		Breaks RTF into control words, plain text and groups.
 */
#include "rtf_syntax.h"

#include <glib.h>

#include "binary.h"

/* clang-format off */
static Vocabulary words = {(const Word[]){
	{"ud", TRANSPARENT}, {"nesttableprops", TRANSPARENT}, {"moMath", TRANSPARENT},
	{"mmath", TRANSPARENT}, {"moMathPara", TRANSPARENT}, {"fldrslt", TRANSPARENT},
	{"mfPr", SKIPPED}, {"mdPr", SKIPPED}, {"mradPr", SKIPPED}, {"mnaryPr", SKIPPED},
	{"mmPr", SKIPPED}, {"maccPr", SKIPPED}, {"mbarPr", SKIPPED}, {"moMathParaPr", SKIPPED},
	{"me", CHARACTER, " "}, {"mnum", CHARACTER, " "}, {"mden", CHARACTER, " "},
	{"msub", CHARACTER, " "}, {"msup", CHARACTER, " "}, {"chftn", CHARACTER, " "},
	{"colortbl", SKIPPED}, {"stylesheet", SKIPPED}, {"revtbl", SKIPPED}, {"pict", SKIPPED},
	{"nonshppict", SKIPPED}, {"shprslt", SKIPPED}, {"mmathPict", SKIPPED}, {"xe", SKIPPED},
	{"tc", SKIPPED}, {"listtext", SKIPPED}, {"pntext", SKIPPED}, {"pn", SKIPPED},
	{"nonesttables", SKIPPED}, {"listtable", SKIPPED}, {"template", SKIPPED},
	{"footnote", ASIDE}, {"annotation", ASIDE}, {"shptxt", ASIDE}, {"dptxbxtext", ASIDE},
	{"header", ASIDE}, {"headerl", ASIDE}, {"headerr", ASIDE}, {"headerf", ASIDE},
	{"footer", ASIDE}, {"footerl", ASIDE}, {"footerr", ASIDE}, {"footerf", ASIDE}, {"result", ASIDE},
	{"shp", SHAPE}, {"shpgrp", SHAPE}, {"shpinst", SHAPE}, {"do", SHAPE}, {"info", SHAPE},
	{"userprops", SHAPE}, {"object", SHAPE},
	{"fldinst", FIELD_CODE}, {"formfield", FORM_FIELD}, {"ffl", FORM_ENTRY},
	{"ffres", FORM_CHOICE}, {"ffdefres", FORM_CHOICE, "default"},
	{"fonttbl", FONT_TABLE}, {"upr", ALTERNATIVES}, {"objdata", OBJECT_DATA},
	{"creatim", DATE, "created"}, {"revtim", DATE, "modified"}, {"nofpages", PAGES},
	{"yr", DATE_PART, "0"}, {"mo", DATE_PART, "1"}, {"dy", DATE_PART, "2"},
	{"hr", DATE_PART, "3"}, {"min", DATE_PART, "4"}, {"sec", DATE_PART, "5"},
	{"title", PROPERTY, "title"}, {"author", PROPERTY, "author"}, {"subject", PROPERTY, "subject"},
	{"keywords", PROPERTY, "keywords"}, {"doccomm", PROPERTY, "description"},
	{"operator", PROPERTY, "last_author"}, {"category", PROPERTY, "category"},
	{"company", PROPERTY, "company"}, {"manager", PROPERTY, "manager"},
	{"propname", NAME}, {"proptype", CUSTOM_TYPE}, {"staticval", CUSTOM_VALUE},
	{"sn", NAME}, {"sv", SHAPE_VALUE},
	{"par", PARAGRAPH}, {"cell", PARAGRAPH}, {"nestcell", PARAGRAPH}, {"row", PARAGRAPH},
	{"sect", PARAGRAPH}, {"page", PARAGRAPH}, {"column", PARAGRAPH},
	{"line", CHARACTER, "\n"}, {"tab", CHARACTER, " "}, {"emspace", CHARACTER, " "},
	{"enspace", CHARACTER, " "}, {"qmspace", CHARACTER, " "}, {"emdash", CHARACTER, "\u2014"},
	{"endash", CHARACTER, "\u2013"}, {"bullet", CHARACTER, "\u2022"},
	{"lquote", CHARACTER, "\u2018"}, {"rquote", CHARACTER, "\u2019"},
	{"ldblquote", CHARACTER, "\u201C"}, {"rdblquote", CHARACTER, "\u201D"},
	{"zwj", CHARACTER, "\u200D"}, {"zwnj", CHARACTER, "\u200C"}, {"pmartabqr", CHARACTER, " "},
	{"pmartabqc", CHARACTER, " "}, {"pmartabql", CHARACTER, " "}, {"pindtabqr", CHARACTER, " "},
	{"pindtabqc", CHARACTER, " "}, {"pindtabql", CHARACTER, " "},
	{"u", UNICODE}, {"uc", SUBSTITUTES},
	{"ansicpg", DOCUMENT_CODEPAGE}, {"mac", DOCUMENT_CODEPAGE, "10000"},
	{"pc", DOCUMENT_CODEPAGE, "437"}, {"pca", DOCUMENT_CODEPAGE, "850"},
	{"f", FONT}, {"deff", DEFAULT_FONT}, {"fcharset", FONT_CHARSET}, {"cpg", FONT_CODEPAGE},
	{"plain", PLAIN}, {"deleted", DELETED}, {"mvf", DELETED}, {"dropcapt", DROP_CAP},
	{NULL}}};
/* clang-format on */

const Word *
find_control_word(Slice name)
{
	return vocabulary_find(&words, name);
}

Control
take_control(Slice *rest)
{
	const char *at = rest->data;
	const char *end = at + rest->length;
	Control control = {{at, 0}};

	while (at < end && g_ascii_isalpha(*at))
		at++;
	if ((control.name.length = at - rest->data) == 0)
		return (Control){take(rest, 1)};

	bool is_negative = end - at > 1 && at[0] == '-' && g_ascii_isdigit(at[1]);

	for (at += is_negative; at < end && g_ascii_isdigit(*at); at++)
	{
		control.has_number = true;
		control.number = MIN(control.number, INT_MAX / 10 - 1) * 10 + (*at - '0');
	}
	if (is_negative)
		control.number = -control.number;
	take(rest, at - rest->data + (at < end && *at == ' '));
	return control;
}

Slice
take_binary(Slice *rest, Control control)
{
	return take(rest, control.name.length == 3 && memcmp(control.name.data, "bin", 3) == 0
						  ? MAX(control.number, 0)
						  : 0);
}

Slice
take_plain(Slice *rest)
{
	static const bool stops[256] = {
		['{'] = true, ['}'] = true, ['\\'] = true, ['\r'] = true, ['\n'] = true, [0] = true};
	size_t length = 0;

	while (length < rest->length && !stops[(unsigned char) rest->data[length]])
		length++;
	return take(rest, length);
}

void
skip_group(Slice *rest, Bytes *data)
{
	int high = -1;

	for (size_t depth = 0; rest->length > 0;)
	{
		Slice plain = take_plain(rest);

		for (size_t i = 0; data != NULL && i < plain.length; i++)
			if (g_ascii_isxdigit(plain.data[i]) && high < 0)
				high = g_ascii_xdigit_value(plain.data[i]);
			else if (g_ascii_isxdigit(plain.data[i]))
			{
				bytes_add_char(data, high << 4 | g_ascii_xdigit_value(plain.data[i]));
				high = -1;
			}
		if (u8_at(*rest, 0) == '}' && depth-- == 0)
			return;

		unsigned stop = u8_at(take(rest, 1), 0);

		depth += stop == '{';
		if (stop == '\\' && (plain = take_binary(rest, take_control(rest))).length > 0 &&
			data != NULL)
			bytes_add(data, plain);
	}
}
