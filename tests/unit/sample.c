/*
 * sample.c
 *		What the tests and fuzz targets of queries share.
 */
#include "postgres.h"

#include "query/matcher.h"
#include "query/snippet.h"
#include "query/terms.h"
#include "sample.h"

const Schema sample_schema = {
	.count = 12,
	.types = {FIELD_WORDS, FIELD_WORDS, FIELD_KEYWORD, FIELD_INTEGER, FIELD_FLOAT4, FIELD_FLOAT8,
			  FIELD_BOOLEAN, FIELD_DATE, FIELD_TIMESTAMP, FIELD_DECIMAL, FIELD_UUID, FIELD_JSON},
	.names = {"title", "body", "tag", "size", "ratio", "score", "open", "day", "modified", "price",
			  "id", "props"},
};

const ColumnKind sample_kinds[] = {COLUMN_WORDS,  COLUMN_WORDS,	 COLUMN_TERMS,	COLUMN_NUMBER,
								   COLUMN_NUMBER, COLUMN_NUMBER, COLUMN_NUMBER, COLUMN_NUMBER,
								   COLUMN_NUMBER, COLUMN_VALUE,	 COLUMN_VALUE,	COLUMN_TERMS};

ParsedQuery
sample_parse(Bytes text, const char *language, Syntax syntax, bool match_any)
{
	/* A term, and its synonyms. Those of "telly" replace it. */
	static const char *const thesaurus[][3] = {{"tv", "television", "small screen"},
											   {"new york", "nyc", "big apple"},
											   {"telly", "tv", "goggle-box"},
											   {"talks", "paint", "walk walk"},
											   {"paint walk", "cafe", "résumé"}};
	ParseOptions options = {language_find(language), syntax, match_any, SAMPLE_NOW};
	Glossary *glossary = glossary_create(options.language);

	glossary_add_default_noise(glossary);
	for (size_t i = 0; i < lengthof(thesaurus); i++)
		glossary_add_synonyms(
			glossary, bytes_of_string(thesaurus[i][0]),
			(Bytes[]){bytes_of_string(thesaurus[i][1]), bytes_of_string(thesaurus[i][2])}, 2,
			strcmp(thesaurus[i][0], "telly") == 0);
	options.glossary = glossary;
	return query_parse(text, &options);
}

Bytes
sample_text_form(ParsedQuery query)
{
	StringInfoData form;

	initStringInfo(&form);
	query_write(query, &form);
	return (Bytes){form.data, form.len};
}

static void
require(bool holds, const char *promise)
{
	if (holds)
		return;
	fprintf(stderr, "broken promise: %s\n", promise);
	abort();
}

static void
check_token(const Token *token, Bytes text, uint32 previous_start)
{
	char buffer[MAX_WORD_BYTES + TOKEN_SLACK];
	Bytes plain = token_plain(token);

	memcpy(buffer, token->plain, TOKEN_SLACK);
	require(previous_start <= token->start && token->start < token->end &&
				token->end <= text.length,
			"tokens are in order, inside the text");
	require(plain.length > 0 &&
				bytes_equal(breaker_plain_form(token_spelling(token), buffer), plain),
			"the plain form is that of the spelling");
	for (uint32 i = 0; i < plain.length; i++)
		require((uint8) plain.data[i] > ' ', "a word has no control character");
}

const char *
sample_words(Bytes text)
{
	Breaker *breaker = breaker_create();
	StringInfoData words;
	const Token *tokens;
	uint32 start = 0;

	initStringInfo(&words);
	breaker_begin(breaker, text);
	for (int count; (count = breaker_next(breaker, &tokens)) > 0;)
	{
		for (const Token *token = tokens; token < tokens + count; start = token++->start)
		{
			check_token(token, text, start);
			appendStringInfo(&words, "%s%.*s", words.len > 0 ? " " : "", token->plain_length,
							 token->plain);
			if (token->spelling != NULL)
				appendStringInfo(&words, "/%.*s", token->spelling_length, token->spelling);
		}
	}
	pfree(breaker);
	return words.data;
}

static bool
matches(const BoundQuery *query, Bytes text)
{
	Matcher *matcher = matcher_create(query, sample_schema.count, sample_kinds);
	ColumnValue row[MAX_COLUMNS] = {{.data = bytes_of_string("solar wind")}, {.data = text}};
	Bytes scope = bytes_of_string("a\001");
	StringInfoData terms, buffer;

	initStringInfo(&terms);
	initStringInfo(&buffer);
	row_add_term(&terms, term_of_bytes(&buffer, SPACE_WORD, scope, bytes_of_string("b")), 0);
	row_add_term(&terms, term_of_folded(&buffer, scope, text), 0);
	row[sample_schema.count - 1].data = (Bytes){terms.data, terms.len};
	matcher_read(matcher, row);

	bool first = matcher_matches(matcher);

	matcher_read(matcher, row);
	require(matcher_matches(matcher) == first, "a matcher forgets the row before");
	return first;
}

void
sample_exercise(ParsedQuery query, Bytes text)
{
	Bytes form = sample_text_form(query);
	ParsedQuery read = query_read(form);
	Schema open = sample_schema;
	StringInfoData snippet;

	require(bytes_equal(form, sample_text_form(read)), "the text form is canonical");

	BoundQuery *column = query_bind(read, &sample_schema, 1);

	require(matches(column, text) == matches(query_bind(query, &sample_schema, 1), text),
			"the text form keeps the meaning");
	initStringInfo(&snippet);
	snipper_write(snipper_create(column, 1), text, &snippet);
	for (const char *at = snippet.data; (at = strchr(at, '<')) != NULL; at++)
		require(strncmp(at, "<mark>", 6) == 0 || strncmp(at, "</mark>", 7) == 0,
				"a snippet has no tags but marks");
	open.open_keys = true;
	matches(query_bind(read, &open, -1), text);
	matches(query_bind(read, &sample_schema, -1), text);
}
