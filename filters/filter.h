/*
 * filter.h
 *		What a format gives the filter host, and what it may use of it.
 */
#ifndef FORAGE_FILTER_H
#define FORAGE_FILTER_H

#include "pipe.h"

typedef struct Document
{
	Slice content;
	Slice extension; /* of its name, without the dot */
	Slice type;		 /* the media type that its source declared, if any */
	Slice charset;	 /* likewise */
	bool is_text;	 /* it is characters, in some encoding, and not binary data */
	bool want_links; /* its source is crawled by following them */
} Document;

typedef struct Format
{
	const char *media_type;
	bool (*recognize)(const Document *document);

	/* Adds properties to the reply as fields, and UTF-8 to "text". */
	void (*extract)(const Document *document, Bytes *reply, Bytes *text);
} Format;

extern const Format html_format;
extern const Format text_format;

#endif
