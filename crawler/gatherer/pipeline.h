/*
 * pipeline.h
 *		Takes the URLs of one crawl through its protocol hosts and filters.
 *
 * Every URL that goes in comes out as exactly one "result" frame, whatever the children do. Times
 * are milliseconds on any clock, which should stand still while the children cannot be served.
 */
#ifndef FORAGE_PIPELINE_H
#define FORAGE_PIPELINE_H

#include <poll.h>

#include "pipe.h"

typedef struct Pipeline Pipeline;

/* "settings" is what forage.crawl_settings() returns, as fields. Children start when needed. */
extern Pipeline *pipeline_create(Slice settings, const char *program_directory);
extern void pipeline_destroy(Pipeline *pipeline);

/* Takes on a queue entry, which has "id", "url" and perhaps "stamp". */
extern void pipeline_add(Pipeline *pipeline, Slice entry, int64_t now);

/* Adds a struct pollfd for each pipe that is worth waiting on. */
extern void pipeline_watch(const Pipeline *pipeline, Bytes *entries);

/* Does all that can be done without waiting. */
extern void pipeline_advance(Pipeline *pipeline, int64_t now);

/* The number of URLs that are in and have not come out. */
extern size_t pipeline_load(const Pipeline *pipeline);

/* What has come out. The caller empties it. */
extern Bytes *pipeline_results(Pipeline *pipeline);

#endif
