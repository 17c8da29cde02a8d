/*
 * mapi.h
 *		Outlook's items, which MSG, PST and TNEF files each hold as sets of numbered properties.
 */
#ifndef FORAGE_MAPI_H
#define FORAGE_MAPI_H

#include "filter.h"

#define MAPI_TYPE_INTEGER 0x0003
#define MAPI_TYPE_OBJECT 0x000D
#define MAPI_TYPE_STRING8 0x001E
#define MAPI_TYPE_UNICODE 0x001F
#define MAPI_TYPE_TIME 0x0040
#define MAPI_TYPE_BINARY 0x0102

#define MAPI_SUBJECT 0x0037
#define MAPI_BODY 0x1000
#define MAPI_ATTACH_DATA 0x3701
#define MAPI_ATTACH_FILENAME 0x3704
#define MAPI_MESSAGE_CODEPAGE 0x3FFD
#define MAPI_FIRST_NAMED 0x8000

/* A message, a recipient or an attachment. All zeros is one with no properties. */
typedef struct MapiObject
{
	Bytes properties; /* an array */
	Bytes values;	  /* to which that points */
	char charset[40]; /* of a message's 8-bit strings, once it is known */
	bool has_recipients;
} MapiObject;

/* Is the property of any use? The rest need not be read. */
extern bool mapi_wants(unsigned id, unsigned type);
extern void mapi_add(MapiObject *object, unsigned id, unsigned type, Slice value);
extern void mapi_free(MapiObject *object);

/* A message is read by these, in this order. A recipient or attachment is then freed. */
extern void mapi_read_heading(Document *document, MapiObject *message);
extern void mapi_read_recipient(Document *document, MapiObject *message, MapiObject *recipient);
extern void mapi_read_body(Document *document, MapiObject *message);
extern void mapi_read_attachment(Document *document, MapiObject *message, MapiObject *attachment);

/* Readies "inner" for a message that is attached. False, as reported, if it lies too deep. */
extern bool mapi_enter(Document *document, Document *inner);

#endif
