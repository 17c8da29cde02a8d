/*
 * word_list.h
 *		The words of a language, from files with one on each line.
 */
#ifndef FORAGE_WORD_LIST_H
#define FORAGE_WORD_LIST_H

#include "text/word.h"

#define MIN_LISTED_BYTES 3
#define WORD_LIST_SEED UINT64CONST(0xCBF29CE484222325)
#define DEFAULT_WORD_LIST_PATH "/usr/share/dict:/usr/local/share/dict"

/* Keeps only hashes of plain forms: about one absent word in a billion seems to be there. */
typedef struct WordList
{
	uint64 signature; /* of the words */
	uint32 mask;
	uint32 slots[FLEXIBLE_ARRAY_MEMBER]; /* 0 if empty */
} WordList;

/* Directories, with colons between. NULL stands for the default. */
extern char *word_list_path;

/*
 * Reads the files of some names, with spaces between, in every directory that has them. The list
 * lasts as long as the process.
 */
extern WordList *word_list_read(const char *files, bool capital_nouns);

/* Extends the hash of a word's beginning. */
static inline uint64
word_list_hash(uint64 hash, Bytes more)
{
	for (uint32 i = 0; i < more.length; i++)
		hash = word_hash_step(hash, more.data[i]);
	return hash;
}

extern bool word_list_has(const WordList *list, uint64 hash);

#endif
