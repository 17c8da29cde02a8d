/*
 * batch.c
 *		Shows SQL a gatherer's batch of "result" frames as rows.
 *
 * This is the one place where crawled bytes become text. Whatever they hold, the text is valid in
 * the database's encoding, and values that make no sense are NULL.
 */
#include "postgres.h"

#include "catalog/namespace.h"
#include "catalog/pg_type.h"
#include "funcapi.h"
#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/formatting.h"
#include "utils/jsonb.h"
#include "utils/memutils.h"
#include "utils/timestamp.h"
#include "utils/tuplestore.h"

#include "pipe.h"

/* Titles, messages and other values that are meant to be short are cut at this many bytes. */
#define MAX_PROPERTY_BYTES 4096
#define MAX_PROPERTIES 1000
#define MAX_COLUMNS 12

/* Midnight at the start of the years 1 and 10000. */
#define FIRST_SECOND INT64CONST(-62135596800)
#define LAST_SECOND INT64CONST(253402300800)

PG_FUNCTION_INFO_V1(forage_batch_frames);
PG_FUNCTION_INFO_V1(forage_batch_results);
PG_FUNCTION_INFO_V1(forage_batch_documents);
PG_FUNCTION_INFO_V1(forage_batch_entries);

/* A row on its way out. */
typedef struct Row
{
	ReturnSetInfo *set;
	int count;
	Datum values[MAX_COLUMNS];
	bool nulls[MAX_COLUMNS];
} Row;

/* The length of the valid start of some UTF-8, which is converted onto "out". */
static int
convert_valid_start(Slice utf8, StringInfo out)
{
	int encoding = GetDatabaseEncoding();
	int length = (int) utf8.length;

	if (encoding == PG_UTF8 || encoding == PG_SQL_ASCII)
	{
		length = pg_encoding_verifymbstr(PG_UTF8, utf8.data, length);
		appendBinaryStringInfo(out, utf8.data, length);
		return length;
	}

	int room = Min(length, 65536) * MAX_CONVERSION_GROWTH + 1;

	enlargeStringInfo(out, room);
	length = pg_do_encoding_conversion_buf(FindDefaultConversionProc(PG_UTF8, encoding), PG_UTF8,
										   encoding, (unsigned char *) utf8.data, length,
										   (unsigned char *) out->data + out->len, room, true);
	out->len += (int) strlen(out->data + out->len);
	return length;
}

/* A space stands for NUL, invalid bytes, and characters that the database cannot hold. */
static text *
clean_text(Slice utf8)
{
	StringInfoData out;

	initStringInfo(&out);
	appendStringInfoSpaces(&out, VARHDRSZ);
	while (utf8.length > 0)
	{
		size_t length = convert_valid_start(utf8, &out);

		if (length == 0)
		{
			do
				length++;
			while (length < utf8.length && (utf8.data[length] & 0xC0) == 0x80);
			appendStringInfoChar(&out, ' ');
		}
		utf8 = slice_after(utf8, length);
		CHECK_FOR_INTERRUPTS();
	}
	SET_VARSIZE(out.data, out.len);
	return (text *) out.data;
}

static Slice
shortened(Slice value)
{
	value.length = Min(value.length, MAX_PROPERTY_BYTES);
	return slice_trim(value);
}

static void
add_value(Row *row, Datum value, bool is_null)
{
	row->values[row->count] = value;
	row->nulls[row->count++] = is_null;
}

static void
add_text(Row *row, Slice value)
{
	add_value(row, PointerGetDatum(value.data ? clean_text(value) : NULL), value.data == NULL);
}

/* An empty one is NULL. */
static void
add_short_text(Row *row, Slice value)
{
	value = shortened(value);
	add_text(row, value.length > 0 ? value : (Slice){0});
}

static void
add_number(Row *row, Slice value)
{
	add_value(row, Int64GetDatum(slice_number(value)), value.length == 0);
}

static void
add_flag(Row *row, Slice fields, const char *name)
{
	add_value(row, BoolGetDatum(field_has(fields, name)), false);
}

static void
add_time(Row *row, Slice value)
{
	int64 seconds = slice_number(value);
	bool is_null = value.length == 0 || seconds < FIRST_SECOND || seconds >= LAST_SECOND;

	add_value(row, TimestampTzGetDatum(is_null ? 0 : time_t_to_timestamptz(seconds)), is_null);
}

static void
add_acls(Row *row, Slice fields)
{
	ArrayBuildState *acls = NULL;
	Slice acl;

	while (field_next(&fields, "acl", &acl))
		acls = accumArrayResult(acls, PointerGetDatum(clean_text(slice_trim(acl))), false, TEXTOID,
								CurrentMemoryContext);
	add_value(row, acls ? makeArrayResult(acls, CurrentMemoryContext) : 0, acls == NULL);
}

static void
push_string(JsonbParseState **state, JsonbIteratorToken token, Slice string)
{
	text *clean = clean_text(shortened(string));
	JsonbValue value = {.type = jbvString};

	value.val.string.val = VARDATA(clean);
	value.val.string.len = (int) (VARSIZE(clean) - VARHDRSZ);
	pushJsonbValue(state, token, &value);
}

static void
add_properties(Row *row, Slice fields)
{
	JsonbParseState *state = NULL;
	Slice name = field_get(fields, "name");
	Slice property;

	pushJsonbValue(&state, WJB_BEGIN_OBJECT, NULL);
	for (int i = 0; i < MAX_PROPERTIES && field_next(&fields, "property", &property); i++)
	{
		push_string(&state, WJB_KEY, field_get(property, "name"));
		push_string(&state, WJB_VALUE, field_get(property, "value"));
	}
	if (name.data != NULL)
	{
		push_string(&state, WJB_KEY, slice_of("filename"));
		push_string(&state, WJB_VALUE, name);
	}
	add_value(row, JsonbPGetDatum(JsonbValueToJsonb(pushJsonbValue(&state, WJB_END_OBJECT, NULL))),
			  false);
}

static void
emit(Row *row)
{
	if (row->count != row->set->setDesc->natts)
		elog(ERROR, "the library and the SQL declaration disagree on a batch's columns");
	tuplestore_putvalues(row->set->setResult, row->set->setDesc, row->values, row->nulls);
	row->count = 0;
}

static Datum
for_each_result(FunctionCallInfo fcinfo, void (*emit_rows)(Row *row, Slice fields))
{
	bytea *batch = PG_GETARG_BYTEA_PP(0);
	Slice rest = {VARDATA_ANY(batch), VARSIZE_ANY_EXHDR(batch)};
	Row row = {.set = (ReturnSetInfo *) fcinfo->resultinfo};
	Slice fields;

	InitMaterializedSRF(fcinfo, MAT_SRF_USE_EXPECTED_DESC);

	MemoryContext scratch =
		AllocSetContextCreate(CurrentMemoryContext, "forage batch", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(scratch);

	while (field_next(&rest, "result", &fields))
	{
		emit_rows(&row, fields);
		MemoryContextReset(scratch);
	}
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(scratch);
	return (Datum) 0;
}

static void
emit_frame(Row *row, Slice fields)
{
	char *frame = palloc(VARHDRSZ + fields.length + 32);
	size_t length = VARHDRSZ + sprintf(VARDATA(frame), "result %zu\n", fields.length);

	/* The line end that follows the fields closes this frame too. */
	memcpy(frame + length, fields.data, fields.length + 1);
	SET_VARSIZE(frame, length + fields.length + 1);
	add_value(row, PointerGetDatum(frame), false);
	emit(row);
}

static void
emit_result(Row *row, Slice fields)
{
	add_number(row, field_get(fields, "id"));
	add_short_text(row, field_get(fields, "outcome"));
	add_short_text(row, field_get(fields, "message"));
	add_short_text(row, field_get(fields, "stamp"));
	add_acls(row, fields);
	add_short_text(row, field_get(fields, "no_acl"));
	add_short_text(row, field_get(fields, "partial"));
	add_flag(row, fields, "noindex");
	add_flag(row, fields, "sign_in");
	add_flag(row, fields, "entry");
	emit(row);
}

static void
emit_document(Row *row, Slice fields)
{
	if (!slice_is(field_get(fields, "outcome"), "document"))
		return;

	Slice name = field_get(fields, "name");
	Slice title = slice_trim(field_get(fields, "title"));
	Slice filetype = shortened(field_get(fields, "filetype"));

	if (filetype.length == 0)
		filetype = slice_extension(name);
	add_number(row, field_get(fields, "id"));
	add_short_text(row, title.length > 0 ? title : name);
	add_short_text(row, field_get(fields, "author"));
	add_short_text(row, slice_of(asc_tolower(filetype.data, filetype.length)));
	add_number(row, field_get(fields, "size"));
	add_time(row, field_get(fields, "modified"));
	add_short_text(row, field_get(fields, "language"));
	add_flag(row, fields, "partial");
	add_properties(row, fields);
	add_text(row, field_get(fields, "text"));
	emit(row);
}

static void
emit_entries(Row *row, Slice fields)
{
	Slice id = field_get(fields, "id");
	MemoryContext scratch =
		AllocSetContextCreate(CurrentMemoryContext, "forage entry", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(scratch);
	Slice entry;

	while (field_next(&fields, "entry", &entry))
		if (field_has(entry, "url"))
		{
			add_number(row, id);
			add_text(row, field_get(entry, "url"));
			add_short_text(row, field_get(entry, "stamp"));
			emit(row);
			MemoryContextReset(scratch);
		}
	MemoryContextSwitchTo(caller);
}

Datum
forage_batch_frames(PG_FUNCTION_ARGS)
{
	return for_each_result(fcinfo, emit_frame);
}

Datum
forage_batch_results(PG_FUNCTION_ARGS)
{
	return for_each_result(fcinfo, emit_result);
}

Datum
forage_batch_documents(PG_FUNCTION_ARGS)
{
	return for_each_result(fcinfo, emit_document);
}

Datum
forage_batch_entries(PG_FUNCTION_ARGS)
{
	return for_each_result(fcinfo, emit_entries);
}
