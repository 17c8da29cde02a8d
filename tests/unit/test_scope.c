/*
 * test_scope.c
 *		Addresses fall in the right scopes, at the edges of each range and in every disguise.
 */
#include "postgres.h"

#include <netdb.h>

#include "protocols/http_scope.h"
#include "shim.h"

static const char *const addresses[] = {
	[SCOPE_SPECIAL] = "0.0.0.0 0.255.255.255 169.254.0.0 169.254.255.255 192.0.0.255 224.0.0.1 "
					  "255.255.255.255 :: fe80::1 febf::1 ff02::1 ::ffff:169.254.1.1 ::10.0.0.1 "
					  "64:ff9b::169.254.1.1 64:ff9b:1::1 2001::1 2002:a9fe:101::",
	[SCOPE_LOOPBACK] = "127.0.0.0 127.255.255.255 ::1 ::ffff:127.0.0.1 2002:7f00:1::",
	[SCOPE_PRIVATE] = "10.0.0.0 10.255.255.255 100.64.0.0 100.127.255.255 172.16.0.0 "
					  "172.31.255.255 192.168.0.0 192.168.255.255 198.18.0.0 198.19.255.255 fc00:: "
					  "fdff::1 fec0::1 ::ffff:10.0.0.1 64:ff9b::192.168.0.1",
	[SCOPE_PUBLIC] =
		"1.0.0.0 9.255.255.255 11.0.0.0 100.63.255.255 100.128.0.0 126.255.255.255 "
		"128.0.0.0 169.253.255.255 169.255.0.0 172.15.255.255 172.32.0.0 192.167.255.255 "
		"192.169.0.0 223.255.255.255 2001:db8::1 3fff::1 ::ffff:192.0.2.1 2002:c000:201::"};

int
main(void)
{
	for (Scope scope = SCOPE_SPECIAL; scope <= SCOPE_PUBLIC; scope++)
	{
		char *rest = pstrdup(addresses[scope]);

		for (const char *text; (text = strsep(&rest, " ")) != NULL;)
		{
			struct addrinfo *parsed;

			if (getaddrinfo(text, NULL, &(struct addrinfo){.ai_flags = AI_NUMERICHOST}, &parsed) !=
				0)
				elog(ERROR, "%s is no address", text);
			ok(scope_of_text(text) == scope && scope_of_address(parsed->ai_addr) == scope,
			   "%s has scope %d", text, scope);
			freeaddrinfo(parsed);
		}
		ok(scope_reach(scope) > SCOPE_SPECIAL, "scope %d leads to no link-local address", scope);
	}
	ok(scope_reach(SCOPE_PUBLIC) == SCOPE_PUBLIC, "a public host leads only to public ones");
	ok(scope_reach(SCOPE_PRIVATE) > SCOPE_LOOPBACK, "a private one does not lead to loopback");
	ok(scope_of_text("") == SCOPE_SPECIAL, "what is no address is out of every reach");
	return done_testing();
}
