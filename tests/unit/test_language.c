/*
 * test_language.c
 *		Finding languages, and their stems and noise words.
 */
#include "postgres.h"

#include <libstemmer.h>

#include "shim.h"
#include "text/language.h"

/* A language, and two words with one stem. */
static const char *const relatives[][3] = {
	{"en-GB", "running", "runs"},
	{"EN_us", "cat's", "cats"},
	{"German", "häuser", "haus"},
	{"fr", "l'homme", "hommes"},
	{"it", "dell'università", "università"},
	{"es", "canciones", "canción"},
	{"ru", "книгами", "книга"},
	{"tr", "ankara'da", "ankara"},
	{"nb", "bilene", "bil"},
	{"nl", "auto's", "auto"},
	{"none", "café", "cafe"},
};

static const char *
stem(const char *language, const char *word)
{
	char buffer[MAX_WORD_BYTES];
	Bytes result = language_stem(language_find(language), bytes_of_string(word), buffer);

	return psprintf("%.*s", (int) result.length, result.data);
}

static bool
stems_are_sound(const char *name)
{
	Language *language = language_find(name);

	for (int i = 0; i < 5000; i++)
	{
		char word[8] = {"aeiydsl"[random_below(7)]};

		for (int j = 1, length = random_below(sizeof(word)); j < length; j++)
			word[j] = "aeiyngdsl'"[random_below(10)];

		const char *result = stem(name, word);

		if (result[0] == '\0' || (language_keeps_initials(language) && result[0] != word[0]))
			return false;
	}
	return true;
}

int
main(void)
{
	Language *english = language_find("english");

	for (size_t i = 0; i < lengthof(relatives); i++)
		is_string(stem(relatives[i][0], relatives[i][1]), stem(relatives[i][0], relatives[i][2]),
				  relatives[i][1]);

	/* Porter's is an older stemmer for English, not a language. */
	for (const char **name = sb_stemmer_list(); *name != NULL; name++)
		if (strstr(*name, "porter") == NULL)
			ok(language_find(*name) != NULL && stems_are_sound(*name), "%s has stems", *name);

	ok(!language_find("klingon") && !language_find(""), "other names are no language");
	ok(!language_has_stems(language_find("none")), "none has no stems");
	ok(language_signature(english) != language_signature(language_find("de")), "signatures differ");
	ok(language_is_noise(english, bytes_of_string("a")) &&
		   language_is_noise(english, bytes_of_string("with")) &&
		   !language_is_noise(english, bytes_of_string("without")) &&
		   !language_is_noise(language_find("none"), bytes_of_string("the")),
	   "English has noise words");
	return done_testing();
}
