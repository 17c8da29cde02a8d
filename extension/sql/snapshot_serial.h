/*
 * snapshot_serial.h
 *		Tells whether a snapshot sees just what the one before it did.
 */
#ifndef FORAGE_SNAPSHOT_SERIAL_H
#define FORAGE_SNAPSHOT_SERIAL_H

#include "utils/snapshot.h"

/* Never 0. It is the number that the previous call gave only if the snapshots see the same rows. */
extern uint64 snapshot_serial(Snapshot snapshot);

#endif
