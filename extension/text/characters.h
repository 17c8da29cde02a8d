/*
 * characters.h
 *		What Unicode says of a character: its class, its folded form and its accents.
 */
#ifndef FORAGE_CHARACTERS_H
#define FORAGE_CHARACTERS_H

#include <unicode/utf8.h>

#include "lib/stringinfo.h"

#include "text/bytes.h"

#define KEPT_CHARACTERS 0x8000
#define MAX_FOLDED 160 /* most characters that one cluster folds to */

typedef enum CharacterClass
{
	CLASS_SEPARATOR,
	CLASS_LETTER,
	CLASS_DIGIT,
	CLASS_MARK,		/* continues a word, but begins none */
	CLASS_IDEOGRAPH /* Chinese or Japanese: a word by itself */
} CharacterClass;

typedef struct Character
{
	int32 code;
	int32 folded;	   /* if it folds to one character; else 0 */
	int32 base;		   /* without accents; 0 if it is an accent */
	uint8 kind;		   /* a CharacterClass */
	bool attaches : 1; /* folds together with the character before it */
	bool solitary : 1; /* nothing attaches to it */
	bool symbol : 1;   /* what it folds to is no part of the words beside it */
	bool unspaced : 1; /* of a script that needs a dictionary to find its words */
} Character;

/* For character_of. */
extern Character kept_characters[KEPT_CHARACTERS];
extern Character character_describe(int32 code);

/* The answer is valid until the next call. */
static inline const Character *
character_of(int32 code)
{
	Character *character = &kept_characters[(uint32) code % KEPT_CHARACTERS];

	if (unlikely(character->code != code || code == 0))
		*character = character_describe(code);
	return character;
}

/* Reads the character at *offset, and moves past it. Negative for bytes that are not UTF-8. */
static inline int32
character_read(Bytes text, uint32 *offset)
{
	const uint8 *data = (const uint8 *) text.data;
	uint32 next = *offset;
	int32 code;

	U8_NEXT(data, next, text.length, code);
	*offset = next;
	return code;
}

/* Writes at most four bytes of UTF-8, and returns their number. */
static inline int
character_write(int32 code, char *output)
{
	int length = 0;

	U8_APPEND_UNSAFE(output, length, code);
	return length;
}

/* As character_write, without accents. An accent itself leaves nothing. */
static inline int
character_write_plain(const Character *character, char *output)
{
	/* The ligatures ae and oe, which compatibility folding leaves alone. */
	if (character->base == 0x00E6 || character->base == 0x0153)
	{
		output[0] = character->base == 0x00E6 ? 'a' : 'o';
		output[1] = 'e';
		return 2;
	}
	return character->base != 0 ? character_write(character->base, output) : 0;
}

/*
 * Folds case and compatibility forms of the character at *offset and of those that attach to it,
 * and moves past them. Bytes that are not UTF-8 give a space. Returns the number of characters.
 */
extern int fold_cluster(Bytes text, uint32 *offset, int32 *folded);

/* Appends a whole text, folded and without accents. Bytes that are not UTF-8 stay as they are. */
extern void fold_text(Bytes text, StringInfo output);

/* The greatest length, up to a limit, that does not end inside a character. */
extern uint32 clip_text(Bytes text, uint32 limit);

#endif
