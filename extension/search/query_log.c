/*
 * query_log.c
 *		Takes queries from searching sessions to forage.query_log.
 *
 * A search may not write, and should not wait for a commit. So it appends an entry to a temporary
 * file, the database's spool. Whoever finds that empty starts a worker, which waits a little, takes
 * the file away and stores what has gathered in one transaction. Unlike counts in each session's
 * memory, this strands nothing in an idle session, and starts no more workers for more sessions.
 *
 * A standby keeps its spool until someone fetches it for the primary, or until it is promoted.
 */
#include "postgres.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unicode/uchar.h>
#include <unistd.h>

#include "access/xact.h"
#include "access/xlog.h"
#include "catalog/pg_type.h"
#include "commands/extension.h"
#include "executor/spi.h"
#include "funcapi.h"
#include "miscadmin.h"
#include "pgstat.h"
#include "postmaster/bgworker.h"
#include "postmaster/interrupt.h"
#include "storage/fd.h"
#include "storage/latch.h"
#include "tcop/tcopprot.h"
#include "utils/array.h"
#include "utils/guc.h"
#include "utils/snapmgr.h"
#include "utils/timestamp.h"

#include "compat/versions.h"
#include "query/lexer.h"
#include "search/configuration.h"
#include "search/query_log.h"
#include "search/server_files.h"
#include "sql/datum.h"
#include "text/characters.h"

#define SPOOL "queries"

#define MAX_LOGGED_BYTES 200
#define MAX_READ_BYTES (16 * MAX_LOGGED_BYTES) /* of a query, to find those in */
#define MAX_SPOOL_BYTES (16 * 1024 * 1024)

#define GATHER_MS 3000	/* how long the worker lets entries gather */
#define SETTLE_MS 100	/* and then waits for sessions that had opened the spool */
#define REOPEN_MS 10	/* which go on writing to it for so long */
#define OVERDUE_MS 6000 /* a spool that is this old has no worker */

/* In the spool, the query follows. */
typedef struct Entry
{
	TimestampTz time;
	uint16 length;
	bool found_nothing;
} Entry;

PGDLLEXPORT void forage_query_log_main(Datum argument);

static bool
is_logging(void)
{
	static ConfigTable settings = {"query_log_settings", "query_log_settings_in_order"};
	List *rows = config_rows(&settings);

	return rows != NIL && DatumGetBool(config_value(&settings, linitial(rows), "enabled"));
}

static bool
is_gap(int32 code)
{
	return code < 0 || u_isspace(code) || u_iscntrl(code);
}

/* Takes the next run of characters without a gap off a text. It is empty at the end. */
static Bytes
next_run(Bytes text, uint32 *offset)
{
	uint32 start = *offset;
	uint32 end = start;

	while (*offset < text.length)
	{
		if (!is_gap(character_read(text, offset)))
			end = *offset;
		else if (end > start)
			break;
		else
			start = end = *offset;
	}
	return bytes_slice(text, start, end);
}

/* Writes a query with single spaces, and in lower case but for operators. Returns its length. */
static uint16
write_query(Bytes query, char *output)
{
	uint32 length = 0;
	uint32 offset = 0;

	query.length = clip_text(query, MAX_READ_BYTES);
	for (Bytes run; length < MAX_LOGGED_BYTES && (run = next_run(query, &offset)).length > 0;)
	{
		const char *parenthesis = memchr(run.data, '(', run.length);
		uint32 kept = parenthesis != NULL ? parenthesis - run.data : run.length;

		if (lexer_operator(bytes_slice(run, 0, kept)) == LEXEME_TERM)
			kept = 0;
		if (length > 0)
			output[length++] = ' ';
		for (uint32 at = 0; at < run.length && length < MAX_LOGGED_BYTES;)
		{
			int32 code = character_read(run, &at);

			length += character_write(at <= kept ? code : u_tolower(code), output + length);
		}
	}
	return clip_text((Bytes){output, length}, MAX_LOGGED_BYTES);
}

static void
launch_worker(void)
{
	BackgroundWorker worker = {
		.bgw_name = "forage query log",
		.bgw_type = "forage query log",
		.bgw_flags = BGWORKER_SHMEM_ACCESS | BGWORKER_BACKEND_DATABASE_CONNECTION,
		.bgw_start_time = BgWorkerStart_RecoveryFinished,
		.bgw_restart_time = BGW_NEVER_RESTART,
		.bgw_library_name = "forage",
		.bgw_function_name = "forage_query_log_main",
		.bgw_main_arg = ObjectIdGetDatum(MyDatabaseId),
	};

	(void) RegisterDynamicBackgroundWorker(&worker, NULL);
}

/* The clock may have been set back. */
static bool
are_apart(TimestampTz a, TimestampTz b, int milliseconds)
{
	return TimestampDifferenceExceeds(Min(a, b), Max(a, b), milliseconds);
}

/*
 * No slot may have been free for the spool's worker, or that may have died. The first entry's time
 * tells, and is renewed so that the next sessions start no others.
 */
static bool
claim_if_overdue(int spool, const char *path, TimestampTz now)
{
	TimestampTz since;

	if (pread(spool, &since, sizeof(since), 0) != sizeof(since) ||
		!are_apart(since, now, OVERDUE_MS))
		return false;

	/* A descriptor that appends cannot write elsewhere. */
	int file = BasicOpenFile(path, O_WRONLY | O_CLOEXEC);
	bool claimed = file >= 0 && pwrite(file, &now, sizeof(now), 0) == sizeof(now);

	if (file >= 0)
		close(file);
	return claimed;
}

static bool
write_entry(int spool, const char *path, const Entry *entry)
{
	ssize_t length = (ssize_t) sizeof(Entry) + entry->length;
	ssize_t written = write(spool, entry, length);

	/* After half an entry, as on a full disk, no later one could be found. */
	if (written > 0 && written < length)
		unlink(path);
	return written == length;
}

/* Opening and checking the spool takes four system calls, so a busy session does so seldom. */
static void
append_entry(const Entry *entry)
{
	static char path[MAXPGPATH];
	static int spool = -1;
	static TimestampTz opened;

	if (!are_apart(opened, entry->time, REOPEN_MS) && write_entry(spool, path, entry))
		return;
	if (spool >= 0)
		close(spool);
	opened = 0;
	if (path[0] == '\0')
	{
		ReserveExternalFD();
		server_file_path(path, SPOOL, MyDatabaseId);
	}
	if ((spool = server_file_create(path, O_RDWR | O_APPEND | O_CLOEXEC)) < 0)
		return;

	off_t size = lseek(spool, 0, SEEK_END);

	if (size < MAX_SPOOL_BYTES && write_entry(spool, path, entry))
		opened = entry->time;
	if (!RecoveryInProgress() &&
		(size == 0 ? opened != 0 : claim_if_overdue(spool, path, entry->time)))
		launch_worker();
}

void
query_log_note(const Request *request, uint64 total)
{
	struct
	{
		Entry entry;
		char query[MAX_LOGGED_BYTES + U8_MAX_LENGTH];
	} note;

	if (!is_logging())
		return;
	memset(&note.entry, 0, sizeof(Entry));
	note.entry.time = GetCurrentTimestamp();
	note.entry.found_nothing = total == 0;
	note.entry.length = write_query(bytes_of_datum(PointerGetDatum(request->query)), note.query);
	if (note.entry.length > 0)
		append_entry(&note.entry);
}

/* Reads the spool, and leaves none. */
static Bytes
take_spool(Oid database)
{
	char path[MAXPGPATH];
	struct stat status;

	server_file_path(path, SPOOL, database);

	int spool = BasicOpenFile(path, O_RDONLY);

	if (spool < 0 || unlink(path) != 0)
		return (Bytes){0};
	pg_usleep(SETTLE_MS * 1000L);

	char *entries = fstat(spool, &status) == 0 ? palloc(status.st_size) : NULL;
	ssize_t size = entries != NULL ? read(spool, entries, status.st_size) : -1;

	if (size < 0)
		ereport(ERROR, errcode_for_file_access(), errmsg("could not read file \"%s\": %m", path));
	close(spool);
	return (Bytes){entries, size};
}

/* Fills in an array of the queries, and one of whether each found nothing. */
static void
unpack_entries(Bytes spool, Datum *arrays)
{
	MemoryContext context = CurrentMemoryContext;
	ArrayBuildState *queries = initArrayResult(TEXTOID, context, false);
	ArrayBuildState *failures = initArrayResult(BOOLOID, context, false);
	Entry entry;

	for (uint32 at = 0; at + sizeof(Entry) <= spool.length; at += entry.length)
	{
		memcpy(&entry, spool.data + at, sizeof(Entry));
		at += sizeof(Entry);
		if (at + entry.length > spool.length)
			break;
		accumArrayResult(queries, datum_of_bytes(bytes_slice(spool, at, at + entry.length)), false,
						 TEXTOID, context);
		accumArrayResult(failures, BoolGetDatum(entry.found_nothing), false, BOOLOID, context);
	}

	arrays[0] = makeArrayResult(queries, context);
	arrays[1] = makeArrayResult(failures, context);
}

PG_FUNCTION_INFO_V1(forage_take_queries);

Datum
forage_take_queries(PG_FUNCTION_ARGS)
{
	TupleDesc row;
	Datum arrays[2];

	get_call_result_type(fcinfo, NULL, &row);
	unpack_entries(take_spool(MyDatabaseId), arrays);
	return HeapTupleGetDatum(heap_form_tuple(BlessTupleDesc(row), arrays, (bool[]){false, false}));
}

static void
store_entries(Bytes spool)
{
	Datum arrays[2];

	unpack_entries(spool, arrays);
	SPI_connect();
	SPI_execute_with_args("SELECT forage.store_queries($1, $2)", 2,
						  (Oid[]){TEXTARRAYOID, BOOLARRAYOID}, arrays, NULL, false, 0);
	SPI_finish();
}

/* It connects only when it has the entries, so that it is in no one's way while it waits. */
void
forage_query_log_main(Datum argument)
{
	Oid database = DatumGetObjectId(argument);

	/* A shutdown only cuts the wait short. */
	pqsignal(SIGTERM, SignalHandlerForShutdownRequest);
	BackgroundWorkerUnblockSignals();
	ResetLatch(MyLatch);
	if (!ShutdownRequestPending)
		(void) WaitLatch(MyLatch, WL_LATCH_SET | WL_TIMEOUT | WL_EXIT_ON_PM_DEATH, GATHER_MS,
						 PG_WAIT_EXTENSION);
	pqsignal(SIGTERM, die);

	Bytes spool = take_spool(database);

	if (spool.length == 0)
		return;
	lift_transaction_timeout();
	BackgroundWorkerInitializeConnectionByOid(database, InvalidOid, 0);

	/* The database's owner may have set these, and we are a superuser. */
	SetConfigOption("search_path", "pg_catalog", PGC_SUSET, PGC_S_OVERRIDE);
	SetConfigOption("default_transaction_isolation", "read committed", PGC_SUSET, PGC_S_OVERRIDE);
	SetConfigOption("default_transaction_read_only", "off", PGC_SUSET, PGC_S_OVERRIDE);

	/* Workers must not pile up behind a lock or an absent standby. */
	SetConfigOption("lock_timeout", "2s", PGC_SUSET, PGC_S_OVERRIDE);
	SetConfigOption("synchronous_commit", "off", PGC_SUSET, PGC_S_OVERRIDE);

	SetCurrentStatementStartTimestamp();
	StartTransactionCommand();
	PushActiveSnapshot(GetTransactionSnapshot());
	if (OidIsValid(get_extension_oid("forage", true)))
		store_entries(spool);
	PopActiveSnapshot();
	CommitTransactionCommand();
	pgstat_report_stat(true);
}
