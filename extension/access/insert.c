/*
 * insert.c
 *		Takes a transaction's new rows, and indexes them before anyone could look for them.
 *
 * Only the inserting transaction can see its rows, so they wait in its memory until it commits,
 * searches the index, runs a parallel plan or a utility command, or has gathered too many. A bulk
 * load thus writes large shadows, at nearly the speed of a build.
 *
 * The address of a waiting row must not be reused. That could happen only if the row died, so rows
 * of an aborted subtransaction are dropped at once, and so are those that ON CONFLICT takes back.
 */
#include "postgres.h"

#include "access/heapam.h"
#include "access/relation.h"
#include "access/xact.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "replication/logicalworker.h"
#include "storage/predicate.h"
#include "tcop/utility.h"
#include "utils/memutils.h"

#include "access/compact.h"
#include "access/insert.h"
#include "access/pending.h"
#include "access/shape.h"

#define MAX_WAITING_BYTES ((Size) 256 * 1024 * 1024)

/* Where a subtransaction's rows begin. */
typedef struct Mark
{
	SubTransactionId subtransaction;
	Size offset;
} Mark;

/* The rows that wait for one index. */
typedef struct Batch
{
	Oid index;
	Records records;
	Size written; /* those before this offset are in the index */
	Mark *marks;
	Size nmarks;
	Size marks_capacity;

	/* The last row, if it was inserted speculatively */
	bool in_doubt;
	Size doubtful_offset;
	ItemPointerData doubtful_tid;
	TransactionId doubtful_xmin;
} Batch;

static HTAB *batches; /* in the transaction's memory; NULL until it inserts */
static Size waiting_bytes;
static bool committing;

static ExecutorStart_hook_type next_executor_start;
static ProcessUtility_hook_type next_process_utility;

/* Waiting rows get a third of maintenance_work_mem, and inverting them gets the rest. */
static Size
waiting_budget(void)
{
	return Min((Size) maintenance_work_mem * 1024 / 3, MAX_WAITING_BYTES);
}

static Size
inverting_budget(void)
{
	return (Size) maintenance_work_mem * 1024 - waiting_budget();
}

/* Copies the header of a heap tuple that begins a chain. False if there is none such. */
static bool
peek_at_tuple(Relation table, ItemPointer tid, HeapTupleHeaderData *header)
{
	Buffer buffer = ReadBuffer(table, ItemPointerGetBlockNumber(tid));
	OffsetNumber offset = ItemPointerGetOffsetNumber(tid);
	Page page = BufferGetPage(buffer);

	LockBuffer(buffer, BUFFER_LOCK_SHARE);

	bool found =
		offset <= PageGetMaxOffsetNumber(page) && ItemIdIsNormal(PageGetItemId(page, offset));

	if (found)
		memcpy(header, PageGetItem(page, PageGetItemId(page, offset)), SizeofHeapTupleHeader);
	UnlockReleaseBuffer(buffer);
	return found && !HeapTupleHeaderIsHeapOnly(header);
}

static void
cut_batch(Batch *batch, Size offset)
{
	offset = Max(offset, batch->written);
	if (offset < batch->records.size)
	{
		waiting_bytes -= batch->records.size - offset;
		batch->records.size = offset;
		batch->in_doubt = false;
	}
}

/* Drops the last row if it was taken back. The next row may have its address by now. */
static void
settle_doubt(Batch *batch, Relation index, ItemPointer next)
{
	HeapTupleHeaderData header;

	if (!batch->in_doubt)
		return;

	Relation table = table_open(index->rd_index->indrelid, AccessShareLock);

	if ((next != NULL && ItemPointerEquals(next, &batch->doubtful_tid)) ||
		!peek_at_tuple(table, &batch->doubtful_tid, &header) ||
		HeapTupleHeaderGetRawXmin(&header) != batch->doubtful_xmin)
		cut_batch(batch, batch->doubtful_offset);
	batch->in_doubt = false;
	table_close(table, NoLock);
}

/* Notes at once that some rows are in the index, in case what follows fails. */
static void
note_written(Batch *batch, Size offset)
{
	waiting_bytes -= offset - batch->written;
	batch->written = offset;
}

static void
write_batch(Batch *batch, Relation index)
{
	Records *records = &batch->records;
	bool added_shadow = false;

	settle_doubt(batch, index, NULL);
	if (batch->written == records->size)
		return;
	while (records->size - batch->written > PENDING_LIMIT)
	{
		Decoder rest = {records->data + batch->written, records->data + records->size,
						RelationGetRelationName(index)};

		shadow_write(index, records_invert(&rest, &shape_of(index)->layout, inverting_budget()), 0);
		note_written(batch, rest.at - records->data);
		added_shadow = true;
	}
	if (batch->written < records->size)
	{
		bool due =
			pending_append(index, records->data + batch->written, records->size - batch->written);

		note_written(batch, records->size);
		if (due)
			pending_flush(index, false);
		added_shadow |= due;
	}
	pfree(records->data);
	*records = (Records){0};
	batch->written = batch->nmarks = 0;

	/* A serializable reader that came since the rows were inserted has not seen them. */
	CheckForSerializableConflictIn(index, NULL, InvalidBlockNumber);
	if (added_shadow)
		compact_keep_up(index);
}

static Batch *
find_batch(Relation index)
{
	return waiting_bytes > 0 ? hash_search(batches, &index->rd_id, HASH_FIND, NULL) : NULL;
}

void
insert_write_out(Relation index)
{
	Batch *batch = find_batch(index);

	if (batch != NULL)
		write_batch(batch, index);
}

/* They came from the command's own triggers, so if that is rolled back, they are too. */
void
insert_forget(Relation index)
{
	Batch *batch = find_batch(index);

	if (batch != NULL)
	{
		cut_batch(batch, 0);
		batch->nmarks = 0;
	}
}

static void
write_out_all(void)
{
	HASH_SEQ_STATUS status;

	if (waiting_bytes == 0)
		return;
	hash_seq_init(&status, batches);
	for (Batch *batch; (batch = hash_seq_search(&status)) != NULL;)
	{
		if (batch->written == batch->records.size)
			continue;

		Relation index = try_relation_open(batch->index, RowExclusiveLock);

		/* An event trigger can insert rows on the way to dropping their index. */
		if (index == NULL)
		{
			cut_batch(batch, 0);
			continue;
		}
		write_batch(batch, index);
		relation_close(index, RowExclusiveLock);
	}
}

static Batch *
batch_for(Relation index)
{
	bool found;

	if (batches == NULL)
		batches = hash_create("forage batches", 8,
							  &(HASHCTL){.keysize = sizeof(Oid),
										 .entrysize = sizeof(Batch),
										 .hcxt = TopTransactionContext},
							  HASH_ELEM | HASH_BLOBS | HASH_CONTEXT);

	Batch *batch = hash_search(batches, &index->rd_id, HASH_ENTER, &found);

	if (!found)
		*batch = (Batch){.index = RelationGetRelid(index)};
	return batch;
}

static void
add_row(Batch *batch, const Layout *layout, ItemPointer tid, const ColumnValue *row)
{
	MemoryContext previous = MemoryContextSwitchTo(TopTransactionContext);
	SubTransactionId current = GetCurrentSubTransactionId();
	Size offset = batch->records.size;

	if (batch->nmarks == 0 || batch->marks[batch->nmarks - 1].subtransaction != current)
	{
		array_reserve(batch->marks, batch->marks_capacity, batch->nmarks + 1);
		batch->marks[batch->nmarks++] = (Mark){current, offset};
	}
	records_add(&batch->records, layout, address_of(tid), row);
	waiting_bytes += batch->records.size - offset;
	MemoryContextSwitchTo(previous);
}

/*
 * Whether the row just added may wait. A replication worker truncates without a utility command,
 * and a partial index does not see every row that might take over a speculative one's address.
 */
static bool
may_wait(Batch *batch, Relation index, Relation table, ItemPointer tid, Size offset)
{
	HeapTupleHeaderData header;

	if (committing || IsLogicalWorker() || table->rd_tableam != GetHeapamTableAmRoutine() ||
		!peek_at_tuple(table, tid, &header) ||
		!TransactionIdIsCurrentTransactionId(HeapTupleHeaderGetRawXmin(&header)) ||
		!index->rd_index->indisvalid)
		return false;
	if (!HeapTupleHeaderIsSpeculative(&header))
		return true;
	if (!heap_attisnull(index->rd_indextuple, Anum_pg_index_indpred, NULL))
		return false;
	batch->in_doubt = true;
	batch->doubtful_offset = offset;
	batch->doubtful_tid = *tid;
	batch->doubtful_xmin = HeapTupleHeaderGetRawXmin(&header);
	return true;
}

bool
forage_insert(Relation index, Datum *values, bool *isnull, ItemPointer tid, Relation table,
			  IndexUniqueCheck check_unique, bool unchanged, IndexInfo *info)
{
	if (info->ii_AmCache == NULL)
		info->ii_AmCache =
			AllocSetContextCreate(info->ii_Context, "forage insert", ALLOCSET_DEFAULT_SIZES);

	MemoryContext previous = MemoryContextSwitchTo(info->ii_AmCache);
	const Shape *shape = shape_of(index);
	ColumnValue row[MAX_COLUMNS];

	row_of_datums(&shape->fields, values, isnull, row);
	fields_require_whole(&shape->fields, row);

	Batch *batch = batch_for(index);

	settle_doubt(batch, index, tid);

	Size offset = batch->records.size;

	add_row(batch, &shape->layout, tid, row);
	if (!may_wait(batch, index, table, tid, offset))
		write_batch(batch, index);
	else if (waiting_bytes >= waiting_budget())
		write_out_all();
	MemoryContextSwitchTo(previous);
	MemoryContextReset(info->ii_AmCache);
	return false;
}

static void
at_transaction_event(XactEvent event, void *arg)
{
	committing = event == XACT_EVENT_PRE_COMMIT || event == XACT_EVENT_PRE_PREPARE;
	if (committing)
		write_out_all();
	else
	{
		batches = NULL;
		waiting_bytes = 0;
	}
}

static void
at_subtransaction_event(SubXactEvent event, SubTransactionId subtransaction,
						SubTransactionId parent, void *arg)
{
	HASH_SEQ_STATUS status;

	if (event != SUBXACT_EVENT_ABORT_SUB || batches == NULL)
		return;
	hash_seq_init(&status, batches);
	for (Batch *batch; (batch = hash_seq_search(&status)) != NULL;)
	{
		while (batch->nmarks > 0 &&
			   batch->marks[batch->nmarks - 1].subtransaction >= subtransaction)
			cut_batch(batch, batch->marks[--batch->nmarks].offset);
	}
}

static void
before_executor(QueryDesc *query, int flags)
{
	if (query->plannedstmt->parallelModeNeeded)
		write_out_all();
	(next_executor_start != NULL ? next_executor_start : standard_ExecutorStart)(query, flags);
}

static void
before_utility(PlannedStmt *statement, const char *source, bool read_only,
			   ProcessUtilityContext context, ParamListInfo params, QueryEnvironment *environment,
			   DestReceiver *receiver, QueryCompletion *completion)
{
	Node *command = statement->utilityStmt;

	/* These cannot touch an index's storage, and come between the rows of many a load. */
	if (!IsA(command, TransactionStmt) && !IsA(command, ExecuteStmt) && !IsA(command, CallStmt) &&
		!IsA(command, VariableSetStmt) && !IsA(command, FetchStmt))
		write_out_all();
	(next_process_utility != NULL ? next_process_utility : standard_ProcessUtility)(
		statement, source, read_only, context, params, environment, receiver, completion);
}

void
insert_init(void)
{
	RegisterXactCallback(at_transaction_event, NULL);
	RegisterSubXactCallback(at_subtransaction_event, NULL);
	next_executor_start = ExecutorStart_hook;
	ExecutorStart_hook = before_executor;
	next_process_utility = ProcessUtility_hook;
	ProcessUtility_hook = before_utility;
}
