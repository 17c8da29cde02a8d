/*
 * odf.c
 *		Fuzzes the reader of OpenDocument.
 */
#include "office.h"

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	return fuzz_office(
		data, size, true,
		(const Format *[]){&odt_format, &ods_format, &odp_format, &odg_format, NULL});
}
