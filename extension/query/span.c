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

static inline uint64
rank_of(Occurrence occurrence)
{
	return (uint64) occurrence.first << 32 | occurrence.last;
}

static uint32
end_of_run(const Occurrence *items, uint32 start, uint32 count)
{
	uint32 end = Min(start + 1, count);

	while (end < count && rank_of(items[end - 1]) <= rank_of(items[end]))
		end++;
	return end;
}

/* Merges each two ascending runs into one, without repeats. Returns how many items it wrote. */
static uint32
merge_runs(const Occurrence *items, uint32 count, Occurrence *output, uint32 *nruns)
{
	uint32 written = 0;

	*nruns = 0;
	for (uint32 start = 0, end; start < count; start = end, ++*nruns)
	{
		uint32 middle = end_of_run(items, start, count);

		end = end_of_run(items, middle, count);
		for (uint32 i = start, j = middle; i < middle || j < end;)
		{
			bool is_left = j == end || (i < middle && rank_of(items[i]) <= rank_of(items[j]));
			Occurrence next = items[is_left ? i++ : j++];

			if (written == 0 || rank_of(next) != rank_of(output[written - 1]))
				output[written++] = next;
		}
	}
	return written;
}

/* What comes here is a few ascending runs, so merging them takes about linear time. */
static void
put_in_order(Occurrences *occurrences)
{
	uint32 nruns = occurrences->count;

	if (nruns > 1)
		occurrences_reserve(occurrences, 2 * occurrences->count);
	while (nruns > 1)
	{
		Occurrence *spare = occurrences->items + occurrences->count;

		CHECK_FOR_INTERRUPTS();
		occurrences->count = merge_runs(occurrences->items, occurrences->count, spare, &nruns);
		memcpy(occurrences->items, spare, occurrences->count * sizeof(Occurrence));
	}
}

static void
swap_ends(Occurrences *occurrences)
{
	for (Occurrence *item = occurrences->items; item < occurrences->items + occurrences->count;
		 item++)
		*item = (Occurrence){item->last, item->first};
}

/* A copy of one or more occurrences, by last and then first. */
static Occurrences
ordered_by_last(const Occurrences *occurrences)
{
	Occurrences copy = {0};

	add_all(&copy, occurrences);
	swap_ends(&copy);
	put_in_order(&copy);
	swap_ends(&copy);
	return copy;
}

/* The index of the first occurrence that begins at or after a position, from one near it. */
static inline uint32
seek(const Occurrences *occurrences, uint32 index, uint64 position)
{
	while (index > 0 && occurrences->items[index - 1].first >= position)
		index--;
	while (index < occurrences->count && occurrences->items[index].first < position)
		index++;
	return index;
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

	for (uint32 i = 0, j = 0; i < count; i++)
	{
		Occurrence head = phrases->items[i];
		uint64 wanted = (uint64) head.last + 1;

		for (j = seek(next, j, wanted); j < next->count && next->items[j].first == wanted; j++)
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
	Occurrences by_last = left_is_word ? *left : ordered_by_last(left);

	for (uint32 i = 0, next = 0; i < left->count; i++)
	{
		Occurrence one = span->ordered ? by_last.items[i] : left->items[i];

		next = seek(right, next, span->ordered ? (uint64) one.last + 1 : one.first);
		if (next < right->count && right->items[next].first <= one.last + reach)
			add_occurrence(result, one.first, Max(one.last, right->items[next].last));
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
	Occurrences by_last = ordered_by_last(occurrences);
	uint32 kept = 1;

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
