/*
 * bundle.c
 *		Reads many lists as one, and unites no more of them than it must.
 *
 * Ten best rows need only the few blocks with high impacts, and ten rows in any order only the
 * start of each list. Counts, and probes for another word's candidates, take the few long lists as
 * they are, and a union of the short ones. Once such savings have cost a good part of what the
 *whole union would, that is made instead.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "engine/bundle.h"
#include "engine/norms.h"
#include "engine/scratch.h"

/* Costs are in postings that are united. */
#define LIST_COST 8
#define PROBES_PER_POSTING 4

/* A long list has at least one in so many of the postings. */
#define LONG_SHARE 32

struct Bundle
{
	Segment *segment;
	ListSet set;
	int impact; /* the greatest */
	MemoryContext context;
	Sink *sink;	  /* holds the unions */
	uint64 spent; /* on less than the whole */

	Postings *united; /* NULL until needed */
	UnionPart covered;

	int npieces;					  /* 0 until needed */
	Postings *pieces[LONG_SHARE + 1]; /* the long lists, and the union of the others */
};

Bundle *
bundle_create(Segment *segment, const ListSet *set)
{
	Bundle *bundle = palloc0(sizeof(Bundle));

	bundle->segment = segment;
	bundle->context = CurrentMemoryContext;
	bundle->set = *set;
	bundle->set.capacity = 0;
	bundle->set.lists = array_grow(NULL, &bundle->set.capacity, set->count, sizeof(ListRef));
	memcpy(bundle->set.lists, set->lists, set->count * sizeof(ListRef));
	for (Size i = 0; i < set->count; i++)
		bundle->impact = Max(bundle->impact, set->lists[i].impact);
	return bundle;
}

void
bundle_release(Bundle *bundle)
{
	for (int i = 0; i < bundle->npieces; i++)
		postings_release(bundle->pieces[i]);
}

static Postings *
open_list(const Bundle *bundle, Source *source, ListRef ref)
{
	MemoryContext previous = MemoryContextSwitchTo(bundle->context);
	Postings *list = postings_create(source, bundle->segment->ndocs);

	MemoryContextSwitchTo(previous);
	postings_open(list, ref);
	return list;
}

static Postings *
open_union(Bundle *bundle, const ListSet *set, UnionPart part)
{
	if (bundle->sink == NULL)
	{
		MemoryContext previous = MemoryContextSwitchTo(bundle->context);

		bundle->sink = memory_sink_create(bundle->segment->source->name, MEMORY_PAGE_SIZE);
		MemoryContextSwitchTo(previous);
	}

	ListRef ref = unite_greatest(bundle->segment, set, part, bundle->sink);

	bundle->spent += ref.count + set->count * (part.least_impact > 0 ? 1 : LIST_COST);
	return open_list(bundle, bundle->sink->read_back(bundle->sink), ref);
}

static bool
covers(const Bundle *bundle, uint32 hi, int least_impact)
{
	return bundle->united != NULL && Min(hi, bundle->segment->ndocs) <= bundle->covered.end &&
		   least_impact >= bundle->covered.least_impact;
}

static bool
savings_pay(const Bundle *bundle)
{
	return bundle->spent < (bundle->set.npostings + bundle->set.count * LIST_COST) / 2;
}

/* A scan that may stop early begins with a narrow stretch. */
static bool
may_stop_at(const Bundle *bundle, uint32 hi)
{
	return bundle->spent == 0 && hi < Min(STRETCH_DOCS, bundle->segment->ndocs / 4);
}

Postings *
bundle_cover(Bundle *bundle, uint32 hi, int least_impact)
{
	UnionPart part = {bundle->segment->ndocs, savings_pay(bundle) ? least_impact : 0};

	if (covers(bundle, hi, least_impact))
		return bundle->united;
	if (least_impact == 0 && may_stop_at(bundle, hi))
		part.end = hi;
	bundle->united = open_union(bundle, &bundle->set, part);
	bundle->covered = part;
	return bundle->united;
}

int
bundle_impact(Bundle *bundle, uint32 lo, uint32 hi)
{
	return covers(bundle, hi, 0) && postings_impact(bundle->united, lo, hi) == 0 ? 0
																				 : bundle->impact;
}

int
bundle_common_impact(Bundle *bundle, Size nblocks)
{
	const ListSet *set = &bundle->set;
	ImpactCounts counts = {0};

	for (Size i = 0; i < set->count; i++)
		counts[set->lists[i].impact]++;

	/* The other blocks of a list can only raise this, and only if its best is above it. */
	int least = impact_reached_by(counts, nblocks);
	Postings *list = postings_create(bundle->segment->source, bundle->segment->ndocs);

	for (const ListRef *ref = set->lists; ref < set->lists + set->count; ref++)
	{
		if (ref->count <= BLOCK_DOCS || ref->impact <= least)
			continue;
		CHECK_FOR_INTERRUPTS();
		counts[ref->impact]--;
		postings_open(list, *ref);
		postings_count_impacts(list, counts);
		least = impact_reached_by(counts, nblocks);
	}
	postings_free(list);
	return least;
}

static void
prepare_pieces(Bundle *bundle)
{
	const ListSet *set = &bundle->set;
	ListSet others = {0};

	for (const ListRef *ref = set->lists; ref < set->lists + set->count; ref++)
	{
		if (ref->count > set->npostings / LONG_SHARE)
			bundle->pieces[bundle->npieces++] = open_list(bundle, bundle->segment->source, *ref);
		else
			list_set_add(&others, *ref);
	}
	if (others.count == 0)
		return;
	bundle->pieces[bundle->npieces++] =
		open_union(bundle, &others, (UnionPart){bundle->segment->ndocs, 0});
	pfree(others.lists);
}

void
bundle_mark(Bundle *bundle, uint32 lo, uint32 hi, uint64 *bits)
{
	if (covers(bundle, hi, 0) || may_stop_at(bundle, hi))
	{
		postings_mark(bundle_cover(bundle, hi, 0), lo, hi, bits);
		return;
	}
	if (bundle->npieces == 0)
		prepare_pieces(bundle);
	for (int i = 0; i < bundle->npieces; i++)
		postings_mark(bundle->pieces[i], lo, hi, bits);
}

uint32
bundle_probe(Bundle *bundle, const uint32 *docs, uint32 ndocs, uint32 *hits, uint32 *frequencies)
{
	if (ndocs == 0)
		return 0;
	bundle->spent += (uint64) ndocs * Max(bundle->npieces, 1) / PROBES_PER_POSTING + 1;
	if (covers(bundle, docs[ndocs - 1] + 1, 0) || !savings_pay(bundle))
		return postings_probe(bundle_cover(bundle, docs[ndocs - 1] + 1, 0), docs, ndocs, hits,
							  frequencies);
	if (bundle->npieces == 0)
		prepare_pieces(bundle);

	uint32 *greatest = memset(scratch_take(), 0, ndocs * sizeof(uint32));
	uint32 *theirs = scratch_take();
	uint32 nhits = 0;

	for (int list = 0; list < bundle->npieces; list++)
	{
		for (uint32 i = postings_probe(bundle->pieces[list], docs, ndocs, hits, theirs); i-- > 0;)
			greatest[hits[i]] = Max(greatest[hits[i]], theirs[i]);
	}
	for (uint32 i = 0; i < ndocs; i++)
	{
		hits[nhits] = i;
		greatest[nhits] = greatest[i];
		nhits += greatest[nhits] > 0;
	}
	if (frequencies != NULL)
		memcpy(frequencies, greatest, nhits * sizeof(uint32));
	scratch_taken -= 2;
	return nhits;
}

uint64
bundle_count(Bundle *bundle, const uint64 *excluded)
{
	uint64 count = bundle->set.npostings;

	if (excluded == NULL)
		return count;

	Postings *list = postings_create(bundle->segment->source, bundle->segment->ndocs);
	PostingsBuffer *block = palloc0(sizeof(PostingsBuffer));

	for (Size i = 0; i < bundle->set.count; i++)
	{
		for (postings_open(list, bundle->set.lists[i]); postings_next(list, false, block);)
		{
			CHECK_FOR_INTERRUPTS();
			for (uint32 j = 0; j < block->count; j++)
				count -= bit_is_set(excluded, block->docs[j]);
		}
	}
	postings_free(list);
	pfree(block);
	return count;
}
