/*
 * snippet.c
 *		Writing passages as HTML.
 *
 * Hits and passages are positions of words. A second pass of the word breaker turns them into
 * bytes, so that nothing is kept for each word of a long text. Text is cut only where a word begins
 * or ends, or at a space, so no mark or emoji is split.
 */
#include "postgres.h"

#include "query/passages.h"
#include "query/snippet.h"
#include "text/characters.h"

#define ELLIPSIS "..."	  /* every client encoding has it */
#define MAX_RUN_BYTES 200 /* of one word, or of what lies between two */

struct Snipper
{
	const BoundQuery *query;
	Finder *finder;
	Breaker *breaker;
};

typedef struct Writer
{
	Bytes text;
	StringInfo output;
	Hits hits;
	uint32 next_hit; /* the first that begins after the latest word */
	int64 marked;	 /* the last word of the hits before it */
	bool in_mark;
	uint32 offset; /* the text before it is written, or passed over */
} Writer;

Snipper *
snipper_create(const BoundQuery *query, int column)
{
	Snipper *snipper = palloc(sizeof(Snipper));

	*snipper = (Snipper){query, finder_create(), breaker_create()};
	for (Clause *clause = query->clauses; clause < query->clauses + query->nclauses; clause++)
		if (column < 0 || (clause->text->columns >> column & 1))
			finder_add(snipper->finder, clause->text->span, clause);
	return snipper;
}

static void
write_escaped(Bytes text, StringInfo output)
{
	static const char *const entities[PG_UINT8_MAX + 1] = {
		['&'] = "&amp;", ['<'] = "&lt;", ['>'] = "&gt;", ['"'] = "&quot;", ['\''] = "&#39;"};

	for (uint32 i = 0; i < text.length; i++)
	{
		if (unlikely(entities[(uint8) text.data[i]] != NULL))
			appendStringInfoString(output, entities[(uint8) text.data[i]]);
		else
			appendStringInfoCharMacro(output, text.data[i]);
	}
}

static void
write_up_to(Writer *writer, uint32 end)
{
	if (end <= writer->offset)
		return;

	Bytes run = bytes_slice(writer->text, writer->offset, end);

	write_escaped(bytes_slice(run, 0, clip_text(run, MAX_RUN_BYTES)), writer->output);
	if (run.length > MAX_RUN_BYTES)
		appendStringInfoString(writer->output, ELLIPSIS " ");
	writer->offset = end;
}

static void
set_mark(Writer *writer, bool in_mark)
{
	if (writer->in_mark != in_mark)
		appendStringInfoString(writer->output, in_mark ? "<mark>" : "</mark>");
	writer->in_mark = in_mark;
}

static bool
is_space(char byte)
{
	return (uint8) byte <= ' ';
}

/* A passage keeps the punctuation that touches its first word, back to a space. */
static void
begin_passage(Writer *writer, const Token *token, uint32 previous_end)
{
	uint32 start = token->start;

	while (start > previous_end && !is_space(writer->text.data[start - 1]))
		start--;
	if (writer->offset == 0)
		appendStringInfoString(writer->output, ELLIPSIS " ");
	else
		appendStringInfoChar(writer->output, ' ');
	writer->offset = Max(writer->offset, start > previous_end ? start : token->start);
}

static void
end_passage(Writer *writer, uint32 next_start)
{
	uint32 end = writer->offset;

	while (end < next_start && !is_space(writer->text.data[end]))
		end++;
	set_mark(writer, false);
	write_up_to(writer, end);
	appendStringInfoString(writer->output, " " ELLIPSIS);
}

/* One mark covers a phrase, and hits that touch, as Chinese ones do. */
static void
write_word(Writer *writer, const Token *token, uint32 position)
{
	bool continues = writer->marked >= position;
	const Hits *hits = &writer->hits;

	for (; writer->next_hit < hits->count && hits->items[writer->next_hit].words.first <= position;
		 writer->next_hit++)
		writer->marked = Max(writer->marked, hits->items[writer->next_hit].words.last);
	if (!continues && token->start > writer->offset)
		set_mark(writer, false);
	write_up_to(writer, token->start);
	if (token->end > writer->offset)
		set_mark(writer, writer->marked >= position);
	write_up_to(writer, token->end);
}

void
snipper_write(Snipper *snipper, Bytes text, StringInfo output)
{
	uint32 length = finder_read_text(snipper->finder, snipper->breaker, text, true);
	Writer writer = {text, output, hits_collect(snipper->finder, snipper->query), .marked = -1};
	Occurrence passages[MAX_PASSAGES];
	const Occurrence *passage = passages;
	int npassages = passages_choose(writer.hits, snipper->query, length, passages);
	uint32 position = 0;
	uint32 previous_end = 0;
	const Token *tokens;

	breaker_begin(snipper->breaker, text);
	for (int count; (count = breaker_next(snipper->breaker, &tokens)) > 0;)
	{
		for (int i = 0; i < count; previous_end = tokens[i++].end, position++)
		{
			if (position > passage->last)
			{
				end_passage(&writer, tokens[i].start);
				if (++passage == passages + npassages)
					return;
			}
			if (position == passage->first && position > 0)
				begin_passage(&writer, &tokens[i], previous_end);
			if (position >= passage->first)
				write_word(&writer, &tokens[i], position);
		}
	}
	set_mark(&writer, false);
	write_up_to(&writer, text.length);
}
