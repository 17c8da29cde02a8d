/*
 * http_scope.h
 *		How public an IP address is.
 *
 * A server must not be able to send the crawler to an address less public than its own.
 */
#ifndef FORAGE_HTTP_SCOPE_H
#define FORAGE_HTTP_SCOPE_H

#include <sys/socket.h>

typedef enum Scope
{
	SCOPE_SPECIAL, /* link-local, multicast, reserved, or no address at all */
	SCOPE_LOOPBACK,
	SCOPE_PRIVATE,
	SCOPE_PUBLIC
} Scope;

extern Scope scope_of_address(const struct sockaddr *address);
extern Scope scope_of_text(const char *address);

/* The least scope that a server of this scope may lead to. It is never SCOPE_SPECIAL. */
extern Scope scope_reach(Scope server);

#endif
