/*
 * rank.c
 *		Finds a segment's best documents by block-max MAXSCORE, a stretch at a time.
 *
 * In each stretch, every clause has a bound, and the documents found so far set a bar. If some
 * clause is needed to reach the bar, the rarest such supplies the candidates. Otherwise they come
 * from the fewest clauses without all of which the bar is out of reach. The other clauses are
 * probed, and after each, candidates that can no longer make it are dropped.
 *
 * Where any clause will do, the segment is gone through in passes. The first takes the documents of
 * the rarest clause, among which most of the best are. The next takes those of the second rarest
 * that lack the first, so their bounds lack it too, and so on until the clauses that are left
 * cannot reach the bar. After a few passes, one more takes all the rest.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "engine/clause.h"
#include "engine/rank.h"

#define MAX_PASSES 12

/* Set in a sum that has been added to. No score is this high. */
#define TOUCHED (1 << 30)


typedef struct Ranker
{
	Compiled *compiled;
	Best *best;
	Work *work;
	RankedClause *clauses; /* the rarest first */
	int nclauses;

	/* In the pass in hand */
	int first;        /* earlier clauses' documents are done */
	bool first_only;  /* and just this one's are wanted */
	MatchNode *rest;  /* what else a candidate must meet */

	/* In the stretch in hand */
	Stretch stretch;
	RankedClause **present; /* those that give most for least reading first */
	int npresent;
	int32 total; /* of their bounds */
	int32 bar;
	Candidates candidates;
} Ranker;

static inline int
compare_yield(const RankedClause *a, const RankedClause *b)
{
	uint64 first = (uint64) a->bound * b->reach;
	uint64 second = (uint64) b->bound * a->reach;

	return (first < second) - (first > second);
}

typedef RankedClause *ClausePointer;

#define ST_SORT sort_by_yield
#define ST_ELEMENT_TYPE ClausePointer
#define ST_COMPARE(a, b) compare_yield(*(a), *(b))
#define ST_SCOPE static
#define ST_DEFINE
#include "lib/sort_template.h"

/* Returns whether any document of the stretch can get in. */
static bool
bound_clauses(Ranker *ranker)
{
	ranker->npresent = ranker->total = 0;
	ranker->bar = best_least_score(ranker->best);
	for (int i = ranker->first; i < ranker->nclauses; i++)
	{
		RankedClause *clause = &ranker->clauses[i];

		clause->needed = clause->text->required || (ranker->first_only && i == ranker->first);

		if (clause_bound(clause, ranker->stretch))
		{
			ranker->present[ranker->npresent++] = clause;
			ranker->total += clause->bound;
		}
		else if (clause->needed)
			return false;
	}
	if (ranker->total < ranker->bar || (ranker->npresent == 0 && ranker->compiled->needs_clause))
		return false;
	for (int i = 0; i < ranker->npresent; i++)
	{
		RankedClause *clause = ranker->present[i];

		clause->needed |= ranker->total - clause->bound < ranker->bar;
	}
	sort_by_yield(ranker->present, ranker->npresent);
	return true;
}

/* Reads the documents whose score for a clause leaves the bar within reach. */
static void
read_clause(Ranker *ranker, const RankedClause *clause, Candidates *candidates)
{
	CHECK_FOR_INTERRUPTS();
	ranker->work->scored += clause_read(clause, ranker->stretch,
										ranker->bar - (ranker->total - clause->bound), candidates);
}

/* Takes the documents whose sum is at least so much, in order, and clears every sum. */
static void
take_sums(Ranker *ranker, int32 *sums, uint32 *touched, uint32 ntouched, int32 least)
{
	Candidates *candidates = &ranker->candidates;
	Stretch stretch = ranker->stretch;
	int32 *taken = scratch_take();

	for (uint32 i = 0; i < ntouched; i++)
	{
		taken[i] = sums[touched[i]];
		sums[touched[i]] = 0;
	}
	candidates->count = kernels->keep_scores(touched, taken, ntouched, TOUCHED + Max(least, 0));

	uint64 *bits = scratch_take_bits(stretch);

	for (uint32 i = 0; i < candidates->count; i++)
	{
		set_bit(bits, touched[i]);
		sums[touched[i]] = taken[i] - TOUCHED;
	}
	kernels->list_bits((uint8 *) bits, stretch_words(stretch), stretch.lo, candidates->docs);
	for (uint32 i = 0; i < candidates->count; i++)
	{
		candidates->scores[i] = sums[candidates->docs[i] - stretch.lo];
		sums[candidates->docs[i] - stretch.lo] = 0;
	}
	scratch_taken -= 2;
}

/* Adds up the first few clauses, and takes the documents whose sum is at least so much. */
static void
read_several(Ranker *ranker, int nclauses, int32 least)
{
	uint32 *touched = scratch_take();
	int32 *scores = scratch_take();
	int32 *sums = scratch_take_sums();
	uint32 lo = ranker->stretch.lo;
	uint32 ntouched = 0;

	for (int c = 0; c < nclauses; c++)
	{
		Candidates read = {touched + ntouched, scores, 0};

		read_clause(ranker, ranker->present[c], &read);
		for (uint32 i = 0; i < read.count; i++)
		{
			uint32 at = read.docs[i] -= lo;

			sums[at] = (sums[at] + scores[i]) | TOUCHED;
		}
		ntouched += read.count;

		/* The array has room for two stretches. List each document once, to make more. */
		if (ntouched > STRETCH_DOCS)
		{
			ntouched = 0;
			for (uint32 at = 0; at < STRETCH_DOCS; at++)
			{
				touched[ntouched] = at;
				ntouched += sums[at] != 0;
			}
		}
	}
	take_sums(ranker, sums, touched, ntouched, least);
	scratch_sums_are_zero();
	scratch_taken -= 2;
}

/* Moves the clauses that supply the candidates to the front, and returns their number. */
static int
choose_suppliers(Ranker *ranker)
{
	RankedClause **present = ranker->present;
	int lead = -1;
	int count = ranker->npresent;

	for (int i = 0; i < ranker->npresent; i++)
	{
		if (present[i]->needed && (lead < 0 || present[i]->reach < present[lead]->reach))
			lead = i;
	}
	if (lead >= 0)
	{
		RankedClause *clause = present[lead];

		memmove(present + 1, present, lead * sizeof(RankedClause *));
		present[0] = clause;
		return 1;
	}
	for (int32 rest = 0; count > 1 && rest + present[count - 1]->bound < ranker->bar; count--)
		rest += present[count - 1]->bound;
	return count;
}

/* Keeps the candidates, with their scores, that are not excluded and that a node has, if any. */
static void
sift(Ranker *ranker, MatchNode *node)
{
	Candidates *candidates = &ranker->candidates;

	if (ranker->compiled->part.excluded == NULL && (node == NULL || node_is_everything(node)))
		return;

	uint32 *kept = memcpy(scratch_take(), candidates->docs, candidates->count * sizeof(uint32));
	uint32 n = drop_excluded(ranker->compiled->part.excluded, kept, candidates->count);

	if (node != NULL)
		n = node_keep(node, ranker->stretch, kept, n);
	for (uint32 i = 0, at = 0; n < candidates->count && at < n; i++)
	{
		bool keep = candidates->docs[i] == kept[at];

		candidates->docs[at] = candidates->docs[i];
		candidates->scores[at] = candidates->scores[i];
		at += keep;
	}
	candidates->count = n;
	scratch_taken--;
}

static void
rank_stretch(Ranker *ranker)
{
	Compiled *compiled = ranker->compiled;
	Candidates *candidates = &ranker->candidates;
	int nsuppliers = choose_suppliers(ranker);
	int32 rest = ranker->total;
	uint64 reach = 0;

	for (int i = 0; i < nsuppliers; i++)
	{
		rest -= ranker->present[i]->bound;
		reach += ranker->present[i]->reach;
	}

	/* The condition supplies them if a match needs no clause, or if it has a rarer part. */
	bool matched =
		(!compiled->needs_clause && ranker->bar <= 0) || compiled->root->reach * 2 < reach;

	if (matched)
	{
		candidates->count = node_docs(compiled->root, ranker->stretch, candidates->docs);
		memset(candidates->scores, 0, candidates->count * sizeof(int32));
		ranker->work->scored += candidates->count;
		rest = ranker->total;
		nsuppliers = 0;
	}
	else if (nsuppliers == 1)
		read_clause(ranker, ranker->present[0], candidates);
	else
		read_several(ranker, nsuppliers, ranker->bar - rest);

	for (int i = nsuppliers; i < ranker->npresent && candidates->count > 0; i++)
	{
		const RankedClause *clause = ranker->present[i];

		CHECK_FOR_INTERRUPTS();
		rest -= clause->bound;
		clause_add(clause, clause->needed, ranker->bar - rest, candidates);
	}
	if (candidates->count > 0)
		sift(ranker, matched && ranker->first == 0 ? NULL : ranker->rest);
	best_offer(ranker->best, candidates->docs, candidates->scores, candidates->count);
}

/* Until there is a bar, stretches start small, with about a block of the supplier's documents. */
static void
rank_pass(Ranker *ranker, uint64 reach)
{
	uint32 ndocs = ranker->compiled->part.segment->ndocs;
	uint32 size = best_least_score(ranker->best) > 0 ? STRETCH_DOCS : WINDOW_DOCS;

	while (size < STRETCH_DOCS && reach * size < UINT64CONST(32) * ndocs)
		size *= 2;
	for (uint32 lo = 0; lo < ndocs; lo = ranker->stretch.hi)
	{
		CHECK_FOR_INTERRUPTS();
		ranker->stretch = stretch_at(lo, Min(Max(lo, size), STRETCH_DOCS), ndocs);
		if (bound_clauses(ranker))
		{
			rank_stretch(ranker);
			ranker->work->stretches++;
		}
		else
			ranker->work->skipped++;
	}
}

static void
rank_in_passes(Ranker *ranker)
{
	uint32 ndocs = ranker->compiled->part.segment->ndocs;
	int32 left = 0; /* what the clauses from the first on can add up to */
	int32 bounds[MAX_PASSES];

	for (int i = 0; i < ranker->nclauses; i++)
	{
		clause_bound(&ranker->clauses[i], (Stretch){0, windows_for(ndocs) * WINDOW_DOCS});
		left += bounds[Min(i, MAX_PASSES - 1)] = ranker->clauses[i].bound;
	}
	for (; ranker->first < ranker->nclauses && left >= best_least_score(ranker->best); ranker->first++)
	{
		const RankedClause *first = &ranker->clauses[ranker->first];

		ranker->first_only = ranker->first < MAX_PASSES - 1 && (ranker->first == 0 || ranker->nclauses - ranker->first <= 3);
		rank_pass(ranker, first->reach);
		if (!ranker->first_only)
			return;
		left -= bounds[ranker->first];
		ranker->rest = node_and(ndocs, (MatchNode *[]){ranker->rest, node_not(first->text->node)}, 2);
	}
}

static int
compare_rarity(const void *a, const void *b)
{
	const RankedClause *first = a;
	const RankedClause *second = b;
	float order = second->weight * (float) first->reach - first->weight * (float) second->reach;

	return (order > 0) - (order < 0);
}

void
rank_best(Compiled *compiled, const Scorer *scorer, Best *best, Work *work)
{
	Ranker ranker = {.compiled = compiled, .best = best, .work = work, .rest = compiled->rest};
	bool any_will_do = compiled->needs_clause;

	ranker.clauses = palloc(compiled->nclauses * sizeof(RankedClause));
	ranker.present = palloc(compiled->nclauses * sizeof(RankedClause *));
	ranker.candidates = (Candidates){scratch_take(), scratch_take(), 0};
	for (int i = 0; i < compiled->nclauses; i++)
	{
		any_will_do &= !compiled->clauses[i].required;
		if (compiled->clauses[i].ncolumns > 0)
			clause_begin(&ranker.clauses[ranker.nclauses++], compiled, scorer, i);
	}
	qsort(ranker.clauses, ranker.nclauses, sizeof(RankedClause), compare_rarity);

	/* A rarer filter would supply the same candidates in every pass. */
	if (any_will_do && ranker.nclauses > 1 && compiled->root->reach >= ranker.clauses[1].reach)
		rank_in_passes(&ranker);
	else
		rank_pass(&ranker, compiled->root->reach);
	scratch_taken -= 2;
	pfree(ranker.clauses);
	pfree(ranker.present);
}

void
rank_documents(Compiled *compiled, const Scorer *scorer, const uint32 *docs, uint32 n,
			   int32 *scores)
{
	/* With no bar, nothing is dropped, so the documents are left as they are. */
	Candidates candidates = {unconstify(uint32 *, docs), scores, n};

	memset(scores, 0, n * sizeof(int32));
	for (int i = 0; i < compiled->nclauses && n > 0; i++)
	{
		RankedClause clause;

		CHECK_FOR_INTERRUPTS();
		clause_begin(&clause, compiled, scorer, i);
		if (clause.text->ncolumns > 0)
			clause_add(&clause, false, 0, &candidates);
	}
}
