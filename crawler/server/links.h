/*
 * links.h
 *		How forage.page_links holds a page's links.
 *
 * Each is the 8-byte hash of its URL, a byte for the length of its text, and the text.
 */
#ifndef FORAGE_LINKS_H
#define FORAGE_LINKS_H

#include "catalog/pg_type.h"
#include "common/hashfn.h"
#include "utils/array.h"

#include "pipe.h"

#define LINK_HEAD_BYTES (sizeof(uint64) + 1)
#define MAX_LINK_TEXT 100

static inline uint64
link_hash(Slice url)
{
	return hash_bytes_extended((const unsigned char *) url.data, (int) url.length, 0);
}

/* Of a text[] or a bigint[]. Without "nulls", a NULL is an error. */
static inline int
elements_of(ArrayType *array, Datum **values, bool **nulls)
{
	bool is_text = ARR_ELEMTYPE(array) == TEXTOID;
	int count;

	deconstruct_array(array, ARR_ELEMTYPE(array), is_text ? -1 : (int) sizeof(int64),
					  !is_text && FLOAT8PASSBYVAL, is_text ? TYPALIGN_INT : TYPALIGN_DOUBLE, values,
					  nulls, &count);
	return count;
}

/* Sets up simplehash.h for keys that are hashes already. */
#define SH_KEY_TYPE uint64
#define SH_KEY hash
#define SH_HASH_KEY(table, key) ((uint32) (key))
#define SH_EQUAL(table, a, b) ((a) == (b))
#define SH_SCOPE static inline
#define SH_DECLARE
#define SH_DEFINE

#endif
