/*
 * test_bind.c
 *		The conditions and clauses that queries bind to.
 */
#include "postgres.h"

#include "sample.h"
#include "shim.h"

typedef const char *const Example[2]; /* a query, and its condition and clauses or its error */

static Example strict[] = {
	{"", "or()"},
	{"x (y z)^2 x", "and(3:x 3:y 3:z) x^2 y^2 z^2"},
	{"runs OR running OR \"runs\"", "or(3:run 3:=runs) run^2 =runs^1"},
	{"x -y", "and(3:x not(3:y)) x^1"},
	{"Title:x body:(y OR -z)", "and(1:x or(2:y not(2:z))) x^1 y^1"},
	{"title:x body:y title:z", "and(or(1:x 1:z) 2:y) x^1 y^1 z^1"},
	{"title:x +title:y -title:z", "and(1:x 1:y not(1:z)) x^1 y^1"},
	{"title:(x NEAR y)", "1:[x y] [x y]^1"},
	{"title=\"x y\"", "and(1:[=x =y] title[l....,l.....)) [=x =y]^1"},
	{"title<>x", "not(and(1:=x title[l....,l.....)))"},
	{"title:&", "or()"},
	{"tag:Café tag=b*", "or(tag[fcafe,fcafe.) tag[fb,fc))"},
	{"tag:(c-sharp OR \"New York\")", "or(tag[fc-sharp,fc-sharp.) tag[fnew york,fnew york.))"},
	{"size>10 size<=20.5", "and(size[11,max] size[min,20])"},
	{"size:1..5 size=-7", "or(size[1,5] size[-7,-7])"},
	{"size=1.5 OR size>1e30", "or()"},
	{"size<>3 open:TRUE day:*", "and(not(size[3,3]) open[1,1] present(day))"},
	{"day:2000-01-02..2000-01-31", "day[1,30]"},
	{"day>2000-01-02T12:00:00Z", "day[2,max]"},
	{"modified<=1999-12-31", "modified[min,-1]"},
	{"modified=2000-01-01T01:00:01.5+01:00", "modified[1500000,1500000]"},
	{"day:yesterday..today", "day[8839,8840]"},
	{"day:\"this week\"", "day[8836,8842]"},
	{"day:\"last month\"", "day[8797,8825]"},
	{"day:\"last year\"", "day[8401,8765]"},
	{"props.A.b=x", "props[fa.b.x,fa.b.x.)"},
	{"props.a:runs", "or(props[fa.runs,fa.runs.) 800:=runs)"},
	{"note:x note:\"y\"", "and(3:[note x] 3:note 3:=y) [note x]^1 note^1 =y^1"},
	{"size:big", "invalid restriction size:big in query"},
	{"size>1..2", "invalid restriction size>1..2 in query"},
	{"day:2023-02-29", "invalid restriction day:2023-02-29 in query"},
	{"title>x", "invalid restriction title>x in query"},
	{"tag:x~", "invalid restriction tag:x~ in query"},
	{"tag:(x NEAR y)", "invalid restriction tag:(...) in query"},
	{"id:1234", "invalid restriction id:1234 in query"},
	{"props.a>x", "invalid restriction props.a>x in query"},
};

static Example lenient_any[] = {
	{"x y size:1", "and(size[1,1] or(3:x 3:y)) x^1 y^1"},
	{"x +y -z", "and(3:y not(3:z)) x^1 y^1"},
	{"x size:big", "or(3:x 3:[size big]) x^1 [size big]^1"},
};

static Example open_keys[] = {
	{"Colour=red colour=blue",
	 "or(props[fcolour.red,fcolour.red.) props[fcolour.blue,fcolour.blue.))"},
	{"http://x", "3:[http x] [http x]^1"},
};

static Example lone_column[] = {
	{"x -y", "and(2:x not(2:y)) x^1"},
	{"x OR -y", "and(present(body) or(2:x not(2:y))) x^1"},
	{"title:x", "2:[titl x] [titl x]^1"},
};

typedef struct Attempt
{
	const char *query;
	Syntax syntax;
	const Schema *schema;
	int column;
	StringInfoData result;
} Attempt;

static void
describe_bytes(StringInfo output, Bytes bytes, char end)
{
	for (uint32 i = 0; i < bytes.length; i++)
		appendStringInfoChar(output, isprint((uint8) bytes.data[i]) ? bytes.data[i] : '.');
	if (end != '\0')
		appendStringInfoChar(output, end);
}

static void
describe_span(StringInfo output, const Span *span)
{
	if (span->kind == SPAN_WORD)
	{
		appendStringInfoString(output, span->pattern.kind == PATTERN_EXACT ? "=" : "");
		describe_bytes(output, pattern_key(&span->pattern), '\0');
	}
	for (int i = 0; i < span->nchildren; i++)
	{
		appendStringInfoChar(output, i == 0 ? '[' : ' ');
		describe_span(output, span->children[i]);
		appendStringInfoString(output, i + 1 == span->nchildren ? "]" : "");
	}
}

static const char *
describe_number(int64 number)
{
	return number == PG_INT64_MIN	? "min"
		   : number == PG_INT64_MAX ? "max"
									: psprintf(INT64_FORMAT, number);
}

static void
describe(StringInfo output, const Condition *condition)
{
	static const char *const operators[] = {"and(", "or(", "not("};
	const char *name = sample_schema.names[condition->column];

	if (condition->kind == CONDITION_TEXT)
	{
		appendStringInfo(output, "%x:", condition->columns);
		describe_span(output, condition->span);
	}
	else if (condition->kind == CONDITION_TERMS)
	{
		appendStringInfo(output, "%s[", name);
		describe_bytes(output, condition->low, ',');
		describe_bytes(output, condition->high, ')');
	}
	else if (condition->kind == CONDITION_NUMBER)
		appendStringInfo(output, "%s[%s,%s]", name, describe_number(condition->min),
						 describe_number(condition->max));
	else if (condition->kind == CONDITION_PRESENT)
		appendStringInfo(output, "present(%s)", name);
	else
	{
		appendStringInfoString(output, operators[condition->kind]);
		for (int i = 0; i < condition->nchildren; i++)
		{
			appendStringInfoString(output, i > 0 ? " " : "");
			describe(output, condition->children[i]);
		}
		appendStringInfoChar(output, ')');
	}
}

static void
bind_and_describe(void *argument)
{
	Attempt *attempt = argument;
	ParsedQuery parsed = sample_parse(bytes_of_string(attempt->query), "en", attempt->syntax,
									  attempt->syntax == SYNTAX_LENIENT);
	const BoundQuery *query = query_bind(parsed, attempt->schema, attempt->column);

	describe(&attempt->result, query->condition);
	for (int i = 0; i < query->nclauses; i++)
	{
		appendStringInfoChar(&attempt->result, ' ');
		describe_span(&attempt->result, query->clauses[i].text->span);
		appendStringInfo(&attempt->result, "^%g", query->clauses[i].weight);
	}
}

static void
check(Example *examples, int count, Attempt attempt)
{
	for (int i = 0; i < count; i++)
	{
		attempt.query = examples[i][0];
		initStringInfo(&attempt.result);
		is_string(shim_try(bind_and_describe, &attempt) ? attempt.result.data : shim_error.message,
				  examples[i][1], examples[i][0]);
	}
}

int
main(void)
{
	Schema open = sample_schema;

	open.open_keys = true;
	check(strict, lengthof(strict), (Attempt){NULL, SYNTAX_STRICT, &sample_schema, -1});
	check(lenient_any, lengthof(lenient_any), (Attempt){NULL, SYNTAX_LENIENT, &sample_schema, -1});
	check(open_keys, lengthof(open_keys), (Attempt){NULL, SYNTAX_STRICT, &open, -1});
	check(lone_column, lengthof(lone_column), (Attempt){NULL, SYNTAX_STRICT, &open, 1});
	return done_testing();
}
