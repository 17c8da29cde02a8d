/*
 * database.c
 *		Runs the gatherer's statements, and keeps count of the time that they take.
 */
#include "gatherer/database.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

/* Statements hold only numbers and names of our own. */
#define MAX_STATEMENT 512

static QueryRunner run;
static int64_t time_in_queries;

void
database_open(QueryRunner runner)
{
	run = runner;
}

Slice
database_query(Bytes *rows, Slice parameter, const char *format, ...)
{
	char sql[MAX_STATEMENT];
	int64_t started = real_time();
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(sql, sizeof(sql), format, arguments);
	va_end(arguments);
	rows->length = 0;
	run(sql, parameter, rows);
	time_in_queries += real_time() - started;
	return bytes_slice(rows);
}

Slice
database_value(Slice rows)
{
	Slice row = field_get(rows, "row");
	Field column;

	return field_read(&row, &column) == FIELD_OK ? column.value : (Slice){0};
}

void
database_add_settings(Bytes *settings, Slice rows)
{
	Slice row;

	while (field_next(&rows, "row", &row))
	{
		char *name = slice_copy(field_get(row, "name"));

		field_put(settings, name, field_get(row, "value"));
		free(name);
	}
}

int64_t
children_time(void)
{
	return real_time() - time_in_queries;
}
