/*
 * inverter.h
 *		Turns rows into a segment, in memory.
 */
#ifndef FORAGE_INVERTER_H
#define FORAGE_INVERTER_H

#include "engine/segment.h"

typedef struct Inverter Inverter;

/* The inverter has a memory context of its own, below the current one. */
extern Inverter *inverter_create(const Layout *layout);
extern void inverter_free(Inverter *inverter);

extern void inverter_add(Inverter *inverter, int64 address, const ColumnValue *row);
extern uint32 inverter_count(const Inverter *inverter);

/* Whether it should be written now, to stay within so many bytes. */
extern bool inverter_is_full(const Inverter *inverter, Size budget);

/* Needs at least one row. Afterwards the inverter can only be freed. */
extern void inverter_write(Inverter *inverter, Sink *sink, bool draft);

#endif
