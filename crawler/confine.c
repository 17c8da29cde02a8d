/*
 * confine.c
 *		forage-confine: runs someone else's filter, command or protocol handler inside the sandbox.
 */
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "command.h"
#include "host.h"
#include "sandbox.h"

/* The program, and such arguments as the script that it interprets. No folder is opened so. */
static void
allow_named_files(char *const *command)
{
	struct stat status;

	for (; *command != NULL; command++)
		if (**command == '/' && stat(*command, &status) == 0 && S_ISREG(status.st_mode))
			sandbox_allow_path(*command);
}

int
main(int argc, char **argv)
{
	Slice kind = slice_of(argc >= 3 ? argv[1] : "");

	if (!slice_among(kind, NAMES("filter", "command", "handler")))
	{
		fputs("usage: forage-confine filter|command|handler PROGRAM [ARGUMENT...]\n", stderr);
		return 2;
	}
	sandbox_begin(
		SANDBOX_FILES | SANDBOX_PROGRAMS |
		(slice_is(kind, "handler") ? SANDBOX_NETWORK | SANDBOX_ANY_PORT : SANDBOX_FILTERING));
	sandbox_allow_system();
	allow_named_files(argv + 2);
	if (slice_is(kind, "command"))
		command_serve(argv + 2);
	sandbox_enter();
	execv(argv[2], argv + 2);
	host_fail("could not be run", strerror(errno));
}
