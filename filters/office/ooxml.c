/*
 * ooxml.c
 *		One reader for WordprocessingML, PresentationML and DrawingML (ECMA-376 part 1).
 *
 * They nest in one another and agree on the names that matter: text is in "t", a paragraph is "p".
 * So elements are told by their local names, which also serves the namespaces of strict files.
 */
#include "ooxml.h"

#include "objects.h"
#include "properties.h"
#include "story.h"
#include "vocabulary.h"

#define NONE (-1)

typedef enum Role
{
	OTHER,
	TEXT,
	CODE, /* of a field */
	PARAGRAPH,
	SPACE,
	LINE_BREAK,
	HYPHEN,
	IGNORED, /* with all that is in it */
	DELETED,
	ASIDE,
	FIELD_MARK,
	FRAME,
	LIST_ENTRY,
	LIST_CHOICE,
	LIST,
	WORDART,
	CHOICE,
	FALLBACK,
	ALTERNATIVES,
	LABELS, /* of a chart, as against its numbers */
	VALUE,
	SLIDE_FIELD,
	SHAPE,
	PLACEHOLDER,
	AUTHOR,
	COMMENT,
	PROPERTIES
} Role;

/* clang-format off */
static Vocabulary roles = {(const Word[]){
	{"t", TEXT}, {"text", TEXT}, {"instrText", CODE}, {"p", PARAGRAPH},
	{"tab", SPACE}, {"ptab", SPACE}, {"sym", SPACE}, {"footnoteReference", SPACE},
	{"endnoteReference", SPACE}, {"inline", SPACE}, {"e", SPACE}, {"num", SPACE}, {"den", SPACE},
	{"sub", SPACE}, {"sup", SPACE},
	{"br", LINE_BREAK}, {"cr", LINE_BREAK}, {"noBreakHyphen", HYPHEN},
	{"rt", IGNORED}, {"rPh", IGNORED}, {"rPr", IGNORED}, {"sdtPr", IGNORED}, {"tabs", IGNORED},
	{"pPrChange", IGNORED}, {"docParts", IGNORED}, {"glossaryDocument", IGNORED},
	{"del", DELETED}, {"moveFrom", DELETED},
	{"txbxContent", ASIDE}, {"footnote", ASIDE}, {"endnote", ASIDE},
	{"fldChar", FIELD_MARK}, {"framePr", FRAME}, {"listEntry", LIST_ENTRY},
	{"result", LIST_CHOICE}, {"default", LIST_CHOICE}, {"ddList", LIST}, {"textpath", WORDART},
	{"Choice", CHOICE}, {"Fallback", FALLBACK}, {"AlternateContent", ALTERNATIVES},
	{"strCache", LABELS}, {"strLit", LABELS}, {"multiLvlStrCache", LABELS}, {"strDim", LABELS},
	{"tx", LABELS},
	{"v", VALUE}, {"pt", VALUE}, {"fld", SLIDE_FIELD}, {"sp", SHAPE}, {"ph", PLACEHOLDER},
	{"author", AUTHOR}, {"comment", COMMENT},
	{"DocumentProperties", PROPERTIES}, {"coreProperties", PROPERTIES},
	{NULL}}};
/* clang-format on */

typedef struct Reader
{
	Story story;
	const Part *part;  /* or NULL if it has no relationships */
	bool is_master;	   /* placeholders are left out: a slide that shows one has a copy */
	bool takes_text;   /* an element with text is open */
	int ignored_depth; /* each depth is that of an open element, or NONE */
	int shape_depth;
	int labels_depth;
	int silent_depth; /* of a Choice that has had no text, so its Fallback counts */
	int properties_depth;
	bool is_deleted; /* why it is ignored */
	Bytes entries;	 /* of a drop-down list, each ending with NUL */
	int64_t chosen;	 /* which of them, or NONE */
	Bytes authors;	 /* of a sheet's comments: 1 for each that stands for a thread */
	bool in_author;
	XmlProperties properties; /* in a flat file */
} Reader;

static void
mark_field(Story *story, Slice type)
{
	if (slice_is(type, "begin"))
		story_begin_field(story);
	else if (slice_is(type, "separate"))
		story_begin_result(story);
	else
		story_end_field(story);
}

static void
mark_deleted(const Part *part, const XmlElement *element)
{
	Slice id = xml_prefixed_attribute(element, is_named(element, "relIds") ? "dm" : "id");
	Relationship *relationship = part && id.data ? part_relationship(part, id) : NULL;

	if (relationship != NULL)
		relationship->is_deleted = true;
}

/* Excel repeats each thread as a plain comment, wrapped in a notice for its older versions. */
static bool
repeats_thread(const Reader *reader, const XmlElement *comment)
{
	Slice author = xml_attribute(comment, "authorId");

	return author.data != NULL && (uint64_t) slice_number(author) < reader->authors.length &&
		   reader->authors.data[slice_number(author)];
}

static bool
is_ignored(const Reader *reader, const XmlElement *element, Role role)
{
	switch (role)
	{
		case IGNORED:
		case DELETED:
			return true;
		case FALLBACK:
			return reader->silent_depth != element->depth;
		case SLIDE_FIELD:
			return ONE_OF(xml_attribute(element, "type"), "slidenum");
		case COMMENT:
			return repeats_thread(reader, element);
		default:
			return false;
	}
}

static void
start_in_text(Reader *reader, const XmlElement *element, Role role)
{
	Story *story = &reader->story;

	if (role == TEXT || (role == CODE && story->in_code != 0) ||
		(role == VALUE && reader->labels_depth != NONE))
		reader->takes_text = true;
	else if (role == SPACE || role == LINE_BREAK || role == HYPHEN)
		story_add(story, slice_of(role == SPACE ? " " : role == HYPHEN ? "-" : "\n"));
	else if (role == FIELD_MARK)
		mark_field(story, xml_attribute(element, "fldCharType"));
	else if (role == FRAME)
		story->is_drop_cap = ONE_OF(xml_attribute(element, "dropCap"), "drop", "margin");
	else if (role == ASIDE)
		story_begin_aside(story);
	else if (role == WORDART)
	{
		story_begin_aside(story);
		story_add(story, xml_attribute(element, "string"));
		story_end_aside(story);
	}
	else if (role == LIST)
	{
		reader->entries.length = 0;
		reader->chosen = NONE;
	}
	else if (role == LIST_CHOICE && reader->chosen == NONE)
		reader->chosen = slice_number(xml_attribute(element, "val"));
	else if (role == LIST_ENTRY)
	{
		bytes_add(&reader->entries, xml_attribute(element, "val"));
		bytes_add_char(&reader->entries, '\0');
	}
}

static void
start(void *state, const XmlElement *element)
{
	Reader *reader = state;

	if (reader->ignored_depth != NONE)
	{
		if (reader->is_deleted)
			mark_deleted(reader->part, element);
		return;
	}

	Role role = vocabulary_find(&roles, slice_of(element->name))->meaning;

	reader->takes_text = false;
	if (reader->properties_depth != NONE)
		xml_properties.start(&reader->properties, element);
	else if (is_ignored(reader, element, role))
	{
		reader->ignored_depth = element->depth;
		reader->is_deleted = role == DELETED;
	}
	else if (role == PLACEHOLDER && reader->is_master)
		reader->ignored_depth = reader->shape_depth;
	else if (role == SHAPE)
		reader->shape_depth = element->depth;
	else if (role == LABELS && reader->labels_depth == NONE)
		reader->labels_depth = element->depth;
	else if (role == CHOICE && reader->silent_depth == NONE)
		reader->silent_depth = element->depth;
	else if (role == PROPERTIES)
		reader->properties_depth = element->depth;
	else if ((reader->in_author = role == AUTHOR))
		bytes_add_char(&reader->authors, 0);
	else if (role != OTHER)
		start_in_text(reader, element, role);
}

static void
leave(int *depth, const XmlElement *element)
{
	if (*depth == element->depth)
		*depth = NONE;
}

static void
end(void *state, const XmlElement *element)
{
	Reader *reader = state;
	bool was_ignored = reader->ignored_depth != NONE;

	leave(&reader->ignored_depth, element);
	leave(&reader->shape_depth, element);
	leave(&reader->labels_depth, element);
	leave(&reader->properties_depth, element);
	reader->takes_text = reader->in_author = false;
	if (was_ignored)
		return;

	Role role = vocabulary_find(&roles, slice_of(element->name))->meaning;

	reader->is_deleted = false;
	if (reader->properties_depth != NONE)
		xml_properties.end(&reader->properties, element);
	else if (role == PARAGRAPH || role == VALUE || (role == TEXT && element->name[1] != '\0'))
		story_end_paragraph(&reader->story);
	else if (role == ASIDE)
		story_end_aside(&reader->story);
	else if (role == LIST)
		story_add_listed_choice(&reader->story, bytes_slice(&reader->entries),
								MAX(reader->chosen, 0));
	else if (role == ALTERNATIVES && reader->silent_depth == element->depth + 1)
		reader->silent_depth = NONE;
}

static void
add_text(void *state, Slice text)
{
	Reader *reader = state;

	if (reader->takes_text)
	{
		story_add(&reader->story, text);
		reader->silent_depth = NONE;
	}
	else if (reader->in_author && slice_starts(text, "tc={"))
		reader->authors.data[reader->authors.length - 1] = 1;
	else if (reader->properties_depth != NONE)
		xml_properties.text(&reader->properties, text);
}

static void
read_xml(Document *document, const char *name, const Part *part, bool is_master)
{
	static const XmlHandler handler = {start, end, add_text};
	Reader reader = {.story.document = document,
					 .part = part,
					 .is_master = is_master,
					 .ignored_depth = NONE,
					 .shape_depth = NONE,
					 .labels_depth = NONE,
					 .silent_depth = NONE,
					 .properties_depth = NONE,
					 .properties.document = document};

	if (name != NULL)
		zip_parse_xml(document_zip(document), name, &handler, &reader);
	else
		xml_parse(document, document->content, &handler, &reader);
	story_end(&reader.story);
	bytes_free(&reader.entries);
	bytes_free(&reader.authors);
	xml_properties_end(&reader.properties);
}

void
ooxml_read_flat(Document *document)
{
	read_xml(document, NULL, NULL, false);
}

void
ooxml_read_member(Document *document, const char *name)
{
	read_xml(document, name, NULL, false);
}

void
ooxml_read(Part *part)
{
	read_xml(part->package->document, part->name, part, false);
	ooxml_follow(part);
}

static void
read_object(Part *part)
{
	Bytes content = {0};

	if (zip_read(part->package->zip, part->name, &content))
		extract_object(part->package->document, bytes_slice(&content));
	bytes_free(&content);
}

/* A chart's workbook is where its data is edited, and has no text that anyone sees. */
static void
read_chart(Part *part)
{
	for (unsigned i = 0; i < part->relationships->len; i++)
	{
		Relationship *relationship = part->relationships->pdata[i];

		relationship->is_deleted = strcmp(relationship->kind, "chartUserShapes") != 0;
	}
	ooxml_read(part);
}

/* A master leads to all its layouts, also to those that no slide uses. */
static void
read_master(Part *part)
{
	read_xml(part->package->document, part->name, part, true);
}

static void
read_layout(Part *part)
{
	read_master(part);
	ooxml_follow(part);
}

void
ooxml_follow(Part *part)
{
	static const struct
	{
		const char *kind;
		void (*read)(Part *part);
	} readers[] = {
		{"footnotes", ooxml_read},	  {"endnotes", ooxml_read},		{"header", ooxml_read},
		{"footer", ooxml_read},		  {"drawing", ooxml_read},		{"diagramData", ooxml_read},
		{"chart", read_chart},		  {"chartEx", read_chart},		{"chartUserShapes", ooxml_read},
		{"notesSlide", ooxml_read},	  {"comments", ooxml_read},		{"threadedComment", ooxml_read},
		{"slideLayout", read_layout}, {"slideMaster", read_master}, {"handoutMaster", ooxml_read},
		{"aFChunk", read_object},	  {"oleObject", read_object},	{"package", read_object}};
	Part target;

	for (size_t i = 0; i < G_N_ELEMENTS(readers); i++)
		for (unsigned j = 0; j < part->relationships->len; j++)
		{
			const Relationship *relationship = part->relationships->pdata[j];

			if (!relationship->is_deleted &&
				g_ascii_strcasecmp(relationship->kind, readers[i].kind) == 0 &&
				part_open(&target, part, relationship))
			{
				readers[i].read(&target);
				part_close(&target);
			}
		}
}
