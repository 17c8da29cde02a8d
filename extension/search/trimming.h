/*
 * trimming.h
 *		Which ACLs admit the person who is searching.
 */
#ifndef FORAGE_TRIMMING_H
#define FORAGE_TRIMMING_H

#include "fmgr.h"

typedef struct ReadableAcls
{
	bool everything;	/* an administrator: nothing is trimmed, and there are no bits */
	uint32 nbits;		/* ids from here on are not readable */
	const uint64 *bits; /* ACL n is readable if bit n % 64 of word n / 64 is set */
} ReadableAcls;

/*
 * The ACLs that admit the principal as_user under the active snapshot, copied into the current
 * memory context. NULL means the caller, or whoever forage.act_as() has named.
 *
 * Raises if the caller may not search for others, if the principal is malformed, in a
 * security-restricted operation and in a parallel worker.
 */
extern const ReadableAcls *readable_acls(const char *as_user);

extern PGDLLEXPORT Datum forage_can_read(PG_FUNCTION_ARGS);

static inline bool
acl_is_readable(const ReadableAcls *readable, int32 acl_id)
{
	uint32 bit = (uint32) acl_id;

	return readable->everything ||
		   (bit < readable->nbits && (readable->bits[bit / 64] >> (bit % 64) & 1));
}

#endif
