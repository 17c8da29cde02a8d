/*
 * tree_text.c
 *		The canonical text form of a query, which is also how a forage.kql is stored.
 *
 *		english: (and solar^2 (phrase "wind" farm*) (not (field "size" > (value "10"))))
 *
 * It is not KQL, because reading it must not depend on settings, noise words or the word breaker.
 * The reader trusts nothing: whatever it accepts can be bound.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "query/condition.h"
#include "query/tree.h"

typedef struct Shape
{
	const char *name;
	int min_children;
	int max_children;
} Shape;

static const Shape shapes[] = {
	[TREE_WORD] = {"", 0, 0},
	[TREE_PHRASE] = {"phrase", 2, PG_INT32_MAX},
	[TREE_VALUE] = {"value", 0, 0},
	[TREE_FIELD] = {"field", 1, 1},
	[TREE_AND] = {"and", 2, PG_INT32_MAX},
	[TREE_OR] = {"or", 2, PG_INT32_MAX},
	[TREE_NOT] = {"not", 1, 1},
	[TREE_ALL] = {"all", 2, PG_INT32_MAX},
	[TREE_ANY] = {"any", 2, PG_INT32_MAX},
	[TREE_MUST] = {"must", 1, 1},
	[TREE_WORDS] = {"words", 2, PG_INT32_MAX},
	[TREE_NEAR] = {"near", 2, 2},
	[TREE_ONEAR] = {"onear", 2, 2},
	[TREE_XRANK] = {"xrank", 2, 2},
};

typedef struct Reader
{
	Bytes text;
	uint32 offset;
	int words; /* and values, so far */
	int xranks;
} Reader;

static void
write_string(Bytes string, StringInfo output)
{
	appendStringInfoString(output, " \"");
	for (uint32 i = 0; i < string.length; i++)
	{
		if (string.data[i] == '"')
			appendStringInfoChar(output, '"');
		appendStringInfoCharMacro(output, string.data[i]);
	}
	appendStringInfoChar(output, '"');
}

static void
write_arguments(const Tree *tree, StringInfo output)
{
	if (tree->kind == TREE_NEAR || tree->kind == TREE_ONEAR)
		appendStringInfo(output, " %d", tree->distance);
	else if (tree->kind == TREE_XRANK)
	{
		appendStringInfoString(output, " \"");
		xrank_write(tree->xrank, output);
		appendStringInfoChar(output, '"');
	}
	else if (tree->kind == TREE_FIELD)
	{
		appendStringInfoString(output, tree->lenient ? " lenient" : "");
		write_string(tree->text, output);
		appendStringInfo(output, " %s", comparison_symbol(tree->comparison));
	}
	else if (tree->kind == TREE_VALUE)
	{
		appendStringInfoString(output, tree->form.quoted ? " quoted" : "");
		write_string(tree->text, output);
		if (tree->today.length > 0)
			write_string(tree->today, output);
	}
}

static void
write_suffixes(const Tree *tree, StringInfo output)
{
	if (tree->form.prefix)
		appendStringInfoChar(output, '*');
	else if (tree->form.edits > 0)
		appendStringInfo(output, "~%d", tree->form.edits);
	if (tree->weight == UNIT_WEIGHT)
		return;
	appendStringInfo(output, "^%u", tree->weight / UNIT_WEIGHT);
	if (tree->weight % UNIT_WEIGHT != 0)
		appendStringInfoChar(output, '.');
	for (uint32 rest = tree->weight % UNIT_WEIGHT * 10; rest != 0; rest = rest % UNIT_WEIGHT * 10)
		appendStringInfoChar(output, (char) ('0' + rest / UNIT_WEIGHT));
}

static void
write_tree(const Tree *tree, StringInfo output)
{
	check_stack_depth();
	if (tree->kind == TREE_WORD && tree->form.quoted)
		write_string(tree->text, output);
	else if (tree->kind == TREE_WORD)
	{
		appendStringInfoCharMacro(output, ' ');
		appendBinaryStringInfo(output, tree->text.data, tree->text.length);
	}
	else
	{
		appendStringInfoString(output, " (");
		appendStringInfoString(output, shapes[tree->kind].name);
		write_arguments(tree, output);
		for (const Tree *child = tree->first; child != NULL; child = child->next)
			write_tree(child, output);
		appendStringInfoCharMacro(output, ')');
	}
	write_suffixes(tree, output);
}

void
query_write(ParsedQuery query, StringInfo output)
{
	appendStringInfoString(output, language_name(query.language));
	appendStringInfoCharMacro(output, ':');
	if (query.tree != NULL)
		write_tree(query.tree, output);
}

static inline void
require(const Reader *reader, bool holds, const char *expected)
{
	if (unlikely(!holds))
		ereport(ERROR, errcode(ERRCODE_INVALID_TEXT_REPRESENTATION),
				errmsg("invalid input syntax for type forage.kql"),
				errdetail("Expected %s near byte %u.", expected, reader->offset + 1),
				errhint("Use forage.query() to turn KQL into a forage.kql."));
}

static inline Bytes
rest_of(const Reader *reader)
{
	return bytes_slice(reader->text, reader->offset, reader->text.length);
}

static inline bool
skip(Reader *reader, const char *literal)
{
	bool found = bytes_begin_with(rest_of(reader), bytes_of_string(literal));

	reader->offset += found ? strlen(literal) : 0;
	return found;
}

/* Reads as many bytes as a folded word could have. */
static Bytes
read_name(Reader *reader)
{
	uint32 start = reader->offset;

	for (; reader->offset < reader->text.length; reader->offset++)
	{
		uint8 byte = reader->text.data[reader->offset];

		if (!((byte >= 'a' && byte <= 'z') || (byte >= '0' && byte <= '9') || byte >= 0x80 ||
			  byte == '\'' || byte == '.' || byte == '+' || byte == '#'))
			break;
	}
	return bytes_slice(reader->text, start, reader->offset);
}

static Bytes
read_string(Reader *reader)
{
	uint32 length = 0;
	char string[MAX_VALUE_BYTES];

	require(reader, skip(reader, " \""), "a string");
	while (!skip(reader, "\"") || bytes_begin_with(rest_of(reader), bytes_of_string("\"")))
	{
		require(reader, reader->offset < reader->text.length && length < sizeof(string),
				"a closing quote");
		string[length++] = reader->text.data[reader->offset++];
	}
	return bytes_copy((Bytes){string, length});
}

static int
read_integer(Reader *reader, int min, int max)
{
	uint32 start = reader->offset;
	int number = 0;

	while (reader->offset < reader->text.length && number <= max &&
		   isdigit((uint8) reader->text.data[reader->offset]))
		number = number * 10 + (reader->text.data[reader->offset++] - '0');
	require(reader, reader->offset > start && number >= min && number <= max, "a number in range");
	return number;
}

static Tree *
read_word(Reader *reader)
{
	Tree *word = tree_create(TREE_WORD);
	char plain[MAX_WORD_BYTES];

	word->form.quoted = skip(reader, "\"");
	word->text = read_name(reader);
	require(reader,
			word->text.length > 0 && word->text.length <= MAX_WORD_BYTES &&
				(!IS_HIGHBIT_SET(word->text.data[0]) ||
				 breaker_plain_form(word->text, plain).length > 0),
			"a word in lower case");
	require(reader, !word->form.quoted || skip(reader, "\""), "a closing quote");
	return word;
}

static Tree *
read_head(Reader *reader)
{
	Bytes name = read_name(reader);
	size_t kind = TREE_PHRASE;

	while (kind < lengthof(shapes) && !bytes_equal(name, bytes_of_string(shapes[kind].name)))
		kind++;
	require(reader, kind < lengthof(shapes), "an operator");

	Tree *tree = tree_create(kind);

	if (kind == TREE_NEAR || kind == TREE_ONEAR)
	{
		require(reader, skip(reader, " "), "a distance");
		tree->distance = read_integer(reader, 0, MAX_DISTANCE);
	}
	else if (kind == TREE_XRANK)
	{
		Xrank *xrank = palloc(sizeof(Xrank));

		require(reader, xrank_read(read_string(reader), xrank) == NULL, "parameters of XRANK");
		require(reader, ++reader->xranks <= MAX_XRANKS, "fewer XRANKs");
		tree->xrank = xrank;
	}
	else if (kind == TREE_FIELD)
	{
		tree->lenient = skip(reader, " lenient");
		tree->text = read_string(reader);

		int length = skip(reader, " ") ? comparison_read(rest_of(reader), &tree->comparison) : 0;

		require(reader, length > 0, "a comparison");
		reader->offset += length;
	}
	else if (kind == TREE_VALUE)
	{
		tree->form.quoted = skip(reader, " quoted");
		tree->text = read_string(reader);
		if (bytes_begin_with(rest_of(reader), bytes_of_string(" ")))
			tree->today = read_string(reader);
	}
	return tree;
}

static void
read_suffixes(Reader *reader, Tree *tree)
{
	if (tree->kind == TREE_WORD || tree->kind == TREE_VALUE)
	{
		require(reader, ++reader->words <= MAX_QUERY_WORDS, "fewer words");
		tree->form.prefix = skip(reader, "*");
		if (!tree->form.prefix && skip(reader, "~"))
			tree->form.edits = read_integer(reader, 1, MAX_EDITS);
	}
	if (skip(reader, "^"))
	{
		reader->offset += weight_read(rest_of(reader), &tree->weight);
		require(reader, tree->weight > 0 && tree->weight <= MAX_TREE_WEIGHT, "a weight in range");
	}
}

static Tree *
read_tree(Reader *reader, int depth, bool in_field)
{
	check_stack_depth();
	require(reader, depth <= MAX_QUERY_DEPTH, "less nesting");

	Tree *tree = skip(reader, "(") ? read_head(reader) : read_word(reader);
	TreeKind kind = tree->kind;

	if (in_field)
		require(reader, kind != TREE_WORD && kind != TREE_FIELD && kind != TREE_XRANK, "a value");
	else
		require(reader, kind != TREE_VALUE, "a field around the value");
	while (kind != TREE_WORD && !skip(reader, ")"))
	{
		require(reader, tree->nchildren < shapes[kind].max_children && skip(reader, " "),
				"a closing parenthesis");
		tree_add(tree, read_tree(reader, depth + 1, in_field || kind == TREE_FIELD));
		require(reader, kind != TREE_PHRASE || tree->last->kind == TREE_WORD, "a word");
	}
	require(reader, tree->nchildren >= shapes[kind].min_children, "another operand");
	if (kind == TREE_WORDS || kind == TREE_NEAR || kind == TREE_ONEAR)
		require(reader, tree->is_span, "operands that have positions");
	read_suffixes(reader, tree);
	return tree;
}

ParsedQuery
query_read(Bytes text)
{
	Reader reader = {.text = text};
	Bytes name = read_name(&reader);
	char terminated[NAMEDATALEN] = {0};
	ParsedQuery query = {0};

	memcpy(terminated, name.data, Min(name.length, sizeof(terminated) - 1));
	query.language = language_find(terminated);
	require(&reader, query.language != NULL && skip(&reader, ":"), "a language and a colon");
	if (skip(&reader, " "))
		query.tree = read_tree(&reader, 0, false);
	require(&reader, reader.offset == text.length, "the end");
	return query;
}
