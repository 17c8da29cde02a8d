/*
 * acl.c
 *		Caches and judges access control lists.
 *
 * ACLs never change, so the cache only grows. It is one array of integers in which every ACL
 * follows its parent, with principals replaced by numbers: judging all ACLs for a user is one pass
 * of bit tests, and judging new ones continues that pass. The first part of the array may be in an
 * image, which sessions share.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/relscan.h"
#include "access/table.h"
#include "access/tableam.h"
#include "access/xact.h"
#include "common/hashfn.h"
#include "miscadmin.h"
#include "utils/fmgroids.h"
#include "utils/memutils.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"

#include "search/acl.h"
#include "search/acl_image.h"
#include "search/tables.h"
#include "sql/datum.h"

/* A session saves an image if it had to read so many words, and such a share of them all. */
#define LEAST_SAVED_WORDS 16384
#define LEAST_SAVED_SHARE 64

#define SPARE_PRINCIPALS 1024

/* Columns of forage.acls. */
#define ID_COLUMN 1
#define PARENT_COLUMN 2
#define ENTRIES_COLUMN 3

typedef struct CachedAcl
{
	uint32 id;
	uint32 parent; /* zero for none */
	uint32 nentries;
	uint32 entries[FLEXIBLE_ARRAY_MEMBER]; /* twice the principal's number, plus one if it allows */
} CachedAcl;

#define ACL_WORDS(nentries) (offsetof(CachedAcl, entries) / sizeof(uint32) + (nentries))

typedef struct NumberedPrincipal
{
	Bytes key;
	uint32 number;
	uint32 hash;
	char status;
} NumberedPrincipal;

#define SH_PREFIX numbers
#define SH_ELEMENT_TYPE NumberedPrincipal
#include "query/bytes_hash.h"

struct AclCache
{
	MemoryContext context;
	numbers_hash *principals;
	uint32 greatest_id;
	GrowingBits ids;		  /* of the ACLs that are here */
	GrowingBits late_parents; /* named by an ACL of ours before the snapshot showed them */
	const uint32 *shared;	  /* CachedAcls, end to end, in an image */
	Size nshared;
	uint32 *words; /* those that follow */
	Size nwords;
	Size capacity;
};

static uint32
principal_number(AclCache *cache, Bytes name)
{
	NumberedPrincipal *principal = numbers_lookup(cache->principals, name);
	bool found;

	if (unlikely(principal == NULL))
	{
		name.data = memcpy(MemoryContextAlloc(cache->context, name.length), name.data, name.length);
		principal = numbers_insert(cache->principals, name, &found);
		principal->number = cache->principals->members - 1;
	}
	return principal->number;
}

static void
add_entries(AclCache *cache, CachedAcl *acl, ArrayType *entries)
{
	const char *element = ARR_DATA_PTR(entries);

	for (uint32 i = 0; i < acl->nentries; i++, element += INTALIGN(VARSIZE_ANY(element)))
	{
		if (ARR_HASNULL(entries) || VARSIZE_ANY_EXHDR(element) == 0)
			ereport(ERROR, errcode(ERRCODE_DATA_CORRUPTED),
					errmsg("ACL %u has an empty entry", acl->id),
					errhint("Delete it from forage.acls, and make ACLs only with forage.acl()."));

		const char *entry = VARDATA_ANY(element);
		Bytes principal = {entry + 1, VARSIZE_ANY_EXHDR(element) - 1};

		acl->entries[i] = 2 * principal_number(cache, principal) + (entry[0] == '+');
	}
}

/* Returns false if the ACL comes after a child of its own. */
static bool
append_acl(AclCache *cache, TupleTableSlot *row)
{
	bool is_null;
	ArrayType *entries = DatumGetArrayTypeP(slot_getattr(row, ENTRIES_COLUMN, &is_null));
	uint32 nentries = ArrayGetNItems(ARR_NDIM(entries), ARR_DIMS(entries));
	Datum parent = slot_getattr(row, PARENT_COLUMN, &is_null);
	Size end = cache->nwords + ACL_WORDS(nentries);

	array_reserve(cache->words, cache->capacity, end);

	CachedAcl *acl = (CachedAcl *) (cache->words + cache->nwords);

	acl->parent = is_null ? 0 : DatumGetUInt32(parent);
	acl->id = DatumGetUInt32(slot_getattr(row, ID_COLUMN, &is_null));
	acl->nentries = nentries;
	add_entries(cache, acl, entries);
	bits_add(&cache->ids, acl->id, cache->context);
	if (acl->parent != 0 && !bits_contain(&cache->ids, acl->parent))
		bits_add(&cache->late_parents, acl->parent, cache->context);
	cache->greatest_id = Max(cache->greatest_id, acl->id);
	cache->nwords = end;
	return !bits_contain(&cache->late_parents, acl->id);
}

/* Goes on to the next visible ACL that the cache lacks, and returns its id, or 0 at the end. */
static int32
next_new_acl(const AclCache *cache, IndexScanDesc scan, ScanDirection direction,
			 TupleTableSlot *row)
{
	while (index_getnext_tid(scan, direction) != NULL)
	{
		bool is_null;
		int32 id = DatumGetInt32(index_getattr(scan->xs_itup, 1, scan->xs_itupdesc, &is_null));

		CHECK_FOR_INTERRUPTS();
		if (!bits_contain(&cache->ids, id) && index_fetch_heap(scan, row))
			return id;
	}
	return 0;
}

/*
 * Ids are drawn in order but commit in any, so new ACLs are near the end, though not always at it.
 * With a negative count, it reads all.
 */
bool
acl_cache_extend(AclCache *cache, Snapshot snapshot, int64 count)
{
	MemoryContext per_row =
		AllocSetContextCreate(CurrentMemoryContext, "Forage ACL row", ALLOCSET_DEFAULT_SIZES);
	Relation table = table_open(forage_relation("acls"), AccessShareLock);
	TupleTableSlot *row = table_slot_create(table, NULL);
	SnapshotData with_own = *snapshot;
	bool in_order = true;
	int32 first = 0;
	KeyScan scan;

	/* A statement may use an ACL that it has just made, as a policy's WITH CHECK does. */
	with_own.curcid = InvalidCommandId;
	key_scan_begin(&scan, table, forage_relation("acls_pkey"), &with_own, F_INT4GE);
	scan.key.sk_strategy = BTGreaterEqualStrategyNumber;
	scan.scan->xs_want_itup = true;
	key_scan_seek(&scan, Int32GetDatum(0));
	while (count-- > 0 && (first = next_new_acl(cache, scan.scan, BackwardScanDirection, row)) > 0)
		;
	key_scan_seek(&scan, Int32GetDatum(first));
	while (next_new_acl(cache, scan.scan, ForwardScanDirection, row) > 0)
	{
		MemoryContext caller = MemoryContextSwitchTo(per_row);

		in_order &= append_acl(cache, row);
		MemoryContextSwitchTo(caller);
		MemoryContextReset(per_row);
	}
	key_scan_end(&scan);
	ExecDropSingleTupleTableSlot(row);
	table_close(table, AccessShareLock);
	MemoryContextDelete(per_row);
	return in_order;
}

static AclCache *
create_empty(MemoryContext context)
{
	MemoryContextReset(context);

	AclCache *cache = MemoryContextAllocZero(context, sizeof(AclCache));

	cache->context = context;
	cache->principals = numbers_create(context, SPARE_PRINCIPALS, NULL);
	cache->words = MemoryContextAlloc(context, 0);
	return cache;
}

static GrowingBits
copy_bits(const AclImage *image, ImagePart part, MemoryContext context)
{
	Size size = image->sizes[part];

	return (GrowingBits){size / sizeof(uint64),
						 memcpy(MemoryContextAlloc(context, size), image->parts[part], size)};
}

/* An image has the number of principals, and then each with a terminator, in order of number. */
static void
load_principals(AclCache *cache, const uint32 *count)
{
	const char *name = (const char *) (count + 1);
	bool found;

	numbers_destroy(cache->principals);
	cache->principals = numbers_create(cache->context, *count + SPARE_PRINCIPALS, NULL);
	for (uint32 number = 0; number < *count; number++, name += strlen(name) + 1)
		numbers_insert(cache->principals, bytes_of_string(name), &found)->number = number;
}

static StringInfoData
list_principals(const AclCache *cache)
{
	uint32 count = cache->principals->members;
	Bytes *names = palloc_extended(count * sizeof(Bytes), MCXT_ALLOC_HUGE);
	numbers_iterator iterator;
	StringInfoData list;

	numbers_start_iterate(cache->principals, &iterator);
	for (NumberedPrincipal *one; (one = numbers_iterate(cache->principals, &iterator)) != NULL;)
		names[one->number] = one->key;
	initStringInfo(&list);
	appendBinaryStringInfo(&list, (const char *) &count, sizeof(count));
	for (uint32 i = 0; i < count; i++)
	{
		appendBinaryStringInfo(&list, names[i].data, (int) names[i].length);
		appendStringInfoChar(&list, '\0');
	}
	pfree(names);
	return list;
}

/* Fills an empty cache from an image and what has been added since. False spoils the cache. */
static bool
load_image(AclCache *cache, AclHistory history, Snapshot snapshot)
{
	AclImage image;

	if (history.own_removals || !acl_image_open(history, cache->context, &image))
		return false;
	cache->greatest_id = image.greatest_id;
	cache->ids = copy_bits(&image, IMAGE_IDS, cache->context);
	cache->late_parents = copy_bits(&image, IMAGE_LATE_PARENTS, cache->context);
	cache->shared = image.parts[IMAGE_OLDER_ACLS];
	cache->nshared =
		(image.sizes[IMAGE_OLDER_ACLS] + image.sizes[IMAGE_NEWER_ACLS]) / sizeof(uint32);
	load_principals(cache, image.parts[IMAGE_PRINCIPALS]);

	int64 added = history.added + history.own_added - image.added;

	return added == 0 || acl_cache_extend(cache, snapshot, added);
}

static void
save_image(const AclCache *cache, AclHistory history)
{
	StringInfoData principals = list_principals(cache);
	AclImage image = {history.added,
					  cache->greatest_id,
					  {cache->ids.nwords * sizeof(uint64),
					   cache->late_parents.nwords * sizeof(uint64), cache->nshared * sizeof(uint32),
					   cache->nwords * sizeof(uint32), principals.len},
					  {cache->ids.words, cache->late_parents.words, cache->shared, cache->words,
					   principals.data}};

	acl_image_save(history, &image);
	pfree(principals.data);
}

AclCache *
acl_cache_create(Snapshot snapshot, MemoryContext context)
{
	AclHistory history = acl_history(snapshot);
	AclCache *cache = create_empty(context);

	if (!load_image(cache, history, snapshot))
	{
		cache = create_empty(context);
		acl_cache_extend(cache, snapshot, -1);
	}

	/* A transaction that has written may have ACLs of its own, even before they are counted. */
	if (cache->nwords >= Max(LEAST_SAVED_WORDS, cache->nshared / LEAST_SAVED_SHARE) &&
		!TransactionIdIsValid(GetTopTransactionIdIfAny()))
		save_image(cache, history);
	return cache;
}

void
acl_cache_grant(AclCache *cache, AclVerdicts *verdicts, const Principal *principal)
{
	uint32 number = principal_number(cache, bytes_of_string(principal->name));

	bits_reserve(&verdicts->entries, 2 * cache->principals->members, verdicts->context);
	set_bit(verdicts->entries.words, 2 * (uint64) number);
	if (!principal->only_denied)
		set_bit(verdicts->entries.words, 2 * (uint64) number + 1);
}

/* From the last entry to the first, so that no branch depends on the user. */
static void
judge_words(const uint32 *words, Size from, Size to, AclVerdicts *verdicts)
{
	const uint64 *named = verdicts->entries.words;
	uint64 *readable = verdicts->readable.words;

	for (Size at = from; at < to;)
	{
		const CachedAcl *acl = (const CachedAcl *) (words + at);
		uint64 admits = 0;

		for (uint32 i = acl->nentries; i-- > 0;)
			admits ^= (admits ^ acl->entries[i]) & bit_is_set(named, acl->entries[i]);
		admits &= (acl->parent == 0) | bit_is_set(readable, acl->parent);
		readable[acl->id / 64] |= admits << acl->id % 64;
		at += ACL_WORDS(acl->nentries);
	}
}

bool
acl_cache_judge(const AclCache *cache, AclVerdicts *verdicts)
{
	Size judged = verdicts->judged;

	if (judged == cache->nshared + cache->nwords)
		return false;
	bits_reserve(&verdicts->entries, 2 * cache->principals->members, verdicts->context);
	bits_reserve(&verdicts->readable, cache->greatest_id, verdicts->context);
	judge_words(cache->shared, judged, cache->nshared, verdicts);
	judge_words(cache->words, judged - Min(judged, cache->nshared), cache->nwords, verdicts);
	verdicts->judged = cache->nshared + cache->nwords;
	return true;
}
