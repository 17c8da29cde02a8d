/*
 * query_rules.c
 *		Holds each rule's condition, which is a query, against the text of the searcher's.
 */
#include "postgres.h"

#include "libpq/pqformat.h"
#include "miscadmin.h"

#include "query/snippet.h"
#include "search/configuration.h"
#include "search/query_rules.h"
#include "sql/datum.h"
#include "sql/kql.h"
#include "text/sentences.h"

typedef struct Rewriter
{
	Bytes query;
	const char *replacement;
	uint32 offset; /* the query before it is written */
	StringInfoData output;
} Rewriter;

static ConfigTable table = {"query_rules", "query_rules_in_order"};

static QueryRule *
read_rule(HeapTuple row, Language *language)
{
	QueryRule *rule = palloc(sizeof(QueryRule));
	Kql *condition = kql_parse(DatumGetTextPP(config_value(&table, row, "condition")),
							   language_name(language), NULL, "kql");

	*rule = (QueryRule){
		row,
		config_text(&table, row, "name"),
		config_text(&table, row, "scope"),
		config_text(&table, row, "replacement"),
		config_text(&table, row, "filter"),
		config_text(&table, row, "promote"),
		kql_bind(kql_from_argument(PointerGetDatum(condition), false), fields_of_text(), 0)};
	rule->matcher = matcher_create(rule->condition, 1, fields_of_text()->kinds);
	return rule;
}

static void *
read_rules(Language *language)
{
	List *rules = NIL;
	ListCell *cell;

	foreach (cell, table.rows)
		rules = lappend(rules, read_rule(lfirst(cell), language));
	return rules;
}

/* The length of the term that begins a text: up to a space that is outside quotes. */
static uint32
term_length(Bytes text)
{
	bool in_quotes = false;
	uint32 length = 0;

	for (; length < text.length && (in_quotes || !is_space(text.data[length])); length++)
		in_quotes ^= text.data[length] == '"';
	return length;
}

static bool
has_any_of(Bytes term, const char *marks)
{
	for (; *marks != '\0'; marks++)
	{
		if (memchr(term.data, *marks, term.length) != NULL)
			return true;
	}
	return false;
}

/* Whether a term asks for its words. Only a bare one can be replaced. */
static bool
asks_for_words(Bytes term, bool to_replace)
{
	while (term.length > 1 && strchr(",.?!", term.data[term.length - 1]) != NULL)
		term.length--;
	if (to_replace)
		return !has_any_of(term, "\"+-:=<>*~^/\\._@&,") &&
			   !bytes_begin_with(term, bytes_of_string("\u201C"));
	return term.data[0] == '"' || (term.data[0] != '-' && !has_any_of(term, ":=<>*~"));
}

/*
 * The query with spaces in place of its other terms. With operators or brackets, a word's part in
 * it is more than a rule can know, so nothing is left.
 */
static Bytes
words_asked_for(const text *query, bool to_replace)
{
	Bytes words = bytes_copy(bytes_of_datum(PointerGetDatum(query)));

	for (uint32 at = 0; at < words.length;)
	{
		Bytes term = bytes_slice(words, at, words.length);

		term.length = Max(term_length(term), 1);
		at += term.length;
		if (bytes_among(term, "AND OR NOT NEAR ONEAR") ||
			(term.data[0] != '"' && has_any_of(term, "()")))
			return bytes_slice(words, 0, 0);
		if (!is_space(term.data[0]) && !asks_for_words(term, to_replace))
			memset(unconstify(char *, term.data), ' ', term.length);
	}
	return words;
}

List *
query_rules_for(const Request *request)
{
	List *applying = NIL;
	ListCell *cell;

	if (config_rows(&table) == NIL || VARSIZE_ANY_EXHDR(request->query) > MAX_RULED_BYTES)
		return NIL;

	const List *rules = config_in_language(&table, kql_language(request->language), read_rules);
	ColumnValue words[] = {{.data = words_asked_for(request->query, false)},
						   {.data = words_asked_for(request->query, true)}};

	foreach (cell, rules)
	{
		QueryRule *rule = lfirst(cell);

		CHECK_FOR_INTERRUPTS();
		if (rule->scope != NULL &&
			(request->scope == NULL || strcmp(rule->scope, request->scope) != 0))
			continue;
		matcher_read(rule->matcher, &words[rule->replacement != NULL]);
		if (words[0].data.length > 0 && matcher_matches(rule->matcher) &&
			config_is_in_force(&table, rule->row))
			applying = lappend(applying, rule);
	}
	return applying;
}

static void
replace_words(uint32 start, uint32 end, void *state)
{
	Rewriter *rewriter = state;

	appendBinaryStringInfo(&rewriter->output, rewriter->query.data + rewriter->offset,
						   (int) (start - rewriter->offset));
	appendStringInfoString(&rewriter->output, rewriter->replacement);
	rewriter->offset = end;
}

static bool
has_words(const text *query)
{
	Breaker *breaker = breaker_create();
	const Token *tokens;

	breaker_begin(breaker, bytes_of_datum(PointerGetDatum(query)));
	return breaker_next(breaker, &tokens) > 0;
}

static const text *
rewrite(const QueryRule *rule, const text *query)
{
	Rewriter rewriter = {bytes_of_datum(PointerGetDatum(query)), rule->replacement};

	pq_begintypsend(&rewriter.output);
	snipper_locate(snipper_create(rule->condition, 0), words_asked_for(query, true), replace_words,
				   &rewriter);
	appendBinaryStringInfo(&rewriter.output, rewriter.query.data + rewriter.offset,
						   (int) (rewriter.query.length - rewriter.offset));
	return pq_endtypsend(&rewriter.output);
}

const text *
query_rules_rewrite(const List *rules, const Request *request)
{
	bool is_plain = request->syntax != NULL && pg_strcasecmp(request->syntax, "plain") == 0;
	const text *query = request->query;
	ListCell *cell;

	foreach (cell, rules)
	{
		const QueryRule *rule = lfirst(cell);

		if (rule->replacement == NULL || VARSIZE_ANY_EXHDR(query) > MAX_RULED_BYTES)
			continue;

		const text *rewritten = rewrite(rule, query);

		/* A query without words would find nothing. */
		if (has_words(rewritten))
			query = rewritten;
		else if (rule->filter != NULL && !is_plain)
			query = cstring_to_text(rule->filter);
	}
	return query;
}
