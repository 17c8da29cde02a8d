/*
 * mail.c
 *		Fuzzes the readers of Internet mail, mailboxes, saved pages and S/MIME.
 */
#include "office.h"

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	return fuzz_office(
		data, size, false,
		(const Format *[]){&mail_format, &mbox_format, &mhtml_format, &smime_format, NULL});
}
