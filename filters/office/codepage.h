/*
 * codepage.h
 *		Text in the encodings that Windows names by number.
 */
#ifndef FORAGE_CODEPAGE_H
#define FORAGE_CODEPAGE_H

#include "pipe.h"

#define CODEPAGE_UTF16 1200 /* little-endian */
#define CODEPAGE_WESTERN 1252
#define CODEPAGE_MAC 10000
#define CODEPAGE_LATIN1 28591

/* Adds the text as UTF-8. An unknown code page is taken for the Western one. */
extern void codepage_decode(int codepage, Slice text, Bytes *out);

/* The code page of a font's character set, or "otherwise" if that leaves it open. */
extern int codepage_of_charset(int charset, int otherwise);

#endif
