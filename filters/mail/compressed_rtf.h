/*
 * compressed_rtf.h
 *		The form in which Outlook keeps a body in RTF.
 */
#ifndef FORAGE_COMPRESSED_RTF_H
#define FORAGE_COMPRESSED_RTF_H

#include "pipe.h"

/* Replaces "out", with at most eight times as many bytes. False if it is in no known form. */
extern bool rtf_decompress(Slice packed, Bytes *out);

#endif
