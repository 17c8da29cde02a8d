/*
 * epub.c
 *		EPUB 2 and 3: the package's metadata, and the chapters in reading order.
 */
#include <glib.h>
#include <stdlib.h>

#include "zip_members.h"

#define CONTAINER "META-INF/container.xml"

typedef struct Book
{
	Document *document;
	char *package;		   /* the member that describes the book */
	GHashTable *members;   /* from an item's id to its member */
	GHashTable *encrypted; /* a set of members */
	GPtrArray *spine;	   /* ids */
	Bytes text;			   /* of the element that is open */
} Book;

static void
find_package(void *state, const XmlElement *element)
{
	Book *book = state;

	if (book->package == NULL && strcmp(element->name, "rootfile") == 0)
		book->package = zip_resolve("", xml_attribute(element, "full-path"));
}

static void
note_encrypted(void *state, const XmlElement *element)
{
	Book *book = state;

	if (strcmp(element->name, "CipherReference") == 0)
		g_hash_table_add(book->encrypted, zip_resolve("", xml_attribute(element, "URI")));
}

static void
on_start(void *state, const XmlElement *element)
{
	Book *book = state;

	book->text.length = 0;
	if (strcmp(element->name, "item") == 0)
		g_hash_table_insert(book->members, slice_copy(xml_attribute(element, "id")),
							zip_resolve(book->package, xml_attribute(element, "href")));
	else if (strcmp(element->name, "itemref") == 0)
		g_ptr_array_add(book->spine, slice_copy(xml_attribute(element, "idref")));
}

static void
on_text(void *state, Slice text)
{
	bytes_add(&((Book *) state)->text, text);
}

static void
on_end(void *state, const XmlElement *element)
{
	Book *book = state;
	Slice name = slice_of(element->name);
	Slice value = bytes_slice(&book->text);

	if (ONE_OF(name, "title", "language", "description", "publisher"))
		property_put(book->document, element->name, value);
	else if (ONE_OF(name, "creator"))
		property_put(book->document, "author", value);
	else if (ONE_OF(name, "subject"))
		property_put(book->document, "keywords", value);
	else if (ONE_OF(name, "date"))
		property_put_date(book->document, "created", value);
}

static void
read_chapters(Book *book, Zip *zip)
{
	Bytes content = {0};

	for (guint i = 0; i < book->spine->len; i++)
	{
		const char *member = g_hash_table_lookup(book->members, book->spine->pdata[i]);

		if (member == NULL || !zip_has(zip, member))
			report_damaged(book->document, "a chapter is missing");
		else if (g_hash_table_contains(book->encrypted, member))
			report_encrypted(book->document);
		else if (zip_read(zip, member, &content))
		{
			Document chapter = document_inside(book->document, slice_of(""), bytes_slice(&content));

			chapter.is_quiet = true;
			chapter.type = slice_of("application/xhtml+xml");
			extract_as(&chapter, NULL);
		}
	}
	bytes_free(&content);
}

static void
extract_epub(Document *document)
{
	Zip *zip = document_zip(document);
	Book book = {.document = document,
				 .members = g_hash_table_new_full(g_str_hash, g_str_equal, free, free),
				 .encrypted = g_hash_table_new_full(g_str_hash, g_str_equal, free, NULL),
				 .spine = g_ptr_array_new_with_free_func(free)};

	zip_parse_xml(zip, CONTAINER, &(XmlHandler){.start = find_package}, &book);
	zip_parse_xml(zip, "META-INF/encryption.xml", &(XmlHandler){.start = note_encrypted}, &book);
	if (book.package != NULL)
		zip_parse_xml(zip, book.package, &(XmlHandler){on_start, on_end, on_text}, &book);
	if (book.spine->len == 0)
		report_damaged(document, "it has no list of chapters");
	read_chapters(&book, zip);
	g_hash_table_destroy(book.members);
	g_hash_table_destroy(book.encrypted);
	g_ptr_array_unref(book.spine);
	bytes_free(&book.text);
	free(book.package);
}

static bool
recognize_epub(Document *document)
{
	Zip *zip = document_zip(document);

	return zip_has(zip, CONTAINER) &&
		   (!zip_has(zip, "mimetype") || zip_member_starts(zip, "mimetype", "application/epub") ||
			zip_member_starts(zip, "mimetype", "application/x-ibooks"));
}

const Format epub_format = {"application/epub+zip", "epub", recognize_epub, extract_epub};
