/*
 * test_matcher.c
 *		The matcher, spans and fuzzy patterns against their definitions, worked out by brute force.
 */
#include "postgres.h"

#include "query/fuzzy.h"
#include "query/matcher.h"
#include "sample.h"
#include "shim.h"

#define MAX_LENGTH 14

static const char *const vocabulary[] = {"cat", "cats", "cart", "act", "dog", "dogs", "x", "y"};

typedef struct Text
{
	int length;
	const char *words[MAX_LENGTH];
} Text;

/* Whether a span occurs from each position to each. */
typedef struct Extents
{
	bool has[MAX_LENGTH][MAX_LENGTH];
	int count;
} Extents;

static int
distance(const char *a, int m, const char *b, int n)
{
	int table[10][10];

	for (int i = 0; i <= m; i++)
	{
		for (int j = 0; j <= n; j++)
		{
			table[i][j] = i + j;
			if (i == 0 || j == 0)
				continue;
			table[i][j] = Min(Min(table[i - 1][j], table[i][j - 1]) + 1,
							  table[i - 1][j - 1] + (a[i - 1] != b[j - 1]));
			if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
				table[i][j] = Min(table[i][j], table[i - 2][j - 2] + 1);
		}
	}
	return table[m][n];
}

static bool
fits(const Pattern *pattern, Bytes word)
{
	char buffer[MAX_WORD_BYTES];

	if (pattern->kind == PATTERN_STEM)
		return bytes_equal(language_stem(pattern->language, word, buffer), pattern->stems[0]);
	if (pattern->kind == PATTERN_PREFIX)
		return bytes_begin_with(word, pattern->text);
	return distance(word.data, word.length, pattern->text.data, pattern->text.length) <=
		   pattern->edits;
}

static void
add_extent(Extents *extents, int first, int last)
{
	extents->count += !extents->has[first][last];
	extents->has[first][last] = true;
}

/* Tries every occurrence of one part with every occurrence of the other. */
static Extents
pair_up(const Span *span, const Extents *left, const Extents *right)
{
	Extents result = {0};

	for (int a = 0; a < MAX_LENGTH * MAX_LENGTH; a++)
	{
		int first = a / MAX_LENGTH, last = a % MAX_LENGTH;

		for (int b = 0; left->has[first][last] && b < MAX_LENGTH * MAX_LENGTH; b++)
		{
			int start = b / MAX_LENGTH, end = b % MAX_LENGTH;
			bool in_order = span->kind == SPAN_PHRASE || span->ordered;

			if (right->has[start][end] && (start > last || !in_order) &&
				Max(start - last, first - end) - 1 <= span->distance)
				add_extent(&result, Min(first, start), Max(last, end));
		}
	}
	return result;
}

static Extents
extents_of(const Span *span, const Text *text)
{
	Extents result = {0};

	for (int i = 0; span->kind == SPAN_WORD && i < text->length; i++)
		if (fits(&span->pattern, bytes_of_string(text->words[i])))
			add_extent(&result, i, i);
	for (int i = 0; i < span->nchildren; i++)
	{
		Extents part = extents_of(span->children[i], text);

		if (i > 0 && span->kind != SPAN_ANY)
			result = pair_up(span, &result, &part);
		else
			for (int a = 0; a < MAX_LENGTH * MAX_LENGTH; a++)
				if (part.has[a / MAX_LENGTH][a % MAX_LENGTH])
					add_extent(&result, a / MAX_LENGTH, a % MAX_LENGTH);
	}
	return result;
}

static bool
holds(const Condition *condition, const Text *texts)
{
	int holding = 0;

	for (int i = 0; i < 2; i++)
		if (condition->columns >> i & 1)
			holding += extents_of(condition->span, &texts[i]).count;
	for (int i = 0; i < condition->nchildren; i++)
		holding += holds(condition->children[i], texts);
	if (condition->kind == CONDITION_AND)
		return holding == condition->nchildren;
	return (holding > 0) != (condition->kind == CONDITION_NOT);
}

static const char *
random_word(void)
{
	static const char *const forms[] = {"%s", "%s", "%s", "\"%s\"", "%s*", "%s~", "%s~2"};

	return psprintf(random_item(forms), random_item(vocabulary));
}

static const char *
random_operand(void)
{
	static const char *const forms[] = {"%s", "\"%s %s\"", "%s-%s-%s", "WORDS(%s %s-%s)"};

	return psprintf(random_item(forms), random_item(vocabulary), random_item(vocabulary),
					random_item(vocabulary));
}

static const char *
random_query(int depth)
{
	static const char *const forms[] = {"(%s %s)", "(%s OR %s)", "(%s NOT %s)", "(NOT %s OR %s)"};
	const char *near = random_below(2) ? "NEAR" : "ONEAR";

	switch (random_below(depth > 0 ? 10 : 5))
	{
		case 0:
			return random_word();
		case 1:
			return psprintf("title:%s", random_word());
		case 2:
			return random_operand();
		case 3:
			return psprintf("(%s %s(%u) %s)", random_operand(), near, random_below(4),
							random_operand());
		case 4:
			return psprintf("(%s %s(%u) %s %s(%u) %s)", random_word(), near, random_below(4),
							random_word(), near, random_below(4), random_word());
		default:
			return psprintf(random_item(forms), random_query(depth - 1), random_query(depth - 1));
	}
}

static ColumnValue
random_text(Text *text)
{
	const char *joined = "";

	text->length = random_below(MAX_LENGTH + 1);
	for (int i = 0; i < text->length; i++)
		joined = psprintf("%s %s", joined, text->words[i] = random_item(vocabulary));
	return (ColumnValue){.isnull = text->length == 0, .data = bytes_of_string(joined)};
}

/* A prefix or a fuzzy word by itself counts as the most frequent of its words. */
static uint32
frequency_of(const Span *span, const Text *text)
{
	uint32 greatest = 0;

	if (span->kind != SPAN_WORD || !pattern_is_open(&span->pattern))
		return extents_of(span, text).count;
	for (int i = 0; i < text->length; i++)
	{
		uint32 count = 0;

		for (int j = 0; j < text->length; j++)
			count += strcmp(text->words[i], text->words[j]) == 0;
		if (fits(&span->pattern, bytes_of_string(text->words[i])))
			greatest = Max(greatest, count);
	}
	return greatest;
}

/* A proximity counts only nearest neighbours, so not every pair. */
static bool
counts_agree(Matcher *matcher, const BoundQuery *query, int column, const Text *text)
{
	for (int i = 0; i < query->nclauses; i++)
	{
		const Condition *clause = query->clauses[i].text;
		uint32 expected = clause->columns >> column & 1 ? frequency_of(clause->span, text) : 0;
		uint32 got = matcher_frequency(matcher, i, column);

		if (clause->span->kind == SPAN_NEAR ? got > expected || !got != !expected : got != expected)
			return false;
	}
	return matcher_length(matcher, column) == (uint32) text->length;
}

static void
try_query(void *matches)
{
	const char *kql = random_query(3);
	ParsedQuery parsed = sample_parse(bytes_of_string(kql), "en", SYNTAX_STRICT, false);
	const BoundQuery *query = query_bind(parsed, &sample_schema, -1);
	Matcher *matcher = matcher_create(query, 2, sample_kinds);

	for (int i = 0; i < 10; i++)
	{
		Text texts[2];
		ColumnValue row[] = {random_text(&texts[0]), random_text(&texts[1])};

		matcher_read(matcher, row);
		*(int *) matches += matcher_matches(matcher);
		if (matcher_matches(matcher) != holds(query->condition, texts) ||
			!counts_agree(matcher, query, 0, &texts[0]) ||
			!counts_agree(matcher, query, 1, &texts[1]))
			elog(ERROR, "%s |%s |%s", kql, row[0].data.data, row[1].data.data);
	}
}

static bool
fuzzy_agrees(void)
{
	char words[3][9] = {0};
	char buffer[FUZZY_BYTES];
	Fuzzy fuzzy;

	for (int i = 0; i < 3; i++)
		for (int j = random_below(8); j >= 0; j--)
			words[i][j] = "abd"[random_below(3)];

	Pattern pattern = {PATTERN_FUZZY, bytes_of_string(words[0]), 1 + random_below(MAX_EDITS)};
	Bytes word = bytes_of_string(words[1]);
	Bytes other = bytes_of_string(words[2]);

	fuzzy_begin(&fuzzy, &pattern);
	if (fuzzy_matches(&fuzzy, word) != fits(&pattern, word))
		return false;

	/* No word that is skipped is near. */
	if (!fits(&pattern, word) && bytes_compare(other, fuzzy_skip(&fuzzy, word, buffer)) < 0 &&
		bytes_compare(word, other) < 0 && fits(&pattern, other))
		return false;
	return fuzzy_matches(&fuzzy, other) == fits(&pattern, other);
}

static void
test_long_text(void)
{
	ParsedQuery parsed = sample_parse(bytes_of_string("last-words"), "fr", SYNTAX_STRICT, false);
	Matcher *matcher = matcher_create(query_bind(parsed, &sample_schema, 0), 1, sample_kinds);
	StringInfoData text;

	initStringInfo(&text);
	for (int i = 0; i < 500000; i++)
		appendStringInfo(&text, "w%d ", i);
	appendStringInfoString(&text, "last words");

	Size before = shim_peak = shim_allocated;

	matcher_read(matcher, &(ColumnValue){.data = {text.data, text.len}});
	ok(matcher_matches(matcher), "a phrase is found after half a million distinct words");
	ok(shim_peak - before < 10000000, "in bounded memory");
}

int
main(void)
{
	int matches = 0;
	bool agrees = true;

	for (int i = 0; i < 2000 && agrees; i++)
		agrees = shim_try(try_query, &matches);
	if (!ok(agrees, "random queries match and count as brute force does"))
		diag("%s", shim_error.message);
	ok(matches > 5000 && matches < 15000, "and they neither all match nor all fail");

	agrees = true;
	for (int i = 0; i < 200000; i++)
		agrees &= fuzzy_agrees();
	ok(agrees, "fuzzy patterns and their dead ends follow the edit distance");
	test_long_text();
	return done_testing();
}
