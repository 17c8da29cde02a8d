/*
 * library.h
 *		Random rows, segments and queries, for the engine's tests and fuzz targets.
 */
#ifndef FORAGE_LIBRARY_H
#define FORAGE_LIBRARY_H

#include "engine/count.h"

enum
{
	TITLE,
	BODY,
	TAG,
	SIZE,
	LIBRARY_COLUMNS
};

typedef ColumnValue Row[LIBRARY_COLUMNS];

/* With a stem map for English. */
extern const Layout *library_layout(void);

/* A few words are very common and most are rare. Bodies have up to about so many. */
extern Row *library_rows(uint32 count, uint32 words);

/* A row's address is its number. */
extern Sink *library_write(const Row *rows, uint32 from, uint32 to, uint32 page_size);
extern Segment *library_open(Sink *sink);

/* KQL, with every construct. */
extern const char *library_query(void);
extern BoundQuery *library_bind(const char *query, const char *language);

/* Sees the rows whose address is no multiple of hide_every; all, if that is 0. */
typedef struct Hider
{
	Visibility visibility;
	int64 hide_every;
} Hider;

extern Hider library_hider(int64 hide_every);

#endif
