/*
 * outlook.c
 *		Fuzzes the readers of Outlook's items, in MSG and TNEF files.
 */
#include "office.h"

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	return fuzz_office(data, size, false, (const Format *[]){&msg_format, &tnef_format, NULL});
}
