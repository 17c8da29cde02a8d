/*
 * salvage.c
 *		Office files whose container cannot be opened.
 *
 * ZIP and compound files both have their directory at the end, so a file that is cut short loses it
 * first, while most of its text is still there.
 */
#include <stdlib.h>
#include <archive.h>
#include <archive_entry.h>
#include <stdlib.h>

#include "binary.h"
#include "doc_layout.h"
#include "formats.h"
#include "office.h"
#include "ole.h"
#include "zip_members.h"

#define HEAD_BYTES 4096
#define SECTOR_BYTES 512
#define PIECE_BYTES 65536

void
extract_instead(Document *document, Slice content, const Format *format)
{
	Document whole = *document;

	whole.content = content;
	whole.zip = NULL;
	whole.ole = NULL;
	whole.tried_zip = whole.tried_ole = false;
	if (format == NULL)
		format = format_of(&whole);
	if (format != NULL && format != &damaged_office_format)
		format->extract(&whole);
	document_close(&whole);
}

static la_ssize_t
write_bytes(struct archive *archive, void *out, const void *data, size_t length)
{
	bytes_add(out, (Slice){data, length});
	return length;
}

/* Copies members by their own headers into a new ZIP file. Pictures and films are left behind. */
static void
rebuild_zip(Document *document, Bytes *out)
{
	struct archive *reader = archive_read_new();
	struct archive *writer = archive_write_new();
	struct archive_entry *entry;
	char *piece = pipe_allocate(PIECE_BYTES);

	archive_read_support_format_zip_streamable(reader);
	archive_read_open_memory(reader, document->content.data, document->content.length);
	archive_write_set_format_zip(writer);
	archive_write_zip_set_compression_store(writer);
	archive_write_set_bytes_per_block(writer, 0);
	archive_write_open(writer, out, NULL, write_bytes, NULL);
	while (out->length < MAX_MEMBER_BYTES &&
		   archive_read_next_header(reader, &entry) >= ARCHIVE_WARN &&
		   expansion_allows(document, SECTOR_BYTES))
	{
		const char *name = archive_entry_pathname(entry);
		la_ssize_t length;

		archive_entry_unset_size(entry);
		if (name == NULL || strstr(name, "media/") != NULL ||
			archive_write_header(writer, entry) < ARCHIVE_WARN)
			continue;
		while (out->length < MAX_MEMBER_BYTES &&
			   (length = archive_read_data(reader, piece, PIECE_BYTES)) > 0 &&
			   expansion_allows(document, length))
			archive_write_data(writer, piece, length);
	}
	archive_write_free(writer);
	archive_read_free(reader);
	free(piece);
}

/* A main stream starts at a sector, and is seldom scattered. */
static const Format *
format_starting(Slice sector)
{
	if (doc_version(sector) >= 6 && u8_at(sector, 1) == 0xA5 && u16_at(sector, 2) < 0x200)
		return &doc_format;
	if (u16_at(sector, 0) == 0x0809 && u16_at(sector, 6) == 0x0005)
		return &xls_format;
	return u32_at(sector, 0) == 0x03E8000F ? &ppt_format : NULL;
}

Slice
salvage_main_stream(Slice file)
{
	while (file.length > 0 && format_starting(file) == NULL)
		take(&file, SECTOR_BYTES);
	return file;
}

static bool
recognize(Document *document)
{
	static const char *const signs[] = {
		"[Content_Types].xml",			 "_rels/", "docProps/", "word/", "xl/", "ppt/",
		"mimetypeapplication/vnd.oasis."};
	Slice head = part_at(document->content, 0, HEAD_BYTES);

	if (ole_is_compound(head))
		return ole_name(document_ole(document), 0) == NULL &&
			   salvage_main_stream(document->content).length > 0;
	if (slice_starts(head, "PK\3\4") && document_zip(document) == NULL)
		for (size_t i = 0; i < sizeof(signs) / sizeof(signs[0]); i++)
			if (memmem(head.data, head.length, signs[i], strlen(signs[i])) != NULL)
				return true;
	return false;
}

static void
extract(Document *document)
{
	Slice rest = document->content;
	Bytes rebuilt = {0};

	report_damaged(document, "its directory is missing or cannot be read");
	if (ole_is_compound(rest))
	{
		rest = salvage_main_stream(rest);
		extract_instead(document, rest, format_starting(rest));
		return;
	}
	rebuild_zip(document, &rebuilt);
	extract_instead(document, rest_at(bytes_slice(&rebuilt), 0), NULL);
	bytes_free(&rebuilt);
}

const Format damaged_office_format = {"application/x-office-damaged", "office *", recognize,
									  extract};
