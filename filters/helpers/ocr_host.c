/*
 * ocr_host.c
 *		forage-ocr: gives each image to the tesseract command, which need not be installed.
 */
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "helper_host.h"
#include "sandbox.h"

#define NOT_INSTALLED 127
#define READ_BYTES 65536

static _Noreturn void
run_tesseract(int input, int output, char *languages, const struct itimerval *timer)
{
	/* Its threads only slow it where filters already fill the cores. */
	char *environment[] = {"OMP_THREAD_LIMIT=1", NULL};
	char *arguments[] = {"tesseract", "stdin", "stdout", "-l", languages, NULL};

	dup2(input, STDIN_FILENO);
	dup2(output, STDOUT_FILENO);
	closefrom(STDERR_FILENO + 1);
	setitimer(ITIMER_REAL, timer, NULL);
	execve("/usr/local/bin/tesseract", arguments, environment);
	execve("/usr/bin/tesseract", arguments, environment);
	_exit(NOT_INSTALLED);
}

/* It reads all of the image before it writes, so the pipes cannot both be full. */
static void
exchange(int input, int output, Slice image)
{
	size_t begun = field_begin(&host_output, "text");
	ssize_t count;

	while (image.length > 0 && (count = write(input, image.data, image.length)) > 0)
		image = slice_after(image, count);
	close(input);
	while ((count = read(output, bytes_reserve(&host_output, READ_BYTES), READ_BYTES)) > 0)
		host_output.length += count;
	close(output);
	field_end(&host_output, begun);
}

static void
recognize(Slice request, Slice image)
{
	char *languages = slice_copy(field_get(request, "languages"));
	struct itimerval timer;
	int input[2];
	int output[2];
	int status;
	pid_t child;

	/* The command takes over the timer, so it does not outlive the request. */
	setitimer(ITIMER_REAL, &(struct itimerval){{0}}, &timer);
	if (pipe(input) != 0 || pipe(output) != 0 || (child = fork()) < 0)
		host_fail("could not start Tesseract", strerror(errno));
	if (child == 0)
		run_tesseract(input[0], output[1], languages, &timer);
	close(input[0]);
	close(output[1]);
	exchange(input[1], output[0], image);
	waitpid(child, &status, 0);
	if (WIFEXITED(status) && WEXITSTATUS(status) == NOT_INSTALLED)
		field_put(&host_output, "failed", slice_of("OCR is on, but Tesseract is not installed"));
	else if (status != 0)
		field_printf(&host_output, "failed",
					 "Tesseract failed on it, or lacks the languages \"%s\"", languages);
	free(languages);
}

int
main(void)
{
	signal(SIGPIPE, SIG_IGN);
	sandbox_begin(SANDBOX_FILTERING | SANDBOX_FILES | SANDBOX_PROGRAMS);
	sandbox_allow_system();
	sandbox_enter();
	helper_serve(recognize);
}
