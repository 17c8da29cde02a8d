/*
 * test_language.c
 *		Finding languages, and their stems, parts and noise words.
 */
#include "postgres.h"

#include <libstemmer.h>

#include "shim.h"
#include "text/language.h"
#include "text/noise.h"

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
	{"en", "ran", "running"},
	{"en", "children's", "child"},
	{"en", "went", "goes"},
	{"cs", "městech", "město"},
	{"cs", "zámek", "zámku"},
	{"cs", "ruce", "rukou"},
	{"pl", "książkami", "książka"},
	{"pl", "domek", "domku"},
	{"pl", "polsce", "polska"},
	{"he", "הספרים", "ספר"},
	{"he", "ומלכים", "מלך"},
	{"none", "café", "cafe"},
};

static const char *
stem(const char *language, const char *word)
{
	char buffer[MAX_WORD_BYTES];
	Bytes result = language_stem(language_find(language), bytes_of_string(word), buffer);

	return psprintf("%.*s", (int) result.length, result.data);
}

/* Whether every stem of a word admits to its beginning. */
static bool
is_foreseen(Language *language, const char *word)
{
	Stems stems;

	language_stems(language, bytes_of_string(word), &stems);
	for (int i = 0; i < stems.count; i++)
	{
		uint32 beginnings[256] = {0};

		if (stems.items[i].length == 0)
			return false;
		language_mark_beginnings(language, stems.items[i], beginnings);
		if (!(beginnings[(uint8) word[0]] & beginning_bit(word[1])))
			return false;
	}
	return true;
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

		if (!is_foreseen(language, word))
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
			ok(language_find(*name) != NULL, "%s is offered", *name);

	ok(!language_find("klingon") && !language_find(""), "other names are no language");
	ok(!language_has_stems(language_find("none")), "none has no stems");
	ok(language_signature(english) != language_signature(language_find("de")), "signatures differ");

	const char *words = "am is are was were ate went nonzero ultrasound quasiparticle";

	for (Bytes word; bytes_next_word(&words, &word);)
		ok(is_foreseen(english, psprintf("%.*s", (int) word.length, word.data)), "%.*s is foreseen",
		   (int) word.length, word.data);
	for (Language *language = NULL; (language = language_next(language)) != NULL;)
	{
		const char *name = language_name(language);
		const char *noise = default_noise_words(name);

		ok(stems_are_sound(name) && (noise[0] != '\0') == language_has_stems(language),
		   "%s is complete", name);
	}
	return done_testing();
}
