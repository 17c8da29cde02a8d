/*
 * characters.c
 *		Unicode properties and folding, from ICU.
 *
 * Asking ICU takes a dozen calls a character, so the answers are kept. Most characters then fold
 * by one look-up, and only those with marks attached go to the normalizer.
 */
#include "postgres.h"

#include <unicode/uchar.h>
#include <unicode/unorm2.h>
#include <unicode/uscript.h>
#include <unicode/ustring.h>

#include "miscadmin.h"

#include "text/characters.h"

#define MAX_CLUSTER 31 /* as in Unicode's stream-safe format; sorting marks is quadratic */

#define ZERO_WIDTH_SPACE 0x200B
#define ARABIC_TATWEEL 0x0640

Character kept_characters[KEPT_CHARACTERS];

/* Letters whose plain form is not what their decomposition gives. */
static const int32 plain_letters[][2] = {
	{0x00F0, 'd'},	  {0x00F8, 'o'},	{0x0111, 'd'},	  {0x0127, 'h'},	{0x0131, 'i'},
	{0x0142, 'l'},	  {0x0167, 't'},	{0x0450, 0x0435}, {0x0451, 0x0435}, {0x045D, 0x0438},
	{0x0622, 0x0627}, {0x0623, 0x0627}, {0x0625, 0x0627}, {0x0671, 0x0627},
};

static const UNormalizer2 *
folder(void)
{
	UErrorCode status = U_ZERO_ERROR;
	const UNormalizer2 *normalizer = unorm2_getNFKCCasefoldInstance(&status);

	if (U_FAILURE(status))
		elog(ERROR, "could not load ICU's case folding: %s", u_errorName(status));
	return normalizer;
}

static bool
is_apostrophe(int32 code)
{
	return code == 0x2019 || code == 0x2018 || code == 0x02BC || code == 0x02BB || code == 0x00B4 ||
		   code == 0x05F3;
}

static int
normalize(const int32 *codes, int count, int32 *folded)
{
	UChar source[2 * MAX_CLUSTER];
	UChar result[MAX_FOLDED];
	UErrorCode status = U_ZERO_ERROR;
	int32 length = 0;

	u_strFromUTF32(source, lengthof(source), &length, codes, count, &status);
	length = unorm2_normalize(folder(), source, length, result, lengthof(result), &status);
	u_strToUTF32(folded, MAX_FOLDED, &count, result, length, &status);
	if (U_FAILURE(status))
		elog(ERROR, "could not fold text: %s", u_errorName(status));

	for (int i = 0; i < count; i++)
		if (is_apostrophe(folded[i]))
			folded[i] = '\'';
	return count;
}

static CharacterClass
class_of(int32 code)
{
	uint32 category = U_GET_GC_MASK(code);

	if ((category & U_GC_M_MASK) || code == ARABIC_TATWEEL)
		return CLASS_MARK;
	if (category & U_GC_ND_MASK)
		return CLASS_DIGIT;
	if (!(category & (U_GC_L_MASK | U_GC_N_MASK)))
		return CLASS_SEPARATOR;
	if (u_hasBinaryProperty(code, UCHAR_IDEOGRAPHIC) || uscript_hasScript(code, USCRIPT_HAN) ||
		uscript_hasScript(code, USCRIPT_HIRAGANA) || uscript_hasScript(code, USCRIPT_KATAKANA) ||
		uscript_hasScript(code, USCRIPT_BOPOMOFO))
		return CLASS_IDEOGRAPH;
	return CLASS_LETTER;
}

/* Marks that writers use or leave out at will. Those of other scripts are part of the spelling. */
static bool
is_accent(int32 code)
{
	switch (ublock_getCode(code))
	{
		case UBLOCK_COMBINING_DIACRITICAL_MARKS:
		case UBLOCK_COMBINING_DIACRITICAL_MARKS_EXTENDED:
		case UBLOCK_COMBINING_DIACRITICAL_MARKS_SUPPLEMENT:
		case UBLOCK_COMBINING_MARKS_FOR_SYMBOLS:
		case UBLOCK_COMBINING_HALF_MARKS:
		case UBLOCK_HEBREW:
		case UBLOCK_ARABIC:
		case UBLOCK_ARABIC_EXTENDED_A:
		case UBLOCK_SYRIAC:
			return class_of(code) == CLASS_MARK;
		default:
			return false;
	}
}

static int32
base_of(int32 code)
{
	UErrorCode status = U_ZERO_ERROR;
	UScriptCode script = uscript_getScript(code, &status);
	UChar parts[MAX_FOLDED];

	if (is_accent(code))
		return 0;
	if ((script == USCRIPT_LATIN || script == USCRIPT_GREEK) &&
		unorm2_getDecomposition(folder(), code, parts, lengthof(parts), &status) > 1 &&
		is_accent(parts[1]))
		code = parts[0];
	for (size_t i = 0; i < lengthof(plain_letters); i++)
		if (plain_letters[i][0] == code)
			return plain_letters[i][1];
	return code;
}

Character
character_describe(int32 code)
{
	Character character = {.code = code, .base = base_of(code), .kind = class_of(code)};
	int form = u_getIntPropertyValue(code, UCHAR_DECOMPOSITION_TYPE);
	int32 folded[MAX_FOLDED];

	if (is_apostrophe(code) || code == ZERO_WIDTH_SPACE)
	{
		character.folded = code == ZERO_WIDTH_SPACE ? ' ' : '\'';
		character.solitary = true;
		return character;
	}
	character.folded = normalize(&code, 1, folded) == 1 ? folded[0] : 0;
	character.attaches = !unorm2_hasBoundaryBefore(folder(), code);
	character.solitary = code < 0x80 && character.kind == CLASS_SEPARATOR;
	character.symbol = (U_GET_GC_MASK(code) & (U_GC_SO_MASK | U_GC_SC_MASK)) ||
					   form == U_DT_FRACTION || form == U_DT_CIRCLE;
	character.unspaced = u_getIntPropertyValue(code, UCHAR_LINE_BREAK) == U_LB_COMPLEX_CONTEXT;
	return character;
}

int
fold_cluster(Bytes text, uint32 *offset, int32 *folded)
{
	int32 codes[MAX_CLUSTER];
	int count = 1;

	codes[0] = character_read(text, offset);

	Character first = *character_of(codes[0] > 0 ? codes[0] : ' ');

	while (!first.solitary && count < MAX_CLUSTER && *offset < text.length &&
		   IS_HIGHBIT_SET(text.data[*offset]))
	{
		uint32 next = *offset;
		int32 code = character_read(text, &next);

		if (code < 0 || !character_of(code)->attaches)
			break;
		codes[count++] = code;
		*offset = next;
	}
	if (count == 1 && first.folded != 0)
	{
		folded[0] = first.folded;
		return 1;
	}
	CHECK_FOR_INTERRUPTS();
	return normalize(codes, count, folded);
}

void
fold_text(Bytes text, StringInfo output)
{
	uint32 offset = 0;

	while (offset < text.length)
	{
		uint32 next = offset;
		int32 code = character_read(text, &next);
		int32 folded[MAX_FOLDED];

		if (code < 0x80 && (code < 0 || next == text.length || !IS_HIGHBIT_SET(text.data[next])))
		{
			while (offset < next)
				appendStringInfoCharMacro(output, pg_ascii_tolower(text.data[offset++]));
			continue;
		}
		for (int i = 0, count = fold_cluster(text, &offset, folded); i < count; i++)
		{
			char plain[U8_MAX_LENGTH];

			appendBinaryStringInfo(output, plain,
								   character_write_plain(character_of(folded[i]), plain));
		}
	}
}

uint32
clip_text(Bytes text, uint32 limit)
{
	if (text.length <= limit)
		return text.length;
	for (int back = 1; back < U8_MAX_LENGTH && limit > 0 && U8_IS_TRAIL(text.data[limit]); back++)
		limit--;
	return limit;
}
