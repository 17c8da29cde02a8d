/*
 * rtf.c
 *		Fuzzes the reader of RTF.
 */
#include "office.h"

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	return fuzz_office(data, size, false, (const Format *[]){&rtf_format, NULL});
}
