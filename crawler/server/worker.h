/*
 * worker.h
 *		The background workers that gather for one database.
 */
#ifndef FORAGE_WORKER_H
#define FORAGE_WORKER_H

/* Does this database have its first? Needs a transaction. */
extern bool worker_is_running(void);

/* Asks the postmaster for one. False if no slot is free. */
extern bool worker_launch(void);

#endif
