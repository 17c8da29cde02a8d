/*
 * host.c
 *		Reads requests from standard input and writes replies to standard output.
 */
#include "host.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#define READ_SIZE ((size_t) 256 * 1024)

Bytes host_output;

static Bytes input;
static size_t input_taken;

void
pipe_out_of_memory(void)
{
	static const char frame[] = "error 17\nran out of memory\n";

	_exit(write(STDOUT_FILENO, frame, sizeof(frame) - 1) < 0 ? 2 : 1);
}

void
host_fail(const char *what, const char *why)
{
	host_output.length = 0;
	field_printf(&host_output, "error", "%s: %s", what, why);
	host_flush();
	_exit(1);
}

void
host_flush(void)
{
	for (size_t written = 0; written < host_output.length;)
	{
		ssize_t count =
			write(STDOUT_FILENO, host_output.data + written, host_output.length - written);

		if (count < 0 && errno != EINTR)
			_exit(0);
		if (count > 0)
			written += count;
	}
	host_output.length = 0;
	if (host_output.capacity > 16 * READ_SIZE)
		bytes_free(&host_output);
}

void
host_read(void)
{
	bytes_drop(&input, input_taken);
	input_taken = 0;
	if (input.length == 0 && input.capacity > 16 * READ_SIZE)
		bytes_free(&input);

	ssize_t count = read(STDIN_FILENO, bytes_reserve(&input, READ_SIZE), READ_SIZE);

	if (count == 0 || (count < 0 && errno != EINTR))
		_exit(0);
	if (count > 0)
		input.length += count;
}

bool
host_take(Field *request)
{
	Slice rest = slice_after(bytes_slice(&input), input_taken);
	FieldStatus status = field_read(&rest, request);

	if (status == FIELD_MALFORMED)
		host_fail("could not read a request", "it is not a frame");
	input_taken = input.length - rest.length;
	return status == FIELD_OK;
}

Field
host_request(void)
{
	Field request;

	while (!host_take(&request))
	{
		host_flush();
		host_read();
	}
	return request;
}

Slice
host_setup(void)
{
	static Bytes setup;
	Field request = host_request();

	if (!slice_is(request.name, "setup"))
		host_fail("could not start", "the first frame is not \"setup\"");
	bytes_add(&setup, request.value);
	return bytes_slice(&setup);
}

void
host_ready(void)
{
	field_put_flag(&host_output, "ready");
	host_flush();
}

size_t
host_begin_result(Slice id, const char *outcome)
{
	size_t begun = field_begin(&host_output, "result");

	field_put(&host_output, "id", id);
	field_put(&host_output, "outcome", slice_of(outcome));
	return begun;
}

void
host_put_entry(Slice url)
{
	size_t begun = field_begin(&host_output, "entry");

	field_put(&host_output, "url", url);
	field_end(&host_output, begun);
}
