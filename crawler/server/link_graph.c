/*
 * link_graph.c
 *		Works out a source's click distances and link texts from its pages' links.
 *
 * It takes time in proportion to the links, and memory of four bytes a link and a few texts a page.
 */
#include "postgres.h"

#include "executor/spi.h"
#include "funcapi.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/memutils.h"

#include "server/crawled.h"
#include "server/links.h"

#define TEXTS_A_PAGE 8
#define MAX_REPEATS 5
#define MAX_ALIAS_STEPS 20
#define ROWS_A_FETCH 100

#define NONE (-1)

PG_FUNCTION_INFO_V1(forage_link_graph);

typedef struct Wording
{
	Slice text;
	int count; /* of the pages that use it, or somewhat fewer; 0 if the slot is free */
} Wording;

typedef struct Vertex
{
	int64 id;
	int32 real;		 /* the page that it stands for: itself, unless it redirects or is a copy */
	int32 clicks;	 /* NONE until it is reached */
	int32 linked_by; /* the latest page to have linked to it */
	int32 named_by;	 /* and to have given it a text */
	int32 ntargets;
	int32 *targets;
	Wording *wordings;
} Vertex;

typedef struct Address
{
	uint64 hash;
	int32 page;
	char status;
} Address;

#define SH_PREFIX addresses
#define SH_ELEMENT_TYPE Address
#include "lib/simplehash.h"

typedef struct Graph
{
	MemoryContext context;
	int32 count;
	Vertex *pages;
	addresses_hash *addresses;
} Graph;

static Slice
slice_of_datum(Datum value)
{
	const text *bytes = DatumGetTextPP(value);

	return (Slice){VARDATA_ANY(bytes), VARSIZE_ANY_EXHDR(bytes)};
}

static int32
page_at(const Graph *graph, uint64 hash)
{
	const Address *address = addresses_lookup(graph->addresses, hash);

	return address != NULL ? address->page : NONE;
}

/* A loop of aliases stands for no page, so each of them stays itself. */
static void
resolve_aliases(Graph *graph, const int32 *next)
{
	for (int32 i = 0; i < graph->count; i++)
	{
		int32 real = i;

		for (int step = 0; step < MAX_ALIAS_STEPS && next[real] != NONE; step++)
			real = next[real];
		graph->pages[i].real = next[real] == NONE ? real : i;
	}
}

static void
add_pages(Graph *graph, FunctionCallInfo fcinfo)
{
	Datum *ids;
	Datum *urls;
	Datum *aliases;
	bool *is_real;

	graph->count = elements_of(PG_GETARG_ARRAYTYPE_P(0), &ids, NULL);
	if (elements_of(PG_GETARG_ARRAYTYPE_P(1), &urls, NULL) != graph->count ||
		elements_of(PG_GETARG_ARRAYTYPE_P(2), &aliases, &is_real) != graph->count)
		elog(ERROR, "the arrays of pages differ in length");
	graph->pages = palloc_extended(graph->count * sizeof(Vertex), MCXT_ALLOC_HUGE);
	graph->addresses = addresses_create(graph->context, graph->count, NULL);
	for (int32 i = 0; i < graph->count; i++)
	{
		bool found;

		graph->pages[i] = (Vertex){DatumGetInt64(ids[i]), i, NONE, NONE, NONE};
		addresses_insert(graph->addresses, link_hash(slice_of_datum(urls[i])), &found)->page = i;
	}

	int32 *next = palloc(graph->count * sizeof(int32));

	for (int32 i = 0; i < graph->count; i++)
		next[i] = is_real[i] ? NONE : page_at(graph, link_hash(slice_of_datum(aliases[i])));
	resolve_aliases(graph, next);
}

/* Keeps the commonest few, as Misra and Gries do: a text that finds no slot costs all a count. */
static void
add_wording(Graph *graph, Vertex *page, Slice text)
{
	Wording *unused = NULL;

	if (page->wordings == NULL)
		page->wordings = MemoryContextAllocZero(graph->context, TEXTS_A_PAGE * sizeof(Wording));
	for (Wording *wording = page->wordings; wording < page->wordings + TEXTS_A_PAGE; wording++)
	{
		if (wording->text.length == text.length &&
			memcmp(wording->text.data, text.data, text.length) == 0)
		{
			wording->count++;
			return;
		}
		if (wording->count == 0 && unused == NULL)
			unused = wording;
	}
	if (unused == NULL)
	{
		for (int i = 0; i < TEXTS_A_PAGE; i++)
			page->wordings[i].count--;
		return;
	}
	if (unused->text.data != NULL)
		pfree(unconstify(char *, unused->text.data));
	unused->text.data =
		memcpy(MemoryContextAlloc(graph->context, text.length), text.data, text.length);
	unused->text.length = text.length;
	unused->count = 1;
}

/* A page has one say about each other page. */
static void
add_links(Graph *graph, int32 from, Slice links)
{
	Vertex *page = &graph->pages[from];
	int32 *targets = palloc(links.length / LINK_HEAD_BYTES * sizeof(int32));
	int32 count = 0;

	while (links.length >= LINK_HEAD_BYTES)
	{
		Slice text = {links.data + LINK_HEAD_BYTES, (uint8) links.data[LINK_HEAD_BYTES - 1]};
		uint64 hash;

		memcpy(&hash, links.data, sizeof(hash));
		text.length = Min(text.length, links.length - LINK_HEAD_BYTES);
		links = slice_after(links, LINK_HEAD_BYTES + text.length);

		int32 to = page_at(graph, hash);
		Vertex *target = to != NONE ? &graph->pages[graph->pages[to].real] : page;

		if (target != page && target->linked_by != from)
			targets[count++] = (int32) (target - graph->pages);
		target->linked_by = from;
		if (target != page && target->named_by != from && text.length > 0)
		{
			add_wording(graph, target, text);
			target->named_by = from;
		}
	}
	page->ntargets = count;
	page->targets = memcpy(MemoryContextAlloc(graph->context, count * sizeof(int32)), targets,
						   count * sizeof(int32));
}

/* The cursor's rows are a page's position in the arrays, from 1, and its links. */
static void
read_links(Graph *graph, const char *cursor_name)
{
	MemoryContext scratch =
		AllocSetContextCreate(graph->context, "forage links", ALLOCSET_DEFAULT_SIZES);

	SPI_connect();

	Portal cursor = SPI_cursor_find(cursor_name);

	while (SPI_cursor_fetch(cursor, true, ROWS_A_FETCH), SPI_processed > 0)
	{
		MemoryContext caller = MemoryContextSwitchTo(scratch);

		for (uint64 i = 0; i < SPI_processed; i++)
		{
			HeapTuple row = SPI_tuptable->vals[i];
			bool isnull;
			int64 from = DatumGetInt64(SPI_getbinval(row, SPI_tuptable->tupdesc, 1, &isnull)) - 1;
			Datum links = SPI_getbinval(row, SPI_tuptable->tupdesc, 2, &isnull);

			if (!isnull && from >= 0 && from < graph->count && graph->pages[from].real == from)
				add_links(graph, (int32) from, slice_of_datum(links));
		}
		MemoryContextSwitchTo(caller);
		MemoryContextReset(scratch);
		SPI_freetuptable(SPI_tuptable);
	}
	SPI_finish();
}

static void
reach(Graph *graph, int32 page, int32 clicks, int32 **end)
{
	if (graph->pages[page].clicks != NONE)
		return;
	graph->pages[page].clicks = clicks;
	*(*end)++ = page;
}

static void
count_clicks(Graph *graph, ArrayType *start_addresses)
{
	int32 *queue = palloc(graph->count * sizeof(int32));
	int32 *end = queue;
	Datum *starts;

	for (int i = elements_of(start_addresses, &starts, NULL); i-- > 0;)
	{
		int32 start = page_at(graph, link_hash(slice_of_datum(starts[i])));

		if (start != NONE)
			reach(graph, graph->pages[start].real, 0, &end);
	}
	for (; queue < end; queue++)
	{
		const Vertex *page = &graph->pages[*queue];

		CHECK_FOR_INTERRUPTS();
		for (int32 i = 0; i < page->ntargets; i++)
			reach(graph, page->targets[i], page->clicks + 1, &end);
	}
}

/* A text is written once more for each doubling of its count, so most new links change nothing. */
static void
write_text(const Vertex *page, StringInfo out)
{
	resetStringInfo(out);
	for (int i = 0; page->wordings != NULL && i < TEXTS_A_PAGE; i++)
	{
		const Wording *wording = &page->wordings[i];

		for (int repeat = 0; repeat < MAX_REPEATS && wording->count >> repeat > 0; repeat++)
		{
			appendBinaryStringInfo(out, wording->text.data, (int) wording->text.length);
			appendStringInfoChar(out, '\n');
		}
	}
}

Datum
forage_link_graph(PG_FUNCTION_ARGS)
{
	ReturnSetInfo *set = (ReturnSetInfo *) fcinfo->resultinfo;
	StringInfoData words;

	InitMaterializedSRF(fcinfo, MAT_SRF_USE_EXPECTED_DESC);

	Graph graph = {
		AllocSetContextCreate(CurrentMemoryContext, "forage link graph", ALLOCSET_DEFAULT_SIZES)};
	MemoryContext caller = MemoryContextSwitchTo(graph.context);

	add_pages(&graph, fcinfo);
	read_links(&graph, text_to_cstring(PG_GETARG_TEXT_PP(4)));
	count_clicks(&graph, PG_GETARG_ARRAYTYPE_P(3));
	initStringInfo(&words);
	for (const Vertex *page = graph.pages; page < graph.pages + graph.count; page++)
	{
		write_text(page, &words);

		text *clean = clean_text((Slice){words.data, words.len});

		if (page->clicks != NONE || words.len > 0)
			tuplestore_putvalues(set->setResult, set->setDesc,
								 (Datum[]){Int64GetDatum(page->id), Int32GetDatum(page->clicks),
										   PointerGetDatum(clean)},
								 (bool[]){false, page->clicks == NONE, words.len == 0});
		pfree(clean);
	}
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(graph.context);
	return (Datum) 0;
}
