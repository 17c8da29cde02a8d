/*
 * properties.h
 *		The properties of office documents, under one set of names.
 */
#ifndef FORAGE_OFFICE_PROPERTIES_H
#define FORAGE_OFFICE_PROPERTIES_H

#include "ole.h"
#include "xml_events.h"

typedef enum PropertyType
{
	PROPERTY_TEXT,
	PROPERTY_NUMBER,
	PROPERTY_DATE, /* in ISO 8601 */
	PROPERTY_BOOLEAN
} PropertyType;

/* Puts one of the usual properties, by our name for it. */
extern void put_standard_property(Document *document, const char *name, Slice value);

/* Puts one that a user has named. It cannot pass for the title, author, language or file type. */
extern void put_custom_property(Document *document, Slice name, PropertyType type, Slice value);

/* Puts a compound file's summary and custom properties. */
extern void put_ole_properties(Document *document, Storage *storage);

/* The state of "xml_properties". All zeros but for the first two is a new one. */
typedef struct XmlProperties
{
	Document *document;
	bool is_open_document;
	const char *standard; /* our name for the open property, */
	Bytes custom;		  /* or the user's */
	PropertyType type;	  /* of a custom one */
	Bytes value;		  /* so far */
	Bytes editor;		  /* OpenDocument's last author, who is the author if it names no first */
} XmlProperties;

/* Reads the properties of Office Open XML, OpenDocument and Word 2003 XML. */
extern const XmlHandler xml_properties;
extern void xml_properties_end(XmlProperties *properties);

#endif
