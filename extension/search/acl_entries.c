/*
 * acl_entries.c
 *		Checks the entries of a new ACL.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "utils/builtins.h"

#include "search/principals.h"

/* An NTFS ACL holds under 2,000 entries, and a POSIX ACL under 8,200. */
#define MAX_ACL_ENTRIES 100000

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
