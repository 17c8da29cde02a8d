/*
 * kql.c
 *		The type forage.kql, forage.query, and the setting forage.language.
 *
 * A forage.kql holds the canonical text form of its query, so it is the same on every machine.
 */
#include "postgres.h"

#include "access/xact.h"
#include "fmgr.h"
#include "libpq/pqformat.h"
#include "nodes/nodeFuncs.h"
#include "utils/builtins.h"
#include "utils/guc.h"
#include "utils/memutils.h"

#include "query/bind.h"
#include "query/parser.h"
#include "sql/datum.h"
#include "sql/dictionaries.h"
#include "sql/kql.h"
#include "text/word_list.h"

PG_FUNCTION_INFO_V1(forage_kql_in);
PG_FUNCTION_INFO_V1(forage_kql_out);
PG_FUNCTION_INFO_V1(forage_kql_recv);
PG_FUNCTION_INFO_V1(forage_kql_send);
PG_FUNCTION_INFO_V1(forage_query);

static char *language_setting;
static Language *default_language;

static bool
check_language(char **value, void **extra, GucSource source)
{
	GUC_check_errhint(LANGUAGE_HINT);
	return language_find(*value) != NULL;
}

static void
assign_language(const char *value, void *extra)
{
	default_language = language_find(value);
}

void
kql_init(void)
{
	DefineCustomStringVariable("forage.language", "Sets the language of queries that name none.",
							   "It decides their stems and noise words.", &language_setting,
							   "english", PGC_USERSET, 0, check_language, assign_language, NULL);
	DefineCustomStringVariable(
		"forage.word_list_path", "Sets the directories with the word lists that split compounds.",
		"Colons separate them. A session reads a language's lists once.", &word_list_path,
		DEFAULT_WORD_LIST_PATH, PGC_SIGHUP, GUC_SUPERUSER_ONLY, NULL, NULL, NULL);
}

Kql *
kql_of(ParsedQuery query)
{
	StringInfoData buffer;

	pq_begintypsend(&buffer);
	query_write(query, &buffer);
	return pq_endtypsend(&buffer);
}

/* The index of an argument among its choices. NULL is the first. */
static int
choose(const char *argument, const char *value, const char *const *choices, const char *hint)
{
	for (int i = 0; choices[i] != NULL; i++)
		if (value == NULL || pg_strcasecmp(value, choices[i]) == 0)
			return i;
	ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("invalid value for %s: \"%s\"", argument, value), errhint("%s", hint));
}

Language *
kql_language(const char *name)
{
	return name != NULL ? language_named(name) : default_language;
}

static ParsedQuery
parse(Bytes query, const char *language, const char *match, const char *syntax, bool warn)
{
	static const char *const matches[] = {"all", "any", NULL};
	static const char *const syntaxes[] = {
		[SYNTAX_STRICT] = "kql", [SYNTAX_LENIENT] = "lenient", [SYNTAX_PLAIN] = "plain", NULL};
	ParseOptions options = {
		.language = kql_language(language),
		.match_any = choose("match", match, matches, "Use \"all\" or \"any\"."),
		.syntax = choose("syntax", syntax, syntaxes, "Use \"kql\", \"lenient\" or \"plain\"."),
		.now = GetCurrentTransactionStartTimestamp(),
	};

	options.glossary = dictionaries_glossary(options.language);

	ParsedQuery parsed = query_parse(query, &options);

	if (parsed.is_cut && warn)
		ereport(WARNING, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("query is too large, so its last words are ignored"),
				errdetail("A query may have at most 1 MB and %d words, synonyms included.",
						  MAX_QUERY_WORDS));
	return parsed;
}

Kql *
kql_parse(const text *query, const char *language, const char *match, const char *syntax)
{
	return kql_of(parse(bytes_of_datum(PointerGetDatum(query)), language, match, syntax, true));
}

static bool
reads_scanned_row(Node *node, void *context)
{
	if (node != NULL && IsA(node, Var))
		return !IS_SPECIAL_VARNO(((Var *) node)->varno);
	return expression_tree_walker(node, reads_scanned_row, context);
}

bool
kql_may_be_hidden(const FmgrInfo *function)
{
	Node *call = function->fn_expr;
	List *arguments = NIL;

	if (call != NULL && IsA(call, FuncExpr))
		arguments = ((FuncExpr *) call)->args;
	else if (call != NULL && IsA(call, ScalarArrayOpExpr))
		arguments = ((ScalarArrayOpExpr *) call)->args;
	else if (call != NULL && IsA(call, OpExpr))
		arguments = ((OpExpr *) call)->args;
	return list_length(arguments) >= 2 && reads_scanned_row(lsecond(arguments), NULL);
}

/* The tree points into the argument. */
static ParsedQuery
read_argument(Bytes argument, bool is_text, bool warn)
{
	return is_text ? parse(argument, NULL, NULL, "lenient", warn) : query_read(argument);
}

ParsedQuery
kql_from_argument(Datum argument, bool is_text)
{
	return read_argument(bytes_copy(bytes_of_datum(argument)), is_text, true);
}

BoundQuery *
kql_bind(ParsedQuery query, const Fields *fields, int column)
{
	Schema schema;

	schema.count = fields->count;
	schema.open_keys = fields->open_keys;
	schema.forgiving = fields->forgiving;
	for (int i = 0; i < fields->count; i++)
	{
		schema.types[i] = field_type(fields, i);
		schema.names[i] = NameStr(fields->names[i]);
	}
	return query_bind(query, &schema, column);
}

void *
kql_cached(QueryCache *cache, FunctionCallInfo fcinfo, bool is_text, uint64 statement,
		   QueryPreparer prepare, void *arg)
{
	Bytes argument = bytes_of_datum(PG_GETARG_DATUM(1));

	/* A call site in PL/pgSQL outlives statements, and so changes of the setting and the tables. */
	Language *language = is_text ? default_language : NULL;
	int64 now = is_text ? GetCurrentTransactionStartTimestamp() : 0;
	uint64 dictionaries = is_text ? dictionaries_serial() : 0;

	if (cache->state != NULL && cache->statement == statement && cache->language == language &&
		cache->dictionaries == dictionaries && cache->now == now &&
		bytes_equal(cache->argument, argument))
		return cache->state;

	MemoryContext context = cache->context;

	if (context == NULL)
		context =
			AllocSetContextCreate(fcinfo->flinfo->fn_mcxt, "forage query", ALLOCSET_DEFAULT_SIZES);
	MemoryContextReset(context);
	*cache = (QueryCache){context, NULL, {0}, language, now, dictionaries, statement};

	bool warn = !kql_may_be_hidden(fcinfo->flinfo);
	MemoryContext caller = MemoryContextSwitchTo(context);

	cache->argument = bytes_copy(argument);
	cache->state = prepare(read_argument(cache->argument, is_text, warn), arg);
	MemoryContextSwitchTo(caller);
	return cache->state;
}

Datum
forage_kql_in(PG_FUNCTION_ARGS)
{
	PG_RETURN_POINTER(kql_of(query_read(bytes_of_string(PG_GETARG_CSTRING(0)))));
}

Datum
forage_kql_out(PG_FUNCTION_ARGS)
{
	return textout(fcinfo);
}

Datum
forage_kql_recv(PG_FUNCTION_ARGS)
{
	PG_RETURN_POINTER(kql_of(query_read(bytes_of_datum(textrecv(fcinfo)))));
}

Datum
forage_kql_send(PG_FUNCTION_ARGS)
{
	return textsend(fcinfo);
}

Datum
forage_query(PG_FUNCTION_ARGS)
{
	if (PG_ARGISNULL(0))
		PG_RETURN_NULL();
	PG_RETURN_POINTER(kql_parse(PG_GETARG_TEXT_PP(0), optional_string(fcinfo, 1),
								optional_string(fcinfo, 2), optional_string(fcinfo, 3)));
}
