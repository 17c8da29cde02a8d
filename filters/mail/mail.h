/*
 * mail.h
 *		What the forms of mail have in common.
 */
#ifndef FORAGE_MAIL_H
#define FORAGE_MAIL_H

#include "filter.h"

/* Gives a message "from", "to", "cc" or "bcc", as a property and as text. Either may be empty. */
extern void mail_put_address(Document *message, const char *role, Slice name, Slice address);
extern void mail_put_subject(Document *message, Slice subject);

/* Adds a body in a format, or in any if that is NULL. True if it had any words. */
extern bool mail_add_body(Document *message, const Format *format, Slice body, Slice charset);

/* Does a block of mail's headers begin here? */
extern bool mail_begins(Slice content);

/* Does at least the name of a header? */
extern bool mail_begins_with_header(Slice content);

/* Gives a mailbox the subject and sender of a message, and adds no text. */
extern void mail_describe(Document *mailbox, Slice content);

extern const Format mail_format;

#endif
