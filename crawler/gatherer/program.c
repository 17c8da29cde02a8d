/*
 * program.c
 *		Turns the name of a program into a command, and serves all the processes that run it.
 */
#include "gatherer/program.h"

#include <stdlib.h>
#include <string.h>

Slice
program_for(Slice settings, const char *table, Slice key)
{
	Slice row;
	Slice first;

	while (field_next(&settings, table, &row))
		if (slice_split(&row, " ", &first) && first.length == key.length && key.length > 0 &&
			memcmp(first.data, key.data, key.length) == 0)
			return row;
	return (Slice){0};
}

/* Our own programs confine themselves. */
static void
write_command(Program *program, bool is_filter, const char *directory)
{
	bool is_outside = program->name[0] == '/';
	bool is_command = strchr(program->name, ARGUMENT_END) != NULL;
	char **next = program->arguments = pipe_allocate((strlen(program->name) + 4) * sizeof(char *));
	Bytes path = {0};

	bytes_printf(&path, "%s/%s", directory, is_outside ? "forage-confine" : program->name);
	*next++ = slice_copy(bytes_slice(&path));
	bytes_free(&path);
	if (!is_outside)
		return;
	*next++ = slice_copy(slice_of(is_command ? "command" : is_filter ? "filter" : "handler"));
	for (const char *word = program->name, *end; *word != '\0'; word = end + (*end != '\0'))
	{
		end = strchrnul(word, ARGUMENT_END);
		*next++ = slice_copy((Slice){word, end - word});
	}
}

Program *
program_create(Slice name, bool is_filter, const char *directory, Slice setup, int count)
{
	Program *program = pipe_allocate(sizeof(Program) + count * sizeof(Station));
	size_t begun = field_begin(&program->setup, "setup");

	bytes_add(&program->setup, setup);
	field_end(&program->setup, begun);
	program->name = slice_copy(name);
	program->count = count;
	write_command(program, is_filter, directory);
	for (int i = 0; i < count; i++)
		program->stations[i] =
			(Station){.arguments = program->arguments,
					  .name = program->arguments[1] ? program->arguments[2] : program->name,
					  .setup = bytes_slice(&program->setup),
					  .yields = true};
	return program;
}

Program *
programs_find(Program *programs, Slice name)
{
	while (programs != NULL && !slice_is(name, programs->name))
		programs = programs->next;
	return programs;
}

void
programs_receive(Program *programs, bool listen, int64_t now)
{
	for (; programs != NULL; programs = programs->next)
		for (int i = 0; i < programs->count; i++)
			station_receive(&programs->stations[i], listen, now);
}

void
programs_send(Program *programs, int64_t now)
{
	for (; programs != NULL; programs = programs->next)
		for (int i = 0; i < programs->count; i++)
			station_send(&programs->stations[i], now);
}

void
programs_watch(const Program *programs, bool listen, Bytes *entries)
{
	for (; programs != NULL; programs = programs->next)
		for (int i = 0; i < programs->count; i++)
			child_watch(&programs->stations[i].child, listen, entries);
}

void
programs_withdraw(Program *programs, const void *owner, void (*discard)(Job *))
{
	for (; programs != NULL; programs = programs->next)
		for (int i = 0; i < programs->count; i++)
			station_withdraw(&programs->stations[i], owner, discard);
}

void
programs_destroy(Program *programs)
{
	for (Program *program = programs; program != NULL; program = programs)
	{
		programs = program->next;
		for (int i = 0; i < program->count; i++)
			station_close(&program->stations[i]);
		for (int i = 0; program->arguments[i] != NULL; i++)
			free(program->arguments[i]);
		free(program->arguments);
		bytes_free(&program->setup);
		free(program->name);
		free(program);
	}
}

Station *
program_idlest(Program *program, int count)
{
	Station *idlest = &program->stations[0];

	for (int i = 1; i < count; i++)
		if (program->stations[i].backlog < idlest->backlog)
			idlest = &program->stations[i];
	return idlest;
}
