/*
 * principals.h
 *		What a principal looks like, and which others it counts as.
 */
#ifndef FORAGE_PRINCIPALS_H
#define FORAGE_PRINCIPALS_H

#include "nodes/pg_list.h"
#include "utils/array.h"
#include "utils/hsearch.h"
#include "utils/snapshot.h"

/* Raises unless the text is "everyone" or "kind:name". */
extern void check_principal(const char *principal);

/* The elements of a text array as C strings, with NULL for a null. */
extern List *text_array_strings(ArrayType *array);

/* The principal that stands for a database role. */
extern char *role_principal(Oid role);

/*
 * All that a user with the given principals counts as, each once: those, "everyone", the roles
 * whose rights they inherit, and what forage.memberships adds under the snapshot.
 */
extern List *expand_principals(const List *principals, Snapshot snapshot);

/* A hash table whose entries begin with their key, a pointer to a string that the caller keeps. */
extern HTAB *create_string_table(const char *name, Size entry_size, MemoryContext context);

#endif
