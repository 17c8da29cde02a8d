/*
 * robots.h
 *		The Robots Exclusion Protocol (RFC 9309).
 */
#ifndef FORAGE_ROBOTS_H
#define FORAGE_ROBOTS_H

#include "pipe.h"

#define ROBOTS_PRODUCT "forage"

/* What follows is ignored. The RFC asks for at least 500 KiB. */
#define ROBOTS_MAX_BYTES ((size_t) 512 * 1024)

/* Adds the rules of a robots.txt that apply to us. Any input will do. */
extern void robots_parse(Slice text, Bytes *rules);

/* "target" is a path and query as percent_normalize() spells them. */
extern bool robots_allow(Slice rules, Slice target);

#endif
