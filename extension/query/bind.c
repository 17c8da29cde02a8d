/*
 * bind.c
 *		Binding a query to columns.
 *
 * A value without words binds to NULL, and is left out of whatever holds it. Below a NOT the weight
 * is zero, so that nothing there becomes a clause.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "query/bind.h"
#include "query/clauses.h"

/* Nested weights multiply, and must stay well within a float. */
#define MIN_TOTAL_WEIGHT 1e-6
#define MAX_TOTAL_WEIGHT 1e6

typedef struct Binder
{
	Language *language;
	const Schema *schema; /* NULL if no name is a field */
	Target free_text;
	Clauses clauses;
	int nboosts;
	Boost *boosts;
	const Tree *misfit; /* the first part of the current restriction that does not fit */
} Binder;

/* A restriction among terms side by side, to be ORed with those on the same field. */
typedef struct Alternative
{
	Target target;
	Condition *condition;
	int order;
} Alternative;

static Condition *bind_tree(Binder *binder, const Tree *tree, const Target *target, double weight);

static double
weight_of(const Tree *tree, double outer)
{
	return outer > 0
			   ? Min(Max(outer * tree->weight / UNIT_WEIGHT, MIN_TOTAL_WEIGHT), MAX_TOTAL_WEIGHT)
			   : 0;
}

static void
set_pattern(const Binder *binder, const Tree *word, bool has_stems, Pattern *pattern)
{
	char buffer[MAX_WORD_BYTES];
	Bytes plain = breaker_plain_form(word->text, buffer);
	bool has_accents = !bytes_equal(plain, word->text);

	pattern->text = has_accents ? bytes_copy(plain) : word->text;
	pattern->edits = word->form.edits;
	if (word->form.prefix || word->form.edits > 0)
		pattern->kind = word->form.prefix ? PATTERN_PREFIX : PATTERN_FUZZY;
	else if (has_stems && !word->form.quoted && language_has_stems(binder->language))
	{
		pattern->kind = PATTERN_STEM;
		pattern->language = binder->language;
		pattern->stems[0] = bytes_copy(language_stem(binder->language, pattern->text, buffer));
		pattern->nstems = 1;
		if (!has_accents)
			return;

		Bytes stem = language_stem(binder->language, word->text, buffer);

		if (!bytes_equal(stem, pattern->stems[0]))
			pattern->stems[pattern->nstems++] = bytes_copy(stem);
	}
}

static Span *
bind_span(Binder *binder, const Tree *tree, bool has_stems)
{
	check_stack_depth();
	CHECK_FOR_INTERRUPTS();
	if (tree->kind == TREE_VALUE &&
		(tree = tree_of_text(breaker_borrow(), tree->text, tree->form)) == NULL)
		return NULL;

	Span *span = palloc0(sizeof(Span) + tree->nchildren * sizeof(Span *));

	if (tree->kind == TREE_WORD)
	{
		set_pattern(binder, tree, has_stems, &span->pattern);
		return span;
	}
	span->kind = tree->kind == TREE_PHRASE ? SPAN_PHRASE : SPAN_ANY;
	if (tree->kind == TREE_NEAR || tree->kind == TREE_ONEAR)
		span->kind = SPAN_NEAR;
	span->distance = tree->distance;
	span->ordered = tree->kind == TREE_ONEAR;
	span->children = (Span **) (span + 1);
	for (const Tree *child = tree->first; child != NULL; child = child->next)
		if ((span->children[span->nchildren] = bind_span(binder, child, has_stems)) != NULL)
			span->nchildren++;
	return span->nchildren > 1 ? span : span->children[0];
}

static bool
takes_words(const Target *target)
{
	return target->comparison == COMPARE_CONTAINS &&
		   (target->type == FIELD_WORDS || target->type == FIELD_JSON);
}

static Condition *
bind_words(Binder *binder, const Tree *tree, const Target *target, double weight)
{
	bool is_column = target->type == FIELD_WORDS;
	Span *span = bind_span(binder, tree, is_column && target->comparison == COMPARE_CONTAINS);

	if (span == NULL)
		return NULL;
	if (target->columns == 0)
		return condition_create(CONDITION_OR, 0);
	return clauses_add(&binder->clauses, span, target->columns, target->scope,
					   is_column ? weight : 0);
}

static Condition *
note_misfit(Binder *binder, const Tree *tree)
{
	if (binder->misfit == NULL)
		binder->misfit = tree;
	return NULL;
}

static Condition *
bind_value(Binder *binder, const Tree *value, const Target *target, double weight)
{
	Condition *parts[2] = {0};

	if (target == &binder->free_text)
		return bind_words(binder, value, target, weight);
	parts[0] = restriction_condition(target, value);
	if (takes_words(target))
	{
		parts[1] = bind_words(binder, value, target, weight);
		return condition_join(CONDITION_OR, parts, 2);
	}
	if (parts[0] != NULL || target->type != FIELD_WORDS || target->comparison != COMPARE_EQUAL)
		return parts[0] != NULL ? parts[0] : note_misfit(binder, value);

	/* A word column equals a phrase if it has that phrase and no more words. */
	parts[0] = bind_words(binder, value, target, weight);
	parts[1] = restriction_length(target, parts[0] ? Max(parts[0]->span->nchildren, 1) : 0);
	return condition_join(CONDITION_AND, parts, 2);
}

/* NULL if the restriction is to be read as free text. */
static Condition *
bind_restriction(Binder *binder, const Tree *field, Target *target, double weight)
{
	bool negated = field->comparison == COMPARE_NOT_EQUAL;

	if (binder->schema == NULL || !restriction_target(binder->schema, field, target))
		return NULL;
	binder->misfit = NULL;

	Condition *condition = bind_tree(binder, field->first, target, negated ? 0 : weight);

	if (binder->misfit != NULL && !field->lenient && !binder->schema->forgiving)
		restriction_refuse(target, field, binder->misfit);
	if (binder->misfit != NULL)
		return NULL;
	if (condition == NULL)
		condition = condition_create(CONDITION_OR, 0);
	return negated ? condition_not(condition) : condition;
}

/* Reads name:value as the one token that it is, and name:"value" or name:(values) as two. */
static Condition *
bind_as_free_text(Binder *binder, const Tree *field, double weight)
{
	Tree name = {.kind = TREE_VALUE, .text = field->text};
	const Tree *value = field->first;
	Condition *parts[2];

	if (value->kind == TREE_VALUE && !value->form.quoted && value->text.length > 0)
	{
		name.text = bytes_of_string(psprintf("%.*s %.*s", (int) name.text.length, name.text.data,
											 (int) value->text.length, value->text.data));
		name.form = value->form;
		return bind_words(binder, &name, &binder->free_text, weight_of(value, weight));
	}
	parts[0] = bind_words(binder, &name, &binder->free_text, weight);
	parts[1] = bind_tree(binder, value, &binder->free_text, weight);
	return clauses_join(CONDITION_AND, parts, 2);
}

static int
compare_targets(const Target *a, const Target *b)
{
	return a->columns != b->columns ? (a->columns > b->columns) - (a->columns < b->columns)
									: bytes_compare(a->scope, b->scope);
}

static int
compare_alternatives(const void *left, const void *right)
{
	const Alternative *a = left, *b = right;
	int order = compare_targets(&a->target, &b->target);

	return order != 0 ? order : a->order - b->order;
}

/* Puts the OR of the restrictions on each field in the place of the first of them. */
static void
join_alternatives(Alternative *alternatives, int count, Condition **required)
{
	Condition **parts = palloc(count * sizeof(Condition *));

	qsort(alternatives, count, sizeof(Alternative), compare_alternatives);
	for (int first = 0, end = 0; first < count; first = end)
	{
		while (end < count &&
			   !compare_targets(&alternatives[first].target, &alternatives[end].target))
		{
			parts[end] = alternatives[end].condition;
			end++;
		}
		required[alternatives[first].order] =
			clauses_join(CONDITION_OR, parts + first, end - first);
	}
}

/* Terms side by side. Restrictions and signed terms always apply; of the rest, all or any. */
static Condition *
bind_sequence(Binder *binder, const Tree *tree, const Target *target, double weight)
{
	int count = tree->nchildren;
	Condition **required = palloc0((2 * count + 1) * sizeof(Condition *));
	Condition **plain = tree->kind == TREE_ANY ? required + count + 1 : required;
	Alternative *alternatives = palloc(count * sizeof(Alternative));
	int nalternatives = 0;
	bool has_must = false;
	int i = 0;

	for (const Tree *child = tree->first; child != NULL; child = child->next, i++)
	{
		Alternative *one = &alternatives[nalternatives];
		bool is_signed = child->kind == TREE_MUST || child->kind == TREE_NOT;

		has_must |= child->kind == TREE_MUST;
		one->order = i;
		if (child->kind != TREE_FIELD)
			(is_signed ? required : plain)[i] = bind_tree(binder, child, target, weight);
		else if (!(one->condition =
					   bind_restriction(binder, child, &one->target, weight_of(child, weight))))
			plain[i] = bind_as_free_text(binder, child, weight_of(child, weight));
		else if (child->comparison <= COMPARE_EQUAL)
			nalternatives++;
		else
			required[i] = one->condition;
	}
	join_alternatives(alternatives, nalternatives, required);
	if (tree->kind == TREE_ANY && !has_must)
		required[count] = clauses_join(CONDITION_OR, plain, count);
	return clauses_join(CONDITION_AND, required, count + 1);
}

static Condition *
bind_children(Binder *binder, ConditionKind kind, const Tree *tree, const Target *target,
			  double weight)
{
	Condition **parts = palloc(tree->nchildren * sizeof(Condition *));
	int count = 0;

	for (const Tree *child = tree->first; child != NULL; child = child->next)
		parts[count++] = bind_tree(binder, child, target, weight);
	return clauses_join(kind, parts, count);
}

static Condition *
bind_xrank(Binder *binder, const Tree *tree, const Target *target, double weight)
{
	Condition *parts[2] = {bind_tree(binder, tree->first, target, weight)};

	parts[1] = bind_tree(binder, tree->last, target, 0);
	if (weight == 0 || parts[0] == NULL || parts[1] == NULL)
		return parts[0];
	if (binder->boosts == NULL)
		binder->boosts = palloc(MAX_XRANKS * sizeof(Boost));
	binder->boosts[binder->nboosts++] =
		(Boost){condition_join(CONDITION_AND, parts, 2), *tree->xrank};
	return parts[0];
}

static Condition *
bind_tree(Binder *binder, const Tree *tree, const Target *target, double weight)
{
	Condition *condition;
	Target field;

	check_stack_depth();
	CHECK_FOR_INTERRUPTS();
	weight = weight_of(tree, weight);
	switch (tree->kind)
	{
		case TREE_VALUE:
			return bind_value(binder, tree, target, weight);
		case TREE_FIELD:
			condition = bind_restriction(binder, tree, &field, weight);
			return condition != NULL ? condition : bind_as_free_text(binder, tree, weight);
		case TREE_AND:
		case TREE_MUST:
			return bind_children(binder, CONDITION_AND, tree, target, weight);
		case TREE_NOT:
			condition = bind_tree(binder, tree->first, target, 0);
			return condition != NULL ? condition_not(condition) : NULL;
		case TREE_XRANK:
			return bind_xrank(binder, tree, target, weight);
		case TREE_ALL:
		case TREE_ANY:
			return bind_sequence(binder, tree, target, weight);
		case TREE_OR:
		case TREE_WORDS:
			if (tree->kind == TREE_OR || !takes_words(target))
				return bind_children(binder, CONDITION_OR, tree, target, weight);
			return bind_words(binder, tree, target, weight);
		default:
			return takes_words(target) ? bind_words(binder, tree, target, weight)
									   : note_misfit(binder, tree);
	}
}

static bool
holds_without_words(const Condition *condition)
{
	bool is_and = condition->kind == CONDITION_AND;

	if (condition->kind == CONDITION_NOT)
		return !holds_without_words(condition->children[0]);
	for (int i = 0; i < condition->nchildren; i++)
		if (holds_without_words(condition->children[i]) != is_and)
			return !is_and;
	return is_and;
}

BoundQuery *
query_bind(ParsedQuery query, const Schema *schema, int column)
{
	Binder binder = {.language = query.language, .schema = column < 0 ? schema : NULL};
	BoundQuery *bound = palloc(sizeof(BoundQuery));
	Condition *condition = NULL;

	for (int i = 0; i < schema->count; i++)
		if (column < 0 ? schema->types[i] == FIELD_WORDS : i == column)
			binder.free_text.columns |= (uint32) 1 << i;
	if (query.tree != NULL)
		condition = bind_tree(&binder, query.tree, &binder.free_text, 1);
	if (condition == NULL)
		condition = condition_create(CONDITION_OR, 0);
	if (column >= 0 && holds_without_words(condition))
	{
		Condition *parts[] = {condition_create(CONDITION_PRESENT, 0), condition};

		parts[0]->column = column;
		condition = condition_join(CONDITION_AND, parts, 2);
	}
	*bound = (BoundQuery){condition, binder.clauses.count, binder.clauses.items, binder.nboosts,
						  binder.boosts};
	return bound;
}
