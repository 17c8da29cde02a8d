/*
 * xlsx.c
 *		Fuzzes the reader of XLSX and XLSB.
 */
#include "office.h"

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	return fuzz_office(data, size, true, (const Format *[]){&xlsx_format, &xlsb_format, NULL});
}
