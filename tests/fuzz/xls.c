/*
 * xls.c
 *		Fuzzes the reader of binary Excel workbooks.
 */
#include "office.h"

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	return fuzz_office(data, size, false,
					   (const Format *[]){&xls_format, &encrypted_package_format, NULL});
}
