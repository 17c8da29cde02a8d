/*
 * test_kernels.c
 *		Lists of postings come back as they were written, with either set of kernels.
 *
 * These are lists that text seldom gives: gaps, frequencies and positions of every width.
 */
#include "postgres.h"

#include "engine/postings.h"
#include "engine/scratch.h"
#include "shim.h"

#define NDOCS (1U << 30)
#define MOST_POSTINGS 6000

typedef struct Sample
{
	uint32 count;
	uint32 docs[MOST_POSTINGS];
	uint32 frequencies[MOST_POSTINGS];
	uint32 gaps[MOST_POSTINGS * 8];
	bool has_positions;
	bool passed;
} Sample;

static uint32
random_of_width(uint32 width)
{
	return random_below(1U << width);
}

static void
invent(Sample *sample)
{
	uint32 wanted = 1 + random_below(random_below(2) ? 300 : MOST_POSTINGS);
	uint32 frequency_width = random_below(sample->has_positions ? 4 : 31);
	uint32 gap_width = random_below(28);
	uint32 doc_width = 0;
	uint32 ngaps = 0;
	uint64 doc = random_of_width(random_below(30));

	for (sample->count = 0; sample->count < wanted && doc < NDOCS; sample->count++)
	{
		if (random_below(400) == 0 || sample->count == 0)
			doc_width = random_below(random_below(4) ? 8 : 29);
		sample->docs[sample->count] = (uint32) doc;
		sample->frequencies[sample->count] = 1 + random_of_width(frequency_width);
		for (uint32 i = 0; sample->has_positions && i < sample->frequencies[sample->count]; i++)
			sample->gaps[ngaps++] = random_of_width(gap_width);
		doc += 1 + random_of_width(doc_width);
	}
}

static bool
scans_back(const Sample *sample, Postings *list)
{
	PostingsBuffer *buffer = palloc0(sizeof(PostingsBuffer));
	const uint32 *gaps = sample->gaps;
	uint32 seen = 0;

	for (; postings_next(list, sample->has_positions, buffer); seen += buffer->count)
	{
		Size size = buffer->count * sizeof(uint32);
		Size ngaps = 0;

		for (uint32 i = 0; sample->has_positions && i < buffer->count; i++)
			ngaps += buffer->frequencies[i];
		if (memcmp(buffer->docs, sample->docs + seen, size) != 0 ||
			memcmp(buffer->frequencies, sample->frequencies + seen, size) != 0 ||
			(ngaps > 0 && memcmp(buffer->gaps, gaps, ngaps * sizeof(uint32)) != 0))
			return false;
		gaps += ngaps;
	}
	return seen == sample->count;
}

/* Probes some of the documents, and the one after each of those if the list lacks it. */
static bool
probes_back(const Sample *sample, Postings *list)
{
	uint32 *docs = scratch_take();
	uint32 *hits = scratch_take();
	uint32 *frequencies = scratch_take();
	uint32 *wanted = scratch_take();
	uint32 every = 1 + random_below(random_below(2) ? 2 : 300);
	uint32 nwanted = 0;
	uint32 n = 0;

	scratch_taken = 0;
	for (uint32 i = random_below(every); i < sample->count; i += every)
	{
		wanted[nwanted++] = i;
		docs[n++] = sample->docs[i];
		if (i + 1 == sample->count || sample->docs[i + 1] > sample->docs[i] + 1)
			docs[n++] = sample->docs[i] + 1;
	}
	if (postings_probe(list, docs, n, hits, frequencies) != nwanted)
		return false;
	for (uint32 i = 0; i < nwanted; i++)
	{
		if (docs[hits[i]] != sample->docs[wanted[i]] ||
			frequencies[i] != sample->frequencies[wanted[i]])
			return false;
	}
	return true;
}

static void
try_list(void *arg)
{
	Sample *sample = arg;
	Sink *sink = memory_sink_create("list", 20 + random_below(3000));
	PostingsWriter *writer = postings_writer_create(sink);

	invent(sample);
	postings_begin(writer, sample->has_positions, NULL, NULL);
	postings_add(writer,
				 &(PostingsBatch){sample->count, sample->docs, sample->frequencies, sample->gaps});

	ListRef ref = postings_end(writer);
	Postings *list = postings_create(sink->read_back(sink), NDOCS);

	postings_open(list, ref);
	sample->passed =
		probes_back(sample, list) && scans_back(sample, list) && probes_back(sample, list);
}

int
main(void)
{
	const Kernels *sets[] = {&portable_kernels, avx2_kernels()};
	static Sample sample;

	for (Size set = 0; set < lengthof(sets) && sets[set] != NULL; set++)
	{
		bool passed = true;

		kernels = sets[set];
		for (int i = 0; passed && i < 3000; i++)
		{
			sample.has_positions = i % 2;
			passed = shim_try(try_list, &sample) && sample.passed;
		}
		ok(passed, "lists of every width come back with the %s kernels", kernels->name);
	}
	return done_testing();
}
