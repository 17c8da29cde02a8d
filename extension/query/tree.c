/*
 * tree.c
 *		Building the tree of a parsed query.
 */
#include "postgres.h"

#include "query/tree.h"

static const char *const comparison_symbols[] = {":", "=", "<>", "<=", ">=", "<", ">"};

Tree *
tree_create(TreeKind kind)
{
	Tree *tree = palloc(sizeof(Tree));

	*tree = (Tree){.kind = kind, .weight = UNIT_WEIGHT};
	tree->is_span = kind == TREE_WORD || kind == TREE_PHRASE || kind == TREE_VALUE ||
					kind == TREE_OR || kind == TREE_WORDS || kind == TREE_NEAR ||
					kind == TREE_ONEAR;
	return tree;
}

void
tree_add(Tree *parent, Tree *child)
{
	if (child == NULL)
		return;
	child->next = NULL;
	if (parent->nchildren++ == 0)
		parent->first = child;
	else
		parent->last->next = child;
	parent->last = child;
	parent->depth = Max(parent->depth, child->depth + 1);
	parent->is_span &= child->is_span;
}

Tree *
tree_of_token(const Token *token, Form form)
{
	Tree *word = tree_create(TREE_WORD);

	word->text = bytes_copy(token_spelling(token));
	word->form = form;
	return word;
}

Tree *
tree_of_text(Breaker *breaker, Bytes text, Form form)
{
	Tree *whole = NULL;
	Tree *word = NULL;
	const Token *tokens;
	int count;

	breaker_begin(breaker, text);
	while ((count = breaker_next(breaker, &tokens)) > 0)
	{
		for (int i = 0; i < count; i++)
		{
			if (word != NULL && whole == NULL)
				tree_add(whole = tree_create(TREE_PHRASE), word);
			word = tree_of_token(&tokens[i], (Form){.quoted = form.quoted});
			if (whole != NULL)
				tree_add(whole, word);
		}
	}
	if (word != NULL && (form.prefix || form.edits > 0))
		word->form = (Form){.prefix = form.prefix, .edits = form.edits};
	return whole != NULL ? whole : word;
}

const char *
comparison_symbol(Comparison comparison)
{
	return comparison_symbols[comparison];
}

int
comparison_read(Bytes text, Comparison *comparison)
{
	for (size_t i = 0; i < lengthof(comparison_symbols); i++)
	{
		Bytes symbol = bytes_of_string(comparison_symbols[i]);

		if (bytes_begin_with(text, symbol))
		{
			*comparison = i;
			return symbol.length;
		}
	}
	return 0;
}

uint32
weight_read(Bytes text, uint32 *weight)
{
	uint32 length = 0;
	uint32 whole = 0;

	for (; length < text.length && isdigit((uint8) text.data[length]); length++)
		whole = Min(whole * 10 + (text.data[length] - '0'), MAX_TREE_WEIGHT);
	*weight = whole * UNIT_WEIGHT;
	if (length + 1 < text.length && text.data[length] == '.' &&
		isdigit((uint8) text.data[length + 1]))
	{
		uint32 place = UNIT_WEIGHT;

		while (++length < text.length && isdigit((uint8) text.data[length]))
			*weight += (place /= 10) * (text.data[length] - '0');
	}
	return length;
}
