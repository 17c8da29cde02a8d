/*
 * buckets.c
 *		Writes and finds the lists of documents by ranges of a number.
 *
 * The ranges come from a sample, and the lists are made for a slice of the documents at a time, so
 * memory does not grow with the segment.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "port/pg_bswap.h"

#include "engine/buckets.h"

#define MIN_DOCS (2 * WINDOW_DOCS)
#define BUCKET_DOCS 512
#define MAX_BUCKETS 4096
#define SAMPLES_PER_BUCKET 8
#define SLICE_DOCS (1U << 21)

#define KEY_SIZE (1 + sizeof(uint16) + sizeof(uint64))

typedef struct Cutter
{
	SegmentWriter *out;
	DictionaryWriter *dictionary;
	Column *column;
	uint32 nbuckets;
	int64 tops[2 * MAX_BUCKETS + 1]; /* the greatest number of each, ascending */
	uint32 starts[2 * MAX_BUCKETS + 2];
	uint32 docs[WINDOW_DOCS];
	int64 numbers[WINDOW_DOCS];
} Cutter;

static Bytes
bucket_key(int column, uint32 slice, int64 top, char *key)
{
	uint16 sortable_slice = pg_hton16((uint16) slice);
	uint64 sortable_top = pg_hton64((uint64) top ^ UINT64CONST(1) << 63);

	key[0] = (char) column;
	memcpy(key + 1, &sortable_slice, sizeof(uint16));
	memcpy(key + 1 + sizeof(uint16), &sortable_top, sizeof(uint64));
	return (Bytes){key, KEY_SIZE};
}

static int
compare_numbers(const void *a, const void *b)
{
	return (*(const int64 *) a > *(const int64 *) b) - (*(const int64 *) a < *(const int64 *) b);
}

static void
add_top(Cutter *cutter, int64 top)
{
	if (cutter->nbuckets == 0 || cutter->tops[cutter->nbuckets - 1] < top)
		cutter->tops[cutter->nbuckets++] = top;
}

static void
choose_tops(Cutter *cutter)
{
	uint32 ndocs = cutter->column->ndocs;
	uint32 nsamples = Min(ndocs / BUCKET_DOCS, MAX_BUCKETS) * SAMPLES_PER_BUCKET;
	uint32 *docs = palloc(nsamples * sizeof(uint32));
	int64 *samples = palloc(nsamples * sizeof(int64));
	uint32 step = ndocs / nsamples;

	/* Uneven steps, in case the numbers repeat with a period. */
	for (uint32 i = 0; i < nsamples; i++)
		docs[i] = (uint32) ((uint64) i * ndocs / nsamples) + (i * 0x9E3779B9U >> 8) % step;
	column_numbers_uncached(cutter->column, docs, nsamples, samples);
	qsort(samples, nsamples, sizeof(int64), compare_numbers);
	cutter->nbuckets = 0;
	for (uint32 i = SAMPLES_PER_BUCKET - 1; i < nsamples; i += SAMPLES_PER_BUCKET)
	{
		/* A common number gets a bucket to itself. */
		if (samples[i] == samples[i - SAMPLES_PER_BUCKET / 2] && samples[i] > PG_INT64_MIN)
			add_top(cutter, samples[i] - 1);
		add_top(cutter, samples[i]);
	}
	add_top(cutter, PG_INT64_MAX);
	pfree(docs);
	pfree(samples);
}

/* Finds each document's bucket, and counts it in the start of the next. */
static void
assign_buckets(Cutter *cutter, uint32 lo, uint32 hi, uint16 *buckets)
{
	memset(cutter->starts, 0, sizeof(cutter->starts));
	for (uint32 from = lo; from < hi; from += WINDOW_DOCS)
	{
		uint32 n = Min(WINDOW_DOCS, hi - from);

		CHECK_FOR_INTERRUPTS();
		for (uint32 i = 0; i < n; i++)
			cutter->docs[i] = from + i;
		column_numbers_uncached(cutter->column, cutter->docs, n, cutter->numbers);
		for (uint32 i = 0; i < n; i++)
		{
			uint32 at = 0;

			for (uint32 left = cutter->nbuckets; left > 1; left -= left / 2)
				at += -(uint32) (cutter->tops[at + left / 2 - 1] < cutter->numbers[i]) & left / 2;
			buckets[from - lo + i] = (uint16) at;
			cutter->starts[at + 1]++;
		}
	}
}

static void
write_slice(Cutter *cutter, int column, uint32 lo, uint32 hi)
{
	uint16 *buckets = palloc((hi - lo) * sizeof(uint16));
	uint32 *docs = palloc((hi - lo) * sizeof(uint32));
	uint32 ones[BLOCK_DOCS];
	char key[KEY_SIZE];

	assign_buckets(cutter, lo, hi, buckets);
	for (uint32 i = 1; i <= cutter->nbuckets; i++)
		cutter->starts[i] += cutter->starts[i - 1];
	for (uint32 doc = lo; doc < hi; doc++)
		docs[cutter->starts[buckets[doc - lo]]++] = doc;
	for (Size i = 0; i < lengthof(ones); i++)
		ones[i] = 1;

	/* Each start is now its bucket's end. */
	for (uint32 i = 0, from = 0; i < cutter->nbuckets; from = cutter->starts[i++])
	{
		postings_begin(cutter->out->postings, false, NULL, NULL);
		for (uint32 at = from; at < cutter->starts[i]; at += BLOCK_DOCS)
			postings_add(
				cutter->out->postings,
				&(PostingsBatch){Min(BLOCK_DOCS, cutter->starts[i] - at), docs + at, ones});
		dictionary_add(cutter->dictionary,
					   bucket_key(column, lo / SLICE_DOCS, cutter->tops[i], key),
					   postings_end(cutter->out->postings));
	}
	pfree(buckets);
	pfree(docs);
}

DictionaryHeader
buckets_write(SegmentWriter *writer, Segment *segment)
{
	if (segment->ndocs < MIN_DOCS)
		return (DictionaryHeader){0};

	Cutter *cutter = palloc(sizeof(Cutter));

	cutter->out = writer;
	cutter->dictionary = dictionary_writer_create(writer->sink);
	for (int i = 0; i < segment->header.ncolumns; i++)
	{
		if (segment->header.fields[i].kind != COLUMN_NUMBER)
			continue;
		cutter->column = &segment->columns[i];
		choose_tops(cutter);
		for (uint32 lo = 0; lo < segment->ndocs; lo += SLICE_DOCS)
			write_slice(cutter, i, lo, Min(lo + SLICE_DOCS, segment->ndocs));
	}
	return dictionary_finish(cutter->dictionary);
}

bool
buckets_find(Segment *segment, int column, Range range, uint64 most, ListSet *found)
{
	bool possible = segment->buckets.header.nkeys > 0;
	DictionaryCursor cursor;

	found->count = found->npostings = 0;
	cursor_open(&cursor, &segment->buckets);
	for (uint32 slice = 0; possible && slice <= (segment->ndocs - 1) / SLICE_DOCS; slice++)
	{
		char keys[2][KEY_SIZE];
		Bytes last = bucket_key(column, slice, range.max, keys[1]);

		/* Every slice ends with a bucket whose top is the greatest number of all. */
		for (cursor_seek(&cursor, bucket_key(column, slice, range.min, keys[0]));
			 cursor.valid && possible; cursor_next(&cursor))
		{
			if (cursor.list.count > 0)
				list_set_add(found, cursor.list);
			possible = found->npostings <= most;
			if (bytes_compare(cursor.key, last) >= 0)
				break;
		}
	}
	cursor_close(&cursor);
	return possible;
}
