/*
 * host.h
 *		A protocol host's or filter's end of the pipes.
 *
 * A host ends, quietly, when the gatherer closes its input or stops reading its output.
 */
#ifndef FORAGE_HOST_H
#define FORAGE_HOST_H

#include "pipe.h"

/* Replies are gathered here until host_flush(). */
extern Bytes host_output;

/* Waits for the setup frame and returns its fields, which stay valid. */
extern Slice host_setup(void);

/* Tells the gatherer that setting up went well. */
extern void host_ready(void);

/* Takes a request that has already arrived. It is valid until the next host_read(). */
extern bool host_take(Field *request);

/* Waits for more input. */
extern void host_read(void);

/* Waits for the next request, having flushed the replies if it must wait. */
extern Field host_request(void);

extern void host_flush(void);

/* Opens the reply to a request, to be closed with field_end(). */
extern size_t host_begin_result(Slice id, const char *outcome);

/* Adds a URL for the crawl to follow. */
extern void host_put_entry(Slice url);

/* Gives the gatherer the reason why this program cannot go on, and exits. */
extern _Noreturn void host_fail(const char *what, const char *why);

#endif
