/*
 * fuzzy.c
 *		Which words are within a few edits of another, and which could be next in a sorted list.
 *
 * After n characters of a word, only the prefixes of the pattern with about n characters can be few
 * edits away. Those are the band: bit k stands for the one with n + k - MAX_EDITS.
 */
#include "postgres.h"

#include "mb/pg_wchar.h"

#include "query/fuzzy.h"
#include "text/characters.h"

#define BAND (2 * MAX_EDITS + 1)
#define MARGIN_CODE PG_INT32_MAX

#define is_alive(fuzzy, depth) ((fuzzy)->states[depth].reach[(fuzzy)->edits] != 0)

/* The last characters of the band's prefixes, at a depth of at least 1. */
#define band_codes(fuzzy, depth) ((fuzzy)->wanted + (depth) -1)

/* The bits of the band that stand for prefixes no longer than the pattern. */
static inline unsigned
band_limit(const Fuzzy *fuzzy, int depth)
{
	int count = Min(fuzzy->length - depth + MAX_EDITS + 1, BAND);

	return count > 0 ? (1U << count) - 1 : 0;
}

void
fuzzy_begin(Fuzzy *fuzzy, const Pattern *pattern)
{
	int n = 0;

	while (n < MAX_EDITS)
		fuzzy->wanted[n++] = MARGIN_CODE;
	for (uint32 offset = 0; offset < pattern->text.length && n < MAX_EDITS + MAX_WORD_BYTES;)
		fuzzy->wanted[n++] = character_read(pattern->text, &offset);
	fuzzy->length = n - MAX_EDITS;
	for (int i = 0; i < BAND; i++)
		fuzzy->wanted[n++] = MARGIN_CODE;
	fuzzy->edits = pattern->edits;
	fuzzy->depth = 0;
	fuzzy->states[0] = (FuzzyState){0};
	for (int e = 0; e <= MAX_EDITS; e++)
		fuzzy->states[0].reach[e] = ((2U << e) - 1) << MAX_EDITS & band_limit(fuzzy, 0);
}

/* Works out the state at a depth, for a character after the states before. True if it is alive. */
static inline bool
step(Fuzzy *fuzzy, int depth, int32 code)
{
	FuzzyState *now = &fuzzy->states[depth];
	const FuzzyState *last = now - 1;
	const FuzzyState *older = depth > 1 ? now - 2 : last;
	unsigned limit = band_limit(fuzzy, depth);
	unsigned equal = 0;

	for (int k = 0; k < BAND; k++)
		equal |= (unsigned) (band_codes(fuzzy, depth)[k] == code) << k;

	unsigned swapped = last->equal >> 1 & equal << 1;
	unsigned reach = last->reach[0] & equal;

	now->code = code;
	now->equal = equal;
	now->reach[0] = reach;
	for (int e = 1; e <= MAX_EDITS; e++)
	{
		unsigned fewer = last->reach[e - 1];

		/* Kept; replaced; added; one of the pattern's removed; swapped with the last. */
		reach = (last->reach[e] & equal) | fewer | fewer >> 1 | reach << 1 |
				(older->reach[e - 1] & swapped);
		now->reach[e] = reach &= limit;
	}
	return is_alive(fuzzy, depth);
}

static bool
accepts(const Fuzzy *fuzzy, int depth)
{
	int k = fuzzy->length - depth + MAX_EDITS;

	return k >= 0 && k < BAND && (fuzzy->states[depth].reach[fuzzy->edits] >> k & 1);
}

bool
fuzzy_matches(Fuzzy *fuzzy, Bytes plain)
{
	int known = fuzzy->depth;
	int depth = 0;

	for (uint32 offset = 0; offset < plain.length && is_alive(fuzzy, depth);)
	{
		int32 code = character_read(plain, &offset);

		if (++depth > known || fuzzy->states[depth].code != code)
		{
			step(fuzzy, depth, code);
			known = 0;
		}
		fuzzy->states[depth].end = (uint16) offset;
	}
	fuzzy->depth = depth;
	return accepts(fuzzy, depth);
}

/* Steps to the least character above one that keeps a word alive. False if there is none. */
static inline bool
step_above(Fuzzy *fuzzy, int depth, int32 above)
{
	const FuzzyState *last = &fuzzy->states[depth - 1];
	const FuzzyState *older = depth > 1 ? last - 1 : last;
	unsigned spare = last->reach[fuzzy->edits - 1];
	unsigned useful =
		last->reach[fuzzy->edits] | (older->reach[fuzzy->edits - 1] & last->equal >> 1) >> 1;
	int32 least = MARGIN_CODE;

	/* With an edit to spare, any character will do. Otherwise it must be one of the pattern's. */
	if ((spare | spare >> 1) & band_limit(fuzzy, depth))
		return step(fuzzy, depth, above + 1);
	for (int k = 0; k < BAND; k++)
	{
		int32 code = (useful >> k & 1) ? band_codes(fuzzy, depth)[k] : MARGIN_CODE;

		least = Min(least, code > above ? code : MARGIN_CODE);
	}
	return least != MARGIN_CODE && step(fuzzy, depth, least);
}

Bytes
fuzzy_skip(Fuzzy *fuzzy, Bytes plain, char *buffer)
{
	int depth = fuzzy->depth;

	if (is_alive(fuzzy, depth))
		return (Bytes){buffer, 0};
	while (depth > 0 && !step_above(fuzzy, depth, Max(fuzzy->states[depth].code, 0)))
		depth--;
	fuzzy->depth = depth;
	if (depth == 0)
		return (Bytes){memset(buffer, 0xFF, 1), 1}; /* above all UTF-8 */

	uint32 length = fuzzy->states[depth - 1].end;

	/* One more character is worth working out. The seek will mostly settle the rest. */
	memcpy(buffer, plain.data, length);
	if (!accepts(fuzzy, depth) && step_above(fuzzy, depth + 1, 0))
		fuzzy->depth++;
	for (; depth <= fuzzy->depth; depth++)
	{
		uint8 *out = unicode_to_utf8(fuzzy->states[depth].code, (uint8 *) buffer + length);

		length += pg_utf_mblen(out);
	}
	return (Bytes){buffer, length};
}
