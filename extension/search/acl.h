/*
 * acl.h
 *		A session's copy of forage.acls, in a form that is quick to judge.
 */
#ifndef FORAGE_ACL_H
#define FORAGE_ACL_H

#include "utils/snapshot.h"

#include "search/principals.h"
#include "search/trimming_bits.h"

typedef struct AclCache AclCache;

/* Which of a cache's ACLs admit one user. It starts as all zero but for the context. */
typedef struct AclVerdicts
{
	MemoryContext context; /* holds the two sets */
	GrowingBits entries;   /* those that name the user, by the cache's numbers for them */
	GrowingBits readable;  /* by ACL id */
	Size judged;		   /* how far into the cache "readable" is complete */
} AclVerdicts;

/*
 * Has every ACL that the snapshot shows or our transaction made. The snapshot is that of the last
 * trimming_changes(). The cache takes over the context, whatever was in it.
 */
extern AclCache *acl_cache_create(Snapshot snapshot, MemoryContext context);

/*
 * Reads the given number of ACLs that have appeared since, at a cost that follows that number.
 * Returns false, rarely, if the cache must be made anew instead.
 */
extern bool acl_cache_extend(AclCache *cache, Snapshot snapshot, int64 count);

/* Gives the user a principal. All of them come before the first acl_cache_judge(). */
extern void acl_cache_grant(AclCache *cache, AclVerdicts *verdicts, const Principal *principal);

/* Judges the ACLs that were read since the last call for this user. False if there were none. */
extern bool acl_cache_judge(const AclCache *cache, AclVerdicts *verdicts);

#endif
