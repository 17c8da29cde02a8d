/*
 * span.c
 *		Where phrases, alternatives and proximities occur, from where their parts do.
 *
 * The matcher and the index both come here, so they cannot count differently.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/memutils.h"

#include "query/condition.h"

static inline int
compare_pairs(uint32 major_a, uint32 minor_a, uint32 major_b, uint32 minor_b)
{
	uint64 a = (uint64) major_a << 32 | minor_a;
	uint64 b = (uint64) major_b << 32 | minor_b;

	return (a > b) - (a < b);
}

#define ST_SORT sort_by_first
#define ST_ELEMENT_TYPE Occurrence
#define ST_COMPARE(a, b) compare_pairs((a)->first, (a)->last, (b)->first, (b)->last)
#define ST_CHECK_FOR_INTERRUPTS
#define ST_SCOPE static
#define ST_DEFINE
#include "lib/sort_template.h"

#define ST_SORT sort_by_last
#define ST_ELEMENT_TYPE Occurrence
#define ST_COMPARE(a, b) compare_pairs((a)->last, (a)->first, (b)->last, (b)->first)
#define ST_CHECK_FOR_INTERRUPTS
#define ST_SCOPE static
#define ST_DEFINE
#include "lib/sort_template.h"

void
occurrences_reserve(Occurrences *occurrences, uint32 capacity)
{
	if (capacity <= occurrences->capacity)
		return;

	uint64 doubled = Min((uint64) occurrences->capacity * 2, PG_UINT32_MAX);
	uint32 room = Max(Max(capacity, 8), doubled);
	Size size = (Size) room * sizeof(Occurrence);

	occurrences->items = occurrences->items ? repalloc_huge(occurrences->items, size)
											: palloc_extended(size, MCXT_ALLOC_HUGE);
	occurrences->capacity = room;
}

static inline void
add_occurrence(Occurrences *occurrences, uint32 first, uint32 last)
{
	if (unlikely(occurrences->count == occurrences->capacity))
		occurrences_reserve(occurrences, occurrences->count + 1);
	occurrences->items[occurrences->count++] = (Occurrence){first, last};
}

static void
add_all(Occurrences *occurrences, const Occurrences *more)
{
	if (more->count == 0)
		return;
	occurrences_reserve(occurrences, occurrences->count + more->count);
	memcpy(occurrences->items + occurrences->count, more->items, more->count * sizeof(Occurrence));
	occurrences->count += more->count;
}

static void
put_in_order(Occurrences *occurrences)
{
	Occurrence *items = occurrences->items;
	uint32 kept = 1;

	if (occurrences->count < 2)
		return;
	sort_by_first(items, occurrences->count);
	for (uint32 i = 1; i < occurrences->count; i++)
		if (items[i].first != items[kept - 1].first || items[i].last != items[kept - 1].last)
			items[kept++] = items[i];
	occurrences->count = kept;
}

/* The index of the first occurrence that begins at or after a position. */
static uint32
seek(const Occurrences *occurrences, uint64 position)
{
	uint32 low = 0;
	uint32 high = occurrences->count;

	while (low < high)
	{
		uint32 middle = low + (high - low) / 2;

		if (occurrences->items[middle].first < position)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* Lengthens, in place, those of some equally long occurrences that a word follows. */
static void
extend_by_word(Occurrences *phrases, const Occurrences *words)
{
	uint32 kept = 0;

	for (uint32 i = 0, j = 0; i < phrases->count && j < words->count;)
	{
		uint64 wanted = (uint64) phrases->items[i].last + 1;
		uint32 found = words->items[j].first;

		if (wanted == found)
			phrases->items[kept++] = (Occurrence){phrases->items[i].first, found};
		i += wanted <= found;
		j += found <= wanted;
	}
	phrases->count = kept;
}

static void
extend_by_span(Occurrences *phrases, const Occurrences *next)
{
	uint32 count = phrases->count;

	for (uint32 i = 0; i < count; i++)
	{
		Occurrence head = phrases->items[i];
		uint64 wanted = (uint64) head.last + 1;

		for (uint32 j = seek(next, wanted); j < next->count && next->items[j].first == wanted; j++)
			add_occurrence(phrases, head.first, next->items[j].last);
	}
	phrases->count -= count;
	memmove(phrases->items, phrases->items + count, phrases->count * sizeof(Occurrence));
	put_in_order(phrases);
}

static void
combine_phrase(const Span *span, const Occurrences *children, Occurrences *result)
{
	bool only_words = span->children[0]->kind == SPAN_WORD;

	add_all(result, &children[0]);
	for (int i = 1; i < span->nchildren && result->count > 0; i++)
	{
		CHECK_FOR_INTERRUPTS();
		only_words &= span->children[i]->kind == SPAN_WORD;
		if (only_words)
			extend_by_word(result, &children[i]);
		else
			extend_by_span(result, &children[i]);
	}
}

/* Pairs each left occurrence with the next right one, and each right one with the left before. */
static void
pair_neighbours(const Span *span, const Occurrences *left, bool left_is_word,
				const Occurrences *right, Occurrences *result)
{
	uint64 reach = (uint64) span->distance + 1;
	Occurrences by_last = *left;

	for (uint32 i = 0; i < left->count; i++)
	{
		Occurrence one = left->items[i];
		uint32 next = seek(right, span->ordered ? (uint64) one.last + 1 : one.first);

		if (next < right->count && right->items[next].first <= one.last + reach)
			add_occurrence(result, one.first, Max(one.last, right->items[next].last));
	}

	if (!left_is_word)
	{
		by_last = (Occurrences){0};
		add_all(&by_last, left);
		sort_by_last(by_last.items, by_last.count);
	}
	for (uint32 i = 0, before = 0; i < right->count; i++)
	{
		Occurrence one = right->items[i];

		while (before < by_last.count && by_last.items[before].last < one.first)
			before++;
		if (before > 0 && one.first <= by_last.items[before - 1].last + reach)
			add_occurrence(result, by_last.items[before - 1].first, one.last);
	}
	if (!left_is_word)
		pfree(by_last.items);
}

/*
 * Keeps the shortest occurrence that begins at each position, and the shortest that ends at each.
 * Otherwise their number could double with every level of nesting.
 */
static void
keep_shortest(Occurrences *occurrences)
{
	Occurrences by_last = {0};
	uint32 kept = 1;

	add_all(&by_last, occurrences);
	sort_by_last(by_last.items, by_last.count);
	for (uint32 i = 1; i < occurrences->count; i++)
		if (occurrences->items[i].first != occurrences->items[kept - 1].first)
			occurrences->items[kept++] = occurrences->items[i];
	occurrences->count = kept;
	for (uint32 i = 0; i < by_last.count; i++)
		if (i + 1 == by_last.count || by_last.items[i + 1].last != by_last.items[i].last)
			add_occurrence(occurrences, by_last.items[i].first, by_last.items[i].last);
	put_in_order(occurrences);
	pfree(by_last.items);
}

static void
combine_near(const Span *span, const Occurrences *children, Occurrences *result)
{
	bool first_is_word = span->children[0]->kind == SPAN_WORD;
	bool second_is_word = span->children[1]->kind == SPAN_WORD;

	if (children[0].count == 0 || children[1].count == 0)
		return;
	pair_neighbours(span, &children[0], first_is_word, &children[1], result);
	if (!span->ordered)
		pair_neighbours(span, &children[1], second_is_word, &children[0], result);
	put_in_order(result);
	if (result->count > 2 && !(first_is_word && second_is_word))
		keep_shortest(result);
}

void
span_combine(const Span *span, const Occurrences *children, Occurrences *result)
{
	result->count = 0;
	if (span->kind == SPAN_PHRASE)
		combine_phrase(span, children, result);
	else if (span->kind == SPAN_NEAR)
		combine_near(span, children, result);
	else
	{
		for (int i = 0; i < span->nchildren; i++)
			add_all(result, &children[i]);
		put_in_order(result);
	}
}
