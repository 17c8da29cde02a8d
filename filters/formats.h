/*
 * formats.h
 *		Tells what a document is.
 */
#ifndef FORAGE_FORMATS_H
#define FORAGE_FORMATS_H

#include "filter.h"
#include "mail/mail.h"

extern const Format tar_format, epub_format, zip_format, seven_zip_format, rar_format, cab_format,
	gzip_format, bzip2_format, xz_format, zstd_format, msg_format, pst_format, tnef_format,
	smime_format, png_format, jpeg_format, tiff_format, gif_format, bmp_format, webp_format,
	pdf_format, mbox_format, mhtml_format, xml_format, markdown_format, csv_format, json_format,
	spreadsheet_xml_format;

/* Readies the libraries. It reads their files, so it comes before the sandbox. */
extern void formats_load(void);

/* The format that reads it, or NULL. */
extern const Format *format_of(Document *document);

/* The media type of a document that no format reads. It is valid until the next call. */
extern const char *foreign_type_of(const Document *document);

/* Closes the containers that were opened to recognize or read it. */
extern void document_close(Document *document);

#endif
