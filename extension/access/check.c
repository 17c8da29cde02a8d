/*
 * check.c
 *		Verifies an index against its table, while both are in use.
 *
 * The segments are read afresh and boiled down to a fingerprint for each row. The table's rows are
 * then inverted as a build would, and must give the same fingerprints.
 */
#include "postgres.h"

#include "access/heapam.h"
#include "access/tableam.h"
#include "catalog/index.h"
#include "miscadmin.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"

#include "access/blob.h"
#include "access/check.h"
#include "access/shape.h"
#include "access/view.h"
#include "engine/inverter.h"
#include "engine/verify.h"

typedef struct Checker
{
	Relation index;
	const Shape *shape;
	Layout layout;		 /* without stem maps */
	Fingerprint *prints; /* of the index's live documents, by address */
	Size nprints;
	uint64 *matched; /* a bit for each */
	Inverter *inverter;
	MemoryContext work;
	MemoryContext row_context;
} Checker;

static inline int
compare_addresses(const void *a, const void *b)
{
	int64 first = ((const Fingerprint *) a)->address;
	int64 second = ((const Fingerprint *) b)->address;

	return (first > second) - (first < second);
}

#define ST_SORT sort_prints
#define ST_ELEMENT_TYPE Fingerprint
#define ST_COMPARE(a, b) compare_addresses(a, b)
#define ST_CHECK_FOR_INTERRUPTS
#define ST_SCOPE static
#define ST_DEFINE
#include "lib/sort_template.h"

static void
report_row(const Checker *checker, int64 address, const char *fault)
{
	ItemPointerData tid = address_tid(address);

	report_damage(RelationGetRelationName(checker->index),
				  psprintf("The row at (%u,%u) %s.", ItemPointerGetBlockNumber(&tid),
						   ItemPointerGetOffsetNumber(&tid), fault));
}

static void
read_all_pages(Relation index, BlobRef blob)
{
	Reader reader;

	if (blob.id == NO_OWNER)
		return;
	reader_open(&reader, blob_open(index, blob));
	for (uint64 offset = 0; offset < blob.size; offset += PAYLOAD_SIZE)
	{
		CHECK_FOR_INTERRUPTS();
		(void) reader_get(&reader, offset, 1);
	}
	reader_close(&reader);
}

/* A page names its one owner, so reading every owner's pages shows that none is shared. */
static void
check_pages(Relation index)
{
	Meta meta;

	meta_copy(index, &meta);
	for (int i = 0; i < meta.nsegments; i++)
	{
		const SegmentRef *ref = &meta.segments[i];

		read_all_pages(index, ref->blob);
		read_all_pages(index, ref->dead);

		uint64 *dead = blob_read_dead(index, ref);

		if ((dead ? kernels->count_bits(dead, bitmap_size(ref->ndocs) / sizeof(uint64)) : 0) !=
			ref->ndead)
			report_damage(RelationGetRelationName(index), "The deleted rows are miscounted.");
	}
	for (uint32 i = 0; i < PENDING_PAGES; i++)
	{
		if (meta.pending_pages[i] != InvalidBlockNumber)
			UnlockReleaseBuffer(
				page_read(index, meta.pending_pages[i], BUFFER_LOCK_SHARE, FIXED_OWNER, i));
	}
}

static void
print_index(Checker *checker, const View *view)
{
	Size ndocs = 0;

	for (int i = 0; i < view->nparts; i++)
		ndocs += view->parts[i].segment->ndocs;
	checker->prints = palloc_extended(ndocs * sizeof(Fingerprint), MCXT_ALLOC_HUGE);
	checker->matched = palloc0((ndocs / 64 + 1) * sizeof(uint64));
	for (int i = 0; i < view->nparts; i++)
	{
		MemoryContext previous = MemoryContextSwitchTo(checker->work);
		const Part *part = &view->parts[i];
		Fingerprint *prints = checker->prints + checker->nprints;

		segment_verify(segment_open(part->segment->source, &checker->shape->layout),
					   &checker->shape->layout, prints);
		for (uint32 doc = 0; doc < part->segment->ndocs; doc++)
		{
			if (part->excluded == NULL || !bit_is_set(part->excluded, doc))
				checker->prints[checker->nprints++] = prints[doc];
		}
		MemoryContextSwitchTo(previous);
		MemoryContextReset(checker->work);
	}
	sort_prints(checker->prints, checker->nprints);
	for (Size i = 1; i < checker->nprints; i++)
	{
		if (checker->prints[i].address == checker->prints[i - 1].address)
			report_row(checker, checker->prints[i].address, "is in the index twice");
	}
}

/* Compares the rows that have been inverted with the index's. */
static void
compare_rows(Checker *checker)
{
	const Layout *layout = &checker->layout;
	MemoryContext previous = MemoryContextSwitchTo(checker->work);
	uint32 count = inverter_count(checker->inverter);
	Fingerprint *prints = palloc(count * sizeof(Fingerprint));
	Sink *sink = memory_sink_create(RelationGetRelationName(checker->index), MEMORY_PAGE_SIZE);

	inverter_write(checker->inverter, sink, false);
	segment_verify(segment_open(sink->read_back(sink), layout), layout, prints);
	for (uint32 i = 0; i < count; i++)
	{
		const Fingerprint *stored = bsearch(&prints[i], checker->prints, checker->nprints,
											sizeof(Fingerprint), compare_addresses);

		if (stored == NULL || stored->hash != prints[i].hash)
			report_row(checker, prints[i].address,
					   stored == NULL ? "is not in the index" : "has other values in the index");
		set_bit(checker->matched, stored - checker->prints);
	}
	MemoryContextSwitchTo(previous);
	MemoryContextReset(checker->work);
	checker->inverter = NULL;
}

static void
check_row(Relation index, ItemPointer tid, Datum *values, bool *isnull, bool alive, void *arg)
{
	Checker *checker = arg;
	MemoryContext previous = MemoryContextSwitchTo(checker->row_context);
	ColumnValue row[MAX_COLUMNS];

	row_of_datums(&checker->shape->fields, values, isnull, row);
	MemoryContextSwitchTo(checker->work);
	if (checker->inverter == NULL)
		checker->inverter = inverter_create(&checker->layout);
	inverter_add(checker->inverter, address_of(tid), row);
	MemoryContextSwitchTo(previous);
	MemoryContextReset(checker->row_context);
	if (inverter_is_full(checker->inverter, (Size) maintenance_work_mem * 1024 / 2))
		compare_rows(checker);
}

static bool
slot_is_in_use(Relation table, int64 address, BlockNumber nblocks)
{
	ItemPointerData tid = address_tid(address);

	if (address < 0 || address_block(address) >= nblocks)
		return false;

	Buffer buffer = ReadBuffer(table, address_block(address));
	Page page = BufferGetPage(buffer);

	LockBuffer(buffer, BUFFER_LOCK_SHARE);

	bool used = tid.ip_posid <= PageGetMaxOffsetNumber(page) &&
				ItemIdIsUsed(PageGetItemId(page, tid.ip_posid));

	UnlockReleaseBuffer(buffer);
	return used;
}

/* A document whose row is gone would come back as whatever row next takes its place. */
static void
check_for_strays(Checker *checker, Relation table, const View *view)
{
	BlockNumber nblocks = RelationGetNumberOfBlocks(table);

	for (Size i = 0; table->rd_tableam == GetHeapamTableAmRoutine() && i < checker->nprints; i++)
	{
		CHECK_FOR_INTERRUPTS();
		if (bit_is_set(checker->matched, i) ||
			slot_is_in_use(table, checker->prints[i].address, nblocks))
			continue;
		if (view_missed_deletions(view, checker->index))
			return;
		report_row(checker, checker->prints[i].address, "is in the index but not in the table");
	}
}

void
check_index(Relation table, Relation index)
{
	Snapshot snapshot = RegisterSnapshot(GetLatestSnapshot());
	IndexInfo *info = BuildIndexInfo(index);
	Checker checker = {.index = index, .shape = shape_of(index), .layout = shape_of(index)->layout};

	checker.layout.nlanguages = 0;
	checker.work =
		AllocSetContextCreate(CurrentMemoryContext, "forage check", ALLOCSET_DEFAULT_SIZES);
	checker.row_context =
		AllocSetContextCreate(CurrentMemoryContext, "forage row", ALLOCSET_DEFAULT_SIZES);

	View *view = view_open(index);

	check_pages(index);
	print_index(&checker, view);

	/* As for a concurrent build, the scan then gives just the rows that the snapshot sees. */
	info->ii_Concurrent = true;
	table_index_build_scan(table, index, info, true, false, check_row, &checker,
						   table_beginscan_strat(table, snapshot, 0, NULL, true, false));
	if (checker.inverter != NULL)
		compare_rows(&checker);
	check_for_strays(&checker, table, view);
	UnregisterSnapshot(snapshot);
}
