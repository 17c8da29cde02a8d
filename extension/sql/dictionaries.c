/*
 * dictionaries.c
 *		Reads noise words and thesauri from their tables, and knows when to read them again.
 *
 * Triggers give forage.dictionary_version a new random value with each change, so what a snapshot
 * sees there names what it sees in the tables: after a rollback, in a parallel worker and on a
 * standby too. Even that row is skipped while the snapshot equals the previous one. While it is
 * NULL the tables hold the defaults, and are not read at all.
 */
#include "postgres.h"

#include "access/table.h"
#include "access/tableam.h"
#include "catalog/namespace.h"
#include "catalog/pg_collation.h"
#include "funcapi.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"
#include "utils/uuid.h"

#include "sql/datum.h"
#include "sql/dictionaries.h"
#include "sql/fields_value.h"
#include "sql/snapshot_serial.h"
#include "text/noise.h"

typedef struct Cached
{
	Language *language;
	Glossary *glossary;
	struct Cached *next;
} Cached;

typedef struct Version
{
	bool is_changed; /* from the defaults */
	pg_uuid_t value;
} Version;

/* What the previous call saw. */
static struct
{
	uint64 snapshot; /* its serial number */
	Version version;
	uint64 serial;
	MemoryContext context; /* holds the glossaries */
	Cached *glossaries;
} seen;

typedef void (*RowReader)(const Datum *values, const bool *nulls, void *state);

static Snapshot
current_snapshot(void)
{
	return ActiveSnapshotSet() ? GetActiveSnapshot() : GetTransactionSnapshot();
}

/* Anyone's query obeys the dictionaries, so this checks no privilege. */
static void
read_table(const char *name, RowReader read_row, void *state)
{
	Oid relation = get_relname_relid(name, get_namespace_oid("forage", true));
	Relation table = OidIsValid(relation) ? try_table_open(relation, AccessShareLock) : NULL;

	if (table == NULL)
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_TABLE),
				errmsg("relation \"forage.%s\" does not exist", name),
				errhint("Objects of the forage extension must not be renamed."));

	Snapshot snapshot = RegisterSnapshot(current_snapshot());
	TableScanDesc scan = table_beginscan_strat(table, snapshot, 0, NULL, true, false);
	TupleTableSlot *row = table_slot_create(table, NULL);

	while (table_scan_getnextslot(scan, ForwardScanDirection, row))
	{
		CHECK_FOR_INTERRUPTS();
		slot_getallattrs(row);
		read_row(row->tts_values, row->tts_isnull, state);
	}
	ExecDropSingleTupleTableSlot(row);
	table_endscan(scan);
	UnregisterSnapshot(snapshot);
	table_close(table, AccessShareLock);
}

static void
read_version(const Datum *values, const bool *nulls, void *version)
{
	if (!nulls[0])
		*(Version *) version = (Version){true, *DatumGetUUIDP(values[0])};
}

uint64
dictionaries_serial(void)
{
	uint64 snapshot = snapshot_serial(current_snapshot());
	Version version = {0};

	if (likely(snapshot == seen.snapshot))
		return seen.serial;
	read_table("dictionary_version", read_version, &version);
	if (seen.context == NULL)
		seen.context =
			AllocSetContextCreate(TopMemoryContext, "forage dictionaries", ALLOCSET_DEFAULT_SIZES);
	if (memcmp(&version, &seen.version, sizeof(Version)) != 0)
	{
		seen.glossaries = NULL;
		seen.version = version;
		seen.serial++;
		MemoryContextReset(seen.context);
	}
	seen.snapshot = snapshot;
	return seen.serial;
}

/* A trigger has put the language's full name in the first column of both tables. */
static bool
is_for(const Cached *cached, const Datum *values)
{
	return bytes_equal(bytes_of_datum(values[0]), bytes_of_string(language_name(cached->language)));
}

static void
read_noise_word(const Datum *values, const bool *nulls, void *state)
{
	const Cached *cached = state;

	if (is_for(cached, values))
		glossary_add_noise(cached->glossary, bytes_of_datum(values[1]));
}

static void
read_synonyms(const Datum *values, const bool *nulls, void *state)
{
	const Cached *cached = state;
	Datum *elements;
	bool *absent;

	if (!is_for(cached, values))
		return;

	int count = elements_of_datum(values[2], &elements, &absent);
	Bytes *synonyms = palloc(count * sizeof(Bytes));

	for (int i = 0; i < count; i++)
		synonyms[i] = absent[i] ? bytes_of_string("") : bytes_of_datum(elements[i]);
	glossary_add_synonyms(cached->glossary, bytes_of_datum(values[1]), synonyms, count,
						  DatumGetBool(values[3]));
	pfree(synonyms);
	pfree(elements);
	pfree(absent);
}

const Glossary *
dictionaries_glossary(Language *language)
{
	dictionaries_serial();
	for (const Cached *cached = seen.glossaries; cached != NULL; cached = cached->next)
		if (cached->language == language)
			return cached->glossary;

	/* The cache adopts a glossary only once it is whole. */
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "forage glossary", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(context);
	Cached *cached = palloc(sizeof(Cached));

	*cached = (Cached){language, glossary_create(language), seen.glossaries};
	if (seen.version.is_changed)
	{
		read_table("noise_words", read_noise_word, cached);
		read_table("thesaurus", read_synonyms, cached);
	}
	else
		glossary_add_default_noise(cached->glossary);
	MemoryContextSwitchTo(caller);
	MemoryContextSetParent(context, seen.context);
	seen.glossaries = cached;
	return cached->glossary;
}

Language *
language_named(const char *name)
{
	Language *language = language_find(name);

	if (language == NULL)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("unknown language \"%s\"", name), errhint(LANGUAGE_HINT));
	return language;
}

PG_FUNCTION_INFO_V1(forage_language_name);
PG_FUNCTION_INFO_V1(forage_languages);

Datum
forage_language_name(PG_FUNCTION_ARGS)
{
	return CStringGetTextDatum(
		language_name(language_named(text_to_cstring(PG_GETARG_TEXT_PP(0)))));
}

Datum
forage_languages(PG_FUNCTION_ARGS)
{
	ReturnSetInfo *result = (ReturnSetInfo *) fcinfo->resultinfo;

	InitMaterializedSRF(fcinfo, 0);
	for (Language *language = NULL; (language = language_next(language)) != NULL;)
	{
		const char *name = language_name(language);
		Datum noise = DirectFunctionCall2Coll(text_to_array, C_COLLATION_OID,
											  CStringGetTextDatum(default_noise_words(name)),
											  CStringGetTextDatum(" "));

		tuplestore_putvalues(result->setResult, result->setDesc,
							 (Datum[]){CStringGetTextDatum(name), noise}, (bool[2]){0});
	}
	return (Datum) 0;
}
