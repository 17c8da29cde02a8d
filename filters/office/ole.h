/*
 * ole.h
 *		Compound files, the container of old Office documents and of Outlook's messages.
 *
 * A compound file is a storage, which holds streams and other storages. Names match in any letter
 * case. Every function takes NULL for an empty storage.
 */
#ifndef FORAGE_OLE_H
#define FORAGE_OLE_H

#include "pipe.h"

typedef struct _GsfInfile Storage;

/* Does it begin like a compound file? */
extern bool ole_is_compound(Slice content);

/* These return NULL for what is damaged or absent. The content must outlive its storages. */
extern Storage *ole_open(Slice content);
extern Storage *ole_open_storage(Storage *parent, const char *name);
extern void ole_close(Storage *storage);

/* The name of a stream or storage by its number from 0, or NULL after the last. */
extern const char *ole_name(Storage *storage, int number);
extern bool ole_has(Storage *storage, const char *name);

/* Adds as much of a stream as can be read. True if that was all of it. */
extern bool ole_read(Storage *storage, const char *name, Bytes *out);

/* Adds a compound file that has this storage as its root. */
extern void ole_save(Storage *storage, Bytes *out);

#endif
