/*
 * searcher.c
 *		Decides who is searching, and lets delegates act as others.
 */
#include "postgres.h"

#include "access/parallel.h"
#include "access/xact.h"
#include "funcapi.h"
#include "lib/stringinfo.h"
#include "miscadmin.h"
#include "utils/acl.h"
#include "utils/inval.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"
#include "utils/syscache.h"

#include "search/principals.h"
#include "search/searcher.h"
#include "sql/datum.h"

/* The default of as_user. It is no principal, so that NULL and the empty text can be errors. */
#define AS_CALLER "current_user"

/* One call of forage.act_as(). */
typedef struct Acting
{
	Searcher searcher;
	SubTransactionId subtransaction; /* whose rollback undoes it */
	struct Acting *earlier;
} Acting;

uint64 role_changes;

static Acting *acting;

/* The role that called last. */
static struct
{
	Oid role;
	uint64 role_changes; /* as they were then */
	Oid admin;			 /* forage_admin, as it was then */
	bool is_admin;
	bool may_delegate; /* once that has been asked */
	char principal[sizeof("role:") + NAMEDATALEN];
} caller;

static void
at_role_change(Datum arg, int cache, uint32 hash)
{
	role_changes++;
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
register_callbacks(void)
{
	static bool registered;

	if (registered)
		return;
	CacheRegisterSyscacheCallback(AUTHOID, at_role_change, 0);
	CacheRegisterSyscacheCallback(AUTHMEMROLEMEM, at_role_change, 0);
	CacheRegisterSyscacheCallback(DATABASEOID, at_role_change, 0);
	RegisterXactCallback(at_transaction_event, NULL);
	RegisterSubXactCallback(at_subtransaction_event, NULL);
	registered = true;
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

	register_callbacks();
	AcceptInvalidationMessages();
	if (role != caller.role || role_changes != caller.role_changes)
	{
		bool is_stale = !OidIsValid(caller.role) || role_changes != caller.role_changes;

		caller.role = InvalidOid;
		caller.role_changes = role_changes;
		if (is_stale)
			caller.admin = get_role_oid("forage_admin", true);
		strlcpy(caller.principal, role_principal(role), sizeof(caller.principal));
		caller.may_delegate = caller.is_admin = has_privs_of_role(role, caller.admin);
		caller.role = role;
	}
}

static void
check_may_delegate(void)
{
	caller.may_delegate = caller.may_delegate || has_rights_of(caller.role, "forage_delegate") ||
						  has_rights_of(caller.role, "forage_coordinator");
	if (!caller.may_delegate)
		ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
				errmsg("permission denied to search on behalf of someone else"),
				errhint("It takes the rights of the role forage_delegate or forage_admin."));
}

Searcher
searcher_identify(const char *as_user)
{
	identify_caller();
	if (as_user == NULL && acting == NULL)
		return (Searcher){caller.principal, .is_admin = caller.is_admin};
	check_may_delegate();
	if (as_user == NULL)
		return acting->searcher;
	check_principal(as_user);
	return (Searcher){as_user};
}

List *
searcher_expand(Searcher searcher)
{
	return expand_principals(searcher.several != NIL ? searcher.several
													 : list_make1(pstrdup(searcher.key)),
							 searcher.further, GetActiveSnapshot());
}

List *
principals_of(const char *as_user)
{
	List *principals = searcher_expand(searcher_identify(as_user));
	List *names = NIL;
	ListCell *cell;

	foreach (cell, principals)
	{
		const Principal *principal = lfirst(cell);

		if (!principal->only_denied)
			names = lappend(names, principal->name);
	}
	return names;
}

const char *
user_argument(FunctionCallInfo fcinfo, int argument)
{
	const char *user = optional_string(fcinfo, argument);

	if (user == NULL)
		ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED), errmsg("as_user must not be NULL"),
				errhint("Leave it out to search as yourself."));
	return strcmp(user, AS_CALLER) == 0 ? NULL : user;
}

static Searcher
searcher_of(List *principals)
{
	StringInfoData key;
	ListCell *cell;

	if (principals == NIL)
		return (Searcher){"everyone"};

	initStringInfo(&key);
	foreach (cell, principals)
	{
		const char *principal = lfirst(cell);

		check_principal(principal);
		if (list_length(principals) > 1)
			appendStringInfo(&key, " %zu ", strlen(principal));
		appendStringInfoString(&key, principal);
	}
	return (Searcher){key.data, list_length(principals) > 1 ? principals : NIL};
}

void
searcher_act_as(Searcher searcher)
{
	Acting *call = MemoryContextAlloc(TopTransactionContext, sizeof(Acting));

	identify_caller();
	check_may_delegate();
	*call = (Acting){searcher, GetCurrentSubTransactionId(), acting};
	acting = call;
}

PG_FUNCTION_INFO_V1(forage_act_as);

Datum
forage_act_as(PG_FUNCTION_ARGS)
{
	if (PG_ARGISNULL(0))
		ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
				errmsg("the principals to act as must not be null"),
				errhint("An empty array stands for an anonymous user."));

	MemoryContext previous = MemoryContextSwitchTo(TopTransactionContext);
	Searcher searcher = searcher_of(text_array_strings(PG_GETARG_ARRAYTYPE_P(0)));

	MemoryContextSwitchTo(previous);
	searcher_act_as(searcher);
	PG_RETURN_VOID();
}

PG_FUNCTION_INFO_V1(forage_principals);

Datum
forage_principals(PG_FUNCTION_ARGS)
{
	const ReturnSetInfo *output = (ReturnSetInfo *) fcinfo->resultinfo;
	List *names = principals_of(user_argument(fcinfo, 0));
	ListCell *cell;

	InitMaterializedSRF(fcinfo, MAT_SRF_USE_EXPECTED_DESC);
	foreach (cell, names)
		tuplestore_putvalues(output->setResult, output->setDesc,
							 (Datum[]){CStringGetTextDatum(lfirst(cell))}, (bool[]){false});
	return (Datum) 0;
}

PG_FUNCTION_INFO_V1(forage_principal_paths);

Datum
forage_principal_paths(PG_FUNCTION_ARGS)
{
	const ReturnSetInfo *output = (ReturnSetInfo *) fcinfo->resultinfo;
	List *principals = searcher_expand(searcher_identify(user_argument(fcinfo, 0)));
	ListCell *cell;

	InitMaterializedSRF(fcinfo, 0);
	foreach (cell, principals)
	{
		const Principal *principal = lfirst(cell);
		List *path = NIL;

		for (const Principal *step = principal; step != NULL; step = step->via)
			path = lcons(step->name, path);
		tuplestore_putvalues(output->setResult, output->setDesc,
							 (Datum[]){CStringGetTextDatum(principal->name), text_array_of(path),
									   BoolGetDatum(principal->only_denied)},
							 (bool[3]){0});
	}
	return (Datum) 0;
}
