/*
 * pptx.c
 *		PowerPoint's XML presentations. The main part lists the slides in the order they are shown.
 */
#include "ooxml.h"
#include "office.h"

#define MAIN_PART "ppt/presentation.xml"

static void
read_listed_slide(void *state, const XmlElement *element)
{
	const Part *main = state;
	Part slide;

	if (is_named(element, "sldId") &&
		part_open(&slide, main, part_relationship(main, xml_prefixed_attribute(element, "id"))))
	{
		ooxml_read(&slide);
		part_close(&slide);
	}
}

static void
read_presentation(Part *main)
{
	static const XmlHandler handler = {.start = read_listed_slide};

	zip_parse_xml(main->package->zip, main->name, &handler, main);
	ooxml_follow(main);
}

static bool
recognize(Document *document)
{
	return package_is(document, MAIN_PART, NAMES(".presentationml.", ".ms-powerpoint."));
}

static void
extract(Document *document)
{
	package_read(document, MAIN_PART, read_presentation);
}

const Format pptx_format = {
	"application/vnd.openxmlformats-officedocument.presentationml.presentation",
	"pptx pptm ppsx ppsm potx potm", recognize, extract};
