/*
 * watcher.h
 *		A protocol handler that reports a source's changes as they happen.
 */
#ifndef FORAGE_WATCHER_H
#define FORAGE_WATCHER_H

#include "gatherer/program.h"

typedef struct Watcher
{
	Program *program;
	Child child;   /* not running once it has failed, which is then its last report */
	Bytes reports; /* "result" frames for forage.note_changes(); the owner empties it */
} Watcher;

/* "settings" is what forage.lane_settings() returns, as fields. */
extern void watcher_open(Watcher *watcher, Slice settings, const char *program_directory);
extern void watcher_close(Watcher *watcher);

/* Does all that can be done without waiting. */
extern void watcher_advance(Watcher *watcher);
extern void watcher_watch(const Watcher *watcher, Bytes *entries);

#endif
