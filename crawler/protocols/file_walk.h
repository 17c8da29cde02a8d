/*
 * file_walk.h
 *		Finds a path under the start addresses, and who may get that far.
 *
 * A start address may be a symbolic link. Below it none is followed, and the server's own
 * files and the kernel's file systems are never entered.
 */
#ifndef FORAGE_FILE_WALK_H
#define FORAGE_FILE_WALK_H

#include <sys/stat.h>

#include "pipe.h"

/* Causes of our own, beside the values of errno. */
#define WALK_OUTSIDE (-1) /* not under a start address */
#define WALK_PRIVATE (-2) /* the server's own */
#define WALK_KERNEL (-3)  /* on /proc, /sys and the like */
#define WALK_CUT_OFF (-4) /* its start address has gone, or is no longer what it was at setup */

typedef struct Place
{
	int fd;				 /* opened with O_PATH, which has no effect on a device or FIFO */
	struct stat status;	 /* of that */
	Bytes acls;			 /* "acl" fields: the folders above it, and itself if it is one */
	const char *foreign; /* the kind of mount, if its modes are not the real permissions */
	bool is_remote;		 /* its files can change without this machine's knowing */
	bool is_start;		 /* it is a start address */
} Place;

/* The path of a file:// URL, with no empty segment. False if there is none, or if it has "..". */
extern bool walk_path_of(Slice url, Bytes *path);

/* Adds the file:// URL of such a path. */
extern void walk_add_url(Bytes *url, Slice path);

/* Resolves the addresses in the setup frame and allows them in the sandbox. */
extern void walk_setup(Slice setup);

/* Returns 0, or the cause. The place must be closed either way. */
extern int walk_to(Slice path, Place *place);
extern void place_close(Place *place);

/* Closes the folders that were kept open, so that the next walk sees them as they then are. */
extern void walk_forget(void);

#endif
