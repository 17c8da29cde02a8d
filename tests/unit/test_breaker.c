/*
 * test_breaker.c
 *		The words of texts in many scripts, and the agreement of the breaker's two paths.
 */
#include "postgres.h"

#include "sample.h"
#include "shim.h"
#include "text/characters.h"

static const char *const examples[][2] = {
	{"", ""},
	{" -- ... ", ""},
	{"The Quick, brown FOX.", "the quick brown fox"},
	{"security-trim Q3_budget.xlsx a/b", "security trim q3 budget xlsx a b"},
	{"cat's cat’s cats' 'quoted' O'Brien 1990's 5'11",
	 "cat's cat's cats quoted o'brien 1990's 5 11"},
	{"3.14 1.2.3 v1.2 a.1 1.a 1,000 end.", "3.14 1.2.3 v1.2 a 1 1 a 1 000 end"},
	{"C++ C#, F# c++17 a+b a++b page#top notepad++", "c++ c# f# c++ 17 a b a b page top notepad"},
	{"Café cafe\u0301 STRAßE ﬁnal Ｆｕｌｌ", "cafe/café cafe/café strasse final full"},
	{"Łódź Søren œuvre Việt İzmir", "lodz/łódź soren/søren oeuvre/œuvre viet/việt izmir/i̇zmir"},
	{"ΟΔΌΣ οδός", "οδοσ/οδόσ οδοσ/οδόσ"},
	{"мой Ёж за\u0301мок Україна", "мой еж/ёж замок/за\u0301мок україна"},
	{"हिन्दी किताब", "हिन्दी किताब"},
	{"שָׁלוֹם", "שלום/שָׁלוֹם"},
	{"أَحمد كتـاب", "احمد/أَحمد كتاب/كتـاب"},
	{"東京都に行く", "東 京 都 に 行 く"},
	{"ガラス ｶﾞラス カ\u3099ー", "ガ ラ ス ガ ラ ス ガ ー"},
	{"PostgreSQL数据库15版", "postgresql 数 据 库 15 版"},
	{"한국어 검색", "한국어 검색"},
	{"ฉันรักแมวของฉันabc", "ฉัน รัก แมว ของ ฉัน abc"},
	{"co\u00ADoperate one\u200Btwo", "cooperate one two"},
	{"Windows™ 1½ km² wait…now", "windows tm 1 1 2 km2 wait now"},
	{"a👩‍👩‍👧b \u0301c", "a b c"},
	{"bad\xFF\xC3word\xE2\x82", "bad word"},
};

/* Fullwidth forms fold to ASCII, but only the general path can read them. */
static Bytes
widen(Bytes text)
{
	char *wide = palloc(3 * text.length);

	for (uint32 i = 0; i < text.length; i++)
		character_write(text.data[i] == ' ' ? 0x3000 : text.data[i] + 0xFEE0, wide + 3 * i);
	return (Bytes){wide, 3 * text.length};
}

static const char *
offsets_of(Bytes text, int width)
{
	Breaker *breaker = breaker_create();
	StringInfoData offsets;
	const Token *tokens;

	initStringInfo(&offsets);
	breaker_begin(breaker, text);
	for (int count; (count = breaker_next(breaker, &tokens)) > 0;)
		for (int i = 0; i < count; i++)
			appendStringInfo(&offsets, "%u-%u ", tokens[i].start / width, tokens[i].end / width);
	return offsets.data;
}

static void
compare_paths(void *failures)
{
	static const char *const alphabets[] = {"aZ09'.+# ", "abcdefgHIJ12  .,", "a ", "a", "- ", NULL};
	uint32 length = random_below(10) == 0 ? random_below(6000) : random_below(200);
	const char *alphabet = NULL;
	char *data = palloc(length);

	for (uint32 i = 0; i < length; i++)
	{
		if (random_below(200) == 0 || i == 0)
			alphabet = random_item(alphabets);
		data[i] = alphabet ? alphabet[random_below(strlen(alphabet))] : ' ' + random_below(95);
	}

	Bytes text = {data, length};

	if (strcmp(sample_words(text), sample_words(widen(text))) != 0 ||
		strcmp(offsets_of(text, 1), offsets_of(widen(text), 3)) != 0)
		if (++*(int *) failures == 1)
			diag("%.*s", (int) length, data);
}

static Bytes
repeat(const char *part, int count, const char *end)
{
	StringInfoData text;

	initStringInfo(&text);
	for (int i = 0; i < count; i++)
		appendStringInfoString(&text, part);
	appendStringInfoString(&text, end);
	return (Bytes){text.data, text.len};
}

static void
test_long_words(void)
{
	const char *word = sample_words(repeat("é", 100000, "a"));

	ok(strlen(sample_words(repeat("x", 255, ""))) == 255, "a word of 255 bytes is whole");
	ok(strlen(word) <= MAX_WORD_BYTES, "a longer one is cut");
	is_string(sample_words(repeat("E", 100000, "A")), word, "and folds as any other");
	ok(strcmp(sample_words(repeat("e", 100000, "b")), word) != 0, "and differs by its end");
	is_string(sample_words(repeat("\u0301\u0316", 50000, " x")), "x", "marks alone are no word");
	is_string(sample_words(repeat("ฉันรักแมว", 1000, "ฉัน")), repeat("ฉัน รัก แมว ", 1000, "ฉัน").data,
			  "a long run of Thai breaks as a short one does");
}

static void
break_plane(void *plane)
{
	StringInfoData text;

	initStringInfo(&text);
	for (int32 code = *(int *) plane << 16; code >> 16 == *(int *) plane; code++)
	{
		char bytes[4];
		int length = character_write(code, bytes);

		appendStringInfo(&text, " %.*s a%.*s\u0301", length, bytes, length, bytes);

		/*
		 * The longest cluster begins with the ligature that folds to 18 characters. Surrogates are
		 * no characters.
		 */
		for (int i = 0; i < 40 && code >> 11 != 0x1B && character_of(code)->attaches; i++)
			appendStringInfo(&text, "%s%.*s", i == 0 ? "\uFDFA" : "", length, bytes);
	}
	sample_words((Bytes){text.data, text.len});
}

int
main(void)
{
	int failures = 0;

	for (size_t i = 0; i < lengthof(examples); i++)
		is_string(sample_words(bytes_of_string(examples[i][0])), examples[i][1], examples[i][1]);
	test_long_words();
	for (int i = 0; i < 5000; i++)
		failures += !shim_try(compare_paths, &failures);
	ok(failures == 0, "random ASCII has the words and offsets of its fullwidth form");
	for (int plane = 0; plane <= 2; plane++)
		if (!ok(shim_try(break_plane, &plane), "every character of plane %d gives sound tokens",
				plane))
			diag("%s", shim_error.message);
	return done_testing();
}
