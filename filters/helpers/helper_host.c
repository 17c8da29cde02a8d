/*
 * helper_host.c
 *		Answers forage-filter's requests, each within the time that it gives.
 */
#include "helper_host.h"

#include <signal.h>
#include <sys/time.h>

/* So that forage-filter's own clock has run out by then. */
#define GRACE_MILLISECONDS 20

void
helper_flush(void)
{
	sigset_t alarm;

	/* Half a frame would spoil the pipe for the next process. */
	sigemptyset(&alarm);
	sigaddset(&alarm, SIGALRM);
	sigprocmask(SIG_BLOCK, &alarm, NULL);
	host_flush();
	sigprocmask(SIG_UNBLOCK, &alarm, NULL);
}

static void
die_after(int64_t milliseconds)
{
	struct itimerval timer = {.it_value = {milliseconds / 1000, milliseconds % 1000 * 1000}};

	setitimer(ITIMER_REAL, &timer, NULL);
}

void
helper_serve(void (*answer)(Slice request, Slice content))
{
	for (;;)
	{
		Slice request = host_request().value;
		int64_t timeout = slice_number(field_get(request, "timeout"));

		field_put(&host_output, "begin", field_get(request, "id"));
		host_flush();
		die_after(timeout > 0 ? timeout + GRACE_MILLISECONDS : 0);
		answer(request, field_get(request, "content"));
		die_after(0);
		field_put_flag(&host_output, "end");
		host_flush();
	}
}
