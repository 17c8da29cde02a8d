/*
 * describe.c
 *		Spans as text.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "query/describe.h"

static void
describe_pattern(const Pattern *pattern, StringInfo output)
{
	static const char *const names[] = {[PATTERN_EXACT] = "exact",
										[PATTERN_PREFIX] = "prefix",
										[PATTERN_FUZZY] = "fuzzy",
										[PATTERN_STEM] = "stem"};
	Bytes key = pattern_key(pattern);

	appendStringInfo(output, "%s(%.*s", names[pattern->kind], (int) key.length, key.data);
	if (pattern->kind == PATTERN_STEM && pattern->nstems > 1)
		appendStringInfo(output, ", %.*s", (int) pattern->stems[1].length, pattern->stems[1].data);
	if (pattern->kind == PATTERN_FUZZY)
		appendStringInfo(output, ", %d", pattern->edits);
}

void
span_describe(const Span *span, StringInfo output)
{
	check_stack_depth();
	if (span->kind == SPAN_WORD)
		describe_pattern(&span->pattern, output);
	else if (span->kind == SPAN_NEAR)
		appendStringInfo(output, "%s(%d, ", span->ordered ? "onear" : "near", span->distance);
	else
		appendStringInfoString(output, span->kind == SPAN_PHRASE ? "phrase(" : "words(");
	for (int i = 0; i < span->nchildren; i++)
	{
		appendStringInfoString(output, i > 0 ? ", " : "");
		span_describe(span->children[i], output);
	}
	appendStringInfoChar(output, ')');
}
