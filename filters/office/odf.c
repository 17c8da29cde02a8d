/*
 * odf.c
 *		OpenDocument, packaged and flat, and the OpenOffice.org 1 formats that it grew from.
 */
#include <stdio.h>

#include "binary.h"
#include "odf_content.h"
#include "office.h"
#include "zip_members.h"

#define TYPE_PREFIX "application/vnd.oasis.opendocument."
#define OLD_TYPE_PREFIX "application/vnd.sun.xml."
#define MANIFEST "META-INF/manifest.xml"
#define FLAT_HEAD_BYTES 16384

static bool
is_encrypted(Zip *zip)
{
	Bytes manifest = {0};
	bool found = zip_read(zip, MANIFEST, &manifest) &&
				 strstr(bytes_string(&manifest), "encryption-data") != NULL;

	bytes_free(&manifest);
	return found;
}

/* "kind" begins the rest of its media type, and so covers templates and master documents. */
static bool
is_kind(Document *document, const char *kind, const char *old_kind)
{
	Zip *zip = document_zip(document);
	Slice head = part_at(document->content, 0, FLAT_HEAD_BYTES);
	char type[80];

	snprintf(type, sizeof(type), TYPE_PREFIX "%s", kind);
	if (zip == NULL)
		return document->is_text && memmem(head.data, head.length, type, strlen(type)) != NULL &&
			   xml_root_is(document, "document", "urn:oasis:names:tc:opendocument:xmlns:office");
	if (zip_member_starts(zip, "mimetype", type))
		return true;
	snprintf(type, sizeof(type), OLD_TYPE_PREFIX "%s", old_kind);
	return zip_member_starts(zip, "mimetype", type);
}

static bool
is_spreadsheet(Document *document)
{
	return is_kind(document, "spreadsheet", "calc");
}

static bool
is_presentation(Document *document)
{
	return is_kind(document, "presentation", "impress");
}

static bool
is_drawing(Document *document)
{
	return is_kind(document, "graphics", "draw");
}

/* This comes last, and takes formulas, charts and packages that do not say what they are. */
static bool
is_text(Document *document)
{
	Zip *zip = document_zip(document);

	return is_kind(document, "", "writer") ||
		   (zip_has(zip, "content.xml") && zip_has(zip, MANIFEST));
}

static void
extract(Document *document)
{
	Zip *zip = document_zip(document);

	if (is_encrypted(zip))
		report_encrypted(document);
	else if (zip != NULL && !zip_has(zip, "content.xml"))
		report_damaged(document, "its content is missing");
	else
		odf_read_content(document, is_spreadsheet(document));
}

const Format ods_format = {TYPE_PREFIX "spreadsheet", "ods ots fods sxc", is_spreadsheet, extract};
const Format odp_format = {TYPE_PREFIX "presentation", "odp otp fodp sxi", is_presentation,
						   extract};
const Format odg_format = {TYPE_PREFIX "graphics", "odg otg fodg sxd", is_drawing, extract};
const Format odt_format = {TYPE_PREFIX "text", "odt ott fodt odm oth odf odc odb sxw", is_text,
						   extract};
