/*
 * view.c
 *		Keeps a process's open segments, so that a query starts by reading one page.
 *
 * Segments, dead bits and runs of pending rows never change, and successive views share them. The
 * pending rows are inverted into small segments in memory. New rows make a new one, and now and
 * then several are made one, so they stay few and each row is inverted only a few times.
 */
#include "postgres.h"

#include "utils/hsearch.h"
#include "utils/inval.h"
#include "utils/memutils.h"
#include "utils/syscache.h"

#include "access/blob.h"
#include "access/insert.h"
#include "access/pending.h"
#include "access/shape.h"
#include "access/view.h"

#define RUN_RATIO 4
#define MAX_RUNS 16

/* Something immutable that views share. */
typedef struct Piece
{
	uint64 id;	  /* of a blob; NO_OWNER for a run of pending rows */
	uint64 start; /* of such a run */
	uint64 end;
	Segment *segment;
	uint64 *dead;
	int references;
	MemoryContext context;
} Piece;

typedef struct CachedView
{
	Oid index;
	View *view;
	bool altered; /* perhaps dropped */
} CachedView;

static HTAB *views;
static bool any_altered;

static void
release_view(void *arg)
{
	View *view = arg;

	if (--view->references > 0)
		return;
	for (int i = 0; i < view->npieces; i++)
	{
		if (--view->pieces[i]->references == 0)
			MemoryContextDelete(view->pieces[i]->context);
	}
	MemoryContextDelete(view->context);
}

/* Until the view is whole, its new pieces hang below it, and go with it if there is an error. */
static Piece *
add_piece(View *view, Piece piece)
{
	piece.context =
		AllocSetContextCreate(view->context, "forage segment", ALLOCSET_START_SMALL_SIZES);

	Piece *added = MemoryContextAlloc(piece.context, sizeof(Piece));

	*added = piece;
	return view->pieces[view->npieces++] = added;
}

static Piece *
share_blob(View *view, const View *old, uint64 id)
{
	for (int i = 0; old != NULL && i < old->npieces; i++)
	{
		if (old->pieces[i]->id == id)
			return view->pieces[view->npieces++] = old->pieces[i];
	}
	return add_piece(view, (Piece){.id = id});
}

static void
add_segment(View *view, const View *old, Relation index, const SegmentRef *ref,
			const Layout *layout)
{
	Piece *piece = share_blob(view, old, ref->blob.id);
	Part *part = &view->parts[view->nparts++];
	MemoryContext previous = MemoryContextSwitchTo(piece->context);

	if (piece->segment == NULL)
		piece->segment = blob_open_segment(index, ref, layout);
	*part = (Part){piece->segment, NULL};
	if (ref->dead.id != NO_OWNER)
	{
		piece = share_blob(view, old, ref->dead.id);
		MemoryContextSwitchTo(piece->context);
		if (piece->dead == NULL)
			piece->dead = blob_read_dead(index, ref);
		part->excluded = piece->dead;
	}
	MemoryContextSwitchTo(previous);
}

/*
 * Finds the old view's runs that are worth keeping, and returns where the rows after them begin. A
 * run is worth it while all that follows is less than RUN_RATIO times as large.
 */
static uint64
keep_runs(const View *old, const Meta *meta, Piece **runs, int *nruns)
{
	uint64 from = meta->pending_start;

	for (int i = 0; old != NULL && i < old->npieces && *nruns < MAX_RUNS - 1; i++)
	{
		Piece *run = old->pieces[i];

		if (run->id != NO_OWNER)
			continue;
		if (run->start != from ||
			meta->pending_end - run->end >= RUN_RATIO * (run->end - run->start))
			break;
		runs[(*nruns)++] = run;
		from = run->end;
	}
	return from;
}

static Piece *
invert_run(View *view, Decoder *records, uint64 start, const Layout *layout)
{
	Piece *run =
		add_piece(view, (Piece){.start = start, .end = start + (records->end - records->at)});
	Inverter *inverter = records_invert(records, layout, SIZE_MAX);
	MemoryContext previous = MemoryContextSwitchTo(run->context);
	Sink *sink = memory_sink_create(records->name, MEMORY_PAGE_SIZE);

	inverter_write(inverter, sink, false);
	inverter_free(inverter);
	run->segment = segment_open(sink->read_back(sink), layout);
	MemoryContextSwitchTo(previous);
	return run;
}

static int
compare_sizes(const void *a, const void *b)
{
	const SegmentRef *first = a;
	const SegmentRef *second = b;

	if (first->ndocs != second->ndocs)
		return first->ndocs > second->ndocs ? -1 : 1;
	return first->blob.id < second->blob.id ? -1 : 1;
}

/* A copy in another tablespace has the same birth, and goes its own way if that is rolled back. */
static uint64
identity_of(Relation index, const Meta *meta)
{
	return meta->birth + index->rd_rel->relfilenode;
}

static View *
create_view(Relation index, const Meta *meta)
{
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "forage view", ALLOCSET_SMALL_SIZES);
	View *view = MemoryContextAlloc(context, sizeof(View));

	*view = (View){
		.parts = MemoryContextAlloc(context, (meta->nsegments + MAX_RUNS) * sizeof(Part)),
		.nsegments = meta->nsegments,
		.deletions = meta->deletions,
		.identity = identity_of(index, meta),
		.changes = meta->changes,
		.pending_end = meta->pending_end,
		.pieces = MemoryContextAlloc(context, (2 * meta->nsegments + MAX_RUNS) * sizeof(Piece *)),
		.references = 1,
		.context = context};
	return view;
}

/* Takes the locked metapage, and releases it. */
static View *
build_view(Relation index, Buffer buffer, const View *old, const Shape *shape, bool with_new_rows)
{
	Meta meta = *meta_check(index, buffer);
	Piece *runs[MAX_RUNS];
	int nruns = 0;

	if (old != NULL && old->identity != identity_of(index, &meta))
		old = NULL;

	uint64 from = keep_runs(old, &meta, runs, &nruns);

	if (!with_new_rows)
		meta.pending_end = from;

	Decoder records = pending_copy(index, &meta, from);

	UnlockReleaseBuffer(buffer);

	View *view = create_view(index, &meta);

	qsort(meta.segments, meta.nsegments, sizeof(SegmentRef), compare_sizes);
	for (int i = 0; i < meta.nsegments; i++)
		add_segment(view, old, index, &meta.segments[i], &shape->layout);
	for (int i = 0; i < nruns; i++)
	{
		view->pieces[view->npieces++] = runs[i];
		view->parts[view->nparts++] = (Part){runs[i]->segment, NULL};
	}
	if (records.at < records.end)
	{
		/* So few words are stemmed when a query first needs them. */
		Layout layout = shape->layout;

		layout.nlanguages = 0;
		view->parts[view->nparts++] =
			(Part){invert_run(view, &records, from, &layout)->segment, NULL};
	}

	for (int i = 0; i < view->npieces; i++)
	{
		if (view->pieces[i]->references++ == 0)
			MemoryContextSetParent(view->pieces[i]->context, CacheMemoryContext);
	}
	MemoryContextSetParent(view->context, CacheMemoryContext);
	return view;
}

static void
forget_dropped(void)
{
	HASH_SEQ_STATUS status;

	any_altered = false;
	hash_seq_init(&status, views);
	for (CachedView *cached; (cached = hash_seq_search(&status)) != NULL;)
	{
		if (cached->altered && !SearchSysCacheExists1(RELOID, ObjectIdGetDatum(cached->index)))
		{
			if (cached->view != NULL)
				release_view(cached->view);
			hash_search(views, &cached->index, HASH_REMOVE, NULL);
		}
		else
			cached->altered = false;
	}
}

static void
note_altered(Datum arg, Oid relation)
{
	CachedView *cached = hash_search(views, &relation, HASH_FIND, NULL);

	if (cached != NULL)
		any_altered = cached->altered = true;
}

void
view_hold(View *view)
{
	MemoryContextCallback *callback = palloc(sizeof(MemoryContextCallback));

	*callback = (MemoryContextCallback){.func = release_view, .arg = view};
	MemoryContextRegisterResetCallback(CurrentMemoryContext, callback);
	view->references++;
}

static View *
open_view(Relation index, bool exact)
{
	const Shape *shape = shape_of(index);
	bool found;

	if (unlikely(any_altered))
		forget_dropped();

	CachedView *cached = hash_search(views, &index->rd_id, HASH_ENTER, &found);

	if (!found)
		*cached = (CachedView){.index = RelationGetRelid(index)};

	View *view = cached->view;
	Buffer buffer = meta_lock(index, BUFFER_LOCK_SHARE);
	const Meta *meta = page_meta(BufferGetPage(buffer));

	if (view != NULL && view->identity == identity_of(index, meta) &&
		view->changes == meta->changes && (view->pending_end == meta->pending_end || !exact))
		UnlockReleaseBuffer(buffer);
	else
	{
		View *old = view;

		view = cached->view = build_view(index, buffer, old, shape, exact);
		if (old != NULL)
			release_view(old);
	}
	view_hold(view);
	view_attach(view, index);
	return view;
}

View *
view_open(Relation index)
{
	insert_write_out(index);
	return open_view(index, true);
}

View *
view_open_roughly(Relation index)
{
	return open_view(index, false);
}

void
view_attach(View *view, Relation index)
{
	for (int i = 0; i < view->nsegments; i++)
		blob_attach(view->parts[i].segment->source, index);
}

bool
view_missed_deletions(const View *view, Relation index)
{
	Buffer buffer = meta_lock(index, BUFFER_LOCK_SHARE);
	bool missed = page_meta(BufferGetPage(buffer))->deletions != view->deletions;

	UnlockReleaseBuffer(buffer);
	return missed;
}

void
view_init(void)
{
	views = hash_create("forage views", 16,
						&(HASHCTL){.keysize = sizeof(Oid), .entrysize = sizeof(CachedView)},
						HASH_ELEM | HASH_BLOBS);
	CacheRegisterRelcacheCallback(note_altered, 0);
}
