/*
 * cld2.h
 *		The one call that we make of the Compact Language Detector, which has no C interface.
 */
#ifndef FORAGE_CLD2_H
#define FORAGE_CLD2_H

/* The code of the language of valid UTF-8, or NULL if that is in doubt. */
extern const char *cld2_detect(const char *text, int length);

#endif
