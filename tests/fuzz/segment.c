/*
 * segment.c
 *		A segment with some bytes changed. Whatever reads it may raise, but must stay within its
 *		memory, and end.
 *
 * The input picks a query and a segment, and then has three bytes of offset and a new value for
 * each change.
 */
#include "postgres.h"

#include "engine/merge.h"
#include "engine/records.h"
#include "engine/verify.h"
#include "library.h"
#include "shim.h"

#define NQUERIES 256
#define MOST_CHANGES 16

typedef struct Image
{
	uint8 *data;
	Size size;
} Image;

typedef struct Attempt
{
	Image image;
	const BoundQuery *query;
	int action;
} Attempt;

static Image images[3]; /* a tiny segment, one with dense lists, and pending records */
static BoundQuery *queries[NQUERIES];

static Image
image_of(Sink *sink)
{
	Source *source = sink->read_back(sink);
	Image image = {palloc(source->size), source->size};
	Reader reader;

	reader_open(&reader, source);
	reader_copy(&reader, 0, image.size, image.data);
	return image;
}

static void
prepare(void)
{
	Row *rows = library_rows(WINDOW_DOCS + 500, 3);
	Records records = {0};

	images[0] = image_of(library_write(rows, 0, 40, MEMORY_PAGE_SIZE));
	images[1] = image_of(library_write(rows, 0, WINDOW_DOCS + 500, MEMORY_PAGE_SIZE));
	for (int i = 0; i < 20; i++)
		records_add(&records, library_layout(), i, rows[i]);
	images[2] = (Image){records.data, records.size};
	for (int i = 0; i < NQUERIES; i++)
		queries[i] = library_bind(library_query(), i % 16 == 0 ? "french" : "english");
}

static void
search_part(const Part *part, const BoundQuery *query)
{
	Search *search = search_create(&(Question){.query = query}, (Part[]){*part, *part}, 2);
	Statistics *statistics = statistics_create(query, LIBRARY_COLUMNS);
	Grouping groupings[] = {{{0}}, {{1, {{TAG}}}}, {{2, {{SIZE}, {TAG}}}}};
	Hider open = library_hider(0);
	Hider hider = library_hider(3);
	Hit *hits;

	(void) estimate_share(part->segment, query->condition);
	search_add_statistics(search, statistics, false);

	Scorer *scorer = scorer_create(query, statistics, NULL);

	search_best(search, scorer, &(Order){1, {{SORT_BY_SCORE, true}}}, 10, &hits);
	search->after[0] = search->after[1] = NULL;
	search_best(search, scorer, &(Order){2, {{SIZE}, {TAG}}}, 10, &hits);
	search_count(search, &open.visibility, groupings, 1);
	search_count(search, &hider.visibility, groupings + 1, 2);
}

static void
read_segment(void *arg)
{
	const Attempt *attempt = arg;
	Sink *sink = memory_sink_create("damaged", 1000);

	sink_write(sink, attempt->image.data, attempt->image.size);

	Segment *segment = library_open(sink);
	uint64 *dead = palloc0(bitmap_size(segment->ndocs));
	Part part = {segment, attempt->action % 2 ? dead : NULL};

	if (segment->ndocs > 4 * WINDOW_DOCS)
		return;
	dead[0] = segment->ndocs > 2 ? 2 : 0;
	if (attempt->action < 2)
		merge_parts(&part, 1, library_layout(), memory_sink_create("merged", 1000), false);
	else if (attempt->action == 2)
		segment_verify(segment, library_layout(), palloc(segment->ndocs * sizeof(Fingerprint)));
	else
		search_part(&part, attempt->query);
}

static void
read_records(void *arg)
{
	const Image *image = &((Attempt *) arg)->image;
	Decoder records = {image->data, image->data + image->size, "damaged"};

	inverter_write(records_invert(&records, library_layout(), SIZE_MAX),
				   memory_sink_create("run", 1000), false);
}

int
LLVMFuzzerTestOneInput(const uint8 *data, size_t size)
{
	if (queries[0] == NULL)
		prepare();
	if (size < 2)
		return 0;

	Size which = data[1] / 16 % lengthof(images);
	Attempt attempt = {
		{malloc(images[which].size), images[which].size}, queries[data[0]], data[1] % 16};

	kernels = data[1] < 128 && avx2_kernels() != NULL ? avx2_kernels() : &portable_kernels;
	memcpy(attempt.image.data, images[which].data, attempt.image.size);
	for (Size at = 2; at + 4 <= Min(size, 2 + 4 * MOST_CHANGES); at += 4)
		attempt.image
			.data[(data[at] | data[at + 1] << 8 | data[at + 2] << 16) % attempt.image.size] =
			data[at + 3];
	if (!shim_try(which == 2 ? read_records : read_segment, &attempt) &&
		shim_error.code != ERRCODE_INDEX_CORRUPTED)
		abort();
	free(attempt.image.data);
	return 0;
}
