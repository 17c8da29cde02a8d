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
extern const Format odt_format;
extern const Format ods_format;
extern const Format odp_format;
extern const Format odg_format;
extern const Format rtf_format;

/* These read the streams of a compound file. An absent "data" is read from the document if needed.
 */
extern void doc_read_streams(Document *document, Slice main, Slice table, Slice data);
extern void ppt_read_streams(Document *document, Slice current_user, Slice stream);

#endif
