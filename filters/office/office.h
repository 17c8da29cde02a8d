/*
 * office.h
 *		The formats of word processors, spreadsheets and presentations.
 */
#ifndef FORAGE_OFFICE_H
#define FORAGE_OFFICE_H

#include "filter.h"

extern const Format doc_format;
extern const Format xls_format;
extern const Format ppt_format;
extern const Format docx_format;
extern const Format xlsx_format;
extern const Format xlsb_format;
extern const Format pptx_format;
extern const Format word_xml_format;
extern const Format encrypted_package_format;
extern const Format damaged_office_format;
extern const Format odt_format;
extern const Format ods_format;
extern const Format odp_format;
extern const Format odg_format;
extern const Format rtf_format;

/* Reads other bytes in the place of a document's own, in a format or, if that is NULL, by content.
 */
extern void extract_instead(Document *document, Slice content, const Format *format);

/* The rest of a damaged compound file from where its main stream seems to begin, or nothing. */
extern Slice salvage_main_stream(Slice file);

#endif
