/*
 * shape.h
 *		An index's definition, in the forms that the other parts want, and its options.
 */
#ifndef FORAGE_SHAPE_H
#define FORAGE_SHAPE_H

#include "storage/itemptr.h"

#include "engine/segment.h"
#include "sql/fields.h"

typedef struct Shape
{
	Fields fields;
	Layout layout;
	float weights[MAX_COLUMNS];
	bool auto_merge;
	double merge_threshold;
} Shape;

extern void shape_init(void);

/* Valid until the end of the transaction, however the index is altered. */
extern const Shape *shape_of(Relation index);

/* Raises if the weights name what is no word column. */
extern void shape_check_weights(Relation index);

/* The option, with a word column's new name for its old one; NULL if it needs no change. */
extern char *shape_renamed_weights(Relation index, const char *old_name, const char *new_name);

extern bytea *parse_index_options(Datum options, bool validate);

/* Call at the end of every transaction. */
extern void shape_free_stale(void);

/* A row's place in its table, as one number that sorts the same way. */
static inline int64
address_of(ItemPointer tid)
{
	return (int64) ItemPointerGetBlockNumber(tid) * MaxOffsetNumber +
		   ItemPointerGetOffsetNumber(tid) - FirstOffsetNumber;
}

static inline BlockNumber
address_block(int64 address)
{
	return (BlockNumber) ((uint64) address / MaxOffsetNumber);
}

static inline ItemPointerData
address_tid(int64 address)
{
	ItemPointerData tid;

	ItemPointerSet(&tid, address_block(address),
				   (uint64) address % MaxOffsetNumber + FirstOffsetNumber);
	return tid;
}

/* What the index's columns hold for a row. It may point into the datums and the current context. */
extern void row_of_datums(const Fields *fields, const Datum *values, const bool *isnull,
						  ColumnValue *row);

#endif
