/*
 * insert.h
 *		Takes a transaction's new rows, and indexes them before anyone could look for them.
 */
#ifndef FORAGE_INSERT_H
#define FORAGE_INSERT_H

#include "access/amapi.h"

extern void insert_init(void);

extern bool forage_insert(Relation index, Datum *values, bool *isnull, ItemPointer tid,
						  Relation table, IndexUniqueCheck check_unique, bool unchanged,
						  struct IndexInfo *info);

/* Writes out what this transaction has inserted into an index. */
extern void insert_write_out(Relation index);

/* For a build, which finds the waiting rows in the table, if they are still there. */
extern void insert_forget(Relation index);

#endif
