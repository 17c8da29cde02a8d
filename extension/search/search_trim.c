/*
 * search_trim.c
 *		Cuts an index down to what one person may read and one snapshot sees.
 *
 * Both take a pass over a segment's documents, so both are kept with the segment: what the last few
 * people may not read, which holds for as long as their ACLs do, and what the last snapshot did not
 * see.
 */
#include "postgres.h"

#include "utils/memutils.h"

#include "planner/clauses.h"
#include "search/annex.h"
#include "search/search_trim.h"
#include "sql/snapshot_serial.h"

#define READERS_KEPT 8

/* What some people may not read. */
typedef struct Unreadable
{
	uint64 last_use; /* 0 if this is empty */
	ReadableAcls readable;
	uint64 *bits;
	Statistics lengths; /* of those documents */
} Unreadable;

typedef struct Trimmed
{
	Unreadable readers[READERS_KEPT];
	uint64 snapshot; /* the serial number for which the next two hold */
	uint64 deletions;
	uint64 *unseen;
	bool any_unseen;
} Trimmed;

typedef struct Trimmer
{
	int acl_column;
	const ReadableAcls *readable;
	uint64 snapshot;
	const Statistics *given;
	Statistics statistics; /* those, with what this try adds */
} Trimmer;

#define acl_bytes(readable) (((Size) (readable)->nbits + 63) / 64 * sizeof(uint64))

static void *
allocate_with(Segment *segment, void *old, Size size)
{
	return old != NULL ? repalloc(old, size) : MemoryContextAlloc(segment->context, size);
}

/* Sets the bits of the documents that fail a test of their ACL, or of their visibility. */
static void
exclude(const Corpus *corpus, int part, const Membership *membership, Visibility *visibility,
		uint64 *bits)
{
	BoundQuery everything = {.condition = condition_create(CONDITION_AND, 0)};
	Question question = {&everything, NULL, membership != NULL, membership};
	Part whole = {corpus->parts[part].segment, visibility ? corpus->parts[part].excluded : NULL};

	memset(bits, 0, bitmap_size(whole.segment->ndocs));
	part_exclude(&question, whole, visibility, part, bits);
}

static const Unreadable *
find_unreadable(const Corpus *corpus, int part, const Trimmer *trimmer)
{
	static uint64 uses;
	Segment *segment = corpus->parts[part].segment;
	Unreadable *readers = annex_of(segment)->trimmed->readers;
	const ReadableAcls *readable = trimmer->readable;
	Unreadable *oldest = readers;

	for (Unreadable *reader = readers; reader < readers + READERS_KEPT; reader++)
	{
		if (reader->last_use != 0 && reader->readable.nbits == readable->nbits &&
			(readable->nbits == 0 ||
			 memcmp(reader->readable.bits, readable->bits, acl_bytes(readable)) == 0))
		{
			reader->last_use = ++uses;
			return reader;
		}
		if (reader->last_use < oldest->last_use)
			oldest = reader;
	}

	uint64 *acls =
		allocate_with(segment, unconstify(uint64 *, oldest->readable.bits), acl_bytes(readable));

	if (readable->nbits > 0)
		memcpy(acls, readable->bits, acl_bytes(readable));
	oldest->last_use = 0;
	oldest->readable = (ReadableAcls){false, readable->nbits, acls};
	oldest->bits = allocate_with(segment, oldest->bits, bitmap_size(segment->ndocs));
	exclude(corpus, part, &(Membership){trimmer->acl_column, {readable->nbits, acls}}, NULL,
			oldest->bits);
	oldest->lengths = (Statistics){0};
	segment_add_lengths(segment, oldest->bits, &oldest->lengths);
	oldest->last_use = ++uses;
	return oldest;
}

/* NULL if the snapshot sees every document. */
static const uint64 *
find_unseen(const Corpus *corpus, int part, const Trimmer *trimmer, Visibility *visibility)
{
	Segment *segment = corpus->parts[part].segment;
	Trimmed *kept = annex_of(segment)->trimmed;
	uint64 deletions = corpus->members[corpus->owners[part]].view->deletions;

	if (kept->snapshot != trimmer->snapshot || kept->deletions != deletions)
	{
		kept->snapshot = 0;
		kept->unseen = allocate_with(segment, kept->unseen, bitmap_size(segment->ndocs));
		exclude(corpus, part, NULL, visibility, kept->unseen);
		kept->any_unseen =
			kernels->count_bits(kept->unseen, bitmap_size(segment->ndocs) / sizeof(uint64)) > 0;
		kept->snapshot = trimmer->snapshot;
		kept->deletions = deletions;
	}
	return kept->any_unseen ? kept->unseen : NULL;
}

static void
trim_part(Corpus *corpus, int part, Trimmer *trimmer, Visibility *visibility)
{
	Segment *segment = corpus->parts[part].segment;
	uint32 nwords = bitmap_size(segment->ndocs) / sizeof(uint64);
	Statistics hidden = {0};

	if (annex_of(segment)->trimmed == NULL)
		annex_of(segment)->trimmed = MemoryContextAllocZero(segment->context, sizeof(Trimmed));

	const uint64 *unseen = find_unseen(corpus, part, trimmer, visibility);
	const Unreadable *unreadable =
		trimmer->readable->everything ? NULL : find_unreadable(corpus, part, trimmer);

	if (unreadable != NULL && unreadable->lengths.ndocs == 0)
		unreadable = NULL;
	if (unreadable != NULL)
		hidden = unreadable->lengths;
	corpus->parts[part].excluded = unreadable != NULL ? unreadable->bits : NULL;
	if (unseen != NULL)
	{
		uint64 *bits = memcpy(palloc(nwords * sizeof(uint64)), unseen, nwords * sizeof(uint64));

		if (unreadable != NULL)
			kernels->and_bits(bits, unreadable->bits, PG_UINT64_MAX, nwords);
		segment_add_lengths(segment, bits, &hidden);
		if (unreadable != NULL)
			kernels->or_bits(bits, (uint8 *) unreadable->bits, nwords);
		corpus->parts[part].excluded = bits;
	}
	segment_add_lengths(segment, NULL, &trimmer->statistics);
	trimmer->statistics.ndocs -= hidden.ndocs;
	for (int i = 0; i < segment->header.ncolumns; i++)
	{
		trimmer->statistics.total_length[i] -= hidden.total_length[i];
		trimmer->statistics.with_words[i] -= hidden.with_words[i];
	}
}

static void
trim_parts(Corpus *corpus, Visibility *visibility, void *arg)
{
	Trimmer *trimmer = arg;

	trimmer->statistics = *trimmer->given;
	for (int part = 0; part < corpus->nparts; part++)
		trim_part(corpus, part, trimmer, visibility);
}

void
corpus_trim(Corpus *corpus, int acl_column, const ReadableAcls *readable, Snapshot snapshot,
			Statistics *statistics)
{
	Trimmer trimmer = {acl_column, readable, snapshot_serial(snapshot), statistics};

	corpus_with_visibility(corpus, snapshot, trim_parts, &trimmer);
	*statistics = trimmer.statistics;
}

static bool
get_readable_set(NumberSet *set)
{
	const ReadableAcls *readable = readable_acls(NULL);

	*set = (NumberSet){readable->nbits, readable->bits};
	return !readable->everything;
}

void
search_trim_init(void)
{
	register_set_test((SetTest){forage_can_read, get_readable_set});
}
