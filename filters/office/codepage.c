/*
 * codepage.c
 *		Finds ICU's converter for a Windows code page.
 */
#include "codepage.h"

#include <stdio.h>
#include <unicode/ucnv.h>

#define KEPT_CONVERTERS 8

static UConverter *
open_converter(int codepage)
{
	static const struct
	{
		int codepage;
		const char *name;
	} names[] = {{CODEPAGE_UTF16, "UTF-16LE"},
				 {CODEPAGE_LATIN1, "ISO-8859-1"},
				 {CODEPAGE_MAC, "macintosh"},
				 {10001, "Shift_JIS"},
				 {10002, "Big5"},
				 {10003, "EUC-KR"},
				 {10008, "GBK"},
				 {932, "windows-31j"},
				 {65001, "UTF-8"}};
	char name[32];
	UErrorCode status = U_ZERO_ERROR;

	snprintf(name, sizeof(name), "windows-%d", codepage);
	for (size_t i = 0; i < sizeof(names) / sizeof(names[0]); i++)
		if (names[i].codepage == codepage)
			snprintf(name, sizeof(name), "%s", names[i].name);

	UConverter *converter = ucnv_open(name, &status);

	status = U_ZERO_ERROR;
	if (converter == NULL && (converter = ucnv_open("windows-1252", &status)) == NULL)
		pipe_out_of_memory();
	return converter;
}

/* Documents change between a few code pages at every run of text. */
static UConverter *
find_converter(int codepage)
{
	static struct
	{
		int codepage;
		UConverter *converter;
	} kept[KEPT_CONVERTERS];
	static int oldest;

	for (int i = 0; i < KEPT_CONVERTERS; i++)
		if (kept[i].converter != NULL && kept[i].codepage == codepage)
			return kept[i].converter;
	oldest = (oldest + 1) % KEPT_CONVERTERS;
	ucnv_close(kept[oldest].converter);
	kept[oldest].codepage = codepage;
	return kept[oldest].converter = open_converter(codepage);
}

static bool
is_ascii(Slice text)
{
	unsigned char seen = 0;

	for (size_t i = 0; i < text.length; i++)
		seen |= text.data[i];
	return seen < 0x80;
}

void
codepage_decode(int codepage, Slice text, Bytes *out)
{
	if (text.length == 0 || (codepage != CODEPAGE_UTF16 && is_ascii(text)))
	{
		bytes_add(out, text);
		return;
	}

	size_t room = 3 * text.length;
	UErrorCode status = U_ZERO_ERROR;
	int32_t length =
		ucnv_toAlgorithmic(UCNV_UTF8, find_converter(codepage), bytes_reserve(out, room),
						   (int32_t) room, text.data, (int32_t) text.length, &status);

	if (U_SUCCESS(status))
		out->length += length;
}

int
codepage_of_charset(int charset, int otherwise)
{
	static const short codepages[256] = {
		[77] = CODEPAGE_MAC, [78] = 10001, [79] = 10003, [80] = 10008, [81] = 10002, [85] = 10006,
		[86] = 10081,		 [88] = 10029, [89] = 10007, [128] = 932,  [129] = 949,	 [134] = 936,
		[136] = 950,		 [161] = 1253, [162] = 1254, [163] = 1258, [177] = 1255, [178] = 1256,
		[179] = 1256,		 [180] = 1256, [181] = 1255, [186] = 1257, [204] = 1251, [222] = 874,
		[238] = 1250,		 [254] = 437,  [255] = 850};

	return charset >= 0 && charset < 256 && codepages[charset] ? codepages[charset] : otherwise;
}
