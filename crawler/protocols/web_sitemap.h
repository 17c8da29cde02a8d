/*
 * web_sitemap.h
 *		Reads sitemaps (sitemaps.org): XML lists of pages or of other sitemaps, and plain lists.
 */
#ifndef FORAGE_WEB_SITEMAP_H
#define FORAGE_WEB_SITEMAP_H

#include "pipe.h"

/* The protocol's own limits. The first holds after gzip is undone. */
#define SITEMAP_MAX_BYTES ((size_t) 50 * 1024 * 1024)
#define SITEMAP_MAX_URLS 50000

typedef struct Sitemap
{
	bool is_index;	   /* it lists sitemaps */
	int count;		   /* of URLs */
	Bytes urls;		   /* a field "url" for each, as written */
	const char *fault; /* why it was not read to its end, or NULL */
} Sitemap;

/*
 * False if it is no sitemap. Only one that was "named" as a sitemap may be a plain list. Any input
 * will do. The caller frees the URLs.
 */
extern bool sitemap_read(Slice content, bool named, Sitemap *sitemap);

#endif
