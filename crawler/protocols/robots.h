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

/* All zeros allows everything. */
typedef struct Robots
{
	Bytes rules;	/* that apply to us */
	int64_t delay;	/* Crawl-delay, in milliseconds */
	Bytes sitemaps; /* a field "sitemap" for each, as written */
} Robots;

/* Any input will do. */
extern void robots_parse(Slice text, Robots *robots);
extern void robots_free(Robots *robots);

/* "target" is a path and query as percent_normalize() spells them. */
extern bool robots_allow(const Robots *robots, Slice target);

#endif
