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
 * cannot reach the bar. With many clauses, the second pass takes all the rest.
 *
 * For a single clause, the impacts of its blocks give a good guess at the final bar.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "engine/boosts.h"
#include "engine/clause.h"
#include "engine/rank.h"

#define MAX_PASSES 4

/* How many candidates the first stretch should have after a sieve, and later ones before it. */
#define NARROW_DOCS 128
#define WIDE_DOCS 2048

/* Which lists are added up beside those that must be: by their length against those, and all. */
#define ADDED_RATIO 4
#define SPARSE_SHARE 25

/* If a guessed bar proves too high, the next allows for so many times as many documents. */
#define GUESS_GROWTH 8

/* Pruning spares the clauses most of their documents, and a filter none of its own. */
#define FILTER_ADVANTAGE 4

/* A subset with less than this share of the documents sifts candidates before clauses do. */
#define SIEVE_SHARE 3

typedef struct Ranker
{
	Compiled *compiled;
	Best *best;
	Work *work;
	RankedClause *clauses; /* the rarest first */
	int nclauses;
	bool all_are_lists;
	bool filter_is_rarer; /* than the clauses that would supply the candidates */
	bool has_required;	  /* a clause that every match has */
	MatchNode *sieve;	  /* a subset that rules out most of them, sooner than a probe would */

	/* In the pass in hand */
	int first;		 /* earlier clauses' documents are done */
	bool first_only; /* and just this one's are wanted */
	bool guessing;	 /* the bar, which may be far too low */
	MatchNode *rest; /* what else a candidate must meet */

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

/* Once several are added up, a sparse list costs less to add too than to probe. */
static int
count_added(const Ranker *ranker, int count)
{
	RankedClause **present = ranker->present;
	uint64 reach = 0;

	for (int i = 0; i < count; i++)
		reach += present[i]->reach;
	while (count > 1 && count < ranker->npresent &&
		   present[count]->reach < Min(reach * ADDED_RATIO, ranker->rest->ndocs / SPARSE_SHARE))
		count++;
	return count;
}

/* Keeps the candidates, with their scores, that are not excluded and that a node has. */
static void
sift(Ranker *ranker, MatchNode *node)
{
	Candidates *candidates = &ranker->candidates;
	uint32 *kept = memcpy(scratch_take(), candidates->docs, candidates->count * sizeof(uint32));
	uint32 count = drop_excluded(ranker->compiled->part.excluded, kept, candidates->count);
	uint32 n = 0;

	/* A node takes no stretch wider than usual. */
	for (uint32 from = 0, to = 0; from < count; from = to)
	{
		Stretch stretch =
			stretch_at(kept[from] - kept[from] % WINDOW_DOCS, STRETCH_DOCS, node->ndocs);

		while (to < count && kept[to] < stretch.hi)
			to++;

		uint32 *piece = memcpy(scratch_take(), kept + from, (to - from) * sizeof(uint32));
		uint32 left = node_keep(node, stretch, piece, to - from);

		memcpy(kept + n, piece, left * sizeof(uint32));
		n += left;
		scratch_taken--;
	}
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

/* Returns how many clauses, now at the front, the candidates have been scored for. */
static int
supply_by_clauses(Ranker *ranker)
{
	RankedClause **present = ranker->present;
	int nsuppliers = choose_suppliers(ranker);
	int count = count_added(ranker, nsuppliers);
	int32 least = ranker->bar - ranker->total;

	for (int i = 0; i < count; i++)
		least += present[i]->bound;
	if (count > 1)
		ranker->work->scored +=
			clauses_read(present, count, nsuppliers, ranker->stretch, least, &ranker->candidates);
	else if (ranker->npresent > 1 && present[1]->needed &&
			 (ranker->sieve != NULL || clause_mostly_reaches(present[0], least)))
	{
		/* Its scores would rule out few, and the next clause will rule out most. */
		RankedClause *supplier = present[0];

		clause_list(supplier, ranker->stretch, least, &ranker->candidates);
		ranker->work->scored += ranker->candidates.count;
		if (ranker->sieve != NULL)
			ranker->candidates.count = subset_keep(ranker->sieve->subset, ranker->candidates.docs,
												   ranker->candidates.count);
		present[0] = present[1];
		present[1] = supplier;
		return 0;
	}
	else
		ranker->work->scored +=
			clause_read(present[0], ranker->stretch, least, NULL, &ranker->candidates);
	return count;
}

static void
supply_by_condition(Ranker *ranker, MatchNode *node)
{
	Candidates *candidates = &ranker->candidates;
	uint32 n = node_docs(node, ranker->stretch, candidates->docs);

	candidates->count = drop_excluded(ranker->compiled->part.excluded, candidates->docs, n);
	memset(candidates->scores, 0, candidates->count * sizeof(int32));
	ranker->work->scored += candidates->count;
}

/* Common words that are all required rule out more as bits, and sooner, than one's scores would. */
static bool
intersects_first(const Ranker *ranker)
{
	const MatchNode *root = ranker->compiled->root;

	if (root->kind != NODE_AND || root->nbitwise == 0 || root->effort != EFFORT_POSTINGS ||
		ranker->npresent < 2)
		return false;

	const RankedClause *first = ranker->present[0];

	return first->text->required && ranker->present[1]->text->required &&
		   ranker->stretch.hi - ranker->stretch.lo <= STRETCH_DOCS &&
		   clause_mostly_reaches(first, ranker->bar - (ranker->total - first->bound));
}

/* Whether adding up the clauses is enough to drop a candidate that has none of them. */
static bool
clauses_decide(const Ranker *ranker)
{
	return ranker->has_required || best_least_score(ranker->best) > 0;
}

static void
rank_stretch(Ranker *ranker)
{
	Compiled *compiled = ranker->compiled;
	Candidates *candidates = &ranker->candidates;
	MatchNode *unmet = NULL; /* what the candidates must yet be tested for */
	int32 rest = ranker->total;
	int nscored = 0;

	if ((!compiled->needs_clause && ranker->bar <= 0) || intersects_first(ranker))
		supply_by_condition(ranker, compiled->root);
	else if (ranker->filter_is_rarer)
		supply_by_condition(ranker, clauses_decide(ranker) ? compiled->rest : compiled->root);
	else
	{
		nscored = supply_by_clauses(ranker);
		if (ranker->sieve != NULL && nscored > 0 && nscored < ranker->npresent)
			sift(ranker, ranker->sieve);
		if (compiled->part.excluded != NULL || !node_is_everything(ranker->rest))
			unmet = ranker->rest;
	}
	for (int i = 0; i < ranker->npresent && candidates->count > 0; i++)
	{
		const RankedClause *clause = ranker->present[i];

		CHECK_FOR_INTERRUPTS();
		rest -= clause->bound;
		if (i >= nscored)
			clause_add(clause, clause->needed, ranker->bar - rest, candidates);
	}
	if (unmet != NULL && candidates->count > 0)
		sift(ranker, unmet);
	best_offer(ranker->best, candidates->docs, candidates->scores, candidates->count);
}

/* Such a filter costs nothing to list, over a stretch of any width. */
static bool
is_listed(const MatchNode *filter)
{
	return filter->kind == NODE_SUBSET && filter->subset->docs != NULL &&
		   filter->reach <= STRETCH_DOCS;
}

/* The width of a stretch that has about so many of some documents. */
static uint32
width_for(uint64 wanted, uint64 reach, uint32 ndocs)
{
	return (uint32) Min(wanted * ndocs / Max(reach, 1) / WINDOW_DOCS + 1, windows_for(ndocs)) *
		   WINDOW_DOCS;
}

/*
 * Until there is a bar, stretches start narrow. They may grow wider than usual if one short list is
 * sure to supply the candidates, since then they fit however wide it is.
 */
static void
rank_pass(Ranker *ranker, const RankedClause *supplier)
{
	uint32 ndocs = ranker->compiled->part.segment->ndocs;
	uint64 reach = supplier != NULL ? supplier->reach : ranker->compiled->root->reach;
	uint32 widest = STRETCH_DOCS;

	if (supplier != NULL && ranker->all_are_lists && reach <= STRETCH_DOCS)
		widest = Max(widest, width_for(WIDE_DOCS, reach, ndocs));
	if (supplier != NULL && ranker->sieve != NULL)
		reach = reach * ranker->sieve->reach / ndocs;

	bool has_bar = best_least_score(ranker->best) > 0 && !ranker->guessing;
	uint32 width = has_bar ? widest : width_for(NARROW_DOCS, reach, ndocs);

	if (ranker->filter_is_rarer && is_listed(ranker->rest) && clauses_decide(ranker))
		width = widest = Max(widest, width_for(WIDE_DOCS, ranker->rest->reach, ndocs));
	for (uint32 lo = 0; lo < ndocs; lo = ranker->stretch.hi)
	{
		CHECK_FOR_INTERRUPTS();
		ranker->stretch = stretch_at(lo, Min(Max(2 * lo, width), widest), ndocs);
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
	for (; ranker->first < ranker->nclauses && left >= best_least_score(ranker->best);
		 ranker->first++)
	{
		const RankedClause *first = &ranker->clauses[ranker->first];

		ranker->first_only = ranker->first == 0 || ranker->nclauses <= MAX_PASSES;
		rank_pass(ranker, ranker->first_only ? first : NULL);
		if (!ranker->first_only)
			return;
		left -= bounds[ranker->first];
		ranker->rest =
			node_and(ndocs, (MatchNode *[]){ranker->rest, node_not(first->text->node)}, 2);
	}
}

/* Returns whether the best were found. Filters and exclusions may leave too few above a guess. */
static bool
rank_by_guesses(Ranker *ranker)
{
	const RankedClause *only = &ranker->clauses[0];
	Best *best = ranker->best;
	int32 guess;

	if (ranker->nclauses != 1 || best->after != NULL || best_least_score(best) > 0)
		return false;
	for (Size count = best->k + best->k / 4 + 1; (guess = clause_guess(only, count)) > 0;
		 count *= GUESS_GROWTH)
	{
		best_try_bar(best, guess);
		ranker->guessing = true;
		rank_pass(ranker, only);
		ranker->guessing = false;
		if (best_end_trial(best, guess))
			return true;
	}
	return false;
}

static int
compare_rarity(const void *a, const void *b)
{
	const RankedClause *first = a;
	const RankedClause *second = b;
	float order = second->weight * (float) first->reach - first->weight * (float) second->reach;

	return (order > 0) - (order < 0);
}

/* Than the clauses that would supply the candidates, which have so many documents. */
static bool
is_rarer(const MatchNode *filter, uint64 reach)
{
	if (is_listed(filter))
		return filter->reach < reach * FILTER_ADVANTAGE;
	return filter->reach * FILTER_ADVANTAGE < Min(reach, filter->ndocs / FILTER_ADVANTAGE);
}

static MatchNode *
find_sieve(MatchNode *filter)
{
	if (filter->kind == NODE_AND && filter->nchildren > 0)
		filter = filter->children[0];
	return filter->kind == NODE_SUBSET && filter->reach < filter->ndocs / SIEVE_SHARE ? filter
																					  : NULL;
}

/* Then scoring a filter's documents also tells which of them match. */
static bool
every_match_scores(const Ranker *ranker)
{
	for (int i = 0; i < ranker->nclauses; i++)
	{
		if (clause_least_score(&ranker->clauses[i]) == 0)
			return false;
	}
	return true;
}

void
rank_best(Compiled *compiled, const Scorer *scorer, Best *best, Work *work)
{
	Ranker ranker = {.compiled = compiled,
					 .best = best,
					 .work = work,
					 .rest = compiled->rest,
					 .sieve = find_sieve(compiled->rest),
					 .all_are_lists = true};
	const RankedClause *required = NULL; /* the rarest such */
	uint64 reach = 0;

	ranker.clauses = palloc(compiled->nclauses * sizeof(RankedClause));
	ranker.present = palloc(compiled->nclauses * sizeof(RankedClause *));
	ranker.candidates = (Candidates){scratch_take(), scratch_take(), 0};
	for (int i = 0; i < compiled->nclauses; i++)
	{
		if (compiled->clauses[i].ncolumns > 0)
			clause_begin(&ranker.clauses[ranker.nclauses++], compiled, scorer, i);
	}
	qsort(ranker.clauses, ranker.nclauses, sizeof(RankedClause), compare_rarity);
	for (const RankedClause *clause = ranker.clauses; clause < ranker.clauses + ranker.nclauses;
		 clause++)
	{
		if (clause->text->required && (required == NULL || clause->reach < required->reach))
			required = clause;
		ranker.all_are_lists &= clause->is_one_list;
		reach += clause->reach;
	}
	ranker.filter_is_rarer = is_rarer(compiled->rest, required != NULL ? required->reach : reach);
	ranker.has_required = required != NULL;
	if (ranker.filter_is_rarer && compiled->needs_clause && required == NULL &&
		every_match_scores(&ranker))
		best_raise_bar(best, &(Property){.number = 1});

	if (ranker.filter_is_rarer || !compiled->needs_clause)
		rank_pass(&ranker, NULL);
	else if (required == NULL)
		rank_in_passes(&ranker);
	else if (!rank_by_guesses(&ranker))
		rank_pass(&ranker, required);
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
	if (scorer->query->nboosts > 0)
		boost_documents(compiled, scorer, docs, n, scores);
}
