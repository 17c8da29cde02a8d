/*
 * ole.c
 *		Compound files, through libgsf.
 */
#include "ole.h"

#include <gsf/gsf.h>

#define MAX_STORAGE_DEPTH 16
#define READ_SIZE 65536
#define MINI_SECTOR_SIZE 64

static void
ignore_print(const char *text)
{
}

bool
ole_is_compound(Slice content)
{
	return slice_starts(content, "\xD0\xCF\x11\xE0\xA1\xB1\x1A\xE1");
}

Storage *
ole_open(Slice content)
{
	if (!ole_is_compound(content))
		return NULL;

	/* libgsf dumps what puzzles it on standard output, which is the pipe. */
	g_set_print_handler(ignore_print);

	GsfInput *input = gsf_input_memory_new((const guint8 *) content.data, content.length, false);
	Storage *storage = gsf_infile_msole_new(input, NULL);

	g_object_unref(input);
	return storage;
}

void
ole_close(Storage *storage)
{
	if (storage != NULL)
		g_object_unref(storage);
}

const char *
ole_name(Storage *storage, int number)
{
	if (storage == NULL || number >= gsf_infile_num_children(storage))
		return NULL;

	const char *name = gsf_infile_name_by_index(storage, number);

	return name ? name : "";
}

static int
find_child(Storage *storage, const char *name)
{
	const char *other;

	for (int i = 0; (other = ole_name(storage, i)) != NULL; i++)
		if (g_ascii_strcasecmp(name, other) == 0)
			return i;
	return -1;
}

bool
ole_has(Storage *storage, const char *name)
{
	return find_child(storage, name) >= 0;
}

static GsfInput *
open_child(Storage *storage, const char *name)
{
	GsfInput *child = storage ? gsf_infile_child_by_name(storage, name) : NULL;
	int number = child ? -1 : find_child(storage, name);

	return number < 0 ? child : gsf_infile_child_by_index(storage, number);
}

Storage *
ole_open_storage(Storage *parent, const char *name)
{
	return (Storage *) open_child(parent, name);
}

/* Reads in large steps, and in small ones near a break, so as to keep all that precedes it. */
static bool
read_stream(GsfInput *stream, Bytes *out)
{
	for (size_t step = READ_SIZE; step >= MINI_SECTOR_SIZE;)
	{
		size_t length = MIN((size_t) gsf_input_remaining(stream), step);

		if (length == 0)
			return true;
		if (gsf_input_read(stream, length, (guint8 *) bytes_reserve(out, length)) != NULL)
			out->length += length;
		else
			step /= 2;
	}
	return false;
}

bool
ole_read(Storage *storage, const char *name, Bytes *out)
{
	GsfInput *stream = open_child(storage, name);

	if (stream == NULL)
		return false;

	bool whole = read_stream(stream, out);

	g_object_unref(stream);
	return whole;
}

/* Streams may share sectors, so "room" bounds the sum of their sizes. */
static void
copy_children(Storage *from, GsfOutfile *to, int depth, gsf_off_t *room)
{
	const char *name;

	for (int i = 0; depth < MAX_STORAGE_DEPTH && (name = ole_name(from, i)) != NULL; i++)
	{
		GsfInput *child = gsf_infile_child_by_index(from, i);

		if (child == NULL)
			continue;

		bool is_storage = gsf_infile_num_children(GSF_INFILE(child)) >= 0;
		GsfOutput *copy = gsf_outfile_new_child(to, name, is_storage);

		if (is_storage)
			copy_children(GSF_INFILE(child), GSF_OUTFILE(copy), depth + 1, room);
		else if ((*room -= gsf_input_size(child)) >= 0)
			gsf_input_copy(child, copy);
		gsf_output_close(copy);
		g_object_unref(copy);
		g_object_unref(child);
	}
}

void
ole_save(Storage *storage, Bytes *out)
{
	GsfOutput *memory = gsf_output_memory_new();
	GsfOutfile *root = gsf_outfile_msole_new(memory);
	gsf_off_t room = FIELD_MAX_LENGTH / 2;

	copy_children(storage, root, 0, &room);
	gsf_output_close(GSF_OUTPUT(root));
	bytes_add(out, (Slice){(const char *) gsf_output_memory_get_bytes(GSF_OUTPUT_MEMORY(memory)),
						   gsf_output_size(memory)});
	g_object_unref(root);
	g_object_unref(memory);
}
