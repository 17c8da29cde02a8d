/*
 * verify.c
 *		Reads the whole of a segment, and raises unless its parts agree with each other.
 */
#include "postgres.h"

#include "common/hashfn.h"
#include "miscadmin.h"

#include "engine/buckets.h"
#include "engine/lookup.h"
#include "engine/norms.h"
#include "engine/scratch.h"
#include "engine/verify.h"

typedef struct Verifier
{
	Segment *segment;
	Fingerprint *prints;
	Postings *list;
	PostingsBuffer buffer;
	int64 numbers[WINDOW_DOCS];
	float factors[MAX_COLUMNS][NORM_COUNT];
} Verifier;

static void
require(const Verifier *verifier, bool holds, const char *otherwise)
{
	if (!holds)
		report_damage(verifier->segment->source->name, otherwise);
}

static uint64
mix(uint64 a, uint64 b)
{
	uint64 hash = (a + b * UINT64CONST(0x9E3779B97F4A7C15)) * UINT64CONST(0xD6E8FEB86659FD93);

	return (hash ^ hash >> 29) * UINT64CONST(0xD6E8FEB86659FD93) ^ hash >> 32;
}

/* Reads a window's numbers, and returns how many it has. */
static uint32
read_window(Verifier *verifier, Column *column, uint32 lo)
{
	uint32 n = Min(WINDOW_DOCS, column->ndocs - lo);
	Range zone = column_range(column, lo, lo + WINDOW_DOCS);

	CHECK_FOR_INTERRUPTS();
	for (uint32 i = 0; i < n; i++)
		verifier->buffer.docs[i] = lo + i;
	column_numbers_uncached(column, verifier->buffer.docs, n, verifier->numbers);
	for (uint32 i = 0; i < n; i++)
		require(verifier,
				verifier->numbers[i] >= zone.min && verifier->numbers[i] <= zone.max &&
					verifier->numbers[i] <= column->header.range.max,
				"A number lies outside its window's range.");
	return n;
}

static void
verify_column(Verifier *verifier, int column, Postings *nulls)
{
	Segment *segment = verifier->segment;
	const FieldHeader *field = &segment->header.fields[column];
	uint64 total_length = 0;
	uint64 with_words = 0;

	for (uint32 lo = 0; lo < segment->ndocs; lo += WINDOW_DOCS)
	{
		uint32 n = read_window(verifier, &segment->columns[column], lo);
		uint64 is_null[WINDOW_WORDS] = {0};

		if (nulls != NULL)
			postings_mark(nulls, lo, lo + WINDOW_DOCS, is_null);
		for (uint32 i = 0; i < n && field->kind != COLUMN_VALUE; i++)
		{
			if (!bit_is_set(is_null, i))
				verifier->prints[lo + i].hash += mix(column, verifier->numbers[i]);
			total_length += field->kind == COLUMN_WORDS ? norm_lengths()[verifier->numbers[i]] : 0;
			with_words += field->kind == COLUMN_WORDS && verifier->numbers[i] > 0;
		}
	}
	require(verifier, total_length == field->total_length && with_words == field->with_words,
			"The lengths do not add up to their total.");
	norm_factors(field_average_length(total_length, with_words), 1, verifier->factors[column]);
}

/* Checks that the block in the buffer has the ordinal, or the impact, that it should. */
static void
verify_block(Verifier *verifier, const DictionaryCursor *cursor, bool is_term)
{
	const PostingsBuffer *block = &verifier->buffer;
	int column = key_column(cursor->key);
	ColumnKind kind = verifier->segment->header.fields[column].kind;
	bool has_ordinal = is_term && kind == COLUMN_VALUE && key_space(cursor->key) == SPACE_VALUE;
	float bound = impact_bound(verifier->list->impacts[verifier->list->block]);

	require(verifier, bound <= impact_bound(cursor->list.impact), "A list understates its impact.");
	if (!has_ordinal && kind != COLUMN_WORDS)
		return;
	column_numbers(&verifier->segment->columns[column], block->docs, block->count,
				   verifier->numbers);
	for (uint32 i = 0; i < block->count; i++)
	{
		int64 number = verifier->numbers[i];

		require(verifier,
				has_ordinal
					? number == (int64) cursor->ordinal
					: (float) block->frequencies[i] * verifier->factors[column][number] <= bound,
				"A posting disagrees with its column.");
	}
}

/* Adds a term to its documents' fingerprints. */
static void
print_block(Verifier *verifier, Bytes key, bool has_positions)
{
	const PostingsBuffer *block = &verifier->buffer;
	uint64 term = hash_bytes_extended((const uint8 *) key.data, (int) key.length, 0);
	const uint32 *gaps = block->gaps;

	for (uint32 i = 0; i < block->count; i++)
	{
		uint64 hash = mix(term, block->frequencies[i]);

		for (uint32 j = 0; has_positions && j < block->frequencies[i]; j++)
			hash = mix(hash, *gaps++);
		verifier->prints[block->docs[i]].hash += hash;
	}
}

/* Returns a hash of the list that adds up as lists unite. Without a cursor, checks nothing else. */
static uint64
verify_list(Verifier *verifier, ListRef ref, const DictionaryCursor *cursor, bool is_term)
{
	PostingsBuffer *block = &verifier->buffer;
	bool has_positions = is_term && space_has_positions(key_space(cursor->key));
	uint64 count = 0;
	uint64 sum = 0;

	for (postings_open(verifier->list, ref); postings_next(verifier->list, has_positions, block);)
	{
		CHECK_FOR_INTERRUPTS();
		count += block->count;
		for (uint32 i = 0; i < block->count; i++)
			sum += mix(block->docs[i], 0) * block->frequencies[i];
		if (cursor != NULL)
			verify_block(verifier, cursor, is_term);
		if (is_term)
			print_block(verifier, cursor->key, has_positions);
	}
	require(verifier, count == ref.count, "A list of postings has the wrong length.");
	return sum;
}

/* Checks that a key can be found, which it can only if the keys and the tree are in order. */
static void
verify_key(Verifier *verifier, const DictionaryCursor *cursor, DictionaryCursor *seeker)
{
	CHECK_FOR_INTERRUPTS();
	require(verifier,
			cursor->key.length >= 2 &&
				key_column(cursor->key) < verifier->segment->header.ncolumns &&
				cursor_find(seeker, cursor->key) && seeker->ordinal == cursor->ordinal,
			"A dictionary is out of order.");
	require(verifier, (alphabet_of(cursor->key, 0) & ~cursor->alphabet) == 0,
			"A key is outside its leaf's alphabet.");
}

static void
verify_terms(Verifier *verifier, DictionaryCursor *seeker)
{
	DictionaryCursor cursor;

	cursor_open(&cursor, &verifier->segment->terms);
	for (cursor_seek_ordinal(&cursor, 0); cursor.valid; cursor_next(&cursor))
	{
		verify_key(verifier, &cursor, seeker);
		verify_list(verifier, cursor.list, &cursor, true);
	}
	cursor_close(&cursor);
}

/* Every document must be in the one bucket that its number leads to. */
static void
verify_buckets(Verifier *verifier, Lookup *lookup, int column)
{
	Segment *segment = verifier->segment;
	PostingsBuffer *block = &verifier->buffer;
	ListSet all = {0};

	if (!buckets_find(segment, column, (Range){PG_INT64_MIN, PG_INT64_MAX}, PG_UINT64_MAX, &all))
		return;
	require(verifier, all.npostings == segment->ndocs,
			"The buckets have the wrong number of documents.");
	for (Size i = 0; i < all.count; i++)
	{
		Range range = EMPTY_RANGE;

		for (postings_open(verifier->list, all.lists[i]);
			 postings_next(verifier->list, false, block);)
		{
			column_numbers_uncached(&segment->columns[column], block->docs, block->count,
									verifier->numbers);
			for (uint32 j = 0; j < block->count; j++)
				range = range_cover(range, (Range){verifier->numbers[j], verifier->numbers[j]});
		}
		for (int end = 0; end < 2; end++)
		{
			int64 number = end == 0 ? range.min : range.max;
			bool found = false;

			lookup_buckets(lookup, column, (Range){number, number}, PG_UINT64_MAX);
			for (Size j = 0; j < lookup->found.count; j++)
				found |= lookup->found.lists[j].start == all.lists[i].start;
			require(verifier, found, "A document is in the wrong bucket.");
		}
	}
}

/* Hashes a stem's united list as verify_list would, and checks its number of documents. */
static uint64
hash_united_list(Verifier *verifier, StemList united)
{
	Segment *segment = verifier->segment;
	Postings *patch = postings_create(segment->source, segment->ndocs);
	uint32 *docs = scratch_take();
	uint32 *frequencies = scratch_take();
	uint64 count = 0;
	uint64 sum = 0;

	postings_open(patch, united.patch);
	postings_open(verifier->list, united.list);
	verifier->list->patch = patch;
	for (uint32 lo = 0; lo < segment->ndocs; lo += STRETCH_DOCS)
	{
		uint32 n = postings_read(verifier->list, lo, lo + STRETCH_DOCS, 0, docs, frequencies);

		for (uint32 i = 0; i < n; i++)
			sum += mix(docs[i], 0) * frequencies[i];
		count += n;
	}
	postings_free(patch);
	scratch_taken -= 2;
	require(verifier, count == united.total, "A stem's documents are miscounted.");
	return sum;
}

static void
verify_united_list(Verifier *verifier, const DictionaryCursor *stored, DictionaryCursor *family,
				   DictionaryCursor *terms, Language *language)
{
	Bytes stem = stem_of_key(verifier->segment->source, stored->key);
	uint64 sum = hash_united_list(verifier, stem_united_list(terms, stored));
	ListRef list;

	verify_list(verifier, stored->list, stored, false);
	if (stem_word_list(terms, language, stem, &list))
		sum -= verify_list(verifier, list, NULL, false);
	for (cursor_next(family); cursor_is_within(family, stem); cursor_next(family))
	{
		if (stem_word_list(terms, language, family->key, &list))
			sum -= verify_list(verifier, list, NULL, false);
	}
	require(verifier, sum == 0, "A stem's list is not that of its words.");
}

/* The stored map must be what the vocabulary gives, with united lists besides. */
static void
verify_stems(Verifier *verifier, DictionaryCursor *terms, Language *language)
{
	Segment bare = *verifier->segment;
	DictionaryCursor stored;
	DictionaryCursor seeker;
	DictionaryCursor derived;

	bare.maps = NULL;
	bare.terms.context = bare.context = CurrentMemoryContext;
	bare.terms.root = NULL;
	cursor_open(&stored, stems_of_segment(verifier->segment, language));
	cursor_open(&seeker, stored.dictionary);
	cursor_open(&derived, stems_of_segment(&bare, language));
	cursor_seek_ordinal(&derived, 0);
	for (cursor_seek_ordinal(&stored, 0); stored.valid; cursor_next(&stored))
	{
		verify_key(verifier, &stored, &seeker);
		if (stored.list.count > 0)
		{
			verify_united_list(verifier, &stored, &seeker, terms, language);
			continue;
		}
		require(verifier, derived.valid && bytes_equal(derived.key, stored.key),
				"A stem map disagrees with the stemmer.");
		cursor_next(&derived);
	}
	require(verifier, !derived.valid, "A stem map lacks a word.");
	cursor_close(&stored);
	cursor_close(&seeker);
	cursor_close(&derived);
}

void
segment_verify(Segment *segment, const Layout *layout, Fingerprint *prints)
{
	Verifier *verifier = palloc0(sizeof(Verifier));
	Lookup lookup;

	scratch_taken = 0;
	verifier->segment = segment;
	verifier->prints = prints;
	verifier->list = postings_create(segment->source, segment->ndocs);
	lookup_begin(&lookup, segment);
	for (uint32 lo = 0; lo < segment->ndocs; lo += WINDOW_DOCS)
	{
		for (uint32 i = read_window(verifier, &segment->rows, lo); i-- > 0;)
			prints[lo + i] = (Fingerprint){verifier->numbers[i], 0};
	}
	for (int i = 0; i < layout->ncolumns; i++)
	{
		if (layout->kinds[i] != COLUMN_TERMS)
			verify_column(verifier, i, lookup_nulls(&lookup, i));
		if (layout->kinds[i] == COLUMN_NUMBER)
			verify_buckets(verifier, &lookup, i);
	}
	verify_terms(verifier, &lookup.terms);
	for (int i = 0; i < layout->nlanguages; i++)
		verify_stems(verifier, &lookup.terms, layout->languages[i]);
	lookup_release(&lookup);
	postings_free(verifier->list);
	pfree(verifier);
}
