/*
 * doc.c
 *		Fuzzes the reader of binary Word documents.
 */
#include "office.h"

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	return fuzz_office(data, size, false,
					   (const Format *[]){&doc_format, &damaged_office_format, NULL});
}
