/*
 * odf_content.h
 *		Reads an OpenDocument file that is not encrypted, packaged or flat.
 */
#ifndef FORAGE_ODF_CONTENT_H
#define FORAGE_ODF_CONTENT_H

#include "filter.h"

extern void odf_read_content(Document *document, bool is_spreadsheet);

#endif
