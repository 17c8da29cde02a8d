/*
 * html.c
 *		HTML and XHTML: the text that a reader sees, the title and metadata, and the links.
 *
 * libxml2 parses, as a stream of events. It is given UTF-8, since its own choice of encoding is
 * not that of browsers.
 */
#include <libxml/HTMLparser.h>
#include <string.h>
#include <strings.h>

#include "charset.h"
#include "directives.h"
#include "filter.h"

#define HEAD_BYTES 1024
#define PRESCAN_BYTES 8192
#define MAX_LINKS 100000

#define MAX_LINK_TEXT 200

typedef struct Page
{
	Document *document;
	Bytes *reply;
	Bytes *text;
	Bytes title;
	int unseen;	   /* depth of elements whose content is not shown */
	int drawings;  /* depth of SVG, which has titles of its own */
	bool in_title; /* the page's first */
	bool in_link;  /* an anchor whose target was given */
	size_t anchor; /* where its text starts */
	size_t links;  /* found so far */
} Page;

/* Adds text, with one space for each run of white space. */
static void
add_words(Bytes *out, Slice words)
{
	char *to = bytes_reserve(out, words.length);
	bool after_space = out->length == 0 || to[-1] == ' ' || to[-1] == '\n';

	for (size_t i = 0; i < words.length; i++)
	{
		bool is_space = (unsigned char) words.data[i] <= ' ';

		*to = (char) (is_space ? ' ' : words.data[i]);
		to += !(is_space && after_space);
		after_space = is_space;
	}
	out->length = to - out->data;
}

static void
break_line(Bytes *text)
{
	if (text->length > 0 && text->data[text->length - 1] == ' ')
		text->length--;
	if (text->length > 0 && text->data[text->length - 1] != '\n')
		bytes_add_char(text, '\n');
}

/* Elements that may begin or end in the middle of a word. */
static bool
is_inline(Slice name)
{
	return ONE_OF(name, "a", "span", "code", "em", "b", "i", "strong", "abbr", "acronym", "bdi",
				  "bdo", "big", "cite", "data", "dfn", "font", "ins", "kbd", "mark", "nobr", "q",
				  "s", "samp", "small", "strike", "sub", "time", "tt", "u", "var", "wbr");
}

static bool
is_unseen(Slice name)
{
	return ONE_OF(name, "script", "style", "template", "del");
}

static Slice
attribute(const xmlChar **attributes, const char *name)
{
	for (; attributes[0] != NULL; attributes += 2)
		if (strcmp((const char *) attributes[0], name) == 0)
			return slice_trim(slice_of((const char *) attributes[1]));
	return (Slice){0};
}

static bool
put_link(Page *page, Slice link)
{
	if (!page->document->want_links || link.length == 0 || link.data[0] == '#')
		return false;
	if (++page->links <= MAX_LINKS)
		field_put(page->reply, "link", link);
	else if (page->links == MAX_LINKS + 1)
		field_printf(page->reply, "partial", "it is over the cap of %d links", MAX_LINKS);
	return page->links <= MAX_LINKS;
}

static void
end_link(Page *page)
{
	if (page->in_link && page->anchor < page->text->length)
	{
		Slice words = slice_trim(slice_after(bytes_slice(page->text), page->anchor));

		if (words.length > MAX_LINK_TEXT)
			for (words.length = MAX_LINK_TEXT; (words.data[words.length] & 0xC0) == 0x80;)
				words.length--;
		field_put(page->reply, "link_text", words);
	}
	page->in_link = false;
}

static void
put_property(Page *page, const char *name, Slice value)
{
	size_t begun = field_begin(page->reply, "property");

	field_put(page->reply, "name", slice_of(name));
	field_put(page->reply, "value", value);
	field_end(page->reply, begun);
}

static void
read_meta(Page *page, const xmlChar **attributes)
{
	Slice name = attribute(attributes, "name");
	Slice content = attribute(attributes, "content");
	Slice part;

	if (content.length == 0)
		return;
	if (ONE_OF(name, "author", "dc.creator"))
		field_put(page->reply, "author", content);
	else if (ONE_OF(name, "description"))
		put_property(page, "description", content);
	else if (ONE_OF(name, "keywords"))
		put_property(page, "keywords", content);
	else if (ONE_OF(name, "robots", "forage") && page->document->want_links)
		directives_put(page->reply, content);
	else if (ONE_OF(attribute(attributes, "http-equiv"), "refresh") &&
			 slice_split(&content, "=", &part))
	{
		content = slice_trim(content);
		while (slice_split(&content, "'\"", &part))
			if (put_link(page, part))
				field_put(page->reply, "refresh", part);
	}
}

static void
read_attributes(Page *page, Slice name, const xmlChar **attributes)
{
	if (ONE_OF(name, "a", "area"))
	{
		const char *relation = attribute(attributes, "rel").data;

		if (relation == NULL || strcasestr(relation, "nofollow") == NULL)
			page->in_link = put_link(page, attribute(attributes, "href")) && ONE_OF(name, "a");
		page->anchor = page->text->length;
	}
	else if (ONE_OF(name, "link") && ONE_OF(attribute(attributes, "rel"), "canonical"))
		field_put(page->reply, "canonical", attribute(attributes, "href"));
	else if (ONE_OF(name, "frame", "iframe"))
		put_link(page, attribute(attributes, "src"));
	else if (ONE_OF(name, "img"))
		add_words(page->text, attribute(attributes, "alt"));
	else if (ONE_OF(name, "meta"))
		read_meta(page, attributes);
	else if (ONE_OF(name, "base"))
		field_put(page->reply, "link_base", attribute(attributes, "href"));
	else if (ONE_OF(name, "html"))
		field_put(page->reply, "language", attribute(attributes, "lang"));
	else if (ONE_OF(name, "input") && ONE_OF(attribute(attributes, "type"), "password"))
		field_put_flag(page->reply, "sign_in");
}

static void
on_start(void *context, const xmlChar *tag, const xmlChar **attributes)
{
	Page *page = ((htmlParserCtxtPtr) context)->_private;
	Slice name = slice_of((const char *) tag);

	page->unseen += is_unseen(name);
	page->drawings += slice_is(name, "svg");
	if (page->unseen > 0)
		return;
	if (!is_inline(name))
		break_line(page->text);
	if (slice_is(name, "title"))
		page->in_title = page->drawings == 0 && page->title.length == 0;
	if (ONE_OF(name, "a", "area", "frame", "iframe", "meta"))
		end_link(page);
	if (attributes != NULL)
		read_attributes(page, name, attributes);
}

static void
on_end(void *context, const xmlChar *tag)
{
	Page *page = ((htmlParserCtxtPtr) context)->_private;
	Slice name = slice_of((const char *) tag);

	if (page->unseen == 0 && !is_inline(name))
		break_line(page->text);
	if (slice_is(name, "a"))
		end_link(page);
	page->unseen -= page->unseen > 0 && is_unseen(name);
	page->drawings -= page->drawings > 0 && slice_is(name, "svg");
	if (slice_is(name, "title"))
		page->in_title = false;
}

static void
on_text(void *context, const xmlChar *text, int length)
{
	Page *page = ((htmlParserCtxtPtr) context)->_private;

	if (page->unseen == 0)
		add_words(page->in_title ? &page->title : page->text, (Slice){(const char *) text, length});
}

/* The label that follows a word such as "charset=" in one tag. */
static Slice
label_after(const char *tag, const char *word)
{
	const char *found = strcasestr(tag, word);

	if (found == NULL)
		return (Slice){0};
	found += strlen(word);
	found += strspn(found, " \t\r\n");
	if (*found != '=')
		return (Slice){0};
	found += strspn(found, "= \t\r\n\"'");
	return (Slice){found, strcspn(found, " \t\r\n\"';/?")};
}

/* Finds the charset that a meta tag or else an XML declaration names. Writes on "head". */
static Slice
embedded_charset(char *head)
{
	Slice label = {0};

	for (char *tag = strchr(head, '<'); tag != NULL;)
	{
		char *end = strstr(tag, strncmp(tag, "<!--", 4) == 0 ? "-->" : ">");

		if (end == NULL)
			break;
		*end = '\0';
		if (strncasecmp(tag, "<meta", 5) == 0 && label_after(tag, "charset").length > 0)
			return label_after(tag, "charset");
		if (strncmp(tag, "<?xml", 5) == 0)
			label = label_after(tag, "encoding");
		tag = strchr(end + 1, '<');
	}
	return label;
}

/* Copies the start of a document's ASCII, which reads alike in every encoding. */
static char *
copy_head(Slice content, char *head, size_t size)
{
	size_t length = 0;

	for (size_t i = 0; i < content.length && i < size - 1; i++)
		if ((signed char) content.data[i] > 0)
			head[length++] = content.data[i];
	head[length] = '\0';
	return head;
}

static bool
recognize_html(Document *document)
{
	char head[HEAD_BYTES];

	if (!text_format.recognize(document))
		return false;
	if (ONE_OF(document->type, "text/html", "application/xhtml+xml") ||
		ONE_OF(document->extension, "html", "htm", "xhtml", "shtml"))
		return true;

	const char *start = copy_head(document->content, head, sizeof(head));

	start += strspn(start, " \t\r\n");
	return (start[0] == '<' && (start[1] == '!' || start[1] == '?') &&
			(strcasestr(start, "<!doctype html") || strcasestr(start, "<html"))) ||
		   strncasecmp(start, "<html", 5) == 0 || strncasecmp(start, "<head>", 6) == 0;
}

/* Word writes "<![if ...]>", which browsers skip and libxml2 takes for text. It does skip "<?". */
static void
hide_conditionals(Bytes *markup)
{
	const char *end = bytes_string(markup) + markup->length;

	for (char *c = markup->data; (c = memchr(c, '[', end - c)) != NULL; c++)
		if (c - markup->data >= 2 && c[-2] == '<' && c[-1] == '!' &&
			(strncmp(c, "[if", 3) == 0 || strncmp(c, "[endif", 6) == 0))
		{
			c[-1] = '?';
			c[0] = 'x';
		}
}

static void
extract_html(Document *document)
{
	Bytes *reply = &document->extraction->fields;
	Bytes text = {0};
	Page page = {.document = document, .reply = reply, .text = &text};
	htmlParserCtxtPtr parser = htmlNewParserCtxt();
	char head[PRESCAN_BYTES];
	Bytes markup = {0};

	if (parser == NULL)
		pipe_out_of_memory();
	charset_decode(document->content, document->charset,
				   embedded_charset(copy_head(document->content, head, sizeof(head))), &markup);
	hide_conditionals(&markup);
	*parser->sax = (xmlSAXHandler){.startElement = on_start,
								   .endElement = on_end,
								   .characters = on_text,
								   .ignorableWhitespace = on_text};
	parser->_private = &page;
	if (markup.length > 0)
		htmlCtxtReadMemory(parser, markup.data, (int) markup.length, NULL, "UTF-8",
						   HTML_PARSE_RECOVER | HTML_PARSE_NOERROR | HTML_PARSE_NOWARNING |
							   HTML_PARSE_NONET | HTML_PARSE_IGNORE_ENC | XML_PARSE_HUGE);
	if (parser->disableSAX)
		field_put(reply, "partial", slice_of("the HTML parser gave up before the end"));
	property_put(document, "title", bytes_slice(&page.title));
	text_add(document, bytes_slice(&text));
	bytes_free(&text);
	htmlFreeParserCtxt(parser);
	bytes_free(&page.title);
	bytes_free(&markup);
}

const Format html_format = {"text/html", "html", recognize_html, extract_html};
