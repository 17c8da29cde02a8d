/*
 * file_watch.h
 *		Reports changes under file:// addresses as they happen.
 */
#ifndef FORAGE_FILE_WATCH_H
#define FORAGE_FILE_WATCH_H

#include "pipe.h"

/* Call it after walk_setup(). It enters the sandbox, and ends with an error if it cannot go on. */
extern _Noreturn void watch_folders(Slice setup);

#endif
