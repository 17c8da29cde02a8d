/*
 * http_transfer.h
 *		Concurrent GET requests, with caps on size and time. No redirect is followed.
 */
#ifndef FORAGE_HTTP_TRANSFER_H
#define FORAGE_HTTP_TRANSFER_H

#include <curl/curl.h>

#include "pipe.h"

typedef struct Transfer
{
	/* The caller's to set */
	const char *url;
	const char *header; /* one more request header, or NULL */
	size_t max_bytes;	/* of the decompressed body */
	long timeout_ms;	/* for all of it */
	void *owner;		/* for "done" to use */
	void (*done)(struct Transfer *transfer);

	/* For "done" to read */
	CURLcode result;			 /* CURLE_OK for a body that was cut, too */
	long status;				 /* 0 if there was no response */
	Bytes body;					 /* up to max_bytes */
	bool cut;					 /* there was more */
	char error[CURL_ERROR_SIZE]; /* what went wrong */

	CURL *handle;
	struct curl_slist *headers;
} Transfer;

extern void transfers_init(void);

/* Starts a request. When it has ended "done" is called, and then the transfer is freed. */
extern void transfer_start(const Transfer *settings);

/* The nth response header of that name, or an absent value. */
extern Slice transfer_header(Transfer *transfer, const char *name, size_t nth);

/* Does what can be done without waiting. */
extern void transfers_advance(void);

/* Waits for something to do, and says whether standard input can be read. */
extern bool transfers_wait(void);

#endif
