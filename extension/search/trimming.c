/*
 * trimming.c
 *		Decides who is searching, and keeps the set of ACLs that admit them.
 *
 * A session keeps one copy of the ACLs, and verdicts on them for each user that it has searched
 * for. New ACLs extend both. A change of memberships or roles discards only the verdicts.
 */
#include "postgres.h"

#include "access/parallel.h"
#include "access/xact.h"
#include "lib/stringinfo.h"
#include "miscadmin.h"
#include "utils/acl.h"
#include "utils/inval.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"
#include "utils/syscache.h"

#include "search/acl.h"
#include "search/principals.h"
#include "search/trimming.h"
#include "search/trimming_changes.h"

/* Verdicts are discarded when a session's exceed this. */
#define MAX_VERDICT_BYTES ((Size) 64 * 1024 * 1024)

/* The principals that a search starts from. */
typedef struct Identity
{
	const char *key; /* one principal, or for several a text that no principal can be */
	List *several;	 /* the principals, unless there is exactly one */
} Identity;

/* One call of forage.act_as(). */
typedef struct Acting
{
	Identity identity;
	SubTransactionId subtransaction; /* whose rollback undoes it */
	struct Acting *earlier;
} Acting;

typedef struct User
{
	const char *key; /* of its Identity */
	AclVerdicts verdicts;
} User;

static Acting *acting;

static MemoryContext acl_context;
static AclCache *acls; /* NULL while it is unfit for use */

static MemoryContext user_context;
static HTAB *users;		/* of User */
static User *last_user; /* spares forage.can_read() a lookup for each row */
static bool users_are_stale = true;

/* The role that called last. */
static struct
{
	Oid role;
	bool is_admin;
	bool may_delegate;
	char principal[sizeof("role:") + NAMEDATALEN];
} caller;

static void
at_role_change(Datum arg, int cache, uint32 hash)
{
	users_are_stale = true;
}

static void
at_transaction_event(XactEvent event, void *arg)
{
	if (event != XACT_EVENT_PRE_COMMIT && event != XACT_EVENT_PRE_PREPARE)
		acting = NULL;
}

static void
at_subtransaction_event(SubXactEvent event, SubTransactionId subtransaction,
						SubTransactionId parent, void *arg)
{
	while (event == SUBXACT_EVENT_ABORT_SUB && acting != NULL &&
		   acting->subtransaction >= subtransaction)
		acting = acting->earlier;
}

static void
set_up_session(void)
{
	user_context = AllocSetContextCreate(TopMemoryContext, "Forage users", ALLOCSET_DEFAULT_SIZES);
	acl_context = AllocSetContextCreate(TopMemoryContext, "Forage ACLs", ALLOCSET_DEFAULT_SIZES);
	CacheRegisterSyscacheCallback(AUTHOID, at_role_change, 0);
	CacheRegisterSyscacheCallback(AUTHMEMROLEMEM, at_role_change, 0);
	CacheRegisterSyscacheCallback(DATABASEOID, at_role_change, 0);
	RegisterXactCallback(at_transaction_event, NULL);
	RegisterSubXactCallback(at_subtransaction_event, NULL);
}

static void
forget_users(void)
{
	caller.role = InvalidOid;
	last_user = NULL;
	users = NULL;
	users_are_stale = false;
	MemoryContextReset(user_context);
}

static bool
has_rights_of(Oid role, const char *name)
{
	return has_privs_of_role(role, get_role_oid(name, true));
}

/* Brings "caller" up to date. */
static void
identify_caller(void)
{
	Oid role = GetOuterUserId();

	if (InSecurityRestrictedOperation())
		ereport(
			ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
			errmsg("cannot trim results within a security-restricted operation"),
			errdetail(
				"The results would be those of whoever runs the command, not of the object's owner."),
			errhint(
				"Use a plain view or table instead of a materialized view or an index expression."));
	if (IsParallelWorker())
		ereport(
			ERROR, errcode(ERRCODE_INVALID_TRANSACTION_STATE),
			errmsg("cannot trim results in a parallel worker"),
			errhint(
				"Mark functions that search or call forage.can_read() as PARALLEL RESTRICTED."));

	if (acl_context == NULL)
		set_up_session();
	AcceptInvalidationMessages();
	if (users_are_stale)
		forget_users();

	if (role != caller.role)
	{
		caller.role = InvalidOid;
		strlcpy(caller.principal, role_principal(role), sizeof(caller.principal));
		caller.is_admin = has_rights_of(role, "forage_admin");
		caller.may_delegate = caller.is_admin || has_rights_of(role, "forage_delegate");
		caller.role = role;
	}
}

static void
check_may_delegate(void)
{
	if (!caller.may_delegate)
		ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
				errmsg("permission denied to search on behalf of someone else"),
				errhint("It takes the rights of the role forage_delegate or forage_admin."));
}

/* Makes the ACLs, and whatever verdicts remain, right for the snapshot. */
static void
catch_up(Snapshot snapshot)
{
	AclCache *cache = acls;
	TrimmingChanges changes;

	/* An error from here on would lose the changes, so it must lose the cache too. */
	acls = NULL;
	changes = trimming_changes(snapshot);
	if (cache == NULL || changes.start_over ||
		(changes.acls_added > 0 && !acl_cache_extend(cache, snapshot, changes.acls_added)))
	{
		forget_users();
		MemoryContextReset(acl_context);
		cache = acl_cache_create(snapshot, acl_context);
	}
	else if (changes.memberships)
		forget_users();
	acls = cache;
}

static User *
find_user(Identity identity, Snapshot snapshot)
{
	const char *key = identity.key;
	AclVerdicts verdicts = {.context = user_context};
	ListCell *cell;
	User *user;

	if (users == NULL)
		users = create_string_table("Forage users", sizeof(User), user_context);
	user = hash_search(users, &key, HASH_FIND, NULL);
	if (user != NULL)
		return user;

	if (identity.several == NIL)
		identity.several = list_make1(unconstify(char *, key));
	foreach (cell, expand_principals(identity.several, snapshot))
		acl_cache_grant(acls, &verdicts, lfirst(cell));
	key = MemoryContextStrdup(user_context, key);
	user = hash_search(users, &key, HASH_ENTER, NULL);
	user->verdicts = verdicts;

	/* The next call makes room, when nothing points into the context. */
	if (MemoryContextMemAllocated(user_context, true) > MAX_VERDICT_BYTES)
		users_are_stale = true;
	return user;
}

/* As readable_acls(), but the bits are valid only until the next call. */
static ReadableAcls
borrow_readable_acls(const char *as_user)
{
	Snapshot snapshot = GetActiveSnapshot();
	Identity identity = {as_user != NULL ? as_user : caller.principal};

	identify_caller();
	if (as_user != NULL || acting != NULL)
		check_may_delegate();
	else if (caller.is_admin)
		return (ReadableAcls){.everything = true};

	if (as_user != NULL)
		check_principal(as_user);
	else if (acting != NULL)
		identity = acting->identity;

	catch_up(snapshot);
	if (last_user == NULL || strcmp(last_user->key, identity.key) != 0)
		last_user = find_user(identity, snapshot);
	acl_cache_judge(acls, &last_user->verdicts);
	return (ReadableAcls){.nbits = last_user->verdicts.readable.nwords * 64,
						  .bits = last_user->verdicts.readable.words};
}

const ReadableAcls *
readable_acls(const char *as_user)
{
	ReadableAcls borrowed = borrow_readable_acls(as_user);
	ReadableAcls *copy = palloc(sizeof(ReadableAcls) + borrowed.nbits / 8);

	*copy = borrowed;
	if (borrowed.nbits > 0)
		copy->bits = memcpy(copy + 1, borrowed.bits, borrowed.nbits / 8);
	return copy;
}

PG_FUNCTION_INFO_V1(forage_can_read);

Datum
forage_can_read(PG_FUNCTION_ARGS)
{
	ReadableAcls readable = borrow_readable_acls(NULL);

	PG_RETURN_BOOL(acl_is_readable(&readable, PG_ARGISNULL(0) ? 0 : PG_GETARG_INT32(0)));
}

static Identity
identity_of(List *principals)
{
	StringInfoData key;
	ListCell *cell;

	if (principals == NIL)
		return (Identity){"everyone"};

	initStringInfo(&key);
	foreach (cell, principals)
	{
		const char *principal = lfirst(cell);

		check_principal(principal);
		if (list_length(principals) > 1)
			appendStringInfo(&key, " %zu ", strlen(principal));
		appendStringInfoString(&key, principal);
	}
	return (Identity){key.data, list_length(principals) > 1 ? principals : NIL};
}

PG_FUNCTION_INFO_V1(forage_act_as);

Datum
forage_act_as(PG_FUNCTION_ARGS)
{
	MemoryContext previous;
	Acting *call;

	identify_caller();
	check_may_delegate();
	if (PG_ARGISNULL(0))
		ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
				errmsg("the principals to act as must not be null"),
				errhint("An empty array stands for an anonymous user."));

	previous = MemoryContextSwitchTo(TopTransactionContext);
	call = palloc(sizeof(Acting));
	*call = (Acting){identity_of(text_array_strings(PG_GETARG_ARRAYTYPE_P(0))),
					 GetCurrentSubTransactionId(), acting};
	acting = call;
	MemoryContextSwitchTo(previous);
	PG_RETURN_VOID();
}
