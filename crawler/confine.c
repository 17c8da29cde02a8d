/*
 * confine.c
 *		forage-confine: runs someone else's filter or protocol handler inside the sandbox.
 */
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "host.h"
#include "sandbox.h"

int
main(int argc, char **argv)
{
	if (argc != 3 || (strcmp(argv[1], "filter") != 0 && strcmp(argv[1], "handler") != 0))
	{
		fputs("usage: forage-confine filter|handler PROGRAM\n", stderr);
		return 2;
	}

	bool is_filter = strcmp(argv[1], "filter") == 0;

	sandbox_begin(SANDBOX_FILES | SANDBOX_PROGRAMS |
				  (is_filter ? SANDBOX_FILTERING : SANDBOX_NETWORK | SANDBOX_ANY_PORT));
	sandbox_allow_system();
	sandbox_allow_path(argv[2]);
	sandbox_enter();
	execv(argv[2], argv + 2);
	host_fail("could not be run", strerror(errno));
}
