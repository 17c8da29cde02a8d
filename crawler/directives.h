/*
 * directives.h
 *		What a robots meta tag or an X-Robots-Tag header asks of a crawler.
 */
#ifndef FORAGE_DIRECTIVES_H
#define FORAGE_DIRECTIVES_H

#include "pipe.h"

/* Adds the flags "noindex" and "nofollow" as a list of directives calls for them. */
extern void directives_put(Bytes *out, Slice directives);

#endif
