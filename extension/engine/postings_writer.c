/*
 * postings_writer.c
 *		Writes lists of postings, in memory that does not grow with their positions.
 *
 * Positions go straight to the sink, a group of postings at a time. Blocks are held back and
 * written in long runs, so that a query that needs no positions touches few pages.
 */
#include "postgres.h"

#include "port/pg_bitutils.h"

#include "engine/postings.h"

/* So many postings must be in view to tell what kind of block comes next. */
#define LOOKAHEAD (BLOCK_DOCS + DENSE_POSTINGS)
#define QUEUE_SIZE 2048
#define RUN_BYTES (512 * 1024)
#define GROUPS_SIZE (WINDOW_DOCS / BLOCK_DOCS * MAX_VARINT_BYTES)
#define MAX_BLOCK_BYTES (BITS_SIZE + WINDOW_DOCS * sizeof(uint32) + GROUPS_SIZE + 32)

typedef struct Skip
{
	uint32 last_doc;
	uint32 size;
	uint64 offset; /* from the list's start, once the block is in the sink */
	uint8 impact;
} Skip;

struct PostingsWriter
{
	Sink *sink;
	ListRef ref;
	bool has_positions;
	const uint8 *norms;
	const float *factors;

	/* Postings that are in no block yet */
	uint32 queued;
	uint32 queue_docs[QUEUE_SIZE];
	uint32 queue_frequencies[QUEUE_SIZE];
	uint32 *gaps;
	Size ngaps;
	Size gaps_capacity;

	/* The block being made */
	bool dense;
	uint32 count;
	uint32 docs[WINDOW_DOCS];
	uint32 frequencies[WINDOW_DOCS]; /* less one */
	uint8 groups[GROUPS_SIZE];
	uint8 *groups_end;
	uint64 last_group_offset;

	/* Finished blocks */
	Skip *skips;
	Size nskips;
	Size skips_capacity;
	Size skips_stored; /* the others' blocks are in the run */
	uint8 *run;
	Size run_size;
	Size run_capacity;

	uint8 *packed; /* room to pack gaps in */
	Size packed_capacity;
};

static int
width_of(const uint32 *values, Size n)
{
	uint32 all = 0;

	for (Size i = 0; i < n; i++)
		all |= values[i];
	return all == 0 ? 0 : pg_leftmost_one_pos32(all) + 1;
}

/* May write eight bytes past the end that it returns. */
static uint8 *
pack(uint8 *out, const uint32 *values, Size n, int width)
{
	uint8 *end = out + packed_size(n, width);
	uint64 word = 0;
	unsigned used = 0;
	Size i = 0;

	if (width <= 14)
	{
		for (; i + 4 <= n; i += 4)
		{
			uint64 four = values[i] | (uint64) values[i + 1] << width |
						  (uint64) values[i + 2] << 2 * width | (uint64) values[i + 3] << 3 * width;

			word |= four << used;
			used += 4 * width;
			memcpy(out, &word, sizeof(word));
			out += used / 8;
			word >>= used & ~7U;
			used %= 8;
		}
	}
	for (; i < n; i++)
	{
		word |= (uint64) values[i] << used;
		used += width;
		memcpy(out, &word, sizeof(word));
		out += used / 8;
		word >>= used & ~7U;
		used %= 8;
	}
	return end;
}

PostingsWriter *
postings_writer_create(Sink *sink)
{
	PostingsWriter *writer = palloc(sizeof(PostingsWriter));

	writer->sink = sink;
	writer->gaps = NULL;
	writer->skips = NULL;
	writer->run = writer->packed = NULL;
	writer->gaps_capacity = writer->skips_capacity = 0;
	writer->run_capacity = writer->packed_capacity = 0;

	/* Allocate now, so that the arrays belong to this context whenever they grow. */
	array_reserve(writer->gaps, writer->gaps_capacity, 1);
	array_reserve(writer->skips, writer->skips_capacity, 1);
	array_reserve(writer->run, writer->run_capacity, 1);
	array_reserve(writer->packed, writer->packed_capacity, 1);
	return writer;
}

void
postings_writer_redirect(PostingsWriter *writer, Sink *sink)
{
	writer->sink = sink;
}

static void
begin_block(PostingsWriter *writer)
{
	writer->dense = false;
	writer->count = 0;
	writer->groups_end = writer->groups;
	writer->last_group_offset = writer->ref.start;
}

void
postings_begin(PostingsWriter *writer, bool has_positions, const uint8 *norms, const float *factors)
{
	writer->ref = (ListRef){.start = sink_offset(writer->sink)};
	writer->has_positions = has_positions;
	writer->norms = norms;
	writer->factors = factors;
	writer->queued = 0;
	writer->ngaps = writer->nskips = writer->skips_stored = writer->run_size = 0;
	begin_block(writer);
}

/* Moves a group of postings from the queue to the block. Returns how many gaps it wrote. */
static Size
take_group(PostingsWriter *writer, uint32 from, uint32 n, const uint32 *gaps)
{
	Size ngaps = 0;

	for (Size i = 0; i < n; i++)
	{
		writer->docs[writer->count + i] = writer->queue_docs[from + i];
		writer->frequencies[writer->count + i] = writer->queue_frequencies[from + i] - 1;
		ngaps += writer->queue_frequencies[from + i];
	}
	writer->count += n;
	if (!writer->has_positions)
		return 0;

	/* With at least a bit for each, a damaged frequency cannot outgrow the stream. */
	int width = Max(width_of(gaps, ngaps), 1);
	uint64 offset = sink_offset(writer->sink);

	writer->groups_end =
		varint_put(writer->groups_end, (offset - writer->last_group_offset) << WIDTH_BITS | width);
	writer->last_group_offset = offset;
	array_reserve(writer->packed, writer->packed_capacity, packed_size(ngaps, width) + 8);
	pack(writer->packed, gaps, ngaps, width);
	sink_write(writer->sink, writer->packed, packed_size(ngaps, width));
	return ngaps;
}

static uint8 *
put_bits(uint8 *out, const uint32 *docs, uint32 count)
{
	uint64 bits[WINDOW_WORDS] = {0};
	uint16 before[WINDOW_WORDS / 2 + 1] = {0};

	for (uint32 i = 0; i < count; i++)
	{
		set_bit(bits, docs[i] % WINDOW_DOCS);
		before[docs[i] % WINDOW_DOCS / 128 + 1] = (uint16) (i + 1);
	}
	for (Size i = 1; i < lengthof(before); i++)
		before[i] = Max(before[i], before[i - 1]);
	memcpy(out, bits, sizeof(bits));
	memcpy(out + sizeof(bits), before, BITS_SIZE - sizeof(bits));
	return out + BITS_SIZE;
}

static uint8
block_impact(const PostingsWriter *writer)
{
	float values[WINDOW_DOCS];
	int32 most = 0; /* positive floats sort as their bits do, and those vectorise */

	if (writer->norms == NULL)
		return MAX_IMPACT;
	for (Size i = 0; i < writer->count; i++)
		values[i] = writer->factors[writer->norms[writer->docs[i]]];
	for (Size i = 0; i < writer->count; i++)
	{
		float value = values[i] * (float) (int32) (writer->frequencies[i] + 1);
		int32 bits;

		memcpy(&bits, &value, sizeof(bits));
		most = Max(most, bits);
	}
	memcpy(values, &most, sizeof(most));
	return impact_of(values[0]);
}

static void
store_run(PostingsWriter *writer)
{
	Sink *sink = writer->sink;
	const uint8 *block = writer->run;

	for (; writer->skips_stored < writer->nskips; writer->skips_stored++)
	{
		Skip *skip = &writer->skips[writer->skips_stored];

		/* A block that straddles pages must be copied to be read. */
		if (writer->nskips > 1 && skip->size > sink->page_size - sink->used &&
			skip->size <= sink->page_size / 2)
			sink_pad(sink);
		skip->offset = sink_offset(sink) - writer->ref.start;
		sink_write(sink, block, skip->size);
		block += skip->size;
	}
	writer->run_size = 0;
}

static void
end_block(PostingsWriter *writer)
{
	uint32 count = writer->count;
	uint32 gaps[BLOCK_DOCS];
	uint32 ngaps = writer->dense ? 0 : count;

	/* The first gap is written apart, since it is often much wider than the others. */
	gaps[0] = 0;
	for (Size i = 1; i < ngaps; i++)
		gaps[i] = writer->docs[i] - writer->docs[i - 1] - 1;

	int doc_width = width_of(gaps, ngaps);
	int frequency_width = width_of(writer->frequencies, count);
	uint32 least = writer->nskips > 0 ? writer->skips[writer->nskips - 1].last_doc + 1 : 0;

	array_reserve(writer->run, writer->run_capacity, writer->run_size + MAX_BLOCK_BYTES);
	array_reserve(writer->skips, writer->skips_capacity, writer->nskips + 1);

	uint8 *start = writer->run + writer->run_size;
	uint8 *out =
		varint_put(start, ((count - 1) << WIDTH_BITS | doc_width) << WIDTH_BITS | frequency_width);

	if (writer->dense)
		out = put_bits(out, writer->docs, count);
	else
		out = pack(varint_put(out, writer->docs[0] - least), gaps, ngaps, doc_width);
	out = pack(out, writer->frequencies, count, frequency_width);
	memcpy(out, writer->groups, writer->groups_end - writer->groups);
	out += writer->groups_end - writer->groups;

	writer->skips[writer->nskips++] = (Skip){
		.last_doc = writer->docs[count - 1], .size = out - start, .impact = block_impact(writer)};
	writer->ref.impact = Max(writer->ref.impact, writer->skips[writer->nskips - 1].impact);
	writer->run_size += out - start;
	if (writer->run_size >= RUN_BYTES)
		store_run(writer);
	begin_block(writer);
}

/* How many of the next postings, up to a block's worth, come before a dense window. */
static uint32
sparse_run(const uint32 *docs, uint32 n)
{
	uint32 most = Min(n, BLOCK_DOCS);

	for (uint32 i = 0; i < most && i + DENSE_POSTINGS <= n; i++)
	{
		if ((docs[i] ^ docs[i + DENSE_POSTINGS - 1]) < WINDOW_DOCS)
			return i;
	}
	return most;
}

/* How many of the next postings, up to a group's worth, share a document's window. */
static uint32
dense_run(const uint32 *docs, uint32 n, uint32 doc)
{
	n = Min(n, BLOCK_DOCS);
	while (n > 0 && (docs[n - 1] ^ doc) >= WINDOW_DOCS)
		n--;
	return n;
}

/* Makes blocks of the queue, until fewer than so many postings are left in it. */
static void
drain(PostingsWriter *writer, uint32 least)
{
	uint32 from = 0;
	Size gaps_used = 0;

	while (writer->queued - from >= least)
	{
		const uint32 *docs = writer->queue_docs + from;
		uint32 left = writer->queued - from;
		uint32 n = writer->dense ? dense_run(docs, left, writer->docs[0]) : sparse_run(docs, left);

		if (n == 0 && !writer->dense)
		{
			writer->dense = true;
			n = BLOCK_DOCS;
		}
		if (n > 0)
			gaps_used += take_group(writer, from, n, writer->gaps + gaps_used);
		from += n;
		if (!writer->dense || n < BLOCK_DOCS)
			end_block(writer);
	}
	writer->queued -= from;
	writer->ngaps -= gaps_used;
	if (writer->queued == 0)
		return;
	memmove(writer->queue_docs, writer->queue_docs + from, writer->queued * sizeof(uint32));
	memmove(writer->queue_frequencies, writer->queue_frequencies + from,
			writer->queued * sizeof(uint32));
	memmove(writer->gaps, writer->gaps + gaps_used, writer->ngaps * sizeof(uint32));
}

void
postings_add(PostingsWriter *writer, const PostingsBatch *batch)
{
	const uint32 *gaps = batch->gaps;

	for (uint32 from = 0; from < batch->count;)
	{
		uint32 n = Min(batch->count - from, QUEUE_SIZE - writer->queued);
		Size ngaps = 0;

		for (Size i = 0; i < n; i++)
		{
			writer->queue_docs[writer->queued + i] = batch->docs[from + i];
			writer->queue_frequencies[writer->queued + i] = batch->frequencies[from + i];
			ngaps += batch->frequencies[from + i];
		}
		if (writer->has_positions)
		{
			array_reserve(writer->gaps, writer->gaps_capacity, writer->ngaps + ngaps);
			memcpy(writer->gaps + writer->ngaps, gaps, ngaps * sizeof(uint32));
			writer->ngaps += ngaps;
			gaps += ngaps;
		}
		writer->queued += n;
		writer->ref.count += n;
		from += n;
		if (writer->queued >= QUEUE_SIZE / 2)
			drain(writer, LOOKAHEAD);
	}
}

static void
store_skip_table(PostingsWriter *writer)
{
	const Skip *skips = writer->skips;

	for (Size i = 0; i < writer->nskips; i++)
	{
		uint64 place = skips[i].offset << PLACE_SIZE_BITS | skips[i].size;

		sink_write(writer->sink, &place, sizeof(place));
	}
	for (Size i = 0; i < writer->nskips; i++)
		sink_write(writer->sink, &skips[i].last_doc, sizeof(uint32));
	for (Size i = 0; i < writer->nskips; i++)
		sink_write(writer->sink, &skips[i].impact, sizeof(uint8));
}

ListRef
postings_end(PostingsWriter *writer)
{
	drain(writer, 1);
	if (writer->count > 0)
		end_block(writer);
	store_run(writer);
	if (writer->ref.count > BLOCK_DOCS)
	{
		store_skip_table(writer);
		writer->ref.tail = writer->nskips;
	}
	else if (writer->ref.count > 0)
		writer->ref.tail = writer->skips[0].size;
	writer->ref.end = sink_offset(writer->sink);
	return writer->ref;
}
