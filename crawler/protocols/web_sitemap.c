/*
 * web_sitemap.c
 *		Reads sitemaps. libxml2 parses, as a stream of events, and is told of no entity or DTD.
 */
#include "web_sitemap.h"

#include <libxml/parser.h>
#include <string.h>

#define ZLIB_CONST
#include <zlib.h>

#define GZIP_WINDOW (16 + MAX_WBITS)
#define INFLATE_STEP ((size_t) 256 * 1024)

/* That of <loc> in <url> or <sitemap>. An image's is deeper. */
#define LOC_DEPTH 3

typedef struct Reader
{
	Sitemap *sitemap;
	bool has_root;
	int depth;
	bool in_loc;
	Bytes loc;
} Reader;

static bool
add_url(Sitemap *sitemap, Slice url)
{
	url = slice_trim(url);
	if (url.length > 0 && sitemap->count == SITEMAP_MAX_URLS)
	{
		sitemap->fault = "it is over the cap of 50000 addresses";
		return false;
	}
	if (url.length > 0)
	{
		field_put(&sitemap->urls, "url", url);
		sitemap->count++;
	}
	return true;
}

static void
on_start(void *parser, const xmlChar *tag, const xmlChar *prefix, const xmlChar *uri,
		 int nnamespaces, const xmlChar **namespaces, int nattributes, int ndefaulted,
		 const xmlChar **attributes)
{
	Reader *reader = ((xmlParserCtxtPtr) parser)->_private;
	Slice name = slice_of((const char *) tag);

	if (++reader->depth == 1)
	{
		reader->sitemap->is_index = slice_is(name, "sitemapindex");
		reader->has_root = reader->sitemap->is_index || slice_is(name, "urlset");
	}
	reader->in_loc = reader->depth == LOC_DEPTH && slice_is(name, "loc");
	reader->loc.length = 0;
	if (!reader->has_root)
		xmlStopParser(parser);
}

static void
on_end(void *parser, const xmlChar *tag, const xmlChar *prefix, const xmlChar *uri)
{
	Reader *reader = ((xmlParserCtxtPtr) parser)->_private;

	if (reader->in_loc && !add_url(reader->sitemap, bytes_slice(&reader->loc)))
		xmlStopParser(parser);
	reader->in_loc = false;
	reader->depth--;
}

static void
on_text(void *parser, const xmlChar *text, int length)
{
	Reader *reader = ((xmlParserCtxtPtr) parser)->_private;

	if (reader->in_loc)
		bytes_add(&reader->loc, (Slice){(const char *) text, length});
}

static bool
read_xml(Slice xml, Sitemap *sitemap)
{
	Reader reader = {.sitemap = sitemap};
	xmlParserCtxtPtr parser = xmlNewParserCtxt();

	if (parser == NULL)
		pipe_out_of_memory();
	*parser->sax = (xmlSAXHandler){.initialized = XML_SAX2_MAGIC,
								   .startElementNs = on_start,
								   .endElementNs = on_end,
								   .characters = on_text,
								   .cdataBlock = on_text};
	parser->_private = &reader;
	xmlFreeDoc(xmlCtxtReadMemory(parser, xml.data, (int) xml.length, NULL, NULL,
								 XML_PARSE_NONET | XML_PARSE_NOERROR | XML_PARSE_NOWARNING));
	if (!parser->wellFormed && sitemap->fault == NULL)
		sitemap->fault = "it is not well-formed XML";
	xmlFreeParserCtxt(parser);
	bytes_free(&reader.loc);
	return reader.has_root;
}

/* Stops just past the limit. What precedes any damage is kept. */
static void
gunzip(Slice packed, Bytes *out)
{
	z_stream stream = {.next_in = (const Bytef *) packed.data, .avail_in = packed.length};
	int status = inflateInit2(&stream, GZIP_WINDOW);

	while (status == Z_OK && out->length <= SITEMAP_MAX_BYTES)
	{
		stream.next_out = (Bytef *) bytes_reserve(out, INFLATE_STEP);
		stream.avail_out = INFLATE_STEP;
		status = inflate(&stream, Z_NO_FLUSH);
		out->length += INFLATE_STEP - stream.avail_out;
	}
	inflateEnd(&stream);
}

bool
sitemap_read(Slice content, bool named, Sitemap *sitemap)
{
	Bytes unpacked = {0};
	bool is_sitemap = false;
	Slice line;

	*sitemap = (Sitemap){0};
	if (slice_starts(content, "\x1F\x8B"))
	{
		gunzip(content, &unpacked);
		content = bytes_slice(&unpacked);
	}
	if (content.length > SITEMAP_MAX_BYTES)
	{
		content.length = SITEMAP_MAX_BYTES;
		sitemap->fault = "it is over the cap of 50 MB";
	}
	content = slice_trim(slice_after(content, slice_starts(content, "\xEF\xBB\xBF") ? 3 : 0));
	if (slice_starts(content, "<"))
		is_sitemap = read_xml(content, sitemap);
	else if (named && slice_starts(content, "http"))
		for (is_sitemap = true; slice_split(&content, "\r\n", &line) && add_url(sitemap, line);)
			;
	bytes_free(&unpacked);
	return is_sitemap;
}
