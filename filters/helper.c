/*
 * helper.c
 *		Starts helpers, and talks to them.
 *
 * forage-filter can start no program once it is confined. So it first forks a keeper for each
 * helper, which never reads a document: it waits until a request is in the pipe, starts the
 * program, and does so again whenever that dies of a signal.
 */
#include "helper.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "extraction.h"
#include "host.h"

#define READ_BYTES ((size_t) 256 * 1024)

static _Noreturn void
keep(const char *program)
{
	char *self = g_file_read_link("/proc/self/exe", NULL);
	char *path = g_build_filename(g_path_get_dirname(self ? self : "/"), program, NULL);

	/* poppler allocates for every token, and the C library keeps few freed blocks at hand. */
	char *environment[] = {
		"GLIBC_TUNABLES=glibc.malloc.tcache_count=2000:glibc.malloc.top_pad=4194304", NULL};
	struct pollfd input = {STDIN_FILENO, POLLIN};
	int status;

	prctl(PR_SET_PDEATHSIG, SIGKILL);
	while (poll(&input, 1, -1) > 0 && (input.revents & POLLHUP) == 0)
	{
		pid_t child = fork();

		if (child == 0)
			execle(path, path, NULL, environment);
		if (child <= 0)
			host_fail(path, strerror(errno));
		if (waitpid(child, &status, 0) < 0 || !WIFSIGNALED(status))
			break;
		field_printf(&host_output, "crashed", "%s crashed: %s", program,
					 strsignal(WTERMSIG(status)));
		host_flush();
	}
	_exit(0);
}

void
helper_prepare(Helper *helper)
{
	int requests[2];
	int replies[2];
	pid_t keeper;

	if (pipe(requests) != 0 || pipe(replies) != 0 || (keeper = fork()) < 0)
		host_fail("could not start a helper", strerror(errno));
	if (keeper == 0)
	{
		dup2(requests[0], STDIN_FILENO);
		dup2(replies[1], STDOUT_FILENO);
		closefrom(STDERR_FILENO + 1);
		keep(helper->program);
	}
	signal(SIGPIPE, SIG_IGN);
	close(requests[0]);
	close(replies[1]);
	helper->requests = requests[1];
	helper->replies = replies[0];
}

static void
send_all(const Helper *helper, Slice bytes)
{
	while (bytes.length > 0)
	{
		ssize_t count = write(helper->requests, bytes.data, bytes.length);

		/* The answer says why. */
		if (count < 0 && errno != EINTR)
			return;
		bytes = slice_after(bytes, MAX(count, 0));
	}
}

/* The content is not copied into the frame, since it may be large. */
static void
send_request(const Helper *helper, const Document *document, Slice fields)
{
	Bytes inner = {0};
	Bytes start = {0};

	bytes_add(&inner, fields);
	field_printf(&inner, "id", "%" PRId64, helper->asked);
	field_printf(&inner, "timeout", "%" PRId64, extraction_time_left(document->extraction));
	bytes_printf(&inner, "content %zu\n", document->content.length);
	bytes_printf(&start, "filter %zu\n", inner.length + document->content.length + 1);
	bytes_add(&start, bytes_slice(&inner));
	send_all(helper, bytes_slice(&start));
	send_all(helper, document->content);
	send_all(helper, slice_of("\n\n"));
	bytes_free(&inner);
	bytes_free(&start);
}

/* Waits for a whole frame at the start of "input", and returns its size. */
static size_t
receive(const Helper *helper, Bytes *input, Field *frame)
{
	for (;;)
	{
		Slice rest = bytes_slice(input);
		FieldStatus status = field_read(&rest, frame);

		if (status == FIELD_OK && slice_is(frame->name, "error"))
			host_fail(helper->program, slice_copy(frame->value));
		if (status == FIELD_OK)
			return input->length - rest.length;
		if (status == FIELD_MALFORMED)
			host_fail(helper->program, "it broke the pipe protocol");

		ssize_t count = read(helper->replies, bytes_reserve(input, READ_BYTES), READ_BYTES);

		if (count == 0 || (count < 0 && errno != EINTR))
			host_fail(helper->program, "it could not be run");
		input->length += MAX(count, 0);
	}
}

void
helper_ask(Helper *helper, Document *document, Slice fields, FrameReader read, void *state)
{
	Bytes input = {0};
	Field frame;

	if (helper->requests == 0)
	{
		report(document, "%s is not running", helper->program);
		return;
	}
	helper->asked++;
	send_request(helper, document, fields);

	/* A helper may have died while it was idle, and no answer may go to another document. */
	for (bool has_begun = false; !has_begun;)
	{
		size_t size = receive(helper, &input, &frame);

		has_begun = slice_is(frame.name, "begin") && slice_number(frame.value) == helper->asked;
		bytes_drop(&input, size);
	}
	for (;;)
	{
		size_t size = receive(helper, &input, &frame);

		if (ONE_OF(frame.name, "end", "crashed"))
			break;
		read(state, frame);
		bytes_drop(&input, size);
	}

	/* A helper that has used up the time ends itself. */
	if (!text_is_full(document) && slice_is(frame.name, "crashed"))
		report(document, "%.*s", (int) MIN(frame.value.length, 200), frame.value.data);
	bytes_free(&input);
}
