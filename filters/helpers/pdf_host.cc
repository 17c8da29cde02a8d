/*
 * pdf_host.cc
 *		forage-pdf: sends what poppler finds in a PDF, a frame at a time.
 *
 * It uses poppler's own classes, since neither its C nor its C++ wrapper reaches all of custom
 * properties, annotations and forms. Pages go out as they are read, so a crash loses only the rest.
 */
#include <set>
#include <string>

#include <Catalog.h>
#include <ErrorCodes.h>
#include <GlobalParams.h>
#include <PDFDoc.h>
#include <Page.h>
#include <SplashOutputDev.h>
#include <splash/SplashBitmap.h>

#include "pdf_text.hh"

#define _Noreturn __attribute__((noreturn))
extern "C"
{
#include "helper_host.h"
#include "sandbox.h"
}

#define MAX_STREAM_BYTES ((size_t) 256 << 20)
#define MAX_TEXT_BYTES ((size_t) 41000000)
#define MAX_TREE_DEPTH 64
#define PASSWORD_FLAG (1 << 13)

/* A scanner may stamp a page with a line of real text. */
#define SCAN_TEXT_BYTES 100
#define SCAN_DPI 300
#define SCAN_PIXELS 6000

struct Reader
{
	PDFDoc *pdf;
	bool want_scans;	/* as images, for OCR */
	std::set<int> seen; /* objects, since trees may have loops and share their leaves */
	size_t text_bytes;	/* sent */
	size_t room;		/* for the streams that are sent whole */
};

/*
 * Takes the place of the colour library's function. Colours do not matter to text, and poppler
 * spends longer on a profile than on a short document. Without one it uses the plain colour space.
 */
extern "C" void *
cmsOpenProfileFromMem(const void *profile, uint32_t size)
{
	return nullptr;
}

static void
put(const char *name, const std::string &value)
{
	field_put(&host_output, name, Slice{value.data(), value.size()});
}

/* Versions of poppler differ on how to construct it. */
static Object
nothing()
{
	Object object;

	object.setToNull();
	return object;
}

static Object
member(const Object &parent, const char *key)
{
	return parent.isDict() ? parent.dictLookup(key) : nothing();
}

static bool
is_new(Reader &reader, const Object &reference)
{
	return !reference.isRef() || reader.seen.insert(reference.getRefNum()).second;
}

/* Calls "visit" for each element of an array that was not seen before. */
template <typename Visitor>
static void
each_new(Reader &reader, const Object &array, Visitor visit)
{
	for (int i = 0; array.isArray() && i < array.arrayGetLength(); i++)
		if (is_new(reader, array.arrayGetNF(i)))
			visit(array.arrayGet(i));
}

static std::string
read_stream(Reader &reader, const Object &object)
{
	std::string bytes;
	unsigned char piece[16384];

	if (!object.isStream())
		return bytes;
	object.getStream()->reset();
	for (int count; (count = object.getStream()->doGetChars(sizeof(piece), piece)) > 0;)
	{
		if ((size_t) count > reader.room)
		{
			put("too_large", "");
			break;
		}
		reader.room -= count;
		bytes.append((const char *) piece, count);
	}
	object.getStream()->close();
	return bytes;
}

static std::string
text_of(Reader &reader, const Object &object)
{
	return decode_text(object.isString() ? object.getString()->toStr()
										 : read_stream(reader, object));
}

static void
put_text(Reader &reader, const std::string &text)
{
	if (text.empty() || reader.text_bytes > MAX_TEXT_BYTES)
		return;
	reader.text_bytes += text.size();
	put("text", text);
}

static void
put_named(const char *kind, const std::string &name, const char *field, const std::string &value)
{
	size_t begun = field_begin(&host_output, kind);

	put("name", name);
	put(field, value);
	field_end(&host_output, begun);
}

static void
read_attachment(Reader &reader, const Object &file)
{
	Object streams = member(file, "EF");
	std::string name = text_of(reader, member(file, "UF"));
	const char *key = member(streams, "F").isStream() ? "F" : "UF";

	if (!member(streams, key).isStream() || !is_new(reader, streams.dictLookupNF(key)))
		return;
	put_text(reader, text_of(reader, member(file, "Desc")));
	put_named("attachment", name.empty() ? text_of(reader, member(file, "F")) : name, "content",
			  read_stream(reader, member(streams, key)));
}

static void
read_attachments(Reader &reader, const Object &node, int depth)
{
	each_new(reader, member(node, "Names"),
			 [&](const Object &file) { read_attachment(reader, file); });
	if (depth < MAX_TREE_DEPTH)
		each_new(reader, member(node, "Kids"),
				 [&](const Object &kid) { read_attachments(reader, kid, depth + 1); });
}

/* A list may show other words than the value that it stores. */
static void
put_choice(Reader &reader, const Object &field, const Object &value)
{
	Object options = member(field, "Opt");
	std::string text = text_of(reader, value);

	for (int i = 0; options.isArray() && i < options.arrayGetLength(); i++)
	{
		Object pair = options.arrayGet(i);

		if (pair.isArray() && pair.arrayGetLength() == 2 &&
			text_of(reader, pair.arrayGet(0)) == text)
			return put_text(reader, text_of(reader, pair.arrayGet(1)));
	}
	put_text(reader, text);
}

static void
read_field(Reader &reader, const Object &field, int depth)
{
	Object value = member(field, "V");
	Object flags = member(field, "Ff");

	if (flags.isInt() && (flags.getInt() & PASSWORD_FLAG) != 0)
		return;
	put_text(reader, text_of(reader, member(field, "TU")));
	put_choice(reader, field, value);
	each_new(reader, value, [&](const Object &choice) { put_choice(reader, field, choice); });

	/* A signature has these. */
	for (const char *key : {"Name", "Reason", "Location"})
		put_text(reader, text_of(reader, member(value, key)));
	if (depth < MAX_TREE_DEPTH)
		each_new(reader, member(field, "Kids"),
				 [&](const Object &kid) { read_field(reader, kid, depth + 1); });
}

static void
read_form(Reader &reader, const Object &form)
{
	Object packets = member(form, "XFA");
	std::string xml = read_stream(reader, packets);

	each_new(reader, member(form, "Fields"),
			 [&](const Object &field) { read_field(reader, field, 0); });
	each_new(reader, packets, [&](const Object &packet) { xml += read_stream(reader, packet); });
	if (!xml.empty())
		put("form", xml);
}

static void
read_bookmarks(Reader &reader, const Object &parent, int depth)
{
	Object item = parent.copy();

	for (const char *key = "First";
		 depth < MAX_TREE_DEPTH && item.isDict() && is_new(reader, item.dictLookupNF(key));
		 key = "Next")
	{
		item = member(item, key);
		put_text(reader, text_of(reader, member(item, "Title")));
		read_bookmarks(reader, item, depth + 1);
	}
}

/* A widget is a form's field, which may have been left out of the form's own list. */
static void
read_annotation(Reader &reader, const Object &annotation)
{
	Object kind = member(annotation, "Subtype");

	if (kind.isName("Widget"))
		read_field(reader, annotation, 0);
	else if (!kind.isName("Popup") && !kind.isName("Link"))
		put_text(reader, text_of(reader, member(annotation, "Contents")));
	read_attachment(reader, member(annotation, "FS"));
}

static void
put_scan(Reader &reader, int number)
{
	SplashColor white = {0xFF};
	SplashOutputDev canvas(splashModeMono8, 1, false, white);
	double points =
		std::max(reader.pdf->getPageCropWidth(number), reader.pdf->getPageCropHeight(number));
	double dpi = std::min<double>(SCAN_DPI, SCAN_PIXELS * 72 / std::max(points, 1.0));

	canvas.startDoc(reader.pdf);
	reader.pdf->displayPage(&canvas, number, dpi, dpi, 0, false, true, false);

	SplashBitmap *bitmap = canvas.getBitmap();
	size_t begun = field_begin(&host_output, "scan");

	bytes_printf(&host_output, "P5\n%d %d\n255\n", bitmap->getWidth(), bitmap->getHeight());
	bytes_add(&host_output, Slice{(const char *) bitmap->getDataPtr(),
								  (size_t) bitmap->getWidth() * bitmap->getHeight()});
	field_end(&host_output, begun);
}

static void
read_pages(Reader &reader)
{
	for (int number = 1; number <= reader.pdf->getNumPages() && reader.text_bytes <= MAX_TEXT_BYTES;
		 number++)
	{
		Page *page = reader.pdf->getPage(number);

		if (page == nullptr)
		{
			put("damaged", "a page is missing");
			break;
		}

		Dict *resources = page->getResourceDict();
		std::string text = page_text(*reader.pdf, number);

		put_text(reader, text);
		each_new(reader, page->getAnnotsObject(),
				 [&](const Object &note) { read_annotation(reader, note); });
		if (text.size() < SCAN_TEXT_BYTES && resources != nullptr && resources->hasKey("XObject"))
		{
			if (reader.want_scans)
				put_scan(reader, number);
			else
				put("scan", "");
		}
		helper_flush();
	}
}

static void
read_properties(Reader &reader, const Object &catalog)
{
	Object info = reader.pdf->getDocInfo();
	std::string xmp = read_stream(reader, member(catalog, "Metadata"));

	for (int i = 0; info.isDict() && i < info.dictGetLength(); i++)
		put_named("info", info.dictGetKey(i), "value", text_of(reader, info.dictGetVal(i)));
	put_named("info", "language", "value", text_of(reader, member(catalog, "Lang")));
	put("pages", std::to_string(reader.pdf->getNumPages()));
	if (!xmp.empty())
		put("xmp", xmp);
}

static void
read_pdf(Slice request, Slice content)
{
	PDFDoc pdf(new MemStream(content.data, 0, content.length, nothing()));
	Reader reader = {&pdf, field_has(request, "ocr"), {}, 0, MAX_STREAM_BYTES};

	if (!pdf.isOk() || pdf.getNumPages() == 0)
	{
		put(pdf.getErrorCode() == errEncrypted ? "encrypted" : "damaged",
			"its pages cannot be found");
		return;
	}

	Object catalog = pdf.getXRef()->getCatalog();

	read_properties(reader, catalog);
	read_pages(reader);
	read_form(reader, member(catalog, "AcroForm"));
	read_bookmarks(reader, member(catalog, "Outlines"), 0);
	read_attachments(reader, member(member(catalog, "Names"), "EmbeddedFiles"), 0);
	each_new(reader, member(catalog, "AF"),
			 [&](const Object &file) { read_attachment(reader, file); });
}

int
main()
{
	sandbox_begin(SANDBOX_FILTERING | SANDBOX_OWN_DATA);
	globalParams = std::make_unique<GlobalParams>();
	globalParams->setErrQuiet(true);
	sandbox_allow_system();
	sandbox_enter();
	helper_serve(read_pdf);
}
