/*
 * ocr.h
 *		The text in images.
 */
#ifndef FORAGE_OCR_H
#define FORAGE_OCR_H

#include "filter.h"

/* Takes Tesseract's languages, such as "eng+deu", which must stay valid. With none, OCR is off. */
extern void ocr_use(Slice languages);
extern bool ocr_is_on(void);

/* Adds the text of an image that a document shows. */
extern void ocr_read(Document *document, Slice image);

/* Is it one of the formats that only OCR reads? */
extern bool ocr_is_needed(const Format *format);

#endif
