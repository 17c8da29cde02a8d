/*
 * spans.c
 *		How often a word, a phrase or a proximity occurs in some documents of one column.
 *
 * Positions are read for many documents at once. A phrase of words goes from its rarest word on,
 * and reads each only where the phrase may still be. Anything else goes through span_combine, as in
 * the matcher.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "engine/norms.h"
#include "engine/spans.h"

#define BATCH_DOCS 256

static int
compare_rarity(const void *a, const void *b, void *arg)
{
	SpanNode **children = arg;
	uint32 first = children[*(const int *) a]->list->total;
	uint32 second = children[*(const int *) b]->list->total;

	return (first > second) - (first < second);
}

void
span_prepare(SpanNode *node)
{
	int n = node->span->nchildren;

	node->context = CurrentMemoryContext;
	if (node->span->kind != SPAN_PHRASE && node->span->kind != SPAN_NEAR)
		return;
	for (int i = 0; i < n; i++)
	{
		if (node->children[i]->list == NULL)
			return;
	}
	node->rarest_first = palloc(n * sizeof(int));
	for (int i = 0; i < n; i++)
		node->rarest_first[i] = i;
	qsort_arg(node->rarest_first, n, sizeof(int), compare_rarity, node->children);
}

/* Keeps the places from which the others have one at a distance, which may be negative. */
static void
keep_aligned(Places *places, const Places *others, int64 distance)
{
	uint64 *a = places->items;
	const uint64 *b = others->items;
	Size kept = 0;

	/* Positions are far below 2^31, so a shifted place cannot pass for another candidate's. */
	for (Size i = 0, j = 0; i < places->count && j < others->count;)
	{
		uint64 place = a[i];
		int64 order = (int64) (b[j] - place) - distance;

		a[kept] = place;
		kept += order == 0;
		i += order >= 0;
		j += order <= 0;
	}
	places->count = kept;
}

/* Lists the candidates that have places, with how many, and numbers them afresh in the places. */
static uint32
tally(Places *places, uint32 *hits, uint32 *frequencies)
{
	uint32 previous = PG_UINT32_MAX;
	uint32 frequency = 0;
	uint32 n = 0;

	for (Size i = 0; i < places->count; i++)
	{
		uint32 candidate = place_candidate(places->items[i]);
		uint32 fresh = candidate != previous;

		n += fresh;
		frequency = (frequency & (fresh - 1)) + 1;
		hits[n - 1] = previous = candidate;
		frequencies[n - 1] = frequency;
		places->items[i] = place_make(n - 1, (uint32) places->items[i]);
	}
	return n;
}

static uint32
phrase_batch(SpanNode *node, const uint32 *batch, uint32 n, uint32 *hits, uint32 *frequencies)
{
	int first = node->rarest_first[0];
	uint32 docs[BATCH_DOCS];
	uint32 left[BATCH_DOCS];

	for (uint32 i = 0; i < n; i++)
	{
		docs[i] = batch[i];
		hits[i] = i;
	}
	node->places[0].count = 0;
	postings_places(node->children[first]->list, batch, n, &node->places[0]);
	for (int step = 1; step < node->span->nchildren && n > 0; step++)
	{
		int word = node->rarest_first[step];

		CHECK_FOR_INTERRUPTS();
		node->places[1].count = 0;
		postings_places(node->children[word]->list, docs, n, &node->places[1]);
		keep_aligned(&node->places[0], &node->places[1], word - first);
		n = tally(&node->places[0], left, frequencies);
		for (uint32 i = 0; i < n; i++)
		{
			docs[i] = docs[left[i]];
			hits[i] = hits[left[i]];
		}
	}
	return n;
}

/* Reads the places of all a span's words in a batch of documents. */
static void
read_places(SpanNode *node, const uint32 *docs, uint32 n)
{
	check_stack_depth();
	node->places[0].count = node->next_place = 0;
	if (node->list != NULL)
		postings_places(node->list, docs, n, &node->places[0]);
	if (node->found == NULL && node->span->nchildren > 0)
		node->found = palloc0((node->span->nchildren + 1) * sizeof(Occurrences));
	for (int i = 0; i < node->span->nchildren; i++)
		read_places(node->children[i], docs, n);
}

/* Takes candidates of the batch in order. */
static void
find_occurrences(SpanNode *node, uint32 candidate, Occurrences *result)
{
	const Span *span = node->span;

	if (span->kind != SPAN_WORD)
	{
		for (int i = 0; i < span->nchildren; i++)
			find_occurrences(node->children[i], candidate, &node->found[i]);
		span_combine(span, node->found, result);
		return;
	}

	const Places *places = &node->places[0];
	Size at = node->next_place;

	while (at < places->count && place_candidate(places->items[at]) < candidate)
		at++;

	for (result->count = 0; at < places->count && place_candidate(places->items[at]) == candidate;
		 at++)
	{
		if (unlikely(result->count == result->capacity))
			occurrences_reserve(result, 2 * result->count + 8);
		result->items[result->count++] =
			(Occurrence){(uint32) places->items[at], (uint32) places->items[at]};
	}
	node->next_place = at;
}

/* Marks the candidates in which two words are near, in one pass over all their places. */
static void
mark_near(const SpanNode *node, bool *near)
{
	const Places *a = &node->children[0]->places[0];
	const Places *b = &node->children[1]->places[0];
	int64 most = (int64) node->span->distance + 1;
	int64 least = node->span->ordered ? 1 : -most;

	for (Size i = 0, j = 0; i < a->count && j < b->count;)
	{
		int64 apart = (int64) (b->items[j] - a->items[i]);
		uint32 candidate = place_candidate(a->items[i]);

		near[candidate] |=
			(apart >= least) & (apart <= most) & (candidate == place_candidate(b->items[j]));
		i += apart > 0;
		j += apart <= 0;
	}
}

static uint32
any_batch(SpanNode *node, const uint32 *docs, uint32 n, uint32 *hits, uint32 *frequencies)
{
	bool is_pair = node->rarest_first != NULL;
	bool near[BATCH_DOCS] = {0};
	uint32 nhits = 0;

	read_places(node, docs, n);
	if (is_pair)
		mark_near(node, near);
	for (uint32 i = 0; i < n; i++)
	{
		Occurrences *result = &node->found[node->span->nchildren];

		hits[nhits] = i;
		if (is_pair && (frequencies == NULL || !near[i]))
		{
			nhits += near[i];
			continue;
		}
		CHECK_FOR_INTERRUPTS();
		find_occurrences(node, i, result);
		if (frequencies != NULL)
			frequencies[nhits] = result->count;
		nhits += result->count > 0;
	}
	return nhits;
}

uint32
span_frequencies(SpanNode *node, const uint32 *docs, uint32 n, uint32 *hits, uint32 *frequencies)
{
	if (node->span->kind == SPAN_WORD)
		return postings_probe(node->list, docs, n, hits, frequencies);

	MemoryContext previous = MemoryContextSwitchTo(node->context);
	uint32 nhits = 0;

	for (uint32 from = 0; from < n; from += BATCH_DOCS)
	{
		uint32 unwanted[BATCH_DOCS];
		uint32 count = Min(n - from, BATCH_DOCS);
		uint32 *out = frequencies != NULL ? frequencies + nhits : NULL;
		uint32 found =
			node->rarest_first != NULL && node->span->kind == SPAN_PHRASE
				? phrase_batch(node, docs + from, count, hits + nhits, out != NULL ? out : unwanted)
				: any_batch(node, docs + from, count, hits + nhits, out);

		for (; found > 0; found--)
			hits[nhits++] += from;
	}
	MemoryContextSwitchTo(previous);
	return nhits;
}

uint32
span_frequency_bounds(SpanNode *node, const uint32 *docs, uint32 n, uint32 *hits,
					  uint32 *frequencies)
{
	if (node->span->kind == SPAN_WORD)
		return postings_probe(node->list, docs, n, hits, frequencies);

	int taken = scratch_taken;
	uint32 *left = scratch_take();
	uint32 *found = scratch_take();
	uint32 *counts = scratch_take();

	n = postings_probe(node->children[node->rarest_first[0]]->list, docs, n, hits, frequencies);
	for (int step = 1; step < node->span->nchildren && n > 0; step++)
	{
		for (uint32 i = 0; i < n; i++)
			left[i] = docs[hits[i]];
		n = postings_probe(node->children[node->rarest_first[step]]->list, left, n, found, counts);
		for (uint32 i = 0; i < n; i++)
		{
			hits[i] = hits[found[i]];
			frequencies[i] = node->span->kind == SPAN_PHRASE ? Min(frequencies[found[i]], counts[i])
															 : frequencies[found[i]] + counts[i];
		}
	}
	scratch_taken = taken;
	return n;
}

int
span_impact(SpanNode *node, Stretch stretch)
{
	int impact = MAX_IMPACT;

	if (node->span->kind == SPAN_WORD)
		return postings_impact(node->list, stretch.lo, stretch.hi);
	for (int i = 0; node->rarest_first != NULL && i < node->span->nchildren && impact > 0; i++)
	{
		int word = span_impact(node->children[node->rarest_first[i]], stretch);

		if (node->span->kind == SPAN_PHRASE || word == 0)
			impact = Min(impact, word);
	}
	return impact;
}
