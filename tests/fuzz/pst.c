/*
 * pst.c
 *		Fuzzes the reader of Outlook's data files. It needs one as a seed.
 */
#include "office.h"

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	return fuzz_office(data, size, false, (const Format *[]){&pst_format, NULL});
}
