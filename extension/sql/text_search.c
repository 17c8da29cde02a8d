/*
 * text_search.c
 *		The word breaker and the stemmers, as a parser and a template of PostgreSQL's text search.
 *
 * A tsvector must not change when a table does, so these have the default noise words.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "commands/defrem.h"
#include "tsearch/ts_public.h"
#include "utils/array.h"
#include "utils/builtins.h"

#include "sql/datum.h"
#include "sql/dictionaries.h"
#include "text/characters.h"

/* The numbers that PostgreSQL's own parser has for these, since its headline function is used. */
#define TOKEN_WORD 2
#define TOKEN_BLANK 12

#define MAX_TOKEN_BYTES 2000 /* PostgreSQL drops longer ones */

typedef struct TextParser
{
	Bytes text;
	Breaker *breaker;
	const Token *tokens; /* of the batch, not returned yet */
	int count;
	uint32 offset; /* the text before it is returned */
} TextParser;

typedef struct Stemmer
{
	Language *language;
	Glossary *glossary;
	Breaker *breaker;
	bool parts;
} Stemmer;

PG_FUNCTION_INFO_V1(forage_parser_start);
PG_FUNCTION_INFO_V1(forage_parser_next);
PG_FUNCTION_INFO_V1(forage_parser_end);
PG_FUNCTION_INFO_V1(forage_parser_types);
PG_FUNCTION_INFO_V1(forage_stemmer_init);
PG_FUNCTION_INFO_V1(forage_stemmer_lexize);
PG_FUNCTION_INFO_V1(forage_words);

Datum
forage_parser_start(PG_FUNCTION_ARGS)
{
	TextParser *parser = palloc(sizeof(TextParser));

	*parser = (TextParser){{PG_GETARG_POINTER(0), PG_GETARG_INT32(1)}, breaker_create()};
	breaker_begin(parser->breaker, parser->text);
	PG_RETURN_POINTER(parser);
}

/* The tokens cover the text. A character that folds to several words is one token. */
Datum
forage_parser_next(PG_FUNCTION_ARGS)
{
	TextParser *parser = (TextParser *) PG_GETARG_POINTER(0);
	uint32 start = parser->offset;

	for (;; parser->tokens++, parser->count--)
	{
		if (parser->count == 0)
			parser->count = breaker_next(parser->breaker, &parser->tokens);
		if (parser->count == 0 || parser->tokens->end > start)
			break;
	}

	uint32 next_word = parser->count > 0 ? parser->tokens->start : parser->text.length;
	bool is_blank = next_word > start || parser->count == 0;

	parser->offset =
		is_blank ? start + clip_text(bytes_slice(parser->text, start, next_word), MAX_TOKEN_BYTES)
				 : parser->tokens->end;
	*(const char **) PG_GETARG_POINTER(1) = parser->text.data + start;
	*(int *) PG_GETARG_POINTER(2) = (int) (parser->offset - start);
	PG_RETURN_INT32(parser->offset == start ? 0 : is_blank ? TOKEN_BLANK : TOKEN_WORD);
}

Datum
forage_parser_end(PG_FUNCTION_ARGS)
{
	TextParser *parser = (TextParser *) PG_GETARG_POINTER(0);

	pfree(parser->breaker);
	pfree(parser);
	PG_RETURN_VOID();
}

Datum
forage_parser_types(PG_FUNCTION_ARGS)
{
	LexDescr *types = palloc0(3 * sizeof(LexDescr));

	types[0] = (LexDescr){TOKEN_WORD, pstrdup("word"), pstrdup("Word or number")};
	types[1] = (LexDescr){TOKEN_BLANK, pstrdup("blank"), pstrdup("Spaces and punctuation")};
	PG_RETURN_POINTER(types);
}

Datum
forage_stemmer_init(PG_FUNCTION_ARGS)
{
	Stemmer *stemmer = palloc0(sizeof(Stemmer));
	bool drops_noise = true;
	ListCell *cell;

	foreach (cell, (List *) PG_GETARG_POINTER(0))
	{
		DefElem *option = lfirst(cell);

		if (strcmp(option->defname, "language") == 0)
			stemmer->language = language_named(defGetString(option));
		else if (strcmp(option->defname, "noise_words") == 0)
			drops_noise = defGetBoolean(option);
		else if (strcmp(option->defname, "parts") == 0)
			stemmer->parts = defGetBoolean(option);
		else
			ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
					errmsg("unrecognized parameter \"%s\"", option->defname),
					errhint("The parameters are language, noise_words and parts."));
	}
	if (stemmer->language == NULL)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("missing parameter \"language\""), errhint(LANGUAGE_HINT));
	stemmer->breaker = breaker_create();
	stemmer->glossary = glossary_create(stemmer->language);
	if (drops_noise)
		glossary_add_default_noise(stemmer->glossary);
	PG_RETURN_POINTER(stemmer);
}

/* Appends a word's lexemes, as alternatives, to an array that has room for MAX_STEMS more. */
static int
add_lexemes(const Stemmer *stemmer, const Token *token, TSLexeme *lexemes, int count)
{
	Stems stems;

	if (glossary_is_noise(stemmer->glossary, token_spelling(token)))
		return count;
	stems.count = 1;
	if (stemmer->parts)
		language_stems(stemmer->language, token_plain(token), &stems);
	stems.items[0] = language_stem(stemmer->language, token_spelling(token), stems.buffers[0]);
	for (int i = 0; i < stems.count; i++)
		lexemes[count + i] =
			(TSLexeme){.nvariant = i + 1,
					   .flags = i == 0 && count > 0 ? TSL_ADDPOS : 0,
					   .lexeme = pnstrdup(stems.items[i].data, stems.items[i].length)};
	return count + stems.count;
}

Datum
forage_stemmer_lexize(PG_FUNCTION_ARGS)
{
	const Stemmer *stemmer = (Stemmer *) PG_GETARG_POINTER(0);
	TSLexeme *lexemes = palloc(sizeof(TSLexeme));
	const Token *tokens;
	int nlexemes = 0;

	breaker_begin(stemmer->breaker, (Bytes){PG_GETARG_POINTER(1), PG_GETARG_INT32(2)});
	for (int count; (count = breaker_next(stemmer->breaker, &tokens)) > 0;)
	{
		lexemes = repalloc(lexemes, (nlexemes + (Size) count * MAX_STEMS + 1) * sizeof(TSLexeme));
		for (int i = 0; i < count; i++)
			nlexemes = add_lexemes(stemmer, &tokens[i], lexemes, nlexemes);
	}
	lexemes[nlexemes] = (TSLexeme){0};
	PG_RETURN_POINTER(lexemes);
}

Datum
forage_words(PG_FUNCTION_ARGS)
{
	ArrayBuildState *words = initArrayResult(TEXTOID, CurrentMemoryContext, false);
	Breaker *breaker = breaker_create();
	const Token *tokens;

	breaker_begin(breaker, bytes_of_datum(PG_GETARG_DATUM(0)));
	for (int count; (count = breaker_next(breaker, &tokens)) > 0;)
		for (int i = 0; i < count; i++)
			accumArrayResult(words, datum_of_bytes(token_spelling(&tokens[i])), false, TEXTOID,
							 CurrentMemoryContext);
	PG_RETURN_DATUM(makeArrayResult(words, CurrentMemoryContext));
}
