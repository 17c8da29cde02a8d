/*
 * shim.c
 *		Errors, interrupts, TAP and random numbers for test programs.
 */
#include "postgres.h"

#include "common/pg_prng.h"
#include "miscadmin.h"

#include "shim.h"

ShimError shim_error;
sigjmp_buf *PG_exception_stack;
ErrorContextCallback *error_context_stack;
volatile sig_atomic_t InterruptPending;

static int tests_run;
static int tests_failed;

#define FORMAT_INTO(buffer, format) \
	do \
	{ \
		va_list arguments; \
\
		va_start(arguments, format); \
		vsnprintf(buffer, sizeof(buffer), format, arguments); \
		va_end(arguments); \
	} while (0)

#define DEFINE_ERROR_PART(function, field) \
	int function(const char *fmt, ...) \
	{ \
		FORMAT_INTO(shim_error.field, fmt); \
		return 0; \
	}

DEFINE_ERROR_PART(errmsg, message)
DEFINE_ERROR_PART(errmsg_internal, message)
DEFINE_ERROR_PART(errdetail, detail)
DEFINE_ERROR_PART(errdetail_internal, detail)
DEFINE_ERROR_PART(errhint, hint)

int
errcode(int sqlerrcode)
{
	shim_error.code = sqlerrcode;
	return 0;
}

bool
errstart(int elevel, const char *domain)
{
	if (elevel >= ERROR)
		shim_error = (ShimError){.code = ERRCODE_INTERNAL_ERROR};
	return elevel >= ERROR;
}

bool
errstart_cold(int elevel, const char *domain)
{
	return errstart(elevel, domain);
}

void
errfinish(const char *filename, int lineno, const char *funcname)
{
	pg_re_throw();
}

void
pg_re_throw(void)
{
	if (PG_exception_stack != NULL)
		siglongjmp(*PG_exception_stack, 1);
	printf("Bail out! %s. %s\n", shim_error.message, shim_error.detail);
	fflush(stdout);
	abort();
}

void
ExceptionalCondition(const char *conditionName,
#if PG_VERSION_NUM < 160000
					 const char *errorType,
#endif
					 const char *fileName, int lineNumber)
{
	fprintf(stderr, "%s:%d: failed to hold: %s\n", fileName, lineNumber, conditionName);
	abort();
}

void
ProcessInterrupts(void)
{
	InterruptPending = false;
	ereport(ERROR, errcode(ERRCODE_QUERY_CANCELED), errmsg("canceled"));
}

/* The limits on nesting are what keeps the stack small, and the sanitizers check that they do. */
void
check_stack_depth(void)
{
}

bool
shim_try(void (*function)(void *), void *argument)
{
	MemoryContext own = AllocSetContextCreate(CurrentMemoryContext, "try", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(own);
	volatile bool succeeded = true;

	PG_TRY();
	{
		function(argument);
	}
	PG_CATCH();
	{
		succeeded = false;
	}
	PG_END_TRY();
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(own);
	return succeeded;
}

bool
ok(bool passed, const char *name, ...)
{
	char line[256];

	FORMAT_INTO(line, name);
	for (char *byte = line; *byte != '\0'; byte++)
		if (*byte == '#' || (uint8) *byte < ' ')
			*byte = '?';
	tests_failed += !passed;
	printf("%sok %d - %s\n", passed ? "" : "not ", ++tests_run, line);
	fflush(stdout);
	return passed;
}

bool
is_string(const char *got, const char *expected, const char *name)
{
	if (ok(strcmp(got, expected) == 0, "%s", name))
		return true;
	diag("     got: %s", got);
	diag("expected: %s", expected);
	return false;
}

void
diag(const char *format, ...)
{
	char line[2048];

	FORMAT_INTO(line, format);
	fprintf(stderr, "# %s\n", line);
}

int
done_testing(void)
{
	printf("1..%d\n", tests_run);
	return tests_failed > 0;
}

uint64
random_next(void)
{
	static pg_prng_state state;

	if (state.s0 == 0 && state.s1 == 0)
	{
		const char *seed = getenv("FORAGE_SEED");

		pg_prng_seed(&state, seed != NULL ? strtoull(seed, NULL, 10) : 1);
	}
	return pg_prng_uint64(&state);
}

uint32
random_below(uint32 limit)
{
	return (random_next() >> 32) * limit >> 32;
}
