/*
 * clauses.c
 *		Finding the words that a query repeats.
 */
#include "postgres.h"

#include "common/hashfn.h"
#include "miscadmin.h"

#include "query/clauses.h"

typedef struct Text
{
	Condition condition;
	int clause;				 /* its index, or -1 */
	const Condition *parent; /* the latest that it was put in */
} Text;

typedef struct TextEntry
{
	Condition *key;
	uint32 hash;
	char status;
} TextEntry;

static uint32
hash_span(const Span *span)
{
	Bytes text = pattern_key(&span->pattern);
	uint32 hash = span->distance;

	check_stack_depth();
	if (span->kind == SPAN_WORD)
		return hash_bytes((const uint8 *) text.data, text.length);
	for (int i = 0; i < span->nchildren; i++)
		hash = hash_combine(hash, hash_span(span->children[i]));
	return hash;
}

static bool
spans_equal(const Span *a, const Span *b)
{
	if (a->kind != b->kind || a->nchildren != b->nchildren || a->distance != b->distance ||
		a->ordered != b->ordered)
		return false;
	for (int i = 0; i < a->nchildren; i++)
		if (!spans_equal(a->children[i], b->children[i]))
			return false;
	return a->kind != SPAN_WORD || patterns_equal(&a->pattern, &b->pattern);
}

static uint32
hash_text(const Condition *text)
{
	uint32 hash = hash_span(text->span);

	if (text->scope.length > 0)
		hash ^= hash_bytes((const uint8 *) text->scope.data, text->scope.length);
	return hash_combine(hash, text->columns);
}

#define SH_PREFIX texts
#define SH_ELEMENT_TYPE TextEntry
#define SH_KEY_TYPE Condition *
#define SH_KEY key
#define SH_HASH_KEY(table, text) hash_text(text)
#define SH_EQUAL(table, a, b) \
	((a)->columns == (b)->columns && bytes_equal((a)->scope, (b)->scope) && \
	 spans_equal((a)->span, (b)->span))
#define SH_STORE_HASH
#define SH_GET_HASH(table, entry) (entry)->hash
#define SH_SCOPE static inline
#define SH_DECLARE
#define SH_DEFINE
#include "lib/simplehash.h"

static Clause *
clause_of(Clauses *clauses, Text *text)
{
	if (text->clause >= 0)
		return &clauses->items[text->clause];
	if (clauses->count == clauses->capacity)
	{
		Size size = (clauses->capacity = Max(clauses->capacity * 2, 8)) * sizeof(Clause);

		clauses->items = clauses->items ? repalloc(clauses->items, size) : palloc(size);
	}
	text->clause = clauses->count++;
	clauses->items[text->clause] = (Clause){&text->condition, 0};
	return &clauses->items[text->clause];
}

Condition *
clauses_add(Clauses *clauses, Span *span, uint32 columns, Bytes scope, double weight)
{
	Text *text = palloc(sizeof(Text));
	bool found;

	*text = (Text){{CONDITION_TEXT, .columns = columns, .span = span, .scope = scope}, -1};
	if (clauses->texts == NULL)
		clauses->texts = texts_create(CurrentMemoryContext, 6, NULL);
	text = (Text *) texts_insert(clauses->texts, &text->condition, &found)->key;
	if (weight > 0)
		clause_of(clauses, text)->weight += (float) weight;
	return &text->condition;
}

Condition *
clauses_join(ConditionKind kind, Condition *const *parts, int count)
{
	Condition *joined = condition_join(kind, parts, count);
	int kept = 0;

	/* One of the parts has been through here already. */
	for (int i = 0; i < count; i++)
		if (joined == parts[i])
			return joined;
	if (joined == NULL || joined->kind != kind)
		return joined;

	for (int i = 0; i < joined->nchildren; i++)
	{
		Condition *child = joined->children[i];

		if (child->kind == CONDITION_TEXT && ((Text *) child)->parent == joined)
			continue;
		if (child->kind == CONDITION_TEXT)
			((Text *) child)->parent = joined;
		joined->children[kept++] = child;
	}
	joined->nchildren = kept;
	return kept == 1 ? joined->children[0] : joined;
}
