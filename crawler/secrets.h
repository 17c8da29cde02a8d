/*
 * secrets.h
 *		Keeps what is written to forage.credentials out of the server's log.
 */
#ifndef FORAGE_SECRETS_H
#define FORAGE_SECRETS_H

extern void secrets_init(void);

#endif
