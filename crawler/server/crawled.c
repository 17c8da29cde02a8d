/*
 * crawled.c
 *		The one place where crawled bytes become text and properties.
 */
#include "postgres.h"

#include "mb/pg_wchar.h"
#include "utils/builtins.h"
#include "utils/jsonb.h"

#include "server/crawled.h"

#define MAX_PROPERTY_BYTES 4096
#define MAX_PROPERTIES 1000

text *
clean_text(Slice utf8)
{
	text *clean = cstring_to_text_with_len(utf8.data ? utf8.data : "", (int) utf8.length);
	char *end = VARDATA(clean) + utf8.length;

	for (char *c = VARDATA(clean);
		 (c += pg_encoding_verifymbstr(PG_UTF8, c, (int) (end - c))) < end;)
		*c = ' ';
	return clean;
}

Slice
shortened(Slice value)
{
	value.length = Min(value.length, MAX_PROPERTY_BYTES);
	return slice_trim(value);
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

Datum
crawled_properties(Slice fields)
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
	return JsonbPGetDatum(JsonbValueToJsonb(pushJsonbValue(&state, WJB_END_OBJECT, NULL)));
}
