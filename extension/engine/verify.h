/*
 * verify.h
 *		Reads the whole of a segment, and raises unless its parts agree with each other.
 */
#ifndef FORAGE_VERIFY_H
#define FORAGE_VERIFY_H

#include "engine/segment.h"

/* What a segment says about one row. */
typedef struct Fingerprint
{
	int64 address;
	uint64 hash; /* of its terms, positions, lengths and numbers; the same in any segment */
} Fingerprint;

/* Fills in one fingerprint for each document. Stem maps are checked for the layout's languages. */
extern void segment_verify(Segment *segment, const Layout *layout, Fingerprint *prints);

#endif
