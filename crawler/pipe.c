/*
 * pipe.c
 *		Reads and writes the fields of the pipe protocol.
 */
#include "pipe.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <time.h>

#define MAX_NAME_LENGTH 32
#define MAX_DIGITS 9
#define MAX_EXTENSION 10

void *
pipe_allocate(size_t size)
{
	void *memory = calloc(1, size);

	if (memory == NULL)
		pipe_out_of_memory();
	return memory;
}

char *
slice_copy(Slice slice)
{
	char *copy = pipe_allocate(slice.length + 1);

	if (slice.length > 0)
		memcpy(copy, slice.data, slice.length);
	return copy;
}

Slice
slice_of(const char *string)
{
	return (Slice){string, string ? strlen(string) : 0};
}

Slice
slice_after(Slice slice, size_t offset)
{
	return offset == 0 ? slice : (Slice){slice.data + offset, slice.length - offset};
}

bool
slice_is(Slice slice, const char *string)
{
	return slice.length == strlen(string) && slice_starts(slice, string);
}

bool
slice_starts(Slice slice, const char *prefix)
{
	size_t length = strlen(prefix);

	return slice.data != NULL && slice.length >= length && memcmp(slice.data, prefix, length) == 0;
}

bool
slice_among(Slice slice, const char *const *words)
{
	if (slice.length == 0)
		return false;
	for (; *words != NULL; words++)
		if ((**words | 0x20) == (slice.data[0] | 0x20) && strlen(*words) == slice.length &&
			strncasecmp(slice.data, *words, slice.length) == 0)
			return true;
	return false;
}

Slice
slice_trim(Slice slice)
{
	while (slice.length > 0 && (unsigned char) slice.data[0] <= ' ')
		slice = slice_after(slice, 1);
	while (slice.length > 0 && (unsigned char) slice.data[slice.length - 1] <= ' ')
		slice.length--;
	return slice;
}

bool
slice_split(Slice *rest, const char *separators, Slice *part)
{
	size_t length = 0;

	if (rest->length == 0)
		return false;
	while (length < rest->length &&
		   (rest->data[length] == '\0' || strchr(separators, rest->data[length]) == NULL))
		length++;
	*part = (Slice){rest->data, length};
	*rest = slice_after(*rest, length < rest->length ? length + 1 : length);
	return true;
}

Slice
slice_extension(Slice name)
{
	for (size_t length = 0; length <= MAX_EXTENSION && length + 1 < name.length; length++)
	{
		unsigned char c = name.data[name.length - length - 1];

		if (c == '.' && length > 0)
			return slice_after(name, name.length - length);
		if (c > 'z' || !isalnum(c))
			break;
	}
	return (Slice){0};
}

int64_t
slice_number(Slice slice)
{
	bool negative = slice_starts(slice, "-");
	int64_t number = 0;

	for (size_t i = negative; i < slice.length && i < 18; i++)
	{
		if (slice.data[i] < '0' || slice.data[i] > '9')
			break;
		number = number * 10 + (slice.data[i] - '0');
	}
	return negative ? -number : number;
}

uint64_t
slice_hash(uint64_t hash, Slice slice)
{
	/* FNV-1a */
	hash ^= UINT64_C(0xcbf29ce484222325);
	for (size_t i = 0; i < slice.length; i++)
		hash = (hash ^ (unsigned char) slice.data[i]) * UINT64_C(0x100000001b3);
	return hash;
}

char *
bytes_reserve(Bytes *bytes, size_t more)
{
	if (bytes->capacity - bytes->length <= more)
	{
		size_t capacity = bytes->length + more + bytes->capacity / 2 + 128;
		char *data = realloc(bytes->data, capacity);

		if (data == NULL)
			pipe_out_of_memory();
		bytes->data = data;
		bytes->capacity = capacity;
	}
	return bytes->data + bytes->length;
}

void
bytes_add(Bytes *bytes, Slice slice)
{
	if (slice.length == 0)
		return;
	memcpy(bytes_reserve(bytes, slice.length), slice.data, slice.length);
	bytes->length += slice.length;
}

void
bytes_add_char(Bytes *bytes, char c)
{
	*bytes_reserve(bytes, 1) = c;
	bytes->length++;
}

static void __attribute__((format(printf, 2, 0)))
add_formatted(Bytes *bytes, const char *format, va_list arguments)
{
	size_t room = 100;

	for (;;)
	{
		va_list copy;

		va_copy(copy, arguments);
		int length = vsnprintf(bytes_reserve(bytes, room), room + 1, format, copy);
		va_end(copy);

		if (length < 0)
			pipe_out_of_memory();
		if ((size_t) length <= room)
		{
			bytes->length += length;
			return;
		}
		room = length;
	}
}

void
bytes_printf(Bytes *bytes, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	add_formatted(bytes, format, arguments);
	va_end(arguments);
}

Slice
bytes_slice(const Bytes *bytes)
{
	return (Slice){bytes->data ? bytes->data : "", bytes->length};
}

const char *
bytes_string(Bytes *bytes)
{
	*bytes_reserve(bytes, 0) = '\0';
	return bytes->data;
}

void
bytes_drop(Bytes *bytes, size_t count)
{
	if (count == 0)
		return;
	bytes->length -= count;
	memmove(bytes->data, bytes->data + count, bytes->length);
}

void
bytes_free(Bytes *bytes)
{
	free(bytes->data);
	*bytes = (Bytes){0};
}

FieldStatus
field_read(Slice *rest, Field *field)
{
	const char *data = rest->data;
	size_t at = 0;
	size_t length = 0;

	while (at < rest->length && ((data[at] >= 'a' && data[at] <= 'z') || data[at] == '_'))
		if (++at > MAX_NAME_LENGTH)
			return FIELD_MALFORMED;
	if (at == rest->length)
		return FIELD_INCOMPLETE;
	if (at == 0 || data[at] != ' ')
		return FIELD_MALFORMED;
	field->name = (Slice){data, at++};

	size_t digits = at;

	for (; at < rest->length && data[at] >= '0' && data[at] <= '9'; at++)
	{
		length = length * 10 + (data[at] - '0');
		if (at - digits >= MAX_DIGITS || length > FIELD_MAX_LENGTH)
			return FIELD_MALFORMED;
	}
	if (at == rest->length)
		return FIELD_INCOMPLETE;
	if (at == digits || data[at++] != '\n')
		return FIELD_MALFORMED;
	if (rest->length - at <= length)
		return FIELD_INCOMPLETE;
	if (data[at + length] != '\n')
		return FIELD_MALFORMED;
	field->value = (Slice){data + at, length};
	*rest = slice_after(*rest, at + length + 1);
	return FIELD_OK;
}

bool
field_next(Slice *rest, const char *name, Slice *value)
{
	Field field;

	while (field_read(rest, &field) == FIELD_OK)
		if (field.name.data[0] == name[0] && slice_is(field.name, name))
		{
			*value = field.value;
			return true;
		}
	return false;
}

Slice
field_get(Slice fields, const char *name)
{
	Slice value = {0};

	field_next(&fields, name, &value);
	return value;
}

bool
field_has(Slice fields, const char *name)
{
	return field_get(fields, name).data != NULL;
}

void
fields_pick(Slice fields, const char *const *names, Slice *values)
{
	Field field;

	for (int i = 0; names[i] != NULL; i++)
		values[i] = (Slice){0};
	while (field_read(&fields, &field) == FIELD_OK)
		for (int i = 0; names[i] != NULL; i++)
			if (field.name.data[0] == names[i][0] && values[i].data == NULL &&
				slice_is(field.name, names[i]))
				values[i] = field.value;
}

bool
fields_are_whole(Slice fields)
{
	Field field;

	while (fields.length > 0)
		if (field_read(&fields, &field) != FIELD_OK)
			return false;
	return true;
}

size_t
field_begin(Bytes *out, const char *name)
{
	bytes_add(out, slice_of(name));
	bytes_add(out, slice_of(" 000000000\n"));
	return out->length;
}

void
field_end(Bytes *out, size_t begun)
{
	char *digit = out->data + begun - 2;

	for (size_t length = out->length - begun; length > 0; length /= 10)
		*digit-- = (char) ('0' + length % 10);
	bytes_add_char(out, '\n');
}

void
field_put(Bytes *out, const char *name, Slice value)
{
	if (value.data == NULL)
		return;

	size_t begun = field_begin(out, name);

	bytes_add(out, value);
	field_end(out, begun);
}

void
field_put_flag(Bytes *out, const char *name)
{
	field_put(out, name, slice_of(""));
}

void
field_printf(Bytes *out, const char *name, const char *format, ...)
{
	size_t begun = field_begin(out, name);
	va_list arguments;

	va_start(arguments, format);
	add_formatted(out, format, arguments);
	va_end(arguments);
	field_end(out, begun);
}

void
fields_copy(Bytes *out, Slice fields, const char *const *names)
{
	Field field;

	while (field_read(&fields, &field) == FIELD_OK)
		if (slice_among(field.name, names))
			bytes_add(out, (Slice){field.name.data, fields.data - field.name.data});
}

int64_t
real_time(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return (int64_t) time.tv_sec * 1000 + time.tv_nsec / 1000000;
}
