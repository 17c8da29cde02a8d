/*
 * word.h
 *		A word of any length, built in bounded memory.
 */
#ifndef FORAGE_WORD_H
#define FORAGE_WORD_H

#include "text/breaker.h"
#include "text/characters.h"

#define WORD_HASH_DIGITS 16

typedef struct Word
{
	uint64 length; /* of the whole */
	uint64 hash;   /* FNV-1a of the bytes that did not fit */
	char text[MAX_WORD_BYTES];
} Word;

static inline void
word_begin(Word *word)
{
	word->length = 0;
	word->hash = UINT64CONST(0xCBF29CE484222325);
}

static inline uint64
word_hash_step(uint64 hash, char byte)
{
	return (hash ^ (uint8) byte) * UINT64CONST(0x100000001B3);
}

static inline void
word_append(Word *word, const char *bytes, int count)
{
	for (int i = 0; i < count; i++, word->length++)
	{
		if (likely(word->length < MAX_WORD_BYTES))
			word->text[word->length] = bytes[i];
		else
			word->hash = word_hash_step(word->hash, bytes[i]);
	}
}

/* Writes at most MAX_WORD_BYTES, and returns their number. A longer word ends in a hash. */
static inline uint32
word_finish(const Word *word, char *output)
{
	if (likely(word->length <= MAX_WORD_BYTES))
	{
		memcpy(output, word->text, word->length);
		return word->length;
	}

	Bytes stored = {word->text, MAX_WORD_BYTES};
	uint32 length = clip_text(stored, MAX_WORD_BYTES - WORD_HASH_DIGITS);
	uint64 hash = word->hash;

	memcpy(output, word->text, length);
	for (uint32 i = length; i < MAX_WORD_BYTES; i++)
		hash = word_hash_step(hash, word->text[i]);
	for (int i = 0; i < WORD_HASH_DIGITS; i++, hash >>= 4)
		output[length++] = "0123456789abcdef"[hash & 15];
	return length;
}

#endif
