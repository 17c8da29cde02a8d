/*
 * merger.h
 *		The background merger: a worker for one index, for as long as that has merges due.
 */
#ifndef FORAGE_MERGER_H
#define FORAGE_MERGER_H

#include "utils/relcache.h"

/* Has a merger started when this transaction ends, unless the index has one. */
extern void merger_want(Relation index);

/* Call at the end of every transaction. It cannot fail; with no worker slot free it does nothing.
 */
extern void merger_start_wanted(void);

#endif
