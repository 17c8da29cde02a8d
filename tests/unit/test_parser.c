/*
 * test_parser.c
 *		What KQL parses to in each syntax, what it refuses, and its limits.
 */
#include "postgres.h"

#include "sample.h"
#include "shim.h"

typedef const char *const Example[2]; /* a query, and its text form or its error */

static Example strict[] = {
	{"", ""},
	{"& ?", ""},
	{"Solar  WIND", "(and solar wind)"},
	{"x y OR z", "(and x (or y z))"},
	{"x AND y OR z", "(or (and x y) z)"},
	{"x or y", "(and x y)"},
	{"((x OR y) OR (z)) AND (v AND w)", "(and (or x y z) v w)"},
	{"x NOT y -z +w NOT NOT v", "(and x (not y) (not z) w v)"},
	{"-(x OR y) --force", "(and (not (or x y)) force)"},
	{"x AND & OR -?", "x"},
	{"\"Solar Pow*\" \"x y\"* “z”", "(and (phrase \"solar\" pow*) (phrase \"x\" y*) \"z\")"},
	{"\"x \"\"y\"\" z\"", "(phrase \"x\" \"y\" \"z\")"},
	{"write-ahead 東京\u3000都", "(and (phrase write ahead) (phrase 東 京) 都)"},
	{"x~ y~2^3 z~0 w*^0.25 (x y)^2", "(and x~1 y~2^3 \"z\" w*^0.25 (and x y)^2)"},
	{"x NEAR y NEAR(0) z", "(near 0 (near 8 x y) z)"},
	{"x NEAR y ONEAR(n=2) z AND w", "(and (near 8 x (onear 2 y z)) w)"},
	{"x NEAR(y OR z)", "(near 8 x (or y z))"},
	{"ANY(x y) NEAR() WORDS(tv, -tele* \"t v\")",
	 "(near 8 (or x y) (words tv tele (phrase \"t\" \"v\")))"},
	{"ALL(the x) NONE (y z)", "(and the x (not (or y z)))"},
	{"the cat OR a", "cat"},
	{"to be or not", "(and to be or not)"},
	{"+the \"a\" cat -of", "(and the \"a\" cat (not of))"},
	{"cat OR (the NOT dog)", "(or cat (and the (not dog)))"},
	{"the NEAR cat", "(near 8 the cat)"},
	{"x:1 +y>=2", "(all (field \"x\" : (value \"1\")) (must (field \"y\" >= (value \"2\"))))"},
	{"\"My Key\"<>\"a \"\"b\"^2", "(field \"My Key\" <> (value quoted \"a \"\"b\")^2)"},
	{"x:(a OR b:c*)", "(field \"x\" : (or (value \"a\") (value \"b:c\")*))"},
	{"x:today", "(field \"x\" : (value \"today\" \"2024-03-15\"))"},
	{"author: \"J\"", "(and author \"j\")"},
	{"http://x.org std::map 12:30", "(and (phrase http x org) (phrase std map) (phrase 12 30))"},
	{"x AND", "syntax error in query at position 6"},
	{"OR", "syntax error in query at position 1"},
	{"éé (x", "syntax error in query at position 4"},
	{"x) y", "syntax error in query at position 2"},
	{"x ()", "syntax error in query at position 3"},
	{"x \"y", "syntax error in query at position 3"},
	{"x *y", "syntax error in query at position 3"},
	{"\"x* y\"", "syntax error in query at position 1"},
	{"x~3", "syntax error in query at position 2"},
	{"x^0", "syntax error in query at position 2"},
	{"\"x y\"~2", "syntax error in query at position 6"},
	{"x NEAR(-1) y", "syntax error in query at position 8"},
	{"x NEAR t:y", "syntax error in query at position 3"},
	{"x NEAR (y z)", "syntax error in query at position 3"},
	{"ANY x", "syntax error in query at position 1"},
	{"ALL(x OR y)", "syntax error in query at position 7"},
	{"x XRANK(n=1) y", "syntax error in query at position 3"},
};

static Example any[] = {
	{"x the y", "(or x y)"},
	{"x +y -z", "(any x (must y) (not z))"},
	{"x y OR z", "(and x (or y z))"},
	{"t:(x y)", "(field \"t\" : (and (value \"x\") (value \"y\")))"},
};

static Example lenient[] = {
	{"x -y", "(and x (not y))"},
	{"x NEAR", "x"},
	{"AND", "and"},
	{"(x \"C++ y", "(and x c++ y)"},
	{"*x -y f() \"z w\"~3", "(and x (not y) f (phrase \"z\" \"w\"))"},
	{"t:x", "(field lenient \"t\" : (value \"x\"))"},
};

static Example plain[] = {
	{"What is -x NEAR \"y-z*\"?", "(and x near y z)"},
	{"東京都 京x", "(and (phrase 東 京 都) 京 x)"},
};

static Example plain_any[] = {
	{"東京都", "(or 東 (phrase 東 京) 京 (phrase 京 都) 都)"},
};

static const char *const bad_forms[] = {
	"solar",
	"klingon: x",
	"english: X",
	"english: x y",
	"english: x^0",
	"english: x~3",
	"english: \u0301",
	"english: (and x)",
	"english: (not x y)",
	"english: (phrase x (or y z))",
	"english: (near 1 x (not y))",
	"english: (value \"x\")",
	"english: (field \"x\" : y)",
	"english: (field \"x",
};

typedef struct Attempt
{
	Bytes query;
	Syntax syntax;
	bool match_any;
	char form[200];
} Attempt;

static void
parse(void *argument)
{
	Attempt *attempt = argument;
	ParsedQuery query = sample_parse(attempt->query, "en", attempt->syntax, attempt->match_any);
	Bytes form = sample_text_form(query);

	sample_exercise(query, bytes_of_string("x y z"));
	strlcpy(attempt->form, form.data + Min(form.length, strlen("english: ")),
			sizeof(attempt->form));
}

static void
check(Example *examples, int count, Syntax syntax, bool match_any)
{
	for (int i = 0; i < count; i++)
	{
		Attempt attempt = {bytes_of_string(examples[i][0]), syntax, match_any};

		is_string(shim_try(parse, &attempt) ? attempt.form : shim_error.message, examples[i][1],
				  examples[i][0]);
	}
}

/* Parses so many openings, a word, and as many closings. */
static void
check_limit(const char *opening, const char *closing, int count, bool fits)
{
	StringInfoData query;

	initStringInfo(&query);
	for (int i = 0; i <= 2 * count; i++)
		appendStringInfoString(&query, i < count ? opening : i == count ? "x" : closing);

	Attempt attempt = {{query.data, query.len}, SYNTAX_STRICT};
	bool parsed = shim_try(parse, &attempt);

	ok(fits ? parsed : !parsed && shim_error.code == ERRCODE_PROGRAM_LIMIT_EXCEEDED,
	   "%d times \"%s\" %s", count, opening, fits ? "is parsed" : "is refused");
	attempt.syntax = SYNTAX_LENIENT;
	ok(shim_try(parse, &attempt), "and is no error in lenient syntax");
}

static void
read_form(void *form)
{
	query_read(bytes_of_string(form));
}

int
main(void)
{
	check(strict, lengthof(strict), SYNTAX_STRICT, false);
	check(any, lengthof(any), SYNTAX_STRICT, true);
	check(lenient, lengthof(lenient), SYNTAX_LENIENT, false);
	check(plain, lengthof(plain), SYNTAX_PLAIN, false);
	check(plain_any, lengthof(plain_any), SYNTAX_PLAIN, true);

	check_limit("y OR ", "", MAX_QUERY_WORDS - 1, true);
	check_limit("y OR ", "", MAX_QUERY_WORDS, false);
	check_limit("y -(", ")", MAX_QUERY_DEPTH / 2, true);
	check_limit("y -(", ")", MAX_QUERY_DEPTH / 2 + 1, false);
	check_limit("(", ")", MAX_QUERY_DEPTH, true);
	check_limit("(", ")", 100000, false);
	check_limit("NOT ", "", 100000, false);
	check_limit("x NEAR ", "", MAX_QUERY_DEPTH, true);
	check_limit("x NEAR ", "", MAX_QUERY_DEPTH + 1, false);
	check_limit("x XRANK(cb=1) ", "", MAX_XRANKS, true);
	check_limit("x XRANK(cb=1) ", "", MAX_XRANKS + 1, false);
	check_limit("tv ", "", MAX_QUERY_WORDS / 2, false);
	check_limit("t:", "", MAX_VALUE_BYTES, false);
	check_limit(" ", " ", MAX_QUERY_BYTES, false);

	for (size_t i = 0; i < lengthof(bad_forms); i++)
		ok(!shim_try(read_form, (void *) bad_forms[i]) &&
			   shim_error.code == ERRCODE_INVALID_TEXT_REPRESENTATION,
		   "%s is no text form", bad_forms[i]);
	return done_testing();
}
