/*
 * encrypted_package.c
 *		Office Open XML with a password. The package is then a stream of a compound file, and
 *		nothing outside it says which kind it is.
 */
#include "default_password.h"
#include "office.h"
#include "ole.h"

static bool
recognize(Document *document)
{
	return ole_has(document_ole(document), "EncryptedPackage") ||
		   ole_has(document_ole(document), "\011DRMContent");
}

static void
extract(Document *document)
{
	Bytes information = {0};
	Bytes stream = {0};

	ole_read(document_ole(document), "EncryptionInfo", &information);
	ole_read(document_ole(document), "EncryptedPackage", &stream);

	Slice package = decrypt_package(bytes_slice(&information), &stream);

	if (slice_starts(package, "PK"))
		extract_instead(document, package, NULL);
	else
		report_encrypted(document);
	bytes_free(&information);
	bytes_free(&stream);
}

const Format encrypted_package_format = {"application/x-ooxml-encrypted", "ooxml *", recognize,
										 extract};
