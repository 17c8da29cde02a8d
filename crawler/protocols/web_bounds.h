/*
 * web_bounds.h
 *		How far a crawl may go from its start addresses.
 */
#ifndef FORAGE_WEB_BOUNDS_H
#define FORAGE_WEB_BOUNDS_H

#include "http_scope.h"
#include "pipe.h"

/* How the crawl came to a URL. The gatherer keeps it as a number, of which less is better. */
typedef struct Route
{
	int hops;		 /* from one host to another */
	Scope reach;	 /* the least scope that its server may have */
	bool is_sitemap; /* it was named as one */
} Route;

extern Route route_of(Slice number);
extern int route_number(Route route);

/* Reads the start addresses, and returns whether the crawl may leave their hosts. */
extern bool bounds_set_up(Slice setup);

/* Changes whenever the bounds do. */
extern uint64_t bounds_version(void);

extern bool bounds_is_start(Slice url);

/* A start address in the URL's origin, at best one that it is under; or an absent value. */
extern Slice bounds_start_for(Slice url);

/* May it be an item? */
extern bool bounds_admit(Slice url, Route route);

/* What leads on from a URL has this route, once its server's scope is known. */
extern Route route_from(Route route, Scope server);

/* The least scope that the server of a URL may have. */
extern Scope bounds_reach(Slice url, Route route);

/*
 * Adds an "entry" for a link from a page, unless it leads out of bounds. "from" is the result of
 * route_from(). The text may be absent.
 */
extern bool bounds_put_link(Bytes *reply, Slice page, Route from, Slice url, Slice text);

/* Adds an "entry" for a sitemap, which may be anywhere. */
extern void bounds_put_sitemap(Bytes *reply, Route from, Slice url);

#endif
