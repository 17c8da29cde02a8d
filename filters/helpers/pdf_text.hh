/*
 * pdf_text.hh
 *		The text of a PDF's pages and strings, as UTF-8.
 */
#ifndef FORAGE_PDF_TEXT_HH
#define FORAGE_PDF_TEXT_HH

#include <string>

#include <PDFDoc.h>

std::string page_text(PDFDoc &pdf, int number);

/* Takes a string in any of the encodings that PDF has for those outside pages. */
std::string decode_text(const std::string &text);

#endif
