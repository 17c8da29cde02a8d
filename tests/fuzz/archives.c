/*
 * archives.c
 *		Fuzzes the readers of archives and EPUB.
 */
#include "office.h"

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	return fuzz_office(data, size, true,
					   (const Format *[]){&epub_format, &zip_format, &tar_format, &seven_zip_format,
										  &gzip_format, &bzip2_format, &xz_format, NULL});
}
