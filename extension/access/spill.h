/*
 * spill.h
 *		Streams of bytes in temporary files, which go at the latest with the transaction.
 */
#ifndef FORAGE_SPILL_H
#define FORAGE_SPILL_H

#include "storage/fileset.h"
#include "utils/relcache.h"

#include "engine/storage.h"

/* Its pages are as large as the index's. Closing the source that it reads back removes the file. */
extern Sink *spill_create(Relation index);

/* Files that other processes can open by name, once they are finished. */
extern Sink *spill_create_shared(Relation index, FileSet *files, const char *name);
extern void spill_finish_shared(Sink *sink);
extern Source *spill_open_shared(Relation index, FileSet *files, const char *name);

extern void spill_close(Source *source);

#endif
