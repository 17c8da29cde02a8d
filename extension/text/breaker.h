/*
 * breaker.h
 *		The word breaker: UTF-8 text to case-folded words.
 *
 * The nth word of a text has position n. No input makes the breaker raise: bytes that are not
 * UTF-8 separate words.
 */
#ifndef FORAGE_BREAKER_H
#define FORAGE_BREAKER_H

#include "text/bytes.h"

#define MAX_WORD_BYTES 255 /* a longer word is cut, and ends in a hash of the whole */
#define TOKEN_BATCH 256	   /* most tokens that one call returns */
#define TOKEN_SLACK 16	   /* bytes that may be read from the start of any word */

typedef struct Token
{
	const char *plain;	  /* case-folded, without accents; never empty, no byte below 0x20 */
	const char *spelling; /* case-folded, with its accents; NULL if that is the plain form */
	uint32 start;		  /* byte offsets in the text */
	uint32 end;
	uint8 plain_length;
	uint8 spelling_length;
} Token;

/* Reads past the end of a short word, as tokens allow. */
static inline uint32
hash_token(Bytes word)
{
	uint64 hash = word.length;
	uint64 part;

	for (; word.length > sizeof(part); word = bytes_slice(word, sizeof(part), word.length))
	{
		memcpy(&part, word.data, sizeof(part));
		hash = (hash ^ part ^ hash >> 32) * UINT64CONST(0x9E3779B97F4A7C15);
	}
	memcpy(&part, word.data, sizeof(part));
#ifdef WORDS_BIGENDIAN
	part >>= 64 - 8 * word.length;
#else
	part &= PG_UINT64_MAX >> (64 - 8 * word.length);
#endif
	hash = (hash ^ part) * UINT64CONST(0x9E3779B97F4A7C15);
	return ((hash ^ hash >> 32) * UINT64CONST(0x9E3779B97F4A7C15)) >> 32;
}

static inline Bytes
token_plain(const Token *token)
{
	return (Bytes){token->plain, token->plain_length};
}

/* The spelling, whether or not it has accents. */
static inline Bytes
token_spelling(const Token *token)
{
	return token->spelling ? (Bytes){token->spelling, token->spelling_length} : token_plain(token);
}

typedef struct Breaker Breaker;

/* A breaker is freed with the memory context that was current here. */
extern Breaker *breaker_create(void);

/* One that spares a short text the allocation. Whoever begins a text with it ends another's. */
extern Breaker *breaker_borrow(void);

extern void breaker_begin(Breaker *breaker, Bytes text);

/* The next tokens, valid until the next call. Returns their number, and 0 at the end. */
extern int breaker_next(Breaker *breaker, const Token **tokens);

/* The plain form of a spelling, in a buffer of MAX_WORD_BYTES. */
extern Bytes breaker_plain_form(Bytes spelling, char *buffer);

/* Changes whenever some text would break differently, as with another version of Unicode. */
extern uint32 breaker_version(void);

#endif
