/*
 * vocabulary.c
 *		A fixed table of names. Most of what office files hold is names that mean nothing to us, so
 *		it is sparse, and a miss seldom compares a string.
 */
#include "vocabulary.h"

#include <string.h>

static const Word **
find_slot(Vocabulary *vocabulary, Slice name)
{
	const unsigned char *bytes = (const unsigned char *) name.data;
	size_t slot = name.length == 0 ? 0
								   : name.length * 157 + bytes[0] * 67 +
										 bytes[name.length / 2] * 13 + bytes[name.length - 1];

	for (;; slot++)
	{
		const Word **word = &vocabulary->slots[slot % VOCABULARY_SLOTS];

		if (*word == NULL || (strncmp((*word)->name, name.data, name.length) == 0 &&
							  (*word)->name[name.length] == '\0'))
			return word;
	}
}

const Word *
vocabulary_find(Vocabulary *vocabulary, Slice name)
{
	static const Word unknown = {""};

	for (const Word *word = vocabulary->words; !vocabulary->is_indexed && word->name != NULL;
		 word++)
		*find_slot(vocabulary, slice_of(word->name)) = word;
	vocabulary->is_indexed = true;

	const Word *word = *find_slot(vocabulary, name);

	return word ? word : &unknown;
}
