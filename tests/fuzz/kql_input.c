/*
 * kql_input.c
 *		Any bytes as the text form of a forage.kql. What is accepted must be safe to use.
 */
#include "postgres.h"

#include "sample.h"
#include "shim.h"

static void
attempt(void *text)
{
	sample_exercise(query_read(*(Bytes *) text), *(Bytes *) text);
}

int
LLVMFuzzerTestOneInput(const uint8 *data, size_t size)
{
	if (!shim_try(attempt, &(Bytes){(const char *) data, size}) &&
		shim_error.code == ERRCODE_INTERNAL_ERROR)
		abort();
	return 0;
}
