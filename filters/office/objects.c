/*
 * objects.c
 *		Unwraps OLE objects (MS-OLEDS).
 */
#include "objects.h"

#include "binary.h"
#include "codepage.h"
#include "office.h"

#define OLE1_EMBEDDED 2
#define PACKAGE_EMBEDDED 3

static Slice
take_terminated(Slice *rest)
{
	Slice string = take(rest, strnlen(rest->data, rest->length));

	take(rest, 1);
	return string;
}

static Slice
take_counted(Slice *rest)
{
	return take(rest, u32_at(take(rest, 4), 0));
}

/* Any file that was dropped into a document: its label, its path, a temporary path, its bytes. */
static void
extract_package(Document *document, Slice rest)
{
	Bytes name = {0};

	if (u16_at(take(&rest, 2), 0) != 2)
		return;
	codepage_decode(CODEPAGE_WESTERN, take_terminated(&rest), &name);
	take_terminated(&rest);
	if (u16_at(take(&rest, 4), 2) == PACKAGE_EMBEDDED)
	{
		take_counted(&rest);

		Slice content = take_counted(&rest);

		/* Newer ones go on with the temporary path and the label in Unicode. */
		take(&rest, 2 * u32_at(take(&rest, 4), 0));
		if (u32_at(rest, 0) > 0 && has_part(rest, 4, 2 * u32_at(rest, 0)))
		{
			name.length = 0;
			codepage_decode(CODEPAGE_UTF16, part_at(rest, 4, 2 * u32_at(rest, 0)), &name);
		}
		extract_embedded(document, bytes_slice(&name), content);
	}
	bytes_free(&name);
}

/* If the storage is only a wrapper, extracts what it wraps. */
static bool
unwrap(Document *document, Storage *storage)
{
	static const char *const wrappers[] = {"\001Ole10Native", "Package", "package_stream",
										   "CONTENTS"};

	for (size_t i = 0; i < sizeof(wrappers) / sizeof(wrappers[0]); i++)
	{
		Bytes stream = {0};
		bool found = ole_read(storage, wrappers[i], &stream);
		Slice content = bytes_slice(&stream);

		if (found && expansion_allows(document, content.length))
		{
			if (i == 0)
				extract_package(document, rest_at(content, 4));
			else if (slice_starts(content, "PK") || slice_starts(content, "%PDF"))
				extract_embedded(document, slice_of(""), content);
		}
		bytes_free(&stream);
		if (found)
			return true;
	}
	return false;
}

static bool
is_document(Storage *storage)
{
	static const char *const streams[] = {
		"WordDocument",		   "Workbook",		   "Book",
		"PowerPoint Document", "EncryptedPackage", "__properties_version1.0"};

	for (size_t i = 0; i < sizeof(streams) / sizeof(streams[0]); i++)
		if (ole_has(storage, streams[i]))
			return true;
	return false;
}

void
extract_stored_object(Document *document, Storage *parent, const char *name)
{
	Storage *storage = ole_open_storage(parent, name);
	Bytes file = {0};

	if (!is_document(storage))
		unwrap(document, storage);
	else
	{
		ole_save(storage, &file);
		if (expansion_allows(document, file.length))
			extract_embedded(document, slice_of(""), bytes_slice(&file));
	}
	bytes_free(&file);
	ole_close(storage);
}

void
extract_object(Document *document, Slice content)
{
	Storage *storage = ole_open(content);

	if (storage == NULL || is_document(storage))
		extract_embedded(document, slice_of(""), content);
	else
		unwrap(document, storage);
	ole_close(storage);
}

void
extract_ole1_object(Document *document, Slice object)
{
	if (u32_at(take(&object, 8), 4) != OLE1_EMBEDDED)
		return;

	Slice class = take_counted(&object);

	take_counted(&object); /* topic */
	take_counted(&object); /* item */

	Slice content = take_counted(&object);

	if (slice_starts(class, "Package") && !ole_is_compound(content))
		extract_package(document, content);
	else if (ole_is_compound(content))
		extract_object(document, content);
}

Slice
read_document_stream(Document *document, const char *name, Bytes *out)
{
	if (!ole_read(document_ole(document), name, out))
		report_damaged(document, "a stream is missing or cut short");
	return rest_at(bytes_slice(out), 0);
}

Slice
read_main_stream(Document *document, const char *name, Bytes *out)
{
	if (document_ole(document) == NULL)
		return document->content;

	Slice stream = read_document_stream(document, name, out);

	return stream.length > 0 ? stream : salvage_main_stream(document->content);
}
