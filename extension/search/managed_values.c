/*
 * managed_values.c
 *		Works out an item's managed properties from its crawled ones.
 *
 * They are stored with the item, so a search pays nothing for mappings. Whoever changes the
 * definitions first locks writers out of forage.items, and writers read the definitions under a
 * snapshot taken after their own lock. So no item is left with old values.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_type.h"
#include "commands/trigger.h"
#include "executor/spi.h"
#include "funcapi.h"
#include "parser/scansup.h"
#include "utils/json.h"
#include "utils/jsonb.h"
#include "utils/snapmgr.h"

#include "search/managed.h"
#include "search/written.h"
#include "sql/datum.h"

/* The columns that values come from, and the arguments of forage.managed_values(). */
static const struct
{
	const char *name;
	Oid type;
} inputs[] = {{"properties", JSONBOID},		{"title", TEXTOID},	   {"author", TEXTOID},
			  {"filetype", TEXTOID},		{"language", TEXTOID}, {"size", INT8OID},
			  {"modified", TIMESTAMPTZOID}, {"url", TEXTOID},	   {"source", TEXTOID}};

#define MAX_VALUES 1000 /* of one property of one item */

/* A name is looked for among the item's properties, and then among its columns. */
typedef struct Mapping
{
	Bytes name;
	int input; /* the column of that name, or 0 */
} Mapping;

typedef struct Mapper
{
	ManagedProperty *property;
	Notation *notation;	   /* NULL until it is needed */
	MemoryContext context; /* for that */
	List *mappings;
	int values_read; /* of the item in hand */
} Mapper;

/* What a call site keeps for the length of its statement. */
typedef struct Mappers
{
	int columns[lengthof(inputs)]; /* in a trigger's table; 0 until its first row */
	int targets[2];				   /* likewise, managed and property_text */
	int count;
	Mapper items[FLEXIBLE_ARRAY_MEMBER];
} Mappers;

PG_FUNCTION_INFO_V1(forage_managed_values);
PG_FUNCTION_INFO_V1(forage_map_item);
PG_FUNCTION_INFO_V1(forage_property_value);

static const Notation *
notation_of(Mapper *mapper)
{
	if (mapper->notation != NULL)
		return mapper->notation;

	MemoryContext caller = MemoryContextSwitchTo(mapper->context);

	mapper->notation = notation_create(mapper->property->locale);
	MemoryContextSwitchTo(caller);
	if (mapper->notation == NULL)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("unknown locale \"%s\"", mapper->property->locale),
				errhint("Name a language, and perhaps a country: de, or en_GB."));
	return mapper->notation;
}

static JsonbValue
json_string(Bytes string)
{
	return (JsonbValue){jbvString, .val.string = {(int) string.length, (char *) string.data}};
}

static JsonbValue
json_number(const char *digits)
{
	Datum number = DirectFunctionCall3(numeric_in, CStringGetDatum(digits),
									   ObjectIdGetDatum(InvalidOid), Int32GetDatum(-1));

	return (JsonbValue){jbvNumeric, .val.numeric = DatumGetNumeric(number)};
}

static Bytes
text_of_scalar(const JsonbValue *value)
{
	if (value->type == jbvString)
		return (Bytes){value->val.string.val, value->val.string.len};
	if (value->type == jbvNumeric)
		return bytes_of_string(
			DatumGetCString(DirectFunctionCall1(numeric_out, NumericGetDatum(value->val.numeric))));
	return bytes_of_string(value->type != jbvBool ? "" : value->val.boolean ? "true" : "false");
}

/* The JSON null if the text is no value of the property's type. */
static JsonbValue
convert(Mapper *mapper, Bytes text)
{
	JsonbValue value = {jbvNull};
	const char *written;

	while (text.length > 0 && scanner_isspace(text.data[0]))
		text = bytes_slice(text, 1, text.length);
	while (text.length > 0 && scanner_isspace(text.data[text.length - 1]))
		text.length--;
	switch (mapper->property->type)
	{
		case PROPERTY_NUMBER:
			written = written_number(text, notation_of(mapper));
			return written != NULL ? json_number(written) : value;
		case PROPERTY_DATE:
			written = written_date(text, notation_of(mapper));
			return written != NULL ? json_string(bytes_of_string(written)) : value;
		case PROPERTY_BOOLEAN:
			value.type = written_boolean(text, &value.val.boolean) ? jbvBool : jbvNull;
			return value;
		default:
			return text.length > 0 ? json_string(text) : value;
	}
}

static List *
add_value(List *values, JsonbValue value)
{
	ListCell *cell;

	if (value.type == jbvNull)
		return values;
	foreach (cell, values)
		if (bytes_equal(text_of_scalar(lfirst(cell)), text_of_scalar(&value)))
			return values;
	return lappend(values, memcpy(palloc(sizeof(value)), &value, sizeof(value)));
}

/* A separator within double quotes is none, as in: "Doe, Jo" <jo@example.org>. */
static List *
add_scalar(List *values, Mapper *mapper, const JsonbValue *crawled)
{
	if (crawled->type == jbvNumeric && mapper->property->type == PROPERTY_NUMBER)
		return mapper->values_read++ < MAX_VALUES ? add_value(values, *crawled) : values;

	Bytes text = text_of_scalar(crawled);
	bool quoted = false;

	for (uint32 start = 0, at = 0; at <= text.length && mapper->values_read < MAX_VALUES; at++)
		if (at == text.length || (!quoted && strchr(mapper->property->separators, text.data[at])))
		{
			values = add_value(values, convert(mapper, bytes_slice(text, start, at)));
			mapper->values_read++;
			start = at + 1;
		}
		else if (text.data[at] == '"')
			quoted = !quoted;
	return values;
}

static JsonbValue
json_of_column(Oid type, Datum datum)
{
	if (type == INT8OID)
		return json_number(psprintf(INT64_FORMAT, DatumGetInt64(datum)));
	if (type == TIMESTAMPTZOID)
		return json_string(bytes_of_string(JsonEncodeDateTime(NULL, datum, type, &(int){0})));
	return json_string(bytes_of_datum(datum));
}

static List *
add_crawled(List *values, Mapper *mapper, const Mapping *mapping, const NullableDatum *item,
			Jsonb *crawled)
{
	JsonbValue found;

	if (crawled == NULL || !getKeyJsonValueFromContainer(&crawled->root, mapping->name.data,
														 (int) mapping->name.length, &found))
	{
		if (mapping->input == 0 || item[mapping->input].isnull)
			return values;
		found = json_of_column(inputs[mapping->input].type, item[mapping->input].value);
	}
	if (found.type != jbvBinary)
		return add_scalar(values, mapper, &found);

	JsonbContainer *list = found.val.binary.data;

	for (uint32 i = 0; JsonContainerIsArray(list) && i < JsonContainerSize(list); i++)
		values = add_scalar(values, mapper, getIthJsonbValueFromContainer(list, i));
	return values;
}

static List *
values_of(Mapper *mapper, const NullableDatum *item, Jsonb *crawled)
{
	List *values = NIL;
	ListCell *mapping;

	mapper->values_read = 0;
	foreach (mapping, mapper->mappings)
		if (values == NIL || mapper->property->merge)
			values = add_crawled(values, mapper, lfirst(mapping), item, crawled);
	return values;
}

static void
push_property(JsonbParseState **object, StringInfo words, const ManagedProperty *property,
			  List *values)
{
	JsonbValue key = json_string(bytes_of_string(property->name));
	bool is_list = list_length(values) > 1;
	ListCell *cell;

	if (*object == NULL)
		pushJsonbValue(object, WJB_BEGIN_OBJECT, NULL);
	pushJsonbValue(object, WJB_KEY, &key);
	if (is_list)
		pushJsonbValue(object, WJB_BEGIN_ARRAY, NULL);
	foreach (cell, values)
	{
		Bytes text = property->searchable ? text_of_scalar(lfirst(cell)) : (Bytes){0};

		pushJsonbValue(object, is_list ? WJB_ELEM : WJB_VALUE, lfirst(cell));
		if (text.length > 0)
			appendStringInfo(words, "%.*s\n", (int) text.length, text.data);
	}
	if (is_list)
		pushJsonbValue(object, WJB_END_ARRAY, NULL);
}

/* Gives the values of the columns managed and property_text. */
static void
map_item(Mappers *mappers, const NullableDatum *item, Datum *outputs, bool *nulls)
{
	Jsonb *crawled = item[0].isnull ? NULL : DatumGetJsonbP(item[0].value);
	JsonbParseState *object = NULL;
	StringInfoData words;

	if (crawled != NULL && !JB_ROOT_IS_OBJECT(crawled))
		crawled = NULL;
	initStringInfo(&words);
	for (int i = 0; i < mappers->count; i++)
	{
		List *values = values_of(&mappers->items[i], item, crawled);

		if (values != NIL)
			push_property(&object, &words, mappers->items[i].property, values);
	}
	if (!(nulls[0] = object == NULL))
		outputs[0] =
			JsonbPGetDatum(JsonbValueToJsonb(pushJsonbValue(&object, WJB_END_OBJECT, NULL)));
	if (!(nulls[1] = words.len == 0))
		outputs[1] = datum_of_bytes((Bytes){words.data, words.len - 1});
}

static Mapper
mapper_for(ManagedProperty *property)
{
	Mapper mapper = {property, NULL, CurrentMemoryContext};
	ListCell *name;

	foreach (name, property->mappings)
	{
		Mapping *mapping = palloc(sizeof(Mapping));

		*mapping = (Mapping){bytes_of_string(lfirst(name)), lengthof(inputs) - 1};
		while (mapping->input > 0 && strcmp(lfirst(name), inputs[mapping->input].name) != 0)
			mapping->input--;
		mapper.mappings = lappend(mapper.mappings, mapping);
	}
	return mapper;
}

static Mappers *
mappers_of(FmgrInfo *function)
{
	if (function->fn_extra != NULL)
		return function->fn_extra;

	MemoryContext caller = MemoryContextSwitchTo(function->fn_mcxt);
	List *properties = managed_properties(GetLatestSnapshot());
	Mappers *mappers = palloc0(sizeof(Mappers) + list_length(properties) * sizeof(Mapper));
	ListCell *cell;

	foreach (cell, properties)
		if (!((ManagedProperty *) lfirst(cell))->is_column)
			mappers->items[mappers->count++] = mapper_for(lfirst(cell));
	MemoryContextSwitchTo(caller);
	return function->fn_extra = mappers;
}

Datum
forage_managed_values(PG_FUNCTION_ARGS)
{
	Datum outputs[2] = {0};
	bool nulls[2];
	TupleDesc result;

	get_call_result_type(fcinfo, NULL, &result);
	map_item(mappers_of(fcinfo->flinfo), fcinfo->args, outputs, nulls);
	return HeapTupleGetDatum(heap_form_tuple(BlessTupleDesc(result), outputs, nulls));
}

Datum
forage_map_item(PG_FUNCTION_ARGS)
{
	const TriggerData *trigger = (TriggerData *) fcinfo->context;

	if (!CALLED_AS_TRIGGER(fcinfo))
		elog(ERROR, "forage_map_item must be called as a trigger");

	bool is_update = TRIGGER_FIRED_BY_UPDATE(trigger->tg_event);
	HeapTuple row = is_update ? trigger->tg_newtuple : trigger->tg_trigtuple;
	TupleTableSlot *slot = is_update ? trigger->tg_newslot : trigger->tg_trigslot;
	TupleDesc columns = RelationGetDescr(trigger->tg_relation);
	Mappers *mappers = mappers_of(fcinfo->flinfo);
	int *targets = mappers->targets;
	NullableDatum item[lengthof(inputs)];
	Datum outputs[2] = {0};
	bool nulls[2];

	if (targets[0] == 0)
	{
		for (Size i = 0; i < lengthof(inputs); i++)
			mappers->columns[i] = SPI_fnumber(columns, inputs[i].name);
		targets[0] = SPI_fnumber(columns, "managed");
		targets[1] = SPI_fnumber(columns, "property_text");
	}
	for (Size i = 0; i < lengthof(inputs); i++)
		item[i].value = slot_getattr(slot, mappers->columns[i], &item[i].isnull);
	map_item(mappers, item, outputs, nulls);

	/* Most items have none, and then their text need not be copied. */
	if (nulls[0] && heap_attisnull(row, targets[0], columns) &&
		heap_attisnull(row, targets[1], columns))
		return PointerGetDatum(row);
	return PointerGetDatum(heap_modify_tuple_by_cols(row, columns, 2, targets, outputs, nulls));
}

Datum
forage_property_value(PG_FUNCTION_ARGS)
{
	ManagedProperty property = {.type = property_type_named(optional_string(fcinfo, 1)),
								.locale = optional_string(fcinfo, 2)};
	JsonbValue value = convert(&(Mapper){&property, NULL, CurrentMemoryContext},
							   bytes_of_datum(PG_GETARG_DATUM(0)));

	if (value.type == jbvNull)
		PG_RETURN_NULL();
	PG_RETURN_JSONB_P(JsonbValueToJsonb(&value));
}
