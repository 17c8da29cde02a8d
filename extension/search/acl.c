/*
 * acl.c
 *		Checks, caches and judges access control lists.
 *
 * ACLs never change, so the cache only grows. It is one array of integers in which every ACL
 * follows its parent, with principals replaced by numbers: judging all ACLs for a user is one pass
 * of bit tests, and judging new ones continues that pass.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/relscan.h"
#include "access/table.h"
#include "access/tableam.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/memutils.h"
#include "utils/rel.h"

#include "search/acl.h"
#include "search/principals.h"
#include "search/trimming_changes.h"

/* An NTFS ACL holds under 2,000 entries, and a POSIX ACL under 8,200. */
#define MAX_ACL_ENTRIES 100000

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
	const char *name;
	uint32 number;
} NumberedPrincipal;

struct AclCache
{
	MemoryContext context;
	HTAB *principals;		  /* of NumberedPrincipal */
	GrowingBits ids;		  /* of the ACLs that are here */
	GrowingBits late_parents; /* named by an ACL of ours before the snapshot showed them */
	uint32 *words;			  /* CachedAcls, end to end */
	Size nwords;
	Size capacity;
};

PG_FUNCTION_INFO_V1(forage_checked_acl_entries);

/* Returns the entries as a plain list, so that equal ACLs are equal arrays. */
Datum
forage_checked_acl_entries(PG_FUNCTION_ARGS)
{
	ArrayBuildState *checked = initArrayResult(TEXTOID, CurrentMemoryContext, false);
	ArrayType *entries;
	ListCell *cell;

	if (PG_ARGISNULL(0))
		ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
				errmsg("the entries of an ACL must not be null"),
				errhint("An empty array admits nobody."));
	entries = PG_GETARG_ARRAYTYPE_P(0);
	if (ArrayGetNItems(ARR_NDIM(entries), ARR_DIMS(entries)) > MAX_ACL_ENTRIES)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("an ACL can have at most %d entries", MAX_ACL_ENTRIES),
				errhint("Name a group, and list its members in forage.memberships."));

	foreach (cell, text_array_strings(entries))
	{
		const char *entry = lfirst(cell);

		if (entry == NULL || (entry[0] != '+' && entry[0] != '-'))
			ereport(
				ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("malformed ACL entry \"%s\"", entry == NULL ? "NULL" : entry),
				errhint("Write + to allow or - to deny, then a principal, such as \"+gid:50\"."));
		check_principal(entry + 1);
		accumArrayResult(checked, CStringGetTextDatum(entry), false, TEXTOID, CurrentMemoryContext);
	}
	return makeArrayResult(checked, CurrentMemoryContext);
}

static uint32
principal_number(AclCache *cache, const char *name)
{
	NumberedPrincipal *principal = hash_search(cache->principals, &name, HASH_FIND, NULL);

	if (principal == NULL)
	{
		name = MemoryContextStrdup(cache->context, name);
		principal = hash_search(cache->principals, &name, HASH_ENTER, NULL);
		principal->number = (uint32) hash_get_num_entries(cache->principals);
	}
	return principal->number;
}

/* Returns false if the ACL comes after a child of its own. */
static bool
append_acl(AclCache *cache, TupleTableSlot *row)
{
	bool is_null;
	List *entries =
		text_array_strings(DatumGetArrayTypeP(slot_getattr(row, ENTRIES_COLUMN, &is_null)));
	Datum parent = slot_getattr(row, PARENT_COLUMN, &is_null);
	Size end = cache->nwords + ACL_WORDS(list_length(entries));
	CachedAcl *acl;
	ListCell *cell;

	if (end > cache->capacity)
	{
		cache->words = repalloc_huge(cache->words, 2 * end * sizeof(uint32));
		cache->capacity = 2 * end;
	}
	acl = (CachedAcl *) (cache->words + cache->nwords);
	acl->parent = is_null ? 0 : DatumGetUInt32(parent);
	acl->id = DatumGetUInt32(slot_getattr(row, ID_COLUMN, &is_null));
	acl->nentries = 0;
	foreach (cell, entries)
	{
		const char *entry = lfirst(cell);

		if (entry == NULL || entry[0] == '\0')
			ereport(ERROR, errcode(ERRCODE_DATA_CORRUPTED),
					errmsg("ACL %u has an empty entry", acl->id),
					errhint("Delete it from forage.acls, and make ACLs only with forage.acl()."));
		acl->entries[acl->nentries++] = 2 * principal_number(cache, entry + 1) + (entry[0] == '+');
	}
	bits_add(&cache->ids, acl->id, cache->context);
	if (acl->parent != 0 && !bits_contain(&cache->ids, acl->parent))
		bits_add(&cache->late_parents, acl->parent, cache->context);
	cache->nwords = end;
	return !bits_contain(&cache->late_parents, acl->id);
}

/*
 * The addresses of up to "count" visible rows that the cache lacks, highest id first. Ids are
 * drawn in order but commit in any, so new rows are near the end, though not always at it.
 */
static List *
find_new_rows(const AclCache *cache, Relation table, Snapshot snapshot, int64 count)
{
	Relation index = index_open(trimming_relation("acls_pkey"), AccessShareLock);
	TupleTableSlot *row = table_slot_create(table, NULL);
	List *found = NIL;
#if PG_VERSION_NUM >= 180000
	IndexScanDesc scan = index_beginscan(table, index, snapshot, NULL, 0, 0);
#else
	IndexScanDesc scan = index_beginscan(table, index, snapshot, 0, 0);
#endif

	scan->xs_want_itup = true;
	index_rescan(scan, NULL, 0, NULL, 0);
	while (list_length(found) < count && index_getnext_tid(scan, BackwardScanDirection) != NULL)
	{
		bool is_null;
		Datum id = index_getattr(scan->xs_itup, 1, scan->xs_itupdesc, &is_null);

		CHECK_FOR_INTERRUPTS();
		if (!bits_contain(&cache->ids, DatumGetUInt32(id)) && index_fetch_heap(scan, row))
		{
			ItemPointer address = palloc(sizeof(ItemPointerData));

			*address = row->tts_tid;
			found = lappend(found, address);
		}
	}
	index_endscan(scan);
	ExecDropSingleTupleTableSlot(row);
	index_close(index, AccessShareLock);
	return found;
}

bool
acl_cache_extend(AclCache *cache, Snapshot snapshot, int64 count)
{
	MemoryContext per_row =
		AllocSetContextCreate(CurrentMemoryContext, "Forage ACL row", ALLOCSET_DEFAULT_SIZES);
	Relation table = table_open(trimming_relation("acls"), AccessShareLock);
	TupleTableSlot *row = table_slot_create(table, NULL);
	SnapshotData with_own = *snapshot;
	List *addresses;
	bool in_order = true;

	/* A statement may use an ACL that it has just made, as a policy's WITH CHECK does. */
	with_own.curcid = InvalidCommandId;
	addresses = find_new_rows(cache, table, &with_own, count);

	for (int i = list_length(addresses) - 1; i >= 0; i--)
	{
		MemoryContext caller = MemoryContextSwitchTo(per_row);

		CHECK_FOR_INTERRUPTS();
		if (table_tuple_fetch_row_version(table, list_nth(addresses, i), &with_own, row))
			in_order &= append_acl(cache, row);
		MemoryContextSwitchTo(caller);
		MemoryContextReset(per_row);
	}
	ExecDropSingleTupleTableSlot(row);
	table_close(table, AccessShareLock);
	MemoryContextDelete(per_row);
	return in_order;
}

AclCache *
acl_cache_create(Snapshot snapshot, MemoryContext context)
{
	AclCache *cache = MemoryContextAllocZero(context, sizeof(AclCache));

	cache->context = context;
	cache->principals =
		create_string_table("Forage principals", sizeof(NumberedPrincipal), context);
	cache->words = MemoryContextAlloc(context, 0);
	acl_cache_extend(cache, snapshot, PG_INT64_MAX);
	return cache;
}

void
acl_cache_grant(AclCache *cache, AclVerdicts *verdicts, const char *principal)
{
	bits_add(&verdicts->principals, principal_number(cache, principal), verdicts->context);
}

static bool
acl_admits(const CachedAcl *acl, const AclVerdicts *verdicts)
{
	if (acl->parent != 0 && !bits_contain(&verdicts->readable, acl->parent))
		return false;
	for (uint32 i = 0; i < acl->nentries; i++)
	{
		if (bits_contain(&verdicts->principals, acl->entries[i] / 2))
			return acl->entries[i] % 2 == 1;
	}
	return false;
}

void
acl_cache_judge(const AclCache *cache, AclVerdicts *verdicts)
{
	while (verdicts->judged < cache->nwords)
	{
		const CachedAcl *acl = (const CachedAcl *) (cache->words + verdicts->judged);

		if (acl_admits(acl, verdicts))
			bits_add(&verdicts->readable, acl->id, verdicts->context);
		verdicts->judged += ACL_WORDS(acl->nentries);
	}
}
