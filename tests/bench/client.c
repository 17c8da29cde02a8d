/*
 * client.c
 *		Times prepared statements over libpq, for bench.pl.
 *
 * It answers each line of tab-separated fields on standard input with one line:
 *
 *		sql STATEMENT				the first column of the result
 *		prepare STATEMENT			nothing; the statement has one parameter
 *		run SECONDS PARAMETER...	"MICROSECONDS RESULT" for each parameter, until time is up
 *
 * A result is the sum of the column "count" if there is one, and otherwise the number of rows.
 */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include <libpq-fe.h>

static PGconn *connection;

static double
now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double) time.tv_sec + (double) time.tv_nsec / 1e9;
}

static PGresult *
checked(PGresult *result)
{
	if (PQresultStatus(result) != PGRES_TUPLES_OK && PQresultStatus(result) != PGRES_COMMAND_OK)
		errx(1, "%s", PQerrorMessage(connection));
	return result;
}

static long
summarize(const PGresult *result)
{
	int column = PQfnumber(result, "count");
	long sum = 0;

	if (column < 0)
		return PQntuples(result);
	for (int row = 0; row < PQntuples(result); row++)
		sum += atol(PQgetvalue(result, row, column));
	return sum;
}

static void
execute(const char *statement)
{
	PGresult *result = checked(PQexec(connection, statement));

	for (int row = 0; row < PQntuples(result); row++)
		printf("%s\t", PQgetvalue(result, row, 0));
	PQclear(result);
}

/* The statement has a name because the server plans an unnamed one anew more readily. */
static void
prepare(const char *statement)
{
	PQclear(checked(PQexec(connection, "DEALLOCATE ALL")));
	PQclear(checked(PQprepare(connection, "timed", statement, 1, NULL)));
}

static void
run(char *fields)
{
	double deadline = now() + atof(strsep(&fields, "\t"));
	const char *parameter;

	while ((parameter = strsep(&fields, "\t")) != NULL)
	{
		double start = now();
		PGresult *result = PQexecPrepared(connection, "timed", 1, &parameter, NULL, NULL, 0);
		double end = now();

		printf("%.2f %ld\t", (end - start) * 1e6, summarize(checked(result)));
		PQclear(result);
		if (end > deadline)
			break;
	}
}

int
main(void)
{
	static char output[1 << 20];
	char *line = NULL;
	size_t capacity = 0;

	/* Nothing is written, and so bench.pl is not woken, while the clock runs. */
	setvbuf(stdout, output, _IOFBF, sizeof(output));
	connection = PQconnectdb("client_encoding=UTF8");
	if (PQstatus(connection) != CONNECTION_OK)
		errx(1, "%s", PQerrorMessage(connection));

	while (getline(&line, &capacity, stdin) > 0)
	{
		char *fields = line;
		const char *command;

		line[strcspn(line, "\n")] = '\0';
		command = strsep(&fields, "\t");
		if (fields == NULL)
			errx(1, "command \"%s\" has no argument", command);
		else if (strcmp(command, "sql") == 0)
			execute(fields);
		else if (strcmp(command, "prepare") == 0)
			prepare(fields);
		else
			run(fields);
		putchar('\n');
		fflush(stdout);
	}
	free(line);
	PQfinish(connection);
	return 0;
}
