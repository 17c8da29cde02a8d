/*
 * matcher.c
 *		Testing one row against a condition.
 *
 * Each node knows its value in a row where nothing is found. A leaf that holds tells its parent,
 * which tells its own only if its value changes. So a row costs what it has of the query, however
 * long the query is. What a row changes is stamped with its number, and never cleared.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "query/finder.h"
#include "query/matcher.h"
#include "query/terms.h"

typedef struct Node
{
	const Condition *condition;
	struct Node *parent;
	struct Node *next; /* among the leaves that are not text */
	int clause;		   /* if it stands for one, outside the tree; else -1 */
	int idle;		   /* children that hold where nothing is found */
	uint64 row;		   /* the latest that changed it */
	int holding;	   /* children that hold in that row; for a leaf, 1 */
} Node;

/* The words of word columns, or those of one key of jsonb columns. */
typedef struct Source
{
	Bytes scope;
	uint32 columns;
	Finder *finder;
	struct Source *next;
} Source;

typedef struct Frequency
{
	uint64 row;
	uint32 count;
} Frequency;

struct Matcher
{
	int ncolumns;
	ColumnKind kinds[MAX_COLUMNS];
	uint32 columns; /* those that the query uses */
	Node *root;
	int nboosts;
	Node *boosts[MAX_XRANKS];
	Node *properties; /* the leaves that are not text */
	Source words;	  /* and after it, the keys */
	Breaker *breaker;
	StringInfoData term;
	Frequency *frequencies; /* by clause, then column */
	uint64 row;
	const ColumnValue *values;
	uint32 measured; /* the columns whose lengths are known */
	uint32 lengths[MAX_COLUMNS];
};

static bool
holds_with(const Node *node, int holding)
{
	if (node->condition->kind == CONDITION_AND)
		return holding == node->condition->nchildren;
	return (holding > 0) != (node->condition->kind == CONDITION_NOT);
}

static void
seek_text(Matcher *matcher, Node *node)
{
	const Condition *text = node->condition;
	Source *source = &matcher->words;

	CHECK_FOR_INTERRUPTS();
	while (source != NULL && !bytes_equal(source->scope, text->scope))
		source = source->next;
	if (source == NULL)
	{
		source = palloc(sizeof(Source));
		*source = (Source){text->scope, 0, finder_create(), matcher->words.next};
		matcher->words.next = source;
	}
	source->columns |= text->columns;
	matcher->columns |= text->columns;
	finder_add(source->finder, text->span, node);
}

static Node *
add_node(Matcher *matcher, const Condition *condition, Node *parent)
{
	Node *node = palloc(sizeof(Node));

	check_stack_depth();
	*node = (Node){.condition = condition, .parent = parent, .clause = -1};
	if (condition->kind == CONDITION_TEXT)
		seek_text(matcher, node);
	else if (condition->kind > CONDITION_TEXT)
	{
		node->next = matcher->properties;
		matcher->properties = node;
		matcher->columns |= (uint32) 1 << condition->column;
	}
	for (int i = 0; i < condition->nchildren; i++)
	{
		const Node *child = add_node(matcher, condition->children[i], node);

		node->idle += holds_with(child, child->idle);
	}
	return node;
}

Matcher *
matcher_create(const BoundQuery *query, int ncolumns, const ColumnKind *kinds)
{
	Matcher *matcher = palloc0(sizeof(Matcher));

	matcher->ncolumns = ncolumns;
	memcpy(matcher->kinds, kinds, ncolumns * sizeof(ColumnKind));
	matcher->words.finder = finder_create();
	matcher->breaker = breaker_create();
	initStringInfo(&matcher->term);
	matcher->frequencies = palloc0((Size) query->nclauses * ncolumns * sizeof(Frequency));
	matcher->root = add_node(matcher, query->condition, NULL);
	for (int i = 0; i < query->nclauses; i++)
		add_node(matcher, query->clauses[i].text, NULL)->clause = i;
	for (; matcher->nboosts < query->nboosts; matcher->nboosts++)
		matcher->boosts[matcher->nboosts] =
			add_node(matcher, query->boosts[matcher->nboosts].condition, NULL);
	return matcher;
}

static void
mark_found(const Matcher *matcher, Node *node)
{
	int change = node->row != matcher->row;

	for (; node != NULL && change != 0; node = node->parent)
	{
		if (node->row != matcher->row)
			node->holding = node->idle;
		node->row = matcher->row;

		bool held = holds_with(node, node->holding);

		node->holding += change;
		change = holds_with(node, node->holding) - held;
	}
}

static void
read_source(Matcher *matcher, const Source *source, int column)
{
	Bytes data = matcher->values[column].data;

	if (matcher->kinds[column] != COLUMN_WORDS)
		finder_read_terms(source->finder, data, source->scope);
	else
	{
		matcher->lengths[column] = finder_read_text(source->finder, matcher->breaker, data, false);
		matcher->measured |= (uint32) 1 << column;
	}
	for (const Sought *sought = finder_candidates(source->finder); sought; sought = sought->next)
	{
		Node *node = sought->owner;
		uint32 count = node->condition->columns >> column & 1;

		if (count == 0 || (count = finder_count(source->finder, sought)) == 0)
			continue;
		if (node->clause < 0)
			mark_found(matcher, node);
		else
			matcher->frequencies[node->clause * matcher->ncolumns + column] =
				(Frequency){matcher->row, count};
	}
}

static bool
is_within(const Condition *range, Bytes term)
{
	return bytes_compare(range->low, term) <= 0 && bytes_compare(term, range->high) < 0;
}

static bool
property_holds(Matcher *matcher, const Condition *condition)
{
	const ColumnValue *value = &matcher->values[condition->column];
	uint32 position;
	Bytes term;

	CHECK_FOR_INTERRUPTS();
	if (value->isnull || condition->kind == CONDITION_PRESENT)
		return !value->isnull;
	if (condition->kind == CONDITION_NUMBER)
		return condition->min <= value->number && value->number <= condition->max;
	if (matcher->kinds[condition->column] == COLUMN_WORDS)
		return is_within(
			condition, term_of_length(&matcher->term, matcher_length(matcher, condition->column)));
	for (Bytes terms = value->data; row_next_term(&terms, &term, &position);)
		if (is_within(condition, term))
			return true;
	return false;
}

void
matcher_read(Matcher *matcher, const ColumnValue *row)
{
	matcher->row++;
	matcher->values = row;
	matcher->measured = 0;
	for (const Source *source = &matcher->words; source != NULL; source = source->next)
		for (int column = 0; column < matcher->ncolumns; column++)
			if ((source->columns >> column & 1) && !row[column].isnull)
				read_source(matcher, source, column);
	for (Node *node = matcher->properties; node != NULL; node = node->next)
		if (property_holds(matcher, node->condition))
			mark_found(matcher, node);
}

static bool
root_holds(const Matcher *matcher, const Node *root)
{
	return holds_with(root, root->row == matcher->row ? root->holding : root->idle);
}

bool
matcher_matches(Matcher *matcher)
{
	return root_holds(matcher, matcher->root);
}

uint32
matcher_boosts(Matcher *matcher)
{
	uint32 holding = 0;

	for (int i = 0; i < matcher->nboosts; i++)
		holding |= (uint32) root_holds(matcher, matcher->boosts[i]) << i;
	return holding;
}

uint32
matcher_frequency(Matcher *matcher, int clause, int column)
{
	Frequency frequency = matcher->frequencies[clause * matcher->ncolumns + column];

	return frequency.row == matcher->row ? frequency.count : 0;
}

uint32
matcher_length(Matcher *matcher, int column)
{
	const Token *tokens;

	if (matcher->measured >> column & 1)
		return matcher->lengths[column];
	if (matcher->values[column].isnull)
		return 0;
	matcher->lengths[column] = 0;
	breaker_begin(matcher->breaker, matcher->values[column].data);
	for (int count; (count = breaker_next(matcher->breaker, &tokens)) > 0;)
		matcher->lengths[column] += count;
	matcher->measured |= (uint32) 1 << column;
	return matcher->lengths[column];
}
