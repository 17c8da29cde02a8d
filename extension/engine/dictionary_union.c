/*
 * dictionary_union.c
 *		Walks several dictionaries as one, or a share of their keys.
 */
#include "postgres.h"

#include "engine/dictionary.h"

/* Merging a key takes as long as merging so many bytes of a list. */
#define KEY_WEIGHT 64

static uint64
weight_before(DictionaryCursor *cursor, uint64 ordinal)
{
	cursor_seek_ordinal(cursor, ordinal);
	return cursor->list.start + ordinal * KEY_WEIGHT;
}

/* The first key of a share other than the first, by a dictionary that has keys. */
static Bytes
first_key(DictionaryCursor *cursor, Share share, KeyGroup group)
{
	uint64 nkeys = cursor->dictionary->header.nkeys;
	uint64 least = weight_before(cursor, 0);
	uint64 most = weight_before(cursor, nkeys - 1);
	uint64 wanted = least + (Max(most, least) - least) * share.number / share.count;
	uint64 at = 0;

	for (uint64 n = nkeys; n > 1; n -= n / 2)
		at += weight_before(cursor, at + n / 2) <= wanted ? n / 2 : 0;
	cursor_seek_ordinal(cursor, at);
	return bytes_copy(group != NULL ? group(cursor->dictionary->source, cursor->key) : cursor->key);
}

/* Sets every cursor on the first key of a share. */
static void
seek_share(DictionaryUnion *all, Share share, KeyGroup group)
{
	DictionaryCursor *largest = all->cursors;
	Bytes key = {0};

	for (DictionaryCursor *cursor = largest; cursor < all->cursors + all->count; cursor++)
	{
		if (cursor->dictionary->header.nkeys > largest->dictionary->header.nkeys)
			largest = cursor;
	}
	if (share.number % share.count != 0 && largest->dictionary->header.nkeys > 0)
		key = first_key(largest, share, group);
	for (int i = 0; i < all->count; i++)
	{
		if (key.data != NULL)
			cursor_seek(&all->cursors[i], key);
		else
			cursor_seek_ordinal(&all->cursors[i], share.number == 0 ? 0 : PG_UINT64_MAX);
	}
}

void
union_open(DictionaryUnion *all, Dictionary **dictionaries, int count, Share share, KeyGroup group)
{
	all->count = count;
	all->cursors = palloc(count * sizeof(DictionaryCursor));
	all->holders = palloc(count * sizeof(int));
	all->ends = palloc(count * sizeof(uint64));
	all->nholders = 0;
	for (int i = 0; i < count; i++)
		cursor_open(&all->cursors[i], dictionaries[i]);
	seek_share(all, (Share){share.number + 1, share.count}, group);
	for (int i = 0; i < count; i++)
		all->ends[i] = all->cursors[i].ordinal;
	seek_share(all, share, group);
}

bool
union_next(DictionaryUnion *all, Bytes *key)
{
	for (int i = 0; i < all->nholders; i++)
		cursor_next(&all->cursors[all->holders[i]]);
	all->nholders = 0;
	for (int i = 0; i < all->count; i++)
	{
		if (all->cursors[i].ordinal >= all->ends[i])
			continue;

		int order = all->nholders == 0 ? -1 : bytes_compare(all->cursors[i].key, *key);

		if (order < 0)
		{
			all->nholders = 0;
			*key = all->cursors[i].key;
		}
		if (order <= 0)
			all->holders[all->nholders++] = i;
	}
	return all->nholders > 0;
}

void
union_close(DictionaryUnion *all)
{
	for (int i = 0; i < all->count; i++)
		cursor_close(&all->cursors[i]);
	pfree(all->cursors);
	pfree(all->holders);
	pfree(all->ends);
}
