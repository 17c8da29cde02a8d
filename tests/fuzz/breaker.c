/*
 * breaker.c
 *		Any bytes as text. The word breaker never raises, and keeps its promises about tokens.
 */
#include "postgres.h"

#include "sample.h"
#include "shim.h"
#include "text/characters.h"

static void
attempt(void *text)
{
	StringInfoData folded;

	sample_words(*(Bytes *) text);
	initStringInfo(&folded);
	fold_text(*(Bytes *) text, &folded);
}

int
LLVMFuzzerTestOneInput(const uint8 *data, size_t size)
{
	if (!shim_try(attempt, &(Bytes){(const char *) data, size}))
		abort();
	return 0;
}
