/*
 * pipe_frames.c
 *		Fuzzes the reader of fields, and holds the writer against it.
 */
#include <stdlib.h>
#include <string.h>

#include "pipe.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

void
pipe_out_of_memory(void)
{
	abort();
}

static void
check_written_again(Field field)
{
	char *name = slice_copy(field.name);
	Bytes written = {0};

	field_put(&written, name, field.value);

	Slice value = field_get(bytes_slice(&written), name);

	if (!fields_are_whole(bytes_slice(&written)) || value.length != field.value.length ||
		memcmp(value.data, field.value.data, value.length) != 0)
		abort();

	/* A frame that has not all arrived must never look whole or broken. */
	for (size_t length = 0; length < written.length && length < 64; length++)
		if (field_read(&(Slice){written.data, length}, &field) != FIELD_INCOMPLETE)
			abort();
	bytes_free(&written);
	free(name);
}

static void
read_fields(Slice rest, int depth)
{
	Bytes copied = {0};
	Field field;

	fields_copy(&copied, rest, NAMES("id", "text"));
	if (!fields_are_whole(bytes_slice(&copied)))
		abort();
	bytes_free(&copied);
	while (field_read(&rest, &field) == FIELD_OK)
	{
		check_written_again(field);
		slice_number(slice_trim(field.value));
		slice_extension(field.value);
		if (depth < 3)
			read_fields(field.value, depth + 1);
	}
}

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	read_fields((Slice){(const char *) data, size}, 0);
	return 0;
}
