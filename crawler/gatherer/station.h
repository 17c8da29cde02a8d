/*
 * station.h
 *		A child program with the jobs that wait for its replies.
 *
 * The program is started for the first job. If it dies or falls silent, its oldest job takes the
 * blame and a new process gets the rest.
 */
#ifndef FORAGE_STATION_H
#define FORAGE_STATION_H

#include "gatherer/child.h"

typedef struct Station Station;

typedef struct Job
{
	struct Job *next;
	int64_t id;		  /* of the queue entry */
	Bytes entry;	  /* its fields */
	Bytes request;	  /* the frame that awaits a reply */
	Bytes result;	  /* the fields gathered so far */
	Station *handler; /* the one that fetches it */
	bool fetched;	  /* that has replied */
	bool may_be_head; /* with only the start of the document, or may yet */
} Job;

struct Station
{
	/* The owner's to set */
	char *arguments[4]; /* the command; from malloc */
	const char *name;	/* of the program, for messages */
	Bytes setup;		/* the first frame */
	int64_t patience;	/* how long it may be silent while jobs wait */
	void *owner;		/* for the callbacks to use */

	/* One of these is called for each job, which then belongs to the owner again. */
	void (*replied)(Station *station, Job *job, Slice reply);
	void (*failed)(Station *station, Job *job, const char *cause, bool to_blame);

	Child child;
	bool ready; /* it has accepted the setup */
	Job *first; /* oldest first */
	Job *last;
	size_t backlog;	  /* bytes in their requests */
	int64_t heard_at; /* when it last replied or had nothing to do */
	Bytes broken;	  /* why it cannot be started, if so */
};

/* The job's request goes out with station_send(). */
extern void station_add(Station *station, Job *job, int64_t now);
extern void station_send(Station *station, int64_t now);

/* Takes replies, or unless "listen", leaves them in the pipe and excuses the silence. */
extern void station_receive(Station *station, bool listen, int64_t now);

/* Stops the program and frees all that the station holds, with its jobs. */
extern void station_close(Station *station);
extern void job_free(Job *job);

#endif
