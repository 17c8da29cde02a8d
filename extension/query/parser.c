/*
 * parser.c
 *		The grammar of KQL, by recursive descent.
 *
 * From the tightest: NOT, ONEAR, NEAR, XRANK, AND, OR, and terms side by side. A term without
 * words, such as "&", parses to NULL and is left out of whatever holds it. An error ends the
 * lexemes, so the descent unwinds by itself and lenient syntax can start again.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "query/lexer.h"
#include "query/parser.h"
#include "query/values.h"
#include "text/characters.h"

#define MAX_WORD_IDEOGRAPHS 4 /* a longer run of Chinese or Japanese is seldom one word */

typedef struct Parser
{
	Lexer lexer;
	const ParseOptions *options;
	Breaker *breaker;
	bool match_any;
	bool saw_operator;
	int words;	 /* and values, so far */
	int nesting; /* open parentheses and NOTs */
	int xranks;
	bool is_cut;
} Parser;

static Tree *parse_sequence(Parser *parser);
static Tree *parse_plain(Parser *parser, Bytes text);

static void
fail(Parser *parser, uint32 offset, const char *error)
{
	lexer_fail(&parser->lexer, ERRCODE_SYNTAX_ERROR, offset, error);
}

static void
check_limit(Parser *parser, bool holds, const char *error)
{
	if (!holds)
		lexer_fail(&parser->lexer, ERRCODE_PROGRAM_LIMIT_EXCEEDED, parser->lexer.current.start,
				   error);
}

static void
check_depth(Parser *parser, int depth)
{
	check_limit(parser, depth <= MAX_QUERY_DEPTH,
				"A query may nest at most " CppAsString2(MAX_QUERY_DEPTH) " levels.");
}

static void
check_words(Parser *parser)
{
	check_limit(
		parser, parser->words <= MAX_QUERY_WORDS && !parser->is_cut,
		"A query may have at most " CppAsString2(MAX_QUERY_WORDS) " words, synonyms included.");
}

static bool
consume(Parser *parser, LexemeKind kind)
{
	if (parser->lexer.current.kind != kind)
		return false;
	parser->saw_operator |= kind >= LEXEME_ALL;
	lexer_advance(&parser->lexer);
	return true;
}

static Tree *
wrap(TreeKind kind, Tree *child)
{
	if (child == NULL)
		return NULL;
	if (kind == TREE_NOT && child->kind == TREE_NOT)
		return child->first;

	Tree *tree = tree_create(kind);

	tree_add(tree, child);
	tree->has_words = kind == TREE_MUST && (child->has_words || child->is_noise);
	return tree;
}

static Tree *
weigh(Tree *tree, uint32 weight)
{
	if (tree != NULL && weight != UNIT_WEIGHT)
	{
		uint64 product = (uint64) tree->weight * weight / UNIT_WEIGHT;

		tree->weight = Min(Max(product, 1), MAX_TREE_WEIGHT);
		tree->has_words |= tree->is_noise;
		tree->is_noise = false;
	}
	return tree;
}

/* Terms side by side are a mere AND or OR, unless signs or restrictions say otherwise. */
static TreeKind
simplest_kind(const Tree *group)
{
	if (group->kind != TREE_ALL && group->kind != TREE_ANY)
		return group->kind;
	for (const Tree *child = group->first; child != NULL; child = child->next)
		if (child->kind == TREE_FIELD ||
			(group->kind == TREE_ANY && (child->kind == TREE_MUST || child->kind == TREE_NOT)))
			return group->kind;
	return group->kind == TREE_ALL ? TREE_AND : TREE_OR;
}

/* Applies the thesaurus to a group, drops its noise words if it has others, and flattens it. */
static Tree *
finish_group(Parser *parser, Tree *group, bool side_by_side)
{
	parser->is_cut |=
		!glossary_expand(parser->options->glossary, group, side_by_side, &parser->words);

	Tree *child = group->first;
	Tree *result = tree_create(simplest_kind(group));
	bool flattens = result->kind == TREE_AND || result->kind == TREE_OR;

	result->is_noise = result->is_expanded = true;
	for (const Tree *one = child; one != NULL; one = one->next)
	{
		result->has_words |= one->has_words;
		result->is_noise &= one->is_noise;
	}
	for (Tree *next; child != NULL; child = next)
	{
		next = child->next;
		if (child->is_noise && result->has_words)
			continue;
		if (child->kind == TREE_MUST && result->kind == TREE_AND)
			child = child->first;
		if (!flattens || child->kind != result->kind || child->weight != UNIT_WEIGHT)
			tree_add(result, child);
		else
			for (Tree *inner = child->first, *after; inner != NULL; inner = after)
			{
				after = inner->next;
				tree_add(result, inner);
			}
	}
	if (result->nchildren > 1)
		return result;
	return result->first && result->first->kind == TREE_MUST ? result->first->first : result->first;
}

static void
mark_noise(const Parser *parser, Tree *tree)
{
	Form form = tree->form;

	tree->is_noise = tree->kind == TREE_WORD && !form.quoted && !form.prefix && form.edits == 0 &&
					 glossary_is_noise(parser->options->glossary, tree->text);
	tree->has_words = !tree->is_noise;
}

/* A star inside a word or before one would be taken for a wildcard, and silently be none. */
static void
check_stars(Parser *parser, const Lexeme *term)
{
	Bytes text = term->text;

	if (term->form.quoted && term->name.length > 0 && term->comparison == COMPARE_EQUAL)
		return;
	for (uint32 i = 0; i < text.length && !parser->lexer.lenient; i++)
		if (text.data[i] == '*' && ((i > 0 && isalnum((uint8) text.data[i - 1])) ||
									(i + 1 < text.length && isalnum((uint8) text.data[i + 1]))))
			fail(parser, term->start, "A star works only at the end of a word or a phrase.");
}

static Tree *
restrict_to_field(Parser *parser, const Lexeme *lexeme, Tree *values)
{
	if (lexeme->name.length == 0 || values == NULL)
		return values;

	Tree *field = wrap(TREE_FIELD, values);

	check_limit(parser, lexeme->name.length <= MAX_VALUE_BYTES,
				"A name may have at most " CppAsString2(MAX_VALUE_BYTES) " bytes.");
	field->text = lexeme->name;
	field->comparison = lexeme->comparison;
	field->lenient = parser->lexer.lenient;
	return field;
}

static bool
is_ideograph(Bytes word)
{
	uint32 offset = 0;

	return IS_HIGHBIT_SET(word.data[0]) &&
		   character_of(character_read(word, &offset))->kind == CLASS_IDEOGRAPH;
}

/* Whether the current term is a question that someone typed in a script without spaces. */
static bool
is_sentence(const Parser *parser, const Tree *phrase)
{
	const Lexeme *term = &parser->lexer.current;
	int count = 0;

	if (!parser->match_any || !parser->lexer.lenient || term->sign != 0 || term->form.quoted ||
		term->form.prefix || term->form.edits > 0)
		return false;
	for (const Tree *word = phrase->first; word != NULL; word = word->next)
		count += is_ideograph(word->text);
	return count > MAX_WORD_IDEOGRAPHS;
}

static Tree *
parse_term(Parser *parser)
{
	const Lexeme *term = &parser->lexer.current;
	Tree *tree;

	if (term->name.length > 0 || parser->lexer.in_field)
	{
		check_limit(parser, term->text.length <= MAX_VALUE_BYTES,
					"A value may have at most " CppAsString2(MAX_VALUE_BYTES) " bytes.");
		tree = tree_create(TREE_VALUE);
		tree->text = term->text;
		tree->form = term->form;
		if (value_names_interval(term->text))
			tree->today = date_text(parser->options->now);
	}
	else if ((tree = tree_of_text(parser->breaker, term->text, term->form)) != NULL)
	{
		check_stars(parser, term);
		mark_noise(parser, tree);
		if (is_sentence(parser, tree))
		{
			tree = weigh(parse_plain(parser, term->text), term->weight);
			lexer_advance(&parser->lexer);
			return tree;
		}
	}
	parser->words += tree != NULL ? Max(tree->nchildren, 1) : 0;
	check_words(parser);
	tree = restrict_to_field(parser, term, weigh(tree, term->weight));
	lexer_advance(&parser->lexer);
	return tree;
}

static Tree *
close_group(Parser *parser, Tree *tree, uint32 opening)
{
	tree = weigh(tree, parser->lexer.current.weight);
	if (!consume(parser, LEXEME_CLOSE))
		fail(parser, opening, "This parenthesis is never closed.");
	return tree;
}

static Tree *
parse_group(Parser *parser)
{
	Lexeme opening = parser->lexer.current;
	bool was_in_field = parser->lexer.in_field;

	parser->lexer.in_field |= opening.name.length > 0;
	check_depth(parser, ++parser->nesting);
	lexer_advance(&parser->lexer);
	if (parser->lexer.current.kind == LEXEME_CLOSE && !parser->lexer.lenient)
		fail(parser, opening.start, "These parentheses are empty.");

	Tree *tree = parse_sequence(parser);

	parser->nesting--;
	parser->lexer.in_field = was_in_field;
	return restrict_to_field(parser, &opening, close_group(parser, tree, opening.start));
}

static Tree *
apply_sign(char sign, Tree *tree)
{
	if (sign == '-')
		return wrap(TREE_NOT, tree);
	if (sign == '+' && tree != NULL && tree->is_noise)
	{
		tree->is_noise = false;
		tree->has_words = true;
	}
	return tree;
}

/* ALL, ANY, NONE or WORDS, and its terms. None of them is noise. */
static Tree *
parse_list(Parser *parser)
{
	Lexeme *current = &parser->lexer.current;
	LexemeKind kind = current->kind;
	uint32 start = current->start;
	Tree list = {.kind = kind == LEXEME_ALL		? TREE_AND
						 : kind == LEXEME_WORDS ? TREE_WORDS
												: TREE_OR};

	consume(parser, kind);
	parser->lexer.in_list = true;
	if (current->name.length > 0 || current->sign != 0 || !consume(parser, LEXEME_OPEN) ||
		current->kind != LEXEME_TERM)
		fail(parser, start, "This operator must be followed by words in parentheses.");
	while (current->kind == LEXEME_TERM)
	{
		char sign = current->sign == '-' && kind != LEXEME_WORDS ? '-' : '+';

		if (kind == LEXEME_WORDS && current->name.length > 0)
			fail(parser, current->start, "WORDS takes only words and phrases.");
		current->form.prefix &= kind != LEXEME_WORDS;
		tree_add(&list, apply_sign(sign, parse_term(parser)));
	}
	if (current->kind != LEXEME_CLOSE && current->kind != LEXEME_END)
		fail(parser, current->start, "A list holds only words and phrases.");
	parser->lexer.in_list = false;

	Tree *tree = close_group(parser, finish_group(parser, &list, false), start);

	return kind == LEXEME_NONE ? wrap(TREE_NOT, tree) : tree;
}

static Tree *
parse_operand(Parser *parser)
{
	const Lexeme *current = &parser->lexer.current;
	char sign = current->sign;
	Tree *tree;

	check_stack_depth();
	switch (current->kind)
	{
		case LEXEME_TERM:
			return apply_sign(sign, parse_term(parser));
		case LEXEME_OPEN:
			return apply_sign(sign, parse_group(parser));
		case LEXEME_ALL:
		case LEXEME_ANY:
		case LEXEME_NONE:
		case LEXEME_WORDS:
			return parse_list(parser);
		case LEXEME_NOT:
			check_depth(parser, ++parser->nesting);
			consume(parser, LEXEME_NOT);
			tree = wrap(TREE_NOT, parse_operand(parser));
			parser->nesting--;
			return tree;
		default:
			fail(parser, current->start, "A word, a phrase or a parenthesis is missing here.");
			return NULL;
	}
}

static Tree *
parse_proximity(Parser *parser, LexemeKind kind)
{
	Tree *left =
		kind == LEXEME_NEAR ? parse_proximity(parser, LEXEME_ONEAR) : parse_operand(parser);

	while (parser->lexer.current.kind == kind)
	{
		Tree *near = tree_create(kind == LEXEME_NEAR ? TREE_NEAR : TREE_ONEAR);
		uint32 start = parser->lexer.current.start;

		near->distance = parser->lexer.current.distance;
		near->has_words = !parser->lexer.in_field;
		consume(parser, kind);
		tree_add(near, left);
		tree_add(near, kind == LEXEME_NEAR ? parse_proximity(parser, LEXEME_ONEAR)
										   : parse_operand(parser));
		if (!near->is_span)
			fail(parser, start, "NEAR and ONEAR take only words, phrases and their alternatives.");
		check_depth(parser, near->depth);
		left = near->nchildren == 2 ? near : near->first;
	}
	return left;
}

/* A chain of them boosts its first operand. */
static Tree *
parse_xrank(Parser *parser)
{
	Tree *left = parse_proximity(parser, LEXEME_NEAR);

	while (parser->lexer.current.kind == LEXEME_XRANK)
	{
		Tree *tree = tree_create(TREE_XRANK);
		Xrank *xrank = palloc(sizeof(Xrank));
		const char *error = xrank_read(parser->lexer.current.text, xrank);
		uint32 start = parser->lexer.current.start;
		int count = ++parser->xranks;

		if (error != NULL || parser->lexer.in_field)
			fail(parser, start, error ? error : "XRANK may not stand inside a restriction.");
		check_limit(parser, count <= MAX_XRANKS,
					"A query may have XRANK at most " CppAsString2(MAX_XRANKS) " times.");
		consume(parser, LEXEME_XRANK);
		tree->xrank = xrank;
		tree->has_words = left != NULL && (left->has_words || left->is_noise);
		tree_add(tree, left);
		tree_add(tree, parse_proximity(parser, LEXEME_NEAR));
		if (parser->xranks > count)
			fail(parser, start, "What follows XRANK may not have another inside.");
		left = tree->nchildren == 2 ? tree : left;
	}
	return left;
}

static Tree *
parse_logic(Parser *parser, LexemeKind kind)
{
	Tree *operand = kind == LEXEME_OR ? parse_logic(parser, LEXEME_AND) : parse_xrank(parser);

	if (parser->lexer.current.kind != kind)
		return operand;

	Tree group = {.kind = kind == LEXEME_OR ? TREE_OR : TREE_AND};

	tree_add(&group, operand);
	while (consume(parser, kind))
		tree_add(&group, kind == LEXEME_OR ? parse_logic(parser, LEXEME_AND) : parse_xrank(parser));
	return finish_group(parser, &group, false);
}

static Tree *
parse_sequence(Parser *parser)
{
	const Lexeme *current = &parser->lexer.current;
	Tree group = {.kind = parser->match_any && !parser->lexer.in_field ? TREE_ANY : TREE_ALL};

	while (current->kind != LEXEME_END && current->kind != LEXEME_CLOSE)
	{
		bool required = current->sign == '+';
		Tree *tree = parse_logic(parser, LEXEME_OR);

		tree_add(&group, required ? wrap(TREE_MUST, tree) : tree);
	}
	return finish_group(parser, &group, true);
}

static Tree *
parse_kql(Parser *parser, Bytes text, bool match_any)
{
	parser->lexer = (Lexer){.text = text, .lenient = parser->options->syntax != SYNTAX_STRICT};
	parser->match_any = match_any;
	parser->words = parser->xranks = 0;
	check_limit(parser, text.length <= MAX_QUERY_BYTES, "A query may have at most 1 MB.");
	lexer_advance(&parser->lexer);

	Tree *tree = parse_sequence(parser);

	if (parser->lexer.current.kind == LEXEME_CLOSE)
		fail(parser, parser->lexer.current.start, "This parenthesis was never opened.");
	check_depth(parser, tree != NULL ? tree->depth : 0);
	check_words(parser);

	/* Any operator makes terms side by side mean AND. */
	return match_any && parser->saw_operator ? parse_kql(parser, text, false) : tree;
}

static Tree *
copy_word(const Tree *word)
{
	return memcpy(palloc(sizeof(Tree)), word, sizeof(Tree));
}

/*
 * Adds a Chinese or Japanese character that follows another. Where all must match, the run is a
 * phrase. Where any may, it is most likely a sentence, so each character and each pair counts.
 */
static void
extend_run(Parser *parser, Tree *group, Tree *word)
{
	Tree *last = group->last;

	if (group->kind == TREE_OR)
	{
		Tree *pair = wrap(TREE_PHRASE, copy_word(last));

		tree_add(pair, copy_word(word));
		tree_add(group, pair);
		tree_add(group, word);
		parser->words += 2;
		return;
	}
	if (last->kind == TREE_WORD)
		*last = *wrap(TREE_PHRASE, copy_word(last));
	last->has_words = true;
	tree_add(last, word);
}

/* Words alone. In a query that was meant as KQL, its operators count as noise. */
static Tree *
parse_plain(Parser *parser, Bytes text)
{
	Tree group = {.kind = parser->options->match_any ? TREE_OR : TREE_AND};
	uint32 run_end = PG_UINT32_MAX;
	const Token *tokens;
	int count;

	parser->is_cut |= text.length > MAX_QUERY_BYTES;
	breaker_begin(parser->breaker, bytes_slice(text, 0, clip_text(text, MAX_QUERY_BYTES)));
	while ((count = breaker_next(parser->breaker, &tokens)) > 0)
	{
		for (const Token *token = tokens; token < tokens + count; token++)
		{
			Tree *word = tree_of_token(token, (Form){0});
			bool in_run = is_ideograph(token_plain(token));

			if (parser->words + (in_run ? 3 : 1) > MAX_QUERY_WORDS)
			{
				parser->is_cut = true;
				return finish_group(parser, &group, true);
			}
			parser->words++;
			mark_noise(parser, word);
			if (parser->options->syntax == SYNTAX_LENIENT &&
				lexer_operator(bytes_slice(text, token->start, token->end)) != LEXEME_TERM)
			{
				word->is_noise = true;
				word->has_words = false;
			}
			if (in_run && token->start == run_end)
				extend_run(parser, &group, word);
			else
				tree_add(&group, word);
			run_end = in_run ? token->end : PG_UINT32_MAX;
		}
	}
	return finish_group(parser, &group, true);
}

static void
report_error(const Lexer *lexer)
{
	int position = 1;

	for (uint32 offset = 0; offset < lexer->error_offset; position++)
		character_read(lexer->text, &offset);
	ereport(ERROR, errcode(lexer->error_code),
			lexer->error_code == ERRCODE_SYNTAX_ERROR
				? errmsg("syntax error in query at position %d", position)
				: errmsg("query is too large at position %d", position),
			errdetail("%s", lexer->error),
			lexer->error_code == ERRCODE_SYNTAX_ERROR
				? errhint("Use syntax => 'lenient' for text that people type.")
				: 0);
}

ParsedQuery
query_parse(Bytes text, const ParseOptions *options)
{
	Parser parser = {.options = options, .breaker = breaker_borrow()};
	ParsedQuery query = {.language = options->language};

	if (options->syntax != SYNTAX_PLAIN)
		query.tree = parse_kql(&parser, text, options->match_any);
	if (parser.lexer.error != NULL && options->syntax == SYNTAX_STRICT)
		report_error(&parser.lexer);
	if (parser.lexer.error != NULL || options->syntax == SYNTAX_PLAIN)
	{
		parser.words = parser.is_cut = 0;
		query.tree = parse_plain(&parser, text);
		query.is_cut = parser.is_cut;
	}
	return query;
}
