/*
 * shim.h
 *		What a test program needs in place of a server: memory contexts, errors, TAP and chance.
 *
 * Each allocation is one malloc, so the sanitizers see overruns. CurrentMemoryContext is ready at
 * start. An error that nothing catches ends the program.
 */
#ifndef FORAGE_SHIM_H
#define FORAGE_SHIM_H

#include "utils/memutils.h"

typedef struct ShimError
{
	int code;
	char message[512];
	char detail[512];
	char hint[512];
} ShimError;

extern ShimError shim_error; /* the latest */

/* Runs a function in a new context, and then deletes that. False if it raised an error. */
extern bool shim_try(void (*function)(void *), void *argument);

/* Bytes that all contexts hold now, and the most since the caller last zeroed that. */
extern Size shim_allocated;
extern Size shim_peak;

/* Prints the result of one test, and returns it. */
extern bool ok(bool passed, const char *name, ...) pg_attribute_printf(2, 3);
extern bool is_string(const char *got, const char *expected, const char *name);
extern void diag(const char *format, ...) pg_attribute_printf(1, 2);

/* Prints the plan. Returns the program's exit status. */
extern int done_testing(void);

/* The same on every run, unless the environment sets FORAGE_SEED. */
extern uint64 random_next(void);
extern uint32 random_below(uint32 limit);

#define random_item(array) ((array)[random_below(lengthof(array))])

#endif
