/*
 * rtf.c
 *		Rich Text Format 1.9.
 *
 * Braces make groups, and a control word may turn its group into a destination: a note, a property,
 * a picture. Groups with nothing to find, most of a typical file, are stepped over by their braces.
 */
#include <glib.h>
#include <stdio.h>

#include "binary.h"
#include "codepage.h"
#include "objects.h"
#include "office.h"
#include "properties.h"
#include "rtf_syntax.h"
#include "story.h"

#define MAX_GROUP_DEPTH 10000
#define NO_FONT (-1)
#define FORM_UNCHANGED 25

/* What a group inherits, and may change until its end. */
typedef struct Group
{
	const Word *destination; /* the one that this group began, if any */
	Meaning inside;			 /* the innermost destination */
	int font;
	int substitutes; /* characters after each \u that stand in for it */
	bool is_deleted;
} Group;

typedef struct Reader
{
	Story story;
	Slice rest;
	Bytes outer; /* Group: those around the current one */
	Group group;
	int to_drop;  /* substitutes that are still to come */
	int codepage; /* where the font names none */
	int default_font;
	GHashTable *fonts; /* their code pages */
	Bytes value;	   /* the text of a destination that is a value */
	Bytes name;		   /* the last NAME */
	int custom_type;   /* as in OLE */
	int date[6];	   /* from the year to the second */
	Bytes entries;	   /* of a drop-down field, each ending with NUL */
	int chosen[2];	   /* which of them, and the default */
} Reader;

static bool
is_value(Meaning meaning)
{
	return meaning >= PROPERTY && meaning <= FORM_ENTRY;
}

static bool
takes_text(const Group *group)
{
	return !group->is_deleted && (group->inside == UNKNOWN || group->inside == ASIDE ||
								  group->inside == FIELD_CODE || is_value(group->inside));
}

static void
add_bytes(Reader *reader, Slice bytes)
{
	int font = reader->group.font != NO_FONT ? reader->group.font : reader->default_font;

	reader->to_drop -= take(&bytes, reader->to_drop).length;
	if (bytes.length == 0 || !takes_text(&reader->group))
		return;

	int codepage = GPOINTER_TO_INT(g_hash_table_lookup(reader->fonts, GINT_TO_POINTER(font)));

	/* Properties are in the document's code page, whatever the default font. */
	if (codepage == 0 || (is_value(reader->group.inside) && reader->group.font == NO_FONT &&
						  reader->codepage != CODEPAGE_WESTERN))
		codepage = reader->codepage;
	story_add_encoded(&reader->story, codepage, bytes);
}

static void
add_character(Reader *reader, const char *utf8)
{
	if (takes_text(&reader->group))
		story_add(&reader->story, slice_of(utf8));
}

static void
read_object(Reader *reader)
{
	Bytes data = {0};

	skip_group(&reader->rest, &data);
	extract_ole1_object(reader->story.document, bytes_slice(&data));
	bytes_free(&data);
}

static void
begin_destination(Reader *reader, const Word *word)
{
	Group *group = &reader->group;
	Meaning meaning = word->meaning;

	/* A stray word must not make the whole document a destination. */
	if (meaning == TRANSPARENT || group->destination != NULL ||
		ARRAY_COUNT(Group, reader->outer) < 2)
		return;
	if (meaning == SKIPPED || group->is_deleted || is_value(group->inside) ||
		(meaning == SHAPE_VALUE && !slice_is(bytes_slice(&reader->name), "gtextUNICODE")))
		skip_group(&reader->rest, NULL);
	else if (meaning == OBJECT_DATA)
		read_object(reader);
	else if (meaning == ALTERNATIVES)
	{
		while (reader->rest.length > 0 && take(&reader->rest, 1).data[0] != '{')
			;
		skip_group(&reader->rest, NULL);
		take(&reader->rest, 1);
	}
	else
	{
		group->destination = word;
		group->inside = meaning;
		if (meaning == ASIDE)
			story_begin_aside(&reader->story);
		else if (meaning == FIELD_CODE)
			story_begin_field(&reader->story);
		else if (meaning == DATE)
			memset(reader->date, 0, sizeof(reader->date));
		else if (is_value(meaning))
			story_divert(&reader->story, &reader->value);
	}
}

static void
end_value(Reader *reader, const Word *word)
{
	Document *document = reader->story.document;
	int type = reader->custom_type;

	story_divert(&reader->story, NULL);

	Slice value = slice_trim(bytes_slice(&reader->value));

	if (word->meaning == PROPERTY)
		put_standard_property(document, word->text, value);
	else if (word->meaning == CUSTOM_VALUE)
		put_custom_property(document, part_at(bytes_slice(&reader->name), 0, 1024),
							type == 3 || type == 5 ? PROPERTY_NUMBER
							: type == 11		   ? PROPERTY_BOOLEAN
												   : PROPERTY_TEXT,
							value);
	else if (word->meaning == SHAPE_VALUE)
	{
		story_begin_aside(&reader->story);
		story_add(&reader->story, value);
		story_end_aside(&reader->story);
	}
	else if (word->meaning == FORM_ENTRY)
	{
		bytes_add(&reader->entries, value);
		bytes_add_char(&reader->entries, '\0');
	}
	else
	{
		reader->name.length = 0;
		bytes_add(&reader->name, value);
	}
	reader->value.length = 0;
}

static void
end_destination(Reader *reader, const Word *word)
{
	const int *date = reader->date;
	char text[80];

	if (is_value(word->meaning))
		end_value(reader, word);
	else if (word->meaning == ASIDE)
		story_end_aside(&reader->story);
	else if (word->meaning == FIELD_CODE)
		story_end_field(&reader->story);
	else if (word->meaning == FORM_FIELD)
	{
		story_add_listed_choice(&reader->story, bytes_slice(&reader->entries),
								reader->chosen[reader->chosen[0] == FORM_UNCHANGED]);
		reader->entries.length = reader->chosen[0] = reader->chosen[1] = 0;
	}
	else if (word->meaning == DATE)
	{
		snprintf(text, sizeof(text), "%04d-%02d-%02dT%02d:%02d:%02d", date[0], date[1], date[2],
				 date[3], date[4], date[5]);
		put_standard_property(reader->story.document, word->text, slice_of(text));
	}
}

static void
set_font_codepage(Reader *reader, int codepage)
{
	if (reader->group.inside == FONT_TABLE)
		g_hash_table_insert(reader->fonts, GINT_TO_POINTER(reader->group.font),
							GINT_TO_POINTER(codepage));
}

static void
apply_word(Reader *reader, const Word *word, Control control)
{
	Group *group = &reader->group;
	int number = control.number;

	switch ((Meaning) word->meaning)
	{
		case CHARACTER:
			add_character(reader, word->text);
			break;
		case PARAGRAPH:
			if (takes_text(group))
				story_end_paragraph(&reader->story);
			break;
		case UNICODE:
			if (takes_text(group))
				story_add_encoded(&reader->story, CODEPAGE_UTF16,
								  (Slice){(char[]){number & 0xFF, number >> 8 & 0xFF}, 2});
			reader->to_drop = group->substitutes;
			break;
		case SUBSTITUTES:
			group->substitutes = MAX(number, 0);
			break;
		case DOCUMENT_CODEPAGE:
			reader->codepage = word->text ? (int) slice_number(slice_of(word->text)) : number;
			break;
		case FONT:
			group->font = number;
			break;
		case DEFAULT_FONT:
			reader->default_font = number;
			break;
		case FONT_CHARSET:
			set_font_codepage(reader,
							  codepage_of_charset(number, number == 0 ? CODEPAGE_WESTERN : 0));
			break;
		case FONT_CODEPAGE:
			set_font_codepage(reader, number);
			break;
		case PLAIN:
			group->font = NO_FONT;
			group->is_deleted = false;
			break;
		case DELETED:
			group->is_deleted = !control.has_number || number != 0;
			break;
		case DROP_CAP:
			reader->story.is_drop_cap = number != 0;
			break;
		case DATE_PART:
			reader->date[word->text[0] - '0'] = number;
			break;
		case PAGES:
			if (number > 0)
				property_put_number(reader->story.document, "pages", number);
			break;
		case CUSTOM_TYPE:
			reader->custom_type = number;
			break;
		case FORM_CHOICE:
			reader->chosen[word->text != NULL] = number;
			break;
		default:
			begin_destination(reader, word);
	}
}

/* A star before the first word of a group says to skip the group if the word is unknown. */
static void
read_starred(Reader *reader)
{
	Slice ahead = reader->rest;

	while (g_ascii_isspace(u8_at(ahead, 0)))
		take(&ahead, 1);
	if (slice_is(take(&ahead, 1), "\\") &&
		find_control_word(take_control(&ahead).name)->meaning == UNKNOWN)
		skip_group(&reader->rest, NULL);
}

static void
read_control(Reader *reader, bool is_first)
{
	Control control = take_control(&reader->rest);
	unsigned first = u8_at(control.name, 0);

	take_binary(&reader->rest, control);
	if (first == '\'' && g_ascii_isxdigit(u8_at(reader->rest, 0)) &&
		g_ascii_isxdigit(u8_at(reader->rest, 1)))
	{
		const char *digits = take(&reader->rest, 2).data;

		add_bytes(reader, (Slice){(char[]){g_ascii_xdigit_value(digits[0]) << 4 |
										   g_ascii_xdigit_value(digits[1])},
								  1});
	}
	else if (first == '\\' || first == '{' || first == '}')
		add_bytes(reader, control.name);
	else if (reader->to_drop > 0 && !slice_is(control.name, "u"))
		reader->to_drop--;
	else if (g_ascii_isalpha(first))
	{
		const Word *word = find_control_word(control.name);

		if (word->meaning != UNKNOWN)
			apply_word(reader, word, control);
	}
	else if (first == '*' && is_first)
		read_starred(reader);
	else if (first == '~' || first == '_' || first == '\n' || first == '\r' || first == '\t')
		add_character(reader, first == '_' ? "-" : first == '~' ? " " : "\n");
}

static void
end_group(Reader *reader)
{
	if (reader->group.destination != NULL)
		end_destination(reader, reader->group.destination);
	reader->outer.length -= sizeof(Group);
	reader->group = ARRAY_OF(Group, reader->outer)[ARRAY_COUNT(Group, reader->outer)];
}

/* Groups after the last brace are read too: some writers close one too many. */
static void
read_groups(Reader *reader)
{
	Document *document = reader->story.document;

	for (bool is_first = false; reader->rest.length > 0;)
	{
		Slice plain = take_plain(&reader->rest);
		unsigned stop = u8_at(take(&reader->rest, 1), 0);

		if (plain.length > 0 && reader->outer.length > 0)
			add_bytes(reader, plain);
		if (stop == '\\')
			read_control(reader, is_first);
		else if (stop == '{' && ARRAY_COUNT(Group, reader->outer) == MAX_GROUP_DEPTH)
		{
			report_limit(document, "%d groups inside one another", MAX_GROUP_DEPTH);
			return;
		}
		else if (stop == '{' || stop == '}')
		{
			if (text_is_full(document))
				return;
			reader->to_drop = 0;
			if (stop == '{')
			{
				ARRAY_ADD(&reader->outer, reader->group);
				reader->group.destination = NULL;
			}
			else if (reader->outer.length > 0)
				end_group(reader);
		}
		is_first = stop == '{' || (is_first && stop < ' ');
	}
	if (reader->outer.length > 0)
		report_damaged(document, "it ends before its last brace");
}

static bool
recognize(Document *document)
{
	Slice head =
		part_at(document->content, slice_starts(document->content, "\xEF\xBB\xBF") ? 3 : 0, 64);

	return slice_starts(slice_trim(head), "{\\rtf");
}

static void
extract(Document *document)
{
	Reader reader = {.story.document = document,
					 .rest = document->content,
					 .group = {.font = NO_FONT, .substitutes = 1},
					 .codepage = CODEPAGE_WESTERN,
					 .fonts = g_hash_table_new(NULL, NULL)};

	read_groups(&reader);
	story_end(&reader.story);
	g_hash_table_destroy(reader.fonts);
	bytes_free(&reader.outer);
	bytes_free(&reader.value);
	bytes_free(&reader.name);
	bytes_free(&reader.entries);
}

const Format rtf_format = {"application/rtf", "rtf", recognize, extract};
