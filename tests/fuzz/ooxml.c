/*
 * ooxml.c
 *		Fuzzes the reader of DOCX and PPTX.
 */
#include "office.h"

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	return fuzz_office(data, size, true,
					   (const Format *[]){&docx_format, &pptx_format, &word_xml_format, NULL});
}
