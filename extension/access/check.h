/*
 * check.h
 *		Verifies an index against its table, while both are in use.
 */
#ifndef FORAGE_CHECK_H
#define FORAGE_CHECK_H

#include "utils/relcache.h"

/* Raises on any damage. Takes 16 bytes of memory for each row, and maintenance_work_mem. */
extern void check_index(Relation table, Relation index);

#endif
