/*
 * percent.h
 *		Percent-encoding, in the one spelling that lets URLs be compared as strings.
 */
#ifndef FORAGE_PERCENT_H
#define FORAGE_PERCENT_H

#include "pipe.h"

/* Encodes the bytes of a path. Slashes stay. */
extern void percent_encode(Bytes *out, Slice path);

/* Encodes all but letters, digits and "-._~". */
extern void percent_encode_all(Bytes *out, Slice text);

/* A percent sign that begins no escape stands for itself. */
extern void percent_decode(Bytes *out, Slice text);

/* Respells URL text without changing its meaning (RFC 3986, section 6.2.2). */
extern void percent_normalize(Bytes *out, Slice text);

#endif
