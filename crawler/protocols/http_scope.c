/*
 * http_scope.c
 *		Sorts IP addresses by the special-purpose ranges of RFC 6890.
 */
#include "http_scope.h"

#include <arpa/inet.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

typedef struct Range
{
	uint8_t prefix[16];
	int bits;
	Scope scope;
	int inner; /* where an IPv4 address is embedded, whose scope it then has; or 0 */
} Range;

/* The first that fits decides. The last fits all. */
static const Range ranges4[] = {
	{{0}, 8, SCOPE_SPECIAL},		  {{10}, 8, SCOPE_PRIVATE},
	{{100, 64}, 10, SCOPE_PRIVATE},	  {{127}, 8, SCOPE_LOOPBACK},
	{{169, 254}, 16, SCOPE_SPECIAL},  {{172, 16}, 12, SCOPE_PRIVATE},
	{{192, 0, 0}, 24, SCOPE_SPECIAL}, {{192, 168}, 16, SCOPE_PRIVATE},
	{{198, 18}, 15, SCOPE_PRIVATE},	  {{224}, 3, SCOPE_SPECIAL},
	{{0}, 0, SCOPE_PUBLIC},
};

static const Range ranges6[] = {
	{{[15] = 1}, 128, SCOPE_LOOPBACK},
	{{[10] = 0xff, 0xff}, 96, .inner = 12},	  /* mapped */
	{{0, 0x64, 0xff, 0x9b}, 96, .inner = 12}, /* NAT64 */
	{{0x20, 0x02}, 16, .inner = 2},			  /* 6to4 */
	{{0x20, 0x01, 0, 0}, 32, SCOPE_SPECIAL},  /* Teredo */
	{{0x20}, 3, SCOPE_PUBLIC},
	{{0xfc}, 7, SCOPE_PRIVATE},
	{{0xfe, 0xc0}, 10, SCOPE_PRIVATE},
	{{0}, 0, SCOPE_SPECIAL},
};

static bool
fits(const Range *range, const uint8_t *address)
{
	int whole = range->bits / 8;
	int rest = range->bits % 8;

	return memcmp(address, range->prefix, whole) == 0 &&
		   (rest == 0 || (address[whole] ^ range->prefix[whole]) >> (8 - rest) == 0);
}

static Scope
scope_in(const Range *range, const uint8_t *address)
{
	while (!fits(range, address))
		range++;
	return range->inner > 0 ? scope_in(ranges4, address + range->inner) : range->scope;
}

Scope
scope_of_address(const struct sockaddr *address)
{
	if (address->sa_family == AF_INET)
		return scope_in(ranges4,
						(const uint8_t *) &((const struct sockaddr_in *) address)->sin_addr);
	if (address->sa_family == AF_INET6)
		return scope_in(ranges6, ((const struct sockaddr_in6 *) address)->sin6_addr.s6_addr);
	return SCOPE_SPECIAL;
}

Scope
scope_of_text(const char *address)
{
	uint8_t bytes[16];

	if (inet_pton(AF_INET, address, bytes) == 1)
		return scope_in(ranges4, bytes);
	return inet_pton(AF_INET6, address, bytes) == 1 ? scope_in(ranges6, bytes) : SCOPE_SPECIAL;
}

Scope
scope_reach(Scope server)
{
	return server == SCOPE_SPECIAL ? SCOPE_PRIVATE : server;
}
