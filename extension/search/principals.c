/*
 * principals.c
 *		Checks principals, and follows memberships and role grants from them.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "catalog/pg_auth_members.h"
#include "catalog/pg_authid.h"
#include "catalog/pg_collation.h"
#include "catalog/pg_type.h"
#include "common/hashfn.h"
#include "miscadmin.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/catcache.h"
#include "utils/fmgroids.h"
#include "utils/rel.h"
#include "utils/syscache.h"

#include "search/principals.h"
#include "search/trimming_changes.h"

/* Two principals must fit in one B-tree entry. */
#define MAX_PRINCIPAL_BYTES 1024

#define ROLE_PREFIX "role:"

/* Columns of forage.memberships. */
#define MEMBER_COLUMN 1
#define MEMBER_OF_COLUMN 2

/* The principals found so far. */
typedef struct Expansion
{
	List *found;  /* in the order of discovery */
	HTAB *lookup; /* the same, by name */
} Expansion;

void
check_principal(const char *principal)
{
	size_t kind;

	if (principal == NULL)
		ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
				errmsg("a principal must not be null"));
	if (strlen(principal) > MAX_PRINCIPAL_BYTES)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED), errmsg("principal is too long"),
				errdetail("It has %zu bytes, and the limit is %d.", strlen(principal),
						  MAX_PRINCIPAL_BYTES));

	kind = strspn(principal, "abcdefghijklmnopqrstuvwxyz0123456789_");
	if ((kind == 0 || principal[kind] != ':' || principal[kind + 1] == '\0') &&
		strcmp(principal, "everyone") != 0)
		ereport(
			ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("malformed principal \"%s\"", principal),
			errhint(
				"Write \"everyone\", or a kind in lower case, a colon and a name, such as \"role:alice\" or \"gid:50\"."));
}

PG_FUNCTION_INFO_V1(forage_check_principal);

Datum
forage_check_principal(PG_FUNCTION_ARGS)
{
	check_principal(PG_ARGISNULL(0) ? NULL : text_to_cstring(PG_GETARG_TEXT_PP(0)));
	PG_RETURN_BOOL(true);
}

List *
text_array_strings(ArrayType *array)
{
	List *strings = NIL;
	Datum *elements;
	bool *nulls;
	int count;

	deconstruct_array(array, TEXTOID, -1, false, TYPALIGN_INT, &elements, &nulls, &count);
	for (int i = 0; i < count; i++)
		strings = lappend(strings, nulls[i] ? NULL : TextDatumGetCString(elements[i]));
	return strings;
}

static uint32
hash_string_key(const void *key, Size size)
{
	const char *string = *(const char *const *) key;

	return hash_bytes((const unsigned char *) string, (int) strlen(string));
}

static int
compare_string_keys(const void *a, const void *b, Size size)
{
	return strcmp(*(const char *const *) a, *(const char *const *) b);
}

HTAB *
create_string_table(const char *name, Size entry_size, MemoryContext context)
{
	HASHCTL control = {.keysize = sizeof(char *),
					   .entrysize = entry_size,
					   .hash = hash_string_key,
					   .match = compare_string_keys,
					   .hcxt = context};

	return hash_create(name, 64, &control, HASH_ELEM | HASH_FUNCTION | HASH_COMPARE | HASH_CONTEXT);
}

char *
role_principal(Oid role)
{
	return psprintf(ROLE_PREFIX "%s", GetUserNameFromId(role, false));
}

static void
add_principal(Expansion *expansion, char *principal)
{
	bool known;

	hash_search(expansion->lookup, &principal, HASH_ENTER, &known);
	if (!known)
		expansion->found = lappend(expansion->found, principal);
}

/* has_privs_of_role() will not do: to it, a superuser is in every role, also those denied. */
static bool
grant_is_inherited(HeapTuple member, HeapTuple grant)
{
#if PG_VERSION_NUM >= 160000
	return ((Form_pg_auth_members) GETSTRUCT(grant))->inherit_option;
#else
	return ((Form_pg_authid) GETSTRUCT(member))->rolinherit;
#endif
}

static void
add_inherited_roles(Expansion *expansion, const char *role_name)
{
	HeapTuple member;
	CatCList *grants;
	Oid role;

	if (strlen(role_name) >= NAMEDATALEN)
		return;
	member = SearchSysCache1(AUTHNAME, CStringGetDatum(role_name));
	if (!HeapTupleIsValid(member))
		return;

	role = ((Form_pg_authid) GETSTRUCT(member))->oid;
	grants = SearchSysCacheList1(AUTHMEMMEMROLE, ObjectIdGetDatum(role));
	for (int i = 0; i < grants->n_members; i++)
	{
		HeapTuple grant = &grants->members[i]->tuple;

		if (grant_is_inherited(member, grant))
			add_principal(expansion,
						  role_principal(((Form_pg_auth_members) GETSTRUCT(grant))->roleid));
	}
	ReleaseSysCacheList(grants);
	ReleaseSysCache(member);

	/* This one role has a member without a grant. */
	if (!superuser_arg(role) && has_privs_of_role(role, ROLE_PG_DATABASE_OWNER))
		add_principal(expansion, role_principal(ROLE_PG_DATABASE_OWNER));
}

static void
add_memberships(Expansion *expansion, const char *member, Relation table, Oid index,
				Snapshot snapshot)
{
	ScanKeyData key;
	SysScanDesc scan;
	HeapTuple row;

	ScanKeyInit(&key, MEMBER_COLUMN, BTEqualStrategyNumber, F_TEXTEQ, CStringGetTextDatum(member));
	scan = systable_beginscan(table, index, true, snapshot, 1, &key);
	while ((row = systable_getnext(scan)) != NULL)
	{
		bool is_null;
		Datum group = heap_getattr(row, MEMBER_OF_COLUMN, RelationGetDescr(table), &is_null);

		add_principal(expansion, TextDatumGetCString(group));
	}
	systable_endscan(scan);
}

List *
expand_principals(const List *principals, Snapshot snapshot)
{
	Relation table = table_open(trimming_relation("memberships"), AccessShareLock);
	Oid index = trimming_relation("memberships_pkey");
	Expansion expansion = {
		.lookup = create_string_table("Forage expansion", sizeof(char *), CurrentMemoryContext)};
	ListCell *cell;

	add_principal(&expansion, "everyone");
	foreach (cell, principals)
		add_principal(&expansion, lfirst(cell));

	/* The list grows as we walk it. Nothing enters twice, so cycles end. */
	foreach (cell, expansion.found)
	{
		const char *principal = lfirst(cell);

		CHECK_FOR_INTERRUPTS();
		if (strncmp(principal, ROLE_PREFIX, strlen(ROLE_PREFIX)) == 0)
			add_inherited_roles(&expansion, principal + strlen(ROLE_PREFIX));
		add_memberships(&expansion, principal, table, index, snapshot);
	}

	hash_destroy(expansion.lookup);
	table_close(table, AccessShareLock);
	return expansion.found;
}
