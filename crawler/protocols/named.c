/*
 * named.c
 *		Keeps named structs in the C library's balanced trees.
 */
#include "named.h"

#include <search.h>
#include <string.h>

static int
compare(const void *left, const void *right)
{
	const Slice *a = left;
	const Slice *b = right;

	if (a->length != b->length)
		return a->length < b->length ? -1 : 1;
	return a->length == 0 ? 0 : memcmp(a->data, b->data, a->length);
}

void *
named_find(void *const *set, Slice name)
{
	void *const *node = tfind(&name, set, compare);

	return node != NULL ? *node : NULL;
}

void *
named_get(void **set, Slice name, size_t size)
{
	Slice *member = named_find(set, name);

	if (member == NULL)
	{
		member = pipe_allocate(size);
		*member = (Slice){slice_copy(name), name.length};
		if (tsearch(member, set, compare) == NULL)
			pipe_out_of_memory();
	}
	return member;
}
