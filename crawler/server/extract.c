/*
 * extract.c
 *		forage.extract: runs the crawler's filters on a value.
 *
 * A session has a pool of its own, which it keeps between calls. An error may leave a filter in the
 * middle of a document, so any error ends the pool.
 */
#include "postgres.h"

#include "access/detoast.h"
#include "access/htup_details.h"
#include "executor/spi.h"
#include "funcapi.h"
#include "miscadmin.h"
#include "storage/ipc.h"
#include "utils/builtins.h"
#include "utils/formatting.h"
#include "utils/snapmgr.h"
#include "utils/timestamp.h"

#include "gatherer/database.h"
#include "gatherer/filters.h"
#include "server/crawled.h"
#include "server/session.h"
#include "sql/snapshot_serial.h"

#define MAX_MEGABYTES 256
#define POLL_MS 50

enum
{
	ARG_CONTENT,
	ARG_FILENAME,
	ARG_TIMEOUT
};

PG_FUNCTION_INFO_V1(forage_extract);

static struct
{
	Filters *filters; /* NULL until needed */
	uint64 snapshot;  /* the serial number of the one under which its settings were read */
	Oid user;		  /* a filter that has read one person's document reads no other's */
	Reading reading;
	bool is_done;
	Bytes reply; /* the fields of the result */
	Bytes scratch;
} pool;

static void
forget_document(void)
{
	bytes_free(&pool.reading.job.request);
	bytes_free(&pool.reading.type);
	bytes_free(&pool.reply);
}

static void
close_filters(void)
{
	if (pool.filters != NULL)
		filters_destroy(pool.filters);
	pool.filters = NULL;
}

static void
close_pool(int code, Datum argument)
{
	close_filters();
	forget_document();
}

static Slice
read_settings(void)
{
	pool.scratch.length = 0;
	SPI_connect();
	if (SPI_execute("SELECT name, value FROM forage.filter_settings()", true, 0) != SPI_OK_SELECT)
		elog(ERROR, "could not read the filters' settings");
	for (uint64 i = 0; i < SPI_processed; i++)
		field_put(&pool.scratch, SPI_getvalue(SPI_tuptable->vals[i], SPI_tuptable->tupdesc, 1),
				  slice_of(SPI_getvalue(SPI_tuptable->vals[i], SPI_tuptable->tupdesc, 2)));
	SPI_finish();
	return bytes_slice(&pool.scratch);
}

static void
open_filters(void)
{
	uint64 snapshot = snapshot_serial(GetActiveSnapshot());

	if (pool.user != GetOuterUserId())
		close_filters();
	pool.user = GetOuterUserId();
	if (pool.filters != NULL && pool.snapshot == snapshot)
		return;

	Slice settings = read_settings();

	pool.snapshot = snapshot;
	if (pool.filters != NULL && filters_have_settings(pool.filters, settings))
		return;
	close_filters();
	pool.filters = filters_create(settings, pkglib_path);
}

static void
done(Reading *reading, Slice reply)
{
	pool.is_done = true;
	bytes_add(&pool.reply, reply);
}

static void
failed(Job *job, const char *cause, bool to_blame)
{
	pool.is_done = true;
	field_printf(&pool.reply, "partial", "the filter %.1000s", cause);
	if (!to_blame)
		field_put_flag(&pool.reply, "not_started");
}

static void
run_filters(Slice content, Slice name, int64 patience)
{
	open_filters();

	/* A filter that has died since the last call is no fault of this document's. */
	programs_receive(filters_programs(pool.filters), true, real_time());
	pool.reading = (Reading){{.patience = patience, .failed = failed}, HASTE_URGENT, .done = done};
	pool.is_done = false;

	size_t begun = job_begin_request(&pool.reading.job, "filter");

	field_put(&pool.reading.job.request, "name", name);
	field_printf(&pool.reading.job.request, "timeout", INT64_FORMAT, patience);
	field_put(&pool.reading.job.request, "content", content);
	field_end(&pool.reading.job.request, begun);
	filters_add(pool.filters, &pool.reading);
	while (programs_send(filters_programs(pool.filters), real_time()), !pool.is_done)
	{
		pool.scratch.length = 0;
		programs_watch(filters_programs(pool.filters), true, &pool.scratch);
		poll((struct pollfd *) pool.scratch.data, pool.scratch.length / sizeof(struct pollfd),
			 POLL_MS);
		session_check_interrupts();
		programs_receive(filters_programs(pool.filters), true, real_time());
	}

	Slice reply = bytes_slice(&pool.reply);

	if (field_has(reply, "not_started"))
		ereport(ERROR, errcode(ERRCODE_EXTERNAL_ROUTINE_INVOCATION_EXCEPTION),
				errmsg("%s", text_to_cstring(clean_text(field_get(reply, "partial")))),
				errhint("A superuser can check its row in forage.filters."));
	if (slice_is(field_get(reply, "outcome"), "other"))
		field_printf(&pool.reply, "partial", "no filter reads its type, %.200s",
					 bytes_string(&pool.reading.type));
}

static const char *
outcome_of(Slice reply)
{
	Slice cause = field_get(reply, "partial");

	if (cause.data == NULL)
		return "complete";
	if (slice_is(field_get(reply, "outcome"), "other"))
		return "unknown";
	if (slice_is(cause, "it is encrypted"))
		return "encrypted";
	return slice_trim(field_get(reply, "text")).length > 0 ? "partial" : "failed";
}

static Datum
result_row(TupleDesc columns, Slice name)
{
	Slice reply = bytes_slice(&pool.reply);
	Slice filetype =
		field_has(reply, "filetype") ? field_get(reply, "filetype") : slice_extension(name);
	Slice texts[] = {field_get(reply, "text"),
					 shortened(field_get(reply, "title")),
					 shortened(field_get(reply, "author")),
					 shortened(field_get(reply, "language")),
					 shortened(slice_of(asc_tolower(filetype.data, filetype.length))),
					 shortened(bytes_slice(&pool.reading.type)),
					 slice_of(outcome_of(reply)),
					 shortened(field_get(reply, "partial"))};
	Datum values[lengthof(texts) + 1];
	bool nulls[lengthof(texts) + 1] = {0};

	for (size_t i = 0; i < lengthof(texts); i++)
	{
		nulls[i] = texts[i].length == 0;
		values[i] = PointerGetDatum(clean_text(texts[i]));
	}
	values[lengthof(texts)] = crawled_properties(reply);
	return HeapTupleGetDatum(heap_form_tuple(BlessTupleDesc(columns), values, nulls));
}

static Slice
slice_argument(FunctionCallInfo fcinfo, int number)
{
	bytea *value = PG_ARGISNULL(number) ? NULL : PG_GETARG_BYTEA_PP(number);

	return value ? (Slice){VARDATA_ANY(value), VARSIZE_ANY_EXHDR(value)} : (Slice){0};
}

static int64
patience_argument(FunctionCallInfo fcinfo)
{
	double seconds =
		PG_ARGISNULL(ARG_TIMEOUT)
			? 0
			: DatumGetFloat8(DirectFunctionCall2(interval_part, CStringGetTextDatum("epoch"),
												 PG_GETARG_DATUM(ARG_TIMEOUT)));

	if (!(seconds >= 0.001 && seconds <= SECS_PER_DAY))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("timeout must be from a millisecond to a day"));
	return (int64) (seconds * 1000);
}

Datum
forage_extract(PG_FUNCTION_ARGS)
{
	static bool is_registered;
	int64 patience = patience_argument(fcinfo);
	Slice name = shortened(slice_argument(fcinfo, ARG_FILENAME));
	TupleDesc columns;
	Datum row;

	if (PG_ARGISNULL(ARG_CONTENT))
		PG_RETURN_NULL();
	if (!is_registered)
		on_proc_exit(close_pool, 0);
	is_registered = true;
	get_call_result_type(fcinfo, NULL, &columns);
	PG_TRY();
	{
		if (toast_raw_datum_size(PG_GETARG_DATUM(ARG_CONTENT)) - VARHDRSZ > (Size) MAX_MEGABYTES
																				<< 20)
			field_printf(&pool.reply, "partial", "it is over the limit of %d MB", MAX_MEGABYTES);
		else
			run_filters(slice_argument(fcinfo, ARG_CONTENT), name, patience);
		row = result_row(columns, name);
	}
	PG_CATCH();
	{
		close_pool(0, 0);
		PG_RE_THROW();
	}
	PG_END_TRY();
	forget_document();
	return row;
}
