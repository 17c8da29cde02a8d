/*
 * loop.h
 *		The gatherer's loop: claim from the queue, drive the pipelines, submit what comes out.
 *
 * It knows the database only as something that runs SQL, so it can serve over SPI or libpq. Any
 * number may run at once.
 */
#ifndef FORAGE_LOOP_H
#define FORAGE_LOOP_H

#include "pipe.h"

typedef struct Surroundings
{
	/*
	 * Runs one statement in a transaction of its own, with "parameter", if present, as the bytea
	 * $1. Adds a "row" frame for each row, with a field for each column that is not NULL, in UTF-8.
	 * Does not return on an error.
	 */
	void (*query)(const char *sql, Slice parameter, Bytes *rows);

	/* Called often, and at least after each batch. False ends the loop. */
	bool (*proceed)(void);

	const char *program_directory; /* where our own hosts are */
	Slice private_files;		   /* "private" fields: paths that are never crawled */
} Surroundings;

/* Gathers until no crawl is running or due. SIGPIPE must be ignored. */
extern void gatherer_loop(const Surroundings *surroundings);

/* Stops the children and frees the memory of a loop that an error has cut short. */
extern void gatherer_loop_cleanup(void);

#endif
