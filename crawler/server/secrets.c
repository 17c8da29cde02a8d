/*
 * secrets.c
 *		Keeps what is written to forage.credentials out of the server's log.
 *
 * PostgreSQL logs the text of a statement that fails or is slow, and COPY adds the failing line.
 * A hook leaves those out. What log_statement records is left alone: it is written before anyone
 * knows what the statement does, so any user could escape an audit by naming the table.
 */
#include "postgres.h"

#include "access/tableam.h"
#include "access/xact.h"
#include "fmgr.h"
#include "tcop/tcopprot.h"

#include "secrets.h"

PG_FUNCTION_INFO_V1(forage_secret_heap_handler);
PG_FUNCTION_INFO_V1(forage_hide_statement);

static emit_log_hook_type next_hook;

/* When the latest statement to write credentials began. */
static TimestampTz writer_began = -1;

/* Opening the table comes first in parse analysis, so the hook is there for a misspelt column. */
Datum
forage_secret_heap_handler(PG_FUNCTION_ARGS)
{
	PG_RETURN_POINTER(GetHeapamTableAmRoutine());
}

Datum
forage_hide_statement(PG_FUNCTION_ARGS)
{
	writer_began = GetCurrentStatementStartTimestamp();
	return PointerGetDatum(NULL);
}

/* For statements that fail before any trigger runs. */
static bool
names_the_table(const char *statement)
{
	return statement != NULL && strcasestr(statement, "forage") != NULL &&
		   strcasestr(statement, "credentials") != NULL;
}

static void
hide_secrets(ErrorData *error)
{
	if (writer_began == GetCurrentStatementStartTimestamp() ||
		(error->elevel >= ERROR && names_the_table(debug_query_string)))
	{
		/* Reports of slow statements have the text in the message, and so hide the usual copy. */
		if (error->hide_stmt && error->elevel == LOG)
			error->output_to_server = false;
		error->hide_stmt = true;
		error->hide_ctx = true;
		error->internalquery = NULL;
	}
	if (next_hook != NULL && error->output_to_server)
		next_hook(error);
}

void
secrets_init(void)
{
	next_hook = emit_log_hook;
	emit_log_hook = hide_secrets;
}
