/*
 * ppt.c
 *		Fuzzes the reader of binary PowerPoint presentations.
 */
#include "office.h"

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	return fuzz_office(data, size, false, (const Format *[]){&ppt_format, NULL});
}
