/*
 * docx.c
 *		Word's XML documents: packages, and the single files of Word 2003 and later.
 */
#include "ooxml.h"
#include "office.h"

#define MAIN_PART "word/document.xml"

static bool
recognize(Document *document)
{
	return package_is(document, MAIN_PART, NAMES(".wordprocessingml.", ".ms-word."));
}

static void
extract(Document *document)
{
	package_read(document, MAIN_PART, ooxml_read);
}

static bool
recognize_flat(Document *document)
{
	return xml_root_is(document, "wordDocument",
					   "http://schemas.microsoft.com/office/word/2003/") ||
		   xml_root_is(document, "package", "http://schemas.microsoft.com/office/2006/xmlPackage");
}

const Format docx_format = {
	"application/vnd.openxmlformats-officedocument.wordprocessingml.document",
	"docx docm dotx dotm", recognize, extract};
const Format word_xml_format = {"application/vnd.ms-wordml", "xml doc", recognize_flat,
								ooxml_read_flat};
