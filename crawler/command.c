/*
 * command.c
 *		Runs a command once for each document.
 *
 * Its input and outputs are files in memory and not pipes, because many converters must seek. This
 * process only copies their bytes.
 */
#include "command.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "host.h"
#include "sandbox.h"

#define MAX_CHARACTERS 10000000
#define MAX_OUTPUT_BYTES (4 * MAX_CHARACTERS + 1)
#define MAX_COMPLAINT_BYTES 500
#define STREAMS 3

static int
memory_file(Slice content)
{
	int file = memfd_create("forage", MFD_CLOEXEC);

	for (size_t done = 0; file >= 0 && done < content.length;)
	{
		ssize_t count = pwrite(file, content.data + done, content.length - done, (off_t) done);

		if (count < 0)
			host_fail("could not pass a document on", strerror(errno));
		done += count;
	}
	if (file < 0)
		host_fail("could not make a file in memory", strerror(errno));
	return file;
}

static Bytes
read_start(int file, size_t most)
{
	const size_t step = 65536;
	Bytes bytes = {0};
	ssize_t count;

	while (bytes.length < most &&
		   (count = pread(file, bytes_reserve(&bytes, step), step, (off_t) bytes.length)) > 0)
		bytes.length += count;
	if (bytes.length > most)
		bytes.length = most;
	return bytes;
}

static _Noreturn void
become(char *const *command, const int *streams)
{
	const struct rlimit output = {MAX_OUTPUT_BYTES, MAX_OUTPUT_BYTES};

	prctl(PR_SET_PDEATHSIG, SIGKILL);
	signal(SIGPIPE, SIG_DFL);
	signal(SIGXFSZ, SIG_DFL);
	setrlimit(RLIMIT_FSIZE, &output);
	sandbox_enter();
	for (int i = 0; i < STREAMS; i++)
		dup2(streams[i], i);
	execv(command[0], command);
	dprintf(STDERR_FILENO, "%s\n", strerror(errno));
	_exit(127);
}

/* Returns whether any text was left out. */
static bool
put_text(int file)
{
	Bytes text = read_start(file, MAX_OUTPUT_BYTES);
	size_t characters = 0;
	size_t end = 0;

	while (end < text.length && (characters += (text.data[end] & 0xC0) != 0x80) <= MAX_CHARACTERS)
		end++;

	bool is_cut = end < text.length || end == MAX_OUTPUT_BYTES;

	text.length = end;
	field_put(&host_output, "text", slice_trim(bytes_slice(&text)));
	bytes_free(&text);
	return is_cut;
}

static void
put_failure(const char *program, int status, int complaints)
{
	Bytes said = read_start(complaints, MAX_COMPLAINT_BYTES);
	Slice complaint = slice_trim(bytes_slice(&said));
	size_t begun = field_begin(&host_output, "partial");

	if (WIFSIGNALED(status))
		bytes_printf(&host_output, "the filter %s crashed: %s", program,
					 strsignal(WTERMSIG(status)));
	else
		bytes_printf(&host_output, "the filter %s exited with status %d", program,
					 WEXITSTATUS(status));
	if (complaint.length > 0)
		bytes_printf(&host_output, ": %.*s", (int) complaint.length, complaint.data);
	field_end(&host_output, begun);
	bytes_free(&said);
}

static void
filter(char *const *command, Slice request)
{
	int streams[STREAMS] = {memory_file(field_get(request, "content")), memory_file((Slice){0}),
							memory_file((Slice){0})};
	pid_t child = fork();
	int status;

	if (child == 0)
		become(command, streams);
	if (child < 0 || waitpid(child, &status, 0) < 0)
		host_fail("could not be run", strerror(errno));

	size_t begun = host_begin_result(field_get(request, "id"), "text");

	if (put_text(streams[STDOUT_FILENO]))
		field_printf(&host_output, "partial", "it is over the limit of %d characters",
					 MAX_CHARACTERS);
	else if (status != 0)
		put_failure(command[0], status, streams[STDERR_FILENO]);
	field_end(&host_output, begun);
	for (int i = 0; i < STREAMS; i++)
		close(streams[i]);
}

void
command_serve(char *const *command)
{
	if (access(command[0], X_OK) != 0)
		host_fail("could not be run", strerror(errno));
	setenv("LANG", "C.UTF-8", 1);
	host_setup();
	host_ready();
	for (;;)
	{
		filter(command, host_request().value);
		host_flush();
	}
}
