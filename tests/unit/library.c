/*
 * library.c
 *		Random rows, segments and queries, for the engine's tests and fuzz targets.
 */
#include "postgres.h"

#include "engine/inverter.h"
#include "library.h"
#include "query/terms.h"
#include "sample.h"
#include "shim.h"

static const Schema schema = {
	.count = LIBRARY_COLUMNS,
	.types = {FIELD_WORDS, FIELD_WORDS, FIELD_KEYWORD, FIELD_INTEGER},
	.names = {"title", "body", "tag", "size"},
};

const Layout *
library_layout(void)
{
	static Layout layout = {
		LIBRARY_COLUMNS, {COLUMN_WORDS, COLUMN_WORDS, COLUMN_VALUE, COLUMN_NUMBER}, 1};

	layout.languages[0] = language_find("english");
	return &layout;
}

static void
append_word(StringInfo out)
{
	static const char *const roots[] = {"walk",	  "paint", "cafe", "café",
										"résumé", "resum", "talk", "incomprehensibilit"};
	static const char *const endings[] = {"", "", "s", "ed", "ing", "ée"};
	static const char *const others[] = {
		"nonwalking", "find",	 "found",	   "ran", "run",  "haus", "häuser", "tür",
		"haustür",	  "türhaus", "häuserhaus", "בית", "בבית", "הבית", "كتاب",	"الكتاب"};
	uint32 rank = random_below(1U << random_below(12));

	if (random_below(8) == 0)
	{
		appendStringInfoString(out, random_item(others));
		return;
	}
	if (rank >= lengthof(roots))
		appendStringInfo(out, "%c%c%c", 'b' + rank / 400, 'b' + rank / 20 % 20, 'b' + rank % 20);
	appendStringInfo(out, "%s%s", roots[rank % lengthof(roots)], random_item(endings));
}

static Bytes
random_text(uint32 most)
{
	StringInfoData out;

	initStringInfo(&out);
	for (uint32 n = random_below(random_below(50) == 0 ? 20 * most : most); n > 0; n--)
	{
		append_word(&out);
		appendStringInfoChar(&out, ' ');
	}

	Bytes text = {pstrdup(out.data), out.len};

	pfree(out.data);
	return text;
}

static Bytes
tag_terms(uint32 number)
{
	char *name = psprintf("Tag%u", number);
	Bytes value = {name, strlen(name)};
	StringInfoData terms;
	StringInfoData buffer;

	initStringInfo(&terms);
	initStringInfo(&buffer);
	row_add_term(&terms, term_of_bytes(&buffer, SPACE_VALUE, (Bytes){"", 0}, value), 0);
	row_add_term(&terms, term_of_folded(&buffer, (Bytes){"", 0}, value), 0);
	return (Bytes){terms.data, terms.len};
}

Row *
library_rows(uint32 count, uint32 words)
{
	Row *rows = palloc(count * sizeof(Row));
	Bytes tags[40];

	for (uint32 i = 0; i < lengthof(tags); i++)
		tags[i] = tag_terms(i);
	for (uint32 i = 0; i < count; i++)
	{
		/* Later rows are longer, and have larger sizes, so that segments and windows differ. */
		rows[i][TITLE] = (ColumnValue){random_below(10) == 0, 0, random_text(4)};
		rows[i][BODY] =
			(ColumnValue){random_below(50) == 0, 0, random_text(words + words * i / count)};
		rows[i][TAG] = (ColumnValue){random_below(10) == 0, 0, random_item(tags)};
		rows[i][SIZE] =
			(ColumnValue){random_below(10) == 0, (int64) i / 50 + random_below(100) - 50};
	}
	return rows;
}

Sink *
library_write(const Row *rows, uint32 from, uint32 to, uint32 page_size)
{
	Inverter *inverter = inverter_create(library_layout());
	Sink *sink = memory_sink_create("library", page_size);

	for (uint32 i = from; i < to; i++)
		inverter_add(inverter, i, rows[i]);
	inverter_write(inverter, sink, false);
	inverter_free(inverter);
	return sink;
}

Segment *
library_open(Sink *sink)
{
	return segment_open(sink->read_back(sink), library_layout());
}

/* In a form, W is a word, N a small number, and Q any query. */
static void
append_query(StringInfo out, int depth)
{
	static const char *const leaves[] = {"W",
										 "W",
										 "W",
										 "W",
										 "W",
										 "W^N1",
										 "\"W\"",
										 "\"W W\"",
										 "\"W W W\"",
										 "\"W wal*\"",
										 "W*",
										 "bb*",
										 "b*",
										 "body:b*",
										 "body:bb*",
										 "body:W*",
										 "body:W~2",
										 "W~1",
										 "W~2",
										 "title:W",
										 "body:\"W W\"",
										 "title=\"W\"",
										 "tag:tagN",
										 "tag:tagN*",
										 "size>N0",
										 "size:N",
										 "size:N..N00",
										 "title:*",
										 "WORDS(W W)",
										 "(W NEAR(N) W)",
										 "(\"W W\" ONEAR(N) ANY(W W))"};
	static const char *const joins[] = {
		"Q Q",
		"(Q) XRANK(cb=N rb=0.N pb=N n=N) (size>N0 OR W)",
		"(Q) XRANK(cb=-N avgb=N stdb=N nb=N pb=-0.N) W XRANK(cb=N) -W",
		"Q OR Q",
		"Q OR Q OR Q",
		"(Q) AND (Q)",
		"(Q) OR (Q Q)",
		"Q NOT (Q)",
		"NOT (Q)",
		"W OR W",
		"W OR W OR W OR W OR W OR W OR W OR W OR W OR W"};

	for (const char *form = depth == 0 || random_below(5) == 0 ? random_item(leaves)
															   : random_item(joins);
		 *form != '\0'; form++)
	{
		bool in_keyword = form[1] >= 'A' && form[1] <= 'Z';

		if (*form == 'Q')
			append_query(out, depth - 1);
		else if (*form == 'W' && !in_keyword)
			append_word(out);
		else if (*form == 'N' && !in_keyword)
			appendStringInfo(out, "%u", random_below(10));
		else
			appendStringInfoChar(out, *form);
	}
}

const char *
library_query(void)
{
	StringInfoData out;

	initStringInfo(&out);
	append_query(&out, (int) random_below(3));
	return out.data;
}

BoundQuery *
library_bind(const char *query, const char *language)
{
	return query_bind(sample_parse((Bytes){query, strlen(query)}, language, SYNTAX_STRICT, false),
					  &schema, -1);
}

static bool
sees_all(Visibility *self, int part, Range addresses, uint32 ndocs)
{
	return ((Hider *) self)->hide_every == 0;
}

static uint32
keep_seen(Visibility *self, int part, uint32 *docs, const int64 *addresses, uint32 n)
{
	uint32 kept = 0;

	for (uint32 i = 0; i < n; i++)
	{
		if (addresses[i] % ((Hider *) self)->hide_every != 0)
			docs[kept++] = docs[i];
	}
	return kept;
}

Hider
library_hider(int64 hide_every)
{
	return (Hider){{sees_all, keep_seen}, hide_every};
}
