/*
 * batch_links.c
 *		Shows SQL the links in a batch: packed by page, and one by one for those that may be news.
 *
 * Nearly every link on a site leads to a URL that the crawl knows, and asking the history about
 * each would take longer than all the rest of the crawl. So the session remembers the links that
 * it has handed to SQL. Memories are filed under a name that changes whenever a source forgets a
 * URL, and all go when a transaction fails.
 */
#include "postgres.h"

#include "access/xact.h"
#include "funcapi.h"
#include "libpq/pqformat.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/memutils.h"

#include "server/crawled.h"
#include "server/links.h"

/* They take 16 MB. */
#define MAX_MEMORIES 900000

PG_FUNCTION_INFO_V1(forage_batch_pages);
PG_FUNCTION_INFO_V1(forage_batch_links);

typedef struct Memory
{
	uint64 hash; /* of the URL, mixed with that of the name */
	int32 depth;
	uint16 route;
	char status;
} Memory;

#define SH_PREFIX memories
#define SH_ELEMENT_TYPE Memory
#include "lib/simplehash.h"

typedef struct Link
{
	Slice url;
	Slice text;
	int route;
} Link;

/* A result has entries of its own, such as a redirect's, and those that its links resolved to. */
typedef struct Entries
{
	Slice own;
	Slice resolved;
} Entries;

static memories_hash *memories;

static void
forget_all(void)
{
	if (memories != NULL)
		memories_destroy(memories);
	memories = NULL;
}

static void
transaction_ended(XactEvent event, void *argument)
{
	if (event == XACT_EVENT_ABORT)
		forget_all();
}

static void
subtransaction_ended(SubXactEvent event, SubTransactionId own, SubTransactionId parent,
					 void *argument)
{
	if (event == SUBXACT_EVENT_ABORT_SUB)
		forget_all();
}

/* Is it a way to the URL that is better in some respect than any that SQL has been told of? */
static bool
is_news(uint64 name, const Link *link, int32 depth)
{
	static bool is_watching;
	bool found;

	if (!is_watching)
	{
		RegisterXactCallback(transaction_ended, NULL);
		RegisterSubXactCallback(subtransaction_ended, NULL);
		is_watching = true;
	}
	if (memories != NULL && memories->members >= MAX_MEMORIES)
		forget_all();
	if (memories == NULL)
		memories = memories_create(TopMemoryContext, 1024, NULL);

	Memory *memory = memories_insert(memories, link_hash(link->url) ^ name, &found);

	if (found && memory->depth <= depth && memory->route <= link->route)
		return false;
	memory->depth = found ? Min(memory->depth, depth) : depth;
	memory->route = found ? Min(memory->route, link->route) : link->route;
	return true;
}

static Entries
entries_of(Slice result)
{
	return (Entries){result, field_get(result, "links")};
}

static bool
next_link(Entries *entries, Link *link)
{
	static const char *const names[] = {"url", "text", "route", NULL};
	Slice values[lengthof(names)];
	Slice entry;

	while (field_next(&entries->resolved, "entry", &entry) ||
		   field_next(&entries->own, "entry", &entry))
	{
		fields_pick(entry, names, values);
		*link = (Link){values[0], values[1], (uint16) slice_number(values[2])};
		if (link->url.length > 0)
			return true;
	}
	return false;
}

/* An odd route is that of a sitemap, which is no place for a visitor to click on to. */
static bool
leads_to_page(const Link *link)
{
	return link->route % 2 == 0;
}

static void
pack_link(StringInfo packed, const Link *link)
{
	uint64 hash = link_hash(link->url);
	Size length = link->text.length;

	if (length > MAX_LINK_TEXT)
		for (length = MAX_LINK_TEXT; length > 0 && (link->text.data[length] & 0xC0) == 0x80;)
			length--;
	enlargeStringInfo(packed, (int) (LINK_HEAD_BYTES + length));
	memcpy(packed->data + packed->len, &hash, sizeof(hash));
	packed->data[packed->len + sizeof(hash)] = (char) length;
	if (length > 0)
		memcpy(packed->data + packed->len + LINK_HEAD_BYTES, link->text.data, length);
	packed->len += (int) (LINK_HEAD_BYTES + length);
}

static Slice
batch_of(FunctionCallInfo fcinfo)
{
	bytea *batch = PG_GETARG_BYTEA_PP(0);

	InitMaterializedSRF(fcinfo, MAT_SRF_USE_EXPECTED_DESC);
	return (Slice){VARDATA_ANY(batch), VARSIZE_ANY_EXHDR(batch)};
}

static void
emit(FunctionCallInfo fcinfo, Datum *values, bool *nulls)
{
	ReturnSetInfo *set = (ReturnSetInfo *) fcinfo->resultinfo;

	CHECK_FOR_INTERRUPTS();
	tuplestore_putvalues(set->setResult, set->setDesc, values, nulls);
}

/* (id, links, same_as, is_refresh) for each result that leads anywhere. */
Datum
forage_batch_pages(PG_FUNCTION_ARGS)
{
	Slice batch = batch_of(fcinfo);
	Slice fields;

	while (field_next(&batch, "result", &fields))
	{
		Slice picked[4];
		StringInfoData packed;
		Entries entries = entries_of(fields);
		Link link;

		fields_pick(fields, NAMES("id", "outcome", "canonical", "refresh"), picked);

		Slice same_as = picked[2].data != NULL ? picked[2] : picked[3];
		bool redirects = slice_is(picked[1], "moved") || slice_is(picked[1], "diverted");

		pq_begintypsend(&packed);
		while (next_link(&entries, &link))
			if (leads_to_page(&link) && redirects)
				same_as = link.url;
			else if (leads_to_page(&link))
				pack_link(&packed, &link);
		if (packed.len > VARHDRSZ || same_as.data != NULL)
			emit(fcinfo,
				 (Datum[]){Int64GetDatum(slice_number(picked[0])),
						   PointerGetDatum(pq_endtypsend(&packed)),
						   PointerGetDatum(clean_text(same_as)),
						   BoolGetDatum(picked[2].data == NULL && picked[3].data != NULL)},
				 (bool[]){false, packed.len == VARHDRSZ, same_as.data == NULL, false});
		pfree(packed.data);
	}
	return (Datum) 0;
}

/* (page, url, route) for the links of the given pages, which are at the given depths. */
Datum
forage_batch_links(PG_FUNCTION_ARGS)
{
	Slice batch = batch_of(fcinfo);
	Datum *pages;
	Datum *depths;
	int npages = elements_of(PG_GETARG_ARRAYTYPE_P(1), &pages, NULL);
	int ndepths = elements_of(PG_GETARG_ARRAYTYPE_P(2), &depths, NULL);
	Slice name = slice_of(text_to_cstring(PG_GETARG_TEXT_PP(3)));
	uint64 name_hash = link_hash(name);
	Slice fields;

	npages = Min(npages, ndepths);
	while (field_next(&batch, "result", &fields))
	{
		int64 id = slice_number(field_get(fields, "id"));
		int page = 0;
		Entries entries = entries_of(fields);
		Link link;

		while (page < npages && DatumGetInt64(pages[page]) != id)
			page++;
		while (page < npages && next_link(&entries, &link))
			if (name.length == 0 || is_news(name_hash, &link, (int32) DatumGetInt64(depths[page])))
				emit(fcinfo,
					 (Datum[]){pages[page], PointerGetDatum(clean_text(link.url)),
							   Int32GetDatum(link.route)},
					 (bool[]){false, false, false});
	}
	return (Datum) 0;
}
