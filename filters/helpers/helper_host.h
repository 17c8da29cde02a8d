/*
 * helper_host.h
 *		A helper's end of the pipes from forage-filter.
 */
#ifndef FORAGE_HELPER_HOST_H
#define FORAGE_HELPER_HOST_H

#include "host.h"

/* Has "answer" add frames to host_output for each request. The program dies when time is up. */
extern _Noreturn void helper_serve(void (*answer)(Slice request, Slice content));

/* Sends the frames so far, which must be whole. */
extern void helper_flush(void);

#endif
