/*
 * story.c
 *		Puts the runs, notes and fields of a word processor's text in reading order.
 */
#include "story.h"

#include "binary.h"
#include "codepage.h"

#define MAX_FIELD_DEPTH 64

static void
show(Story *story, Slice text)
{
	const Bytes *written = &story->document->extraction->text;
	bool starts_line = written->length == 0 || written->data[written->length - 1] == '\n';

	if (story->aside_depth > 0)
		bytes_add(&story->asides, text);
	else
	{
		while (starts_line && text.length > 0 && u8_at(text, 0) <= ' ')
			take(&text, 1);
		text_add(story->document, text);
	}
}

static void
route(Story *story, Slice text)
{
	if (story->diversion != NULL)
		bytes_add(story->diversion, text);
	else if (story->in_code != 0)
		bytes_add(&story->code, text);
	else
		show(story, text);
}

static void
decode(Story *story)
{
	if (story->undecoded.length == 0)
		return;

	Bytes text = {0};

	codepage_decode(story->codepage, bytes_slice(&story->undecoded), &text);
	story->undecoded.length = 0;
	route(story, bytes_slice(&text));
	bytes_free(&text);
}

void
story_add(Story *story, Slice utf8)
{
	decode(story);
	route(story, utf8);
}

void
story_add_encoded(Story *story, int codepage, Slice text)
{
	if (text.length == 0)
		return;
	if (codepage != story->codepage)
		decode(story);
	story->codepage = codepage;
	bytes_add(&story->undecoded, text);
}

void
story_end_paragraph(Story *story)
{
	decode(story);
	if (story->is_drop_cap)
		story->is_drop_cap = false;
	else if (story->aside_depth > 0 || story->in_code != 0 || story->diversion != NULL)
		route(story, slice_of("\n"));
	else
	{
		Slice rest = bytes_slice(&story->asides);
		Slice line;

		text_break(story->document);
		while (rest.length > 0 && slice_split(&rest, "\n", &line))
			text_add_line(story->document, slice_trim(line));
		story->asides.length = 0;
	}
}

void
story_begin_aside(Story *story)
{
	decode(story);
	story->aside_depth++;
	bytes_add_char(&story->asides, '\n');
}

void
story_end_aside(Story *story)
{
	decode(story);
	story->aside_depth--;
	bytes_add_char(&story->asides, '\n');
}

/* Two kinds of field keep what they show in their code: buttons, and words with a reading above. */
static Slice
shown_by_code(Slice code)
{
	Slice rest = slice_trim(code);
	Slice kind = {0};
	Slice macro = {0};

	if (rest.length == 0 || !slice_split(&rest, " ", &kind) || rest.length == 0)
		return slice_of("");
	if (ONE_OF(kind, "MACROBUTTON", "GOTOBUTTON"))
	{
		rest = slice_trim(rest);
		slice_split(&rest, " ", &macro);
		return rest;
	}
	if (slice_is(kind, "EQ") && memmem(rest.data, rest.length, "\\s\\up", 5) != NULL)
		for (size_t i = 0; i + 2 < rest.length; i++)
			if (rest.data[i] == ')' && (rest.data[i + 1] == ',' || rest.data[i + 1] == ';'))
				return part_at(rest, i + 2, rest.length - i - 3);
	return slice_of("");
}

static uint64_t
innermost_field(const Story *story)
{
	return story->field_depth > 0 && story->field_depth <= MAX_FIELD_DEPTH
			   ? (uint64_t) 1 << (story->field_depth - 1)
			   : 0;
}

void
story_begin_field(Story *story)
{
	decode(story);
	story->field_depth++;
	story->in_code |= innermost_field(story);
}

void
story_begin_result(Story *story)
{
	decode(story);
	story->in_code &= ~innermost_field(story);
	if (story->in_code == 0 && story->code.length > 0)
	{
		show(story, shown_by_code(bytes_slice(&story->code)));
		story->code.length = 0;
	}
}

void
story_end_field(Story *story)
{
	story_begin_result(story);
	if (story->field_depth > 0)
		story->field_depth--;
}

void
story_add_choice(Story *story, Slice utf8)
{
	decode(story);
	show(story, slice_of(" "));
	show(story, utf8);
	show(story, slice_of(" "));
}

void
story_add_listed_choice(Story *story, Slice entries, int64_t index)
{
	while (entries.length > 0)
	{
		Slice entry = take(&entries, strnlen(entries.data, entries.length));

		take(&entries, 1);
		if (index-- == 0)
			story_add_choice(story, entry);
	}
}

void
story_divert(Story *story, Bytes *value)
{
	decode(story);
	story->diversion = value;
}

void
story_end(Story *story)
{
	story_divert(story, NULL);

	/* A field that never ends has taken real text for its code. */
	show(story, bytes_slice(&story->code));
	story->in_code = story->aside_depth = story->is_drop_cap = 0;
	story_end_paragraph(story);
	bytes_free(&story->undecoded);
	bytes_free(&story->asides);
	bytes_free(&story->code);
	*story = (Story){.document = story->document};
}
