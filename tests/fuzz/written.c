/*
 * written.c
 *		Any bytes as a written number, date and truth value. What is read must read again as itself.
 */
#include "postgres.h"

#include "query/values.h"
#include "search/written.h"
#include "shim.h"

static void
attempt(void *argument)
{
	static const char *const locales[] = {"en_US", "de", "ja", "vi"};
	Bytes text = *(Bytes *) argument;
	const Notation *notation = notation_create(locales[text.length % lengthof(locales)]);
	const char *number = written_number(text, notation);
	const char *date = written_date(text, notation);
	bool truth;

	written_boolean(text, &truth);
	if ((number != NULL && !decimal_read(bytes_of_string(number), &(Decimal){0})) ||
		(date != NULL && strcmp(written_date(bytes_of_string(date), notation), date) != 0))
		abort();
}

int
LLVMFuzzerTestOneInput(const uint8 *data, size_t size)
{
	if (!shim_try(attempt, &(Bytes){(const char *) data, size}))
		abort();
	return 0;
}
