/*
 * loop.h
 *		The gatherer's loop: have lanes assigned, and serve them and their children.
 *
 * It can run over SPI or libpq, and any number may run at once.
 */
#ifndef FORAGE_LOOP_H
#define FORAGE_LOOP_H

#include "gatherer/database.h"

typedef enum Prompt
{
	PROMPT_GO_ON,
	PROMPT_LOOK, /* something has changed in the database */
	PROMPT_STOP
} Prompt;

typedef struct Surroundings
{
	QueryRunner query;
	Prompt (*prompt)(void); /* called often, and at least after each batch */

	const char *name;			   /* for forage.gatherers and site hit rules; without quotes */
	bool may_watch;				   /* it stays for long enough to watch sources */
	const char *program_directory; /* where our own programs are */
	Slice private_files;		   /* "private" fields: paths that are never crawled */
	Slice volumes;				   /* "volume" fields: paths at which the database grows */
} Surroundings;

/* Gathers until nothing is due. SIGPIPE must be ignored. */
extern void gatherer_loop(const Surroundings *surroundings);

/* Stops the children and frees the memory of a loop that an error has cut short. */
extern void gatherer_loop_cleanup(void);

#endif
