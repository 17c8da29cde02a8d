/*
 * filters.c
 *		Spreads documents over the filter processes, and passes them on by their types.
 */
#include "gatherer/filters.h"

#include <sched.h>
#include <stdlib.h>
#include <string.h>

/* It sees every document first, to tell its type. */
#define FIRST_FILTER "forage-filter"

#define MAX_DEFAULT_PROCESSES 8

struct Filters
{
	Bytes settings;
	const char *program_directory;
	int processes;		 /* of each program, beside the one for urgent work */
	bool has_extensions; /* some filter is chosen by them */
	Program *programs;
};

static int
default_processes(void)
{
	cpu_set_t cores;

	if (sched_getaffinity(0, sizeof(cores), &cores) != 0)
		return MAX_DEFAULT_PROCESSES;
	return CPU_COUNT(&cores) < MAX_DEFAULT_PROCESSES ? CPU_COUNT(&cores) : MAX_DEFAULT_PROCESSES;
}

Filters *
filters_create(Slice settings, const char *program_directory)
{
	Filters *filters = pipe_allocate(sizeof(Filters));
	Slice processes = field_get(settings, "filter_processes");

	bytes_add(&filters->settings, settings);
	filters->program_directory = program_directory;
	filters->has_extensions = field_has(settings, "extension");
	filters->processes = processes.data ? (int) slice_number(processes) : default_processes();
	return filters;
}

bool
filters_have_settings(const Filters *filters, Slice settings)
{
	return settings.length == filters->settings.length &&
		   memcmp(settings.data, filters->settings.data, settings.length) == 0;
}

void
filters_destroy(Filters *filters)
{
	programs_destroy(filters->programs);
	bytes_free(&filters->settings);
	free(filters);
}

static Program *
add_program(Filters *filters, Slice name)
{
	Slice settings = bytes_slice(&filters->settings);
	char *program_name = slice_copy(name);
	Bytes setup = {0};
	Slice row;
	Slice type;

	fields_copy(&setup, settings, NAMES("ocr"));
	while (field_next(&settings, "filter", &row))
		if (slice_split(&row, " ", &type) && slice_is(row, program_name))
			field_put(&setup, "type", type);

	Program *program = program_create(name, true, filters->program_directory, bytes_slice(&setup),
									  filters->processes + 1);

	program->stations[filters->processes].yields = false;
	program->next = filters->programs;
	filters->programs = program;
	bytes_free(&setup);
	free(program_name);
	return program;
}

static void
hand_to(Reading *reading, Slice name)
{
	Filters *filters = reading->filters;
	Program *program = programs_find(filters->programs, name);
	int count = reading->haste == HASTE_THROTTLED
					? 1
					: filters->processes + (reading->haste == HASTE_URGENT);

	station_add(program_idlest(program ? program : add_program(filters, name), count),
				&reading->job);
}

/* The type that the document's extension stands for, unless its content tells; absent otherwise. */
static Slice
type_by_extension(const Reading *reading, Slice type)
{
	Slice settings = bytes_slice(&reading->filters->settings);

	if (!reading->filters->has_extensions || (filters_read_type(reading->filters, type) &&
											  program_for(settings, "generic", type).data == NULL))
		return (Slice){0};

	Slice request = field_get(bytes_slice(&reading->job.request), "filter");
	Slice extension = slice_extension(field_get(request, "name"));
	char *lower = slice_copy(extension);

	for (char *c = lower; *c != '\0'; c++)
		*c = (char) (*c >= 'A' && *c <= 'Z' ? *c - 'A' + 'a' : *c);
	type = program_for(settings, "extension", slice_of(lower));
	free(lower);
	return type;
}

static void
replied(Job *job, Slice reply)
{
	Reading *reading = (Reading *) job;

	if (reading->is_passed_on)
	{
		reading->done(reading, reply);
		return;
	}

	Slice named = type_by_extension(reading, field_get(reply, "type"));
	Slice type = named.data != NULL ? named : field_get(reply, "type");
	Slice program = program_for(bytes_slice(&reading->filters->settings), "filter", type);

	bytes_add(&reading->type, type);
	reading->is_passed_on = !reading->is_head && program.data != NULL &&
							!slice_is(program, FIRST_FILTER) &&
							(named.data != NULL || slice_is(field_get(reply, "outcome"), "other"));
	if (reading->is_passed_on)
		hand_to(reading, program);
	else
		reading->done(reading, reply);
}

void
filters_add(Filters *filters, Reading *reading)
{
	reading->filters = filters;
	reading->is_passed_on = false;
	reading->type.length = 0;
	reading->job.replied = replied;
	hand_to(reading, slice_of(FIRST_FILTER));
}

bool
filters_read_type(const Filters *filters, Slice type)
{
	return program_for(bytes_slice(&filters->settings), "filter", type).data != NULL;
}

Program *
filters_programs(const Filters *filters)
{
	return filters->programs;
}
