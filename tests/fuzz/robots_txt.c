/*
 * robots_txt.c
 *		Fuzzes robots.txt, and holds its matcher against the C library's fnmatch().
 *
 * The input's first line is the path that is asked about.
 */
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "protocols/percent.h"
#include "protocols/robots.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

void
pipe_out_of_memory(void)
{
	abort();
}

static bool
glob_matches(Slice pattern, const char *target)
{
	bool anchored = pattern.data[pattern.length - 1] == '$';
	Bytes glob = {0};

	for (size_t i = 0; i < pattern.length - anchored; i++)
		bytes_printf(&glob, pattern.data[i] == '*' ? "%c" : "\\%c", pattern.data[i]);
	bytes_add(&glob, slice_of(anchored ? "" : "*"));

	bool result = fnmatch(bytes_string(&glob), target, 0) == 0;

	bytes_free(&glob);
	return result;
}

static bool
model_allows(Slice rules, const char *target)
{
	size_t longest[2] = {0, 0}; /* disallow, allow */
	Field rule;

	while (field_read(&rules, &rule) == FIELD_OK)
	{
		size_t *best = &longest[slice_is(rule.name, "allow")];

		if (rule.value.length > *best && glob_matches(rule.value, target))
			*best = rule.value.length;
	}
	return longest[1] >= longest[0];
}

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	Slice text = {(const char *) data, size};
	Slice line = {0};
	Bytes target = {0};
	Robots robots = {0};

	slice_split(&text, "\n", &line);
	percent_normalize(&target, line);
	robots_parse(text, &robots);

	bool allowed = robots_allow(&robots, bytes_slice(&target));

	if (strpbrk(bytes_string(&target), "*$") == NULL &&
		allowed != model_allows(bytes_slice(&robots.rules), target.data))
		abort();
	bytes_free(&target);
	robots_free(&robots);
	return 0;
}
