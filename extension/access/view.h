/*
 * view.h
 *		An index as it is at one moment: its segments, their dead bits and its pending rows.
 *
 * A view that is taken after a snapshot has every row that the snapshot sees, and its pages stay
 * as they are for as long as the snapshot lasts.
 */
#ifndef FORAGE_VIEW_H
#define FORAGE_VIEW_H

#include "access/meta.h"
#include "engine/segment.h"

typedef struct View
{
	int nparts;
	Part *parts;   /* the largest first; those of the pending rows last */
	int nsegments; /* the parts that are stored */
	uint64 deletions;

	/* Private */
	uint64 identity;
	uint64 changes;
	uint64 pending_end;
	int npieces;
	struct Piece **pieces;
	int references;
	MemoryContext context;
} View;

extern void view_init(void);

/* The view lasts as long as the current memory context, and needs the index to be open. */
extern View *view_open(Relation index);

/* The same, but for estimates: it may lack any number of pending rows. */
extern View *view_open_roughly(Relation index);

/* Keeps a view for as long as the current memory context too. */
extern void view_hold(View *view);

/* Makes a view usable again after the index was closed and opened. */
extern void view_attach(View *view, Relation index);

/*
 * Whether VACUUM has removed rows since the view was taken. If not, what the visibility map said
 * before this call holds for the view's rows.
 */
extern bool view_missed_deletions(const View *view, Relation index);

#endif
