/*
 * chunk.h
 *		The word breaker's general path, which reads any script as far as the next space.
 */
#ifndef FORAGE_CHUNK_H
#define FORAGE_CHUNK_H

#include "text/word.h"

#define MAX_UNSPACED_RUN 4096 /* most bytes that the dictionary sees at once */

/* A folded character, and the cluster of the text that it came from. */
typedef struct Unit
{
	Character character;
	uint32 start;
	uint32 end;
} Unit;

typedef struct Chunk
{
	Bytes text;
	uint32 offset; /* of the first byte that is not folded yet */
	int head;	   /* the units from head to tail are folded, and not consumed */
	int tail;
	uint32 run_start; /* the latest run of a script without spaces */
	uint32 run_end;
	uint8 run_breaks[MAX_UNSPACED_RUN / 8 + 1]; /* a bit for each byte where a word begins */
	Unit units[MAX_FOLDED + 8];
} Chunk;

/* The offset is one where no word is under way. */
extern void chunk_begin(Chunk *chunk, Bytes text, uint32 offset);

/*
 * Reads a token, with its words in the 2 * MAX_WORD_BYTES at *space, which it advances. False when
 * the chunk's offset has reached a space or the end.
 */
extern bool chunk_next(Chunk *chunk, Token *token, char **space);

#endif
