/*
 * filters.h
 *		A pool of filter processes, which takes each document to the program that reads its type.
 *
 * All the lanes of a gatherer share one. Nothing here blocks.
 */
#ifndef FORAGE_FILTERS_H
#define FORAGE_FILTERS_H

#include "gatherer/program.h"

typedef struct Filters Filters;

typedef enum Haste
{
	HASTE_THROTTLED, /* it goes to one process only */
	HASTE_NORMAL,
	HASTE_URGENT /* it has a process of its own, should the others be busy */
} Haste;

/* A document on its way through the pool. */
typedef struct Reading
{
	/* The caller's to set: the job's "filter" request, patience, owner and "failed", and these */
	Job job;
	Haste haste;
	bool is_head; /* the request has only the start of the document */

	/* The reply has the outcome "other" if nothing read the document. */
	void (*done)(struct Reading *reading, Slice reply);

	Filters *filters;
	bool is_passed_on; /* from the first filter to another */
	Bytes type;		   /* the media type, once it is known; the caller frees it */
} Reading;

/* "settings" is what forage.filter_settings() returns, as fields. Processes start when needed. */
extern Filters *filters_create(Slice settings, const char *program_directory);
extern bool filters_have_settings(const Filters *filters, Slice settings);

/* Any readings still under way are forgotten. */
extern void filters_destroy(Filters *filters);

extern void filters_add(Filters *filters, Reading *reading);

/* Does some program read this media type? */
extern bool filters_read_type(const Filters *filters, Slice type);

/* The list of its programs, to be served as program.h describes. It grows as they are needed. */
extern Program *filters_programs(const Filters *filters);

#endif
