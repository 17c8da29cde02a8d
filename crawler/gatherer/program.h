/*
 * program.h
 *		A protocol handler or a filter, as the processes that run it.
 */
#ifndef FORAGE_PROGRAM_H
#define FORAGE_PROGRAM_H

#include "gatherer/station.h"

/* In the name of a command, it follows the path and each argument. */
#define ARGUMENT_END '\x1f'

typedef struct Program
{
	struct Program *next; /* in its owner's list */
	char *name;			  /* as the tables have it */
	char **arguments;	  /* the command */
	Bytes setup;		  /* the first frame */
	int count;			  /* of stations */
	Station stations[];	  /* each starts when it first has a job, and yields unless told not to */
} Program;

/* The settings have "handler" and "filter" fields, each a key, a space and a program. */
extern Slice program_for(Slice settings, const char *table, Slice key);

/* "setup" is the fields of the first frame. "directory" is where our own programs are. */
extern Program *program_create(Slice name, bool is_filter, const char *directory, Slice setup,
							   int count);

/* The rest take a list. */
extern Program *programs_find(Program *programs, Slice name);
extern void programs_receive(Program *programs, bool listen, int64_t now);
extern void programs_send(Program *programs, int64_t now);
extern void programs_watch(const Program *programs, bool listen, Bytes *entries);
extern void programs_withdraw(Program *programs, const void *owner, void (*discard)(Job *));
extern void programs_destroy(Program *programs);

/* Of a program's first "count" stations, the first of those that have least to do. */
extern Station *program_idlest(Program *program, int count);

#endif
