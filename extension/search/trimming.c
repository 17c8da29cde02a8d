/*
 * trimming.c
 *		Keeps the set of ACLs that admit each searcher.
 *
 * A session keeps one copy of the ACLs, and verdicts on them for each user that it has searched
 * for. New ACLs extend both. A change of memberships or roles discards only the verdicts.
 */
#include "postgres.h"

#include "common/hashfn.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"

#include "search/acl.h"
#include "search/trimming.h"
#include "search/trimming_changes.h"

typedef struct User
{
	const char *key; /* of its Searcher */
	AclVerdicts verdicts;
	NumberSet set; /* the readable ACLs, as scans take them */
	Bytes note;	   /* see searcher_note() */
} User;

/* The users whose verdicts are discarded together, once no query has any in hand. */
typedef struct Users
{
	MemoryContext context;
	int references;
	uint64 role_changes; /* as they were at first */
	HTAB *by_key;		 /* of User */
	User *last;			 /* spares forage.can_read() a lookup for each row */
	bool is_full;
} Users;

Size verdict_budget;

static MemoryContext acl_context;
static AclCache *acls; /* NULL while it is unfit for use */
static Users *users;   /* NULL if there are none */

static void
release_users(void *arg)
{
	Users *released = arg;

	if (--released->references == 0)
		MemoryContextDelete(released->context);
}

static void
forget_users(void)
{
	if (users != NULL)
		release_users(users);
	users = NULL;
}

static Users *
create_users(void)
{
	MemoryContext context =
		AllocSetContextCreate(TopMemoryContext, "Forage users", ALLOCSET_DEFAULT_SIZES);
	Users *created = MemoryContextAlloc(context, sizeof(Users));

	*created = (Users){context, 1, role_changes,
					   create_string_table("Forage users", sizeof(User), context)};
	return created;
}

/* Makes the ACLs, and whatever verdicts remain, right for the snapshot. */
static void
catch_up(Snapshot snapshot)
{
	AclCache *cache = acls;

	/* An error from here on would lose the changes, so it must lose the cache too. */
	acls = NULL;

	TrimmingChanges changes = trimming_changes(snapshot);

	if (cache == NULL || changes.start_over ||
		(changes.acls_added > 0 && !acl_cache_extend(cache, snapshot, changes.acls_added)))
	{
		forget_users();
		if (acl_context == NULL)
			acl_context =
				AllocSetContextCreate(TopMemoryContext, "Forage ACLs", ALLOCSET_DEFAULT_SIZES);
		cache = acl_cache_create(snapshot, acl_context);
	}
	if (changes.memberships ||
		(users != NULL && (users->is_full || users->role_changes != role_changes)))
		forget_users();
	acls = cache;
	if (users == NULL)
		users = create_users();
}

static User *
find_user(Searcher searcher)
{
	User *user = hash_search(users->by_key, &searcher.key, HASH_FIND, NULL);

	if (user != NULL)
		return user;

	User added = {MemoryContextStrdup(users->context, searcher.key), {users->context}};
	List *principals = searcher_expand(searcher);
	ListCell *cell;

	foreach (cell, principals)
		acl_cache_grant(acls, &added.verdicts, lfirst(cell));
	added.set.owner = hash_bytes_extended((const uint8 *) added.key, (int) strlen(added.key), 0);
	user = hash_search(users->by_key, &added.key, HASH_ENTER, NULL);
	*user = added;
	return user;
}

/* As readable_acls(), but the set is valid only until the next call. */
static ReadableAcls
borrow_readable_acls(const char *as_user)
{
	static uint64 versions;
	Searcher searcher = searcher_identify(as_user);

	if (searcher.is_admin)
		return (ReadableAcls){.everything = true};
	catch_up(GetActiveSnapshot());
	if (users->last == NULL || strcmp(users->last->key, searcher.key) != 0)
		users->last = find_user(searcher);

	User *user = users->last;

	if (acl_cache_judge(acls, &user->verdicts) || user->set.version == 0)
	{
		const GrowingBits *readable = &user->verdicts.readable;

		user->set = (NumberSet){(uint64) readable->nwords * 64, readable->words, user->set.owner,
								++versions};
		users->is_full = hash_get_num_entries(users->by_key) > 1 &&
						 MemoryContextMemAllocated(users->context, true) > verdict_budget;
	}
	return (ReadableAcls){.set = user->set};
}

ReadableAcls
readable_acls(const char *as_user)
{
	ReadableAcls readable = borrow_readable_acls(as_user);

	if (!readable.everything)
	{
		MemoryContextCallback *at_end = palloc(sizeof(MemoryContextCallback));

		*at_end = (MemoryContextCallback){release_users, users};
		MemoryContextRegisterResetCallback(CurrentMemoryContext, at_end);
		users->references++;
	}
	return readable;
}

Bytes
searcher_note(const char *as_user, Bytes (*make)(Searcher searcher))
{
	if (readable_acls(as_user).everything)
		return make(searcher_identify(as_user));

	User *user = users->last;
	MemoryContext context = users->context;

	if (user->note.data == NULL)
	{
		Bytes note = make(searcher_identify(as_user));
		MemoryContext caller = MemoryContextSwitchTo(context);

		user->note = bytes_copy(note);
		MemoryContextSwitchTo(caller);
	}
	return user->note;
}

PG_FUNCTION_INFO_V1(forage_can_read);

Datum
forage_can_read(PG_FUNCTION_ARGS)
{
	ReadableAcls readable = borrow_readable_acls(NULL);

	PG_RETURN_BOOL(acl_is_readable(&readable, PG_ARGISNULL(0) ? 0 : PG_GETARG_INT32(0)));
}
