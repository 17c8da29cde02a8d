/*
 * ppt.c
 *		PowerPoint's binary presentations (MS-PPT).
 *
 * A save may append changed slides and leave the old ones in place. A chain of edits, newest first,
 * says where the current version of each is, and nothing else is read.
 */
#include <glib.h>
#include <zlib.h>

#include "binary.h"
#include "codepage.h"
#include "objects.h"
#include "office.h"
#include "officeart.h"
#include "properties.h"

typedef enum RecordType
{
	DOCUMENT = 1000,
	SLIDE = 1006,
	SLIDE_ATOM = 1007,
	NOTES = 1008,
	SLIDE_ENTRY = 1011,
	OBJECT_LIST = 1033,
	PLACEHOLDER = 3011,
	TEXT_HEADER = 3999,
	WIDE_TEXT = 4000,
	NARROW_TEXT = 4008,
	STRING = 4026,
	OBJECT_ATOM = 4035,
	EMBEDDED_OBJECT = 4044,
	HEADERS = 4057,
	HEADERS_ATOM = 4058,
	SLIDE_LIST = 4080,
	EDIT = 4085,
	OBJECT_STORAGE = 4113,
	TAG_DATA = 5003,
	DIRECTORY = 6002,
	COMMENT = 12000,
	SHAPE = 0xF004,
	SHAPE_DATA = 0xF011
} RecordType;

#define ENCRYPTED_TOKEN 0xF3D1C4DF
#define ENCRYPTED_EDIT_SIZE 32
#define OLD_ROOT 3
#define LIST_OF_SLIDES 0
#define TEXT_OTHER 4 /* neither a title nor an outline */
#define PLACEHOLDER_FOOTER 9
#define PLACEHOLDER_HEADER 10
#define COMMENT_TEXT 1

typedef struct Reader
{
	Document *document;
	Slice stream;
	GHashTable *offsets; /* of the current version of each part, by its number */
	GHashTable *entries; /* where in the stream a list has each master or notes page, by slide id */
	int64_t allowance;	 /* bytes of parts that may still be read, since they can overlap */
	bool is_master;		 /* prompts such as "Click to edit" are left out */
	unsigned text_type;	 /* of the text that follows */
	bool is_damaged;
} Reader;

static void
add_text(Reader *reader, const Record *record)
{
	bool is_narrow = record->type == NARROW_TEXT;

	/* An asterisk stands for a field, such as the slide's number. */
	if (record->body.length != (is_narrow ? 1 : 2) ||
		number_at(record->body, 0, record->body.length) != '*')
		add_encoded_line(reader->document, is_narrow ? CODEPAGE_LATIN1 : CODEPAGE_UTF16,
						 record->body);
}

/* Adds the strings whose instance has its bit set. */
static void
add_strings(Reader *reader, Slice rest, unsigned instances)
{
	Record record;

	while (record_next(&rest, &record))
		if (record.type == STRING && record.instance < 8 && (instances >> record.instance & 1))
			add_text(reader, &record);
}

/* A fixed date, a header and a footer, each kept even while it is switched off. */
static void
read_headers(Reader *reader, Slice body)
{
	unsigned flags = u16_at(record_find(body, HEADERS_ATOM), 2);

	add_strings(reader, body, ((flags & 0x05) == 0x05) | (flags >> 3 & 0x06));
}

static bool
is_prompt(Slice shape)
{
	unsigned kind = u8_at(record_find(record_find(shape, SHAPE_DATA), PLACEHOLDER), 4);

	return kind != 0 && kind != PLACEHOLDER_FOOTER && kind != PLACEHOLDER_HEADER;
}

static void
read_records(Reader *reader, Slice rest, int depth)
{
	Record record;

	while (!text_is_full(reader->document) && record_next(&rest, &record))
		if (record.type == TEXT_HEADER)
			reader->text_type = u32_at(record.body, 0);
		else if (record.type == WIDE_TEXT || record.type == NARROW_TEXT)
		{
			if (!reader->is_master || reader->text_type == TEXT_OTHER)
				add_text(reader, &record);
		}
		else if (record.type == COMMENT)
			add_strings(reader, record.body, 1 << COMMENT_TEXT);
		else if (record.type == HEADERS)
			read_headers(reader, record.body);
		else if (!record.is_container && record.type != TAG_DATA)
			officeart_add_wordart(reader->document, &record);
		else if (depth == MAX_RECORD_DEPTH)
			reader->is_damaged = true;
		else if (record.type != SHAPE || !reader->is_master || !is_prompt(record.body))
			read_records(reader, record.body, depth + 1);
}

static Record
record_at(const Reader *reader, size_t offset)
{
	Slice rest = rest_at(reader->stream, offset);
	Record record;

	record_next(&rest, &record);
	return record;
}

static Record
find_part(Reader *reader, unsigned number)
{
	void *offset = NULL;
	bool is_known =
		g_hash_table_lookup_extended(reader->offsets, GUINT_TO_POINTER(number), NULL, &offset);
	Record record =
		record_at(reader, is_known && reader->allowance > 0 ? GPOINTER_TO_SIZE(offset) : SIZE_MAX);

	reader->allowance -= record.body.length;
	reader->is_damaged |= record.type == 0 || record.is_cut;
	return record;
}

/* A directory has runs of numbers: the first and a count, and then an offset for each. */
static void
read_directory(Reader *reader, Slice rest)
{
	while (rest.length > 0)
	{
		unsigned run = u32_at(take(&rest, 4), 0);

		for (unsigned i = 0; i < run >> 20 && rest.length > 0; i++)
		{
			void *number = GUINT_TO_POINTER((run & 0xFFFFF) + i);
			size_t offset = u32_at(take(&rest, 4), 0);

			if (!g_hash_table_contains(reader->offsets, number))
				g_hash_table_insert(reader->offsets, number, GSIZE_TO_POINTER(offset));
		}
	}
}

/* Returns the newest edit. Where the file does not say which that is, it is the last. */
static Slice
read_edits(Reader *reader, size_t offset)
{
	Record edit = record_at(reader, offset);
	Record record;

	for (Slice rest = edit.type == EDIT ? slice_of("") : reader->stream;
		 record_next(&rest, &record);)
		if (record.type == EDIT)
			edit = record;

	Slice newest = edit.type == EDIT ? edit.body : slice_of("");

	for (int64_t left = reader->stream.length; edit.type == EDIT && left > 0;)
	{
		record = record_at(reader, u32_at(edit.body, 12));
		if (record.type == DIRECTORY)
			read_directory(reader, record.body);
		left -= RECORD_HEADER_SIZE + record.body.length;
		edit = record_at(reader, u32_at(edit.body, 8) ? u32_at(edit.body, 8) : SIZE_MAX);
	}
	return newest;
}

/* Reads the slide whose entry begins "list", and returns its SlideAtom. Its outline follows the
 * entry. */
static Slice
read_slide(Reader *reader, Slice list)
{
	Record entry;
	Record record;

	record_next(&list, &entry);

	Slice outline = {list.data, 0};
	Slice slide = find_part(reader, u32_at(entry.body, 0)).body;

	while (record_next(&list, &record) && record.type != SLIDE_ENTRY && record.type != SLIDE_LIST)
		outline.length += RECORD_HEADER_SIZE + record.body.length;
	read_records(reader, outline, 0);
	read_records(reader, slide, 0);
	return record_find(slide, SLIDE_ATOM);
}

/* Reads a master or a notes page, unless that has been done, and returns the id of its own master.
 */
static unsigned
read_companion(Reader *reader, unsigned slide_id, bool is_master)
{
	Slice *list = g_hash_table_lookup(reader->entries, GUINT_TO_POINTER(slide_id));

	if (list == NULL)
		return 0;
	reader->is_master = is_master;

	Slice atom = read_slide(reader, *list);

	reader->is_master = false;
	g_hash_table_remove(reader->entries, GUINT_TO_POINTER(slide_id));
	return u32_at(atom, 12);
}

static void
read_list(Reader *reader, const Record *list)
{
	Slice rest = list->body;
	Record entry;

	for (Slice at = rest; record_next(&rest, &entry); at = rest)
		if (entry.type == SLIDE_ENTRY && list->instance != LIST_OF_SLIDES)
			g_hash_table_insert(reader->entries, GUINT_TO_POINTER(u32_at(entry.body, 12)),
								g_memdup2(&at, sizeof(at)));
		else if (entry.type == SLIDE_ENTRY)
		{
			Slice atom = read_slide(reader, at);

			read_companion(reader, u32_at(atom, 16), false);
			for (unsigned master = u32_at(atom, 12); master != 0;)
				master = read_companion(reader, master, true);
		}
}

static void
read_object(Reader *reader, Record storage)
{
	uLongf size =
		MIN(u32_at(storage.body, 0), storage.body.length * 1032); /* deflate's best ratio */
	Slice packed = rest_at(storage.body, 4);

	if (storage.type != OBJECT_STORAGE)
		return;
	if (storage.instance == 0)
		extract_object(reader->document, storage.body);
	else if (size > MAX_MEMBER_BYTES)
		report_limit(reader->document, "%zu MB for an embedded document", MAX_MEMBER_BYTES >> 20);
	else if (expansion_allows(reader->document, size))
	{
		char *content = pipe_allocate(size + 1);

		/* PowerPoint leaves the end of the compressed stream out, so the status says little. */
		uncompress((Bytef *) content, &size, (const Bytef *) packed.data, packed.length);
		extract_object(reader->document, (Slice){content, size});
		free(content);
	}
}

static void
read_document(Reader *reader, Slice body)
{
	Record record;

	for (Slice rest = body; record_next(&rest, &record);)
		if (record.type == SLIDE_LIST && record.instance != LIST_OF_SLIDES)
			read_list(reader, &record);
	for (Slice rest = body; record_next(&rest, &record);)
		if (record.type == SLIDE_LIST && record.instance == LIST_OF_SLIDES)
			read_list(reader, &record);
	for (Slice rest = body; record_next(&rest, &record);)
		if (record.type == HEADERS)
			read_headers(reader, record.body);
	for (Slice rest = record_find(body, OBJECT_LIST);
		 !text_is_full(reader->document) && record_next(&rest, &record);)
		if (record.type == EMBEDDED_OBJECT)
			read_object(reader,
						find_part(reader, u32_at(record_find(record.body, OBJECT_ATOM), 16)));
}

/* Without the edits, all that looks like a slide is better than nothing. */
static void
salvage(Reader *reader)
{
	Record record;

	for (Slice rest = reader->stream; record_next(&rest, &record);)
		if (record.type == DOCUMENT || record.type == SLIDE || record.type == NOTES)
			read_records(reader, record.body, 0);
	reader->is_damaged = true;
}

static void
read_streams(Document *document, Slice current_user, Slice stream)
{
	Reader reader = {document, stream, g_hash_table_new(NULL, NULL),
					 g_hash_table_new_full(NULL, NULL, NULL, g_free),
					 .allowance = 2 * stream.length};
	Slice edit = read_edits(&reader, u32_at(current_user, 16));
	Record root = find_part(&reader, u32_at(edit, 16));

	if (u32_at(current_user, 12) == ENCRYPTED_TOKEN ||
		(root.type != DOCUMENT && edit.length >= ENCRYPTED_EDIT_SIZE))
		report_encrypted(document);
	else
	{
		if (root.type == DOCUMENT)
			read_document(&reader, root.body);
		else
			salvage(&reader);
		if (reader.is_damaged)
			report_damaged(document, "some of its slides cannot be found or are cut short");
	}
	g_hash_table_destroy(reader.offsets);
	g_hash_table_destroy(reader.entries);
}

static bool
recognize(Document *document)
{
	return ole_has(document_ole(document), "PowerPoint Document");
}

static void
extract(Document *document)
{
	/* A file for both PowerPoint 95 and 97 has the newer streams in a storage of their own. */
	Storage *dual = ole_open_storage(document_ole(document), "PP97_DUALSTORAGE");
	Storage *storage = dual ? dual : document_ole(document);
	Bytes current_user = {0};
	Bytes stream = {0};

	put_ole_properties(document, document_ole(document));
	ole_read(storage, "Current User", &current_user);
	ole_read(storage, "PowerPoint Document", &stream);

	/* PowerPoint 95 has other records, but keeps a copy of its text for search programs. */
	if (u32_at(bytes_slice(&stream), 0) == OLD_ROOT && ole_has(storage, "Text_Content"))
	{
		stream.length = 0;
		add_encoded_line(document, CODEPAGE_WESTERN,
						 read_document_stream(document, "Text_Content", &stream));
	}
	else
		read_streams(document, bytes_slice(&current_user),
					 stream.length > 0 ? bytes_slice(&stream)
									   : salvage_main_stream(document->content));
	bytes_free(&current_user);
	bytes_free(&stream);
	ole_close(dual);
}

const Format ppt_format = {"application/vnd.ms-powerpoint", "ppt pps pot", recognize, extract};
