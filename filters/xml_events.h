/*
 * xml_events.h
 *		XML as a stream of events, in constant memory. Nothing outside the input is ever loaded.
 */
#ifndef FORAGE_XML_EVENTS_H
#define FORAGE_XML_EVENTS_H

#include "filter.h"

/* It and its strings are valid during one call. */
typedef struct XmlElement
{
	const char *name;	 /* without its prefix */
	const char *prefix;	 /* or "" */
	const char *uri;	 /* of its namespace, or "" */
	int depth;			 /* 0 for the root */
	int attribute_count; /* 0 at its end */
	const unsigned char **attributes;
} XmlElement;

/* Any of these may be NULL. Text comes as UTF-8, in pieces. */
typedef struct XmlHandler
{
	void (*start)(void *state, const XmlElement *element);
	void (*end)(void *state, const XmlElement *element);
	void (*text)(void *state, Slice text);
} XmlHandler;

typedef struct XmlParser XmlParser;

/* The first attribute with this local name, or an absent value. */
extern Slice xml_attribute(const XmlElement *element, const char *name);

/* The same among those that are in some namespace, to tell "r:id" from "id". */
extern Slice xml_prefixed_attribute(const XmlElement *element, const char *name);

/* Attributes by position. */
extern const char *xml_attribute_name(const XmlElement *element, int index);
extern Slice xml_attribute_value(const XmlElement *element, int index);

/* Stops early if the text is full. False, having reported damage, if it is not well formed. */
extern bool xml_parse(Document *document, Slice xml, const XmlHandler *handler, void *state);

/* The same for input that comes in pieces. xml_feed() is false once more would be of no use. */
extern XmlParser *xml_begin(Document *document, const XmlHandler *handler, void *state);
extern bool xml_feed(XmlParser *parser, Slice piece);
extern bool xml_end(XmlParser *parser);

/* Is the document XML whose root has this local name, and a namespace that starts with "uri"? */
extern bool xml_root_is(const Document *document, const char *name, const char *uri);

#endif
