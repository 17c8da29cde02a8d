/*
 * language.c
 *		Stems, from Snowball, and noise words.
 */
#include "postgres.h"

#include <libstemmer.h>
#include <link.h>

#include "common/hashfn.h"

#include "text/language.h"

#define RULES_VERSION 1		  /* goes up with any change here to the stem of some word */
#define MAX_STEMMED_BYTES 200 /* no language has longer words, and a cut one ends in a hash */
#define NOISE_WORD_BYTES 8

typedef char NoiseWord[NOISE_WORD_BYTES]; /* padded with zeros */

/* What is no part of a word's stem, around an apostrophe. */
typedef enum Clitic
{
	CLITIC_POSSESSIVE, /* cat's */
	CLITIC_ELISION,	   /* l'homme */
	CLITIC_SUFFIX	   /* Ankara'da */
} Clitic;

struct Language
{
	const char *name;		/* as Snowball calls it */
	const char *tags[3];	/* primary subtags of BCP 47 */
	const NoiseWord *noise; /* in order */
	int nnoise;
	Clitic clitic;
	bool keeps_initials;
	struct sb_stemmer *stemmer; /* made on first use */
};

static const NoiseWord english_noise[] = {
	"a",	"an",	 "and",	  "are",   "as",	"at",	"be",	"been",	 "but",	 "by",	 "did",
	"do",	"does",	 "for",	  "from",  "had",	"has",	"have", "how",	 "if",	 "in",	 "into",
	"is",	"it",	 "its",	  "no",	   "not",	"of",	"on",	"or",	 "such", "than", "that",
	"the",	"their", "then",  "there", "these", "they", "this", "those", "to",	 "was",	 "were",
	"what", "when",	 "where", "which", "why",	"will", "with",
};

/* The first has no stems. Those that this Snowball lacks are not offered. */
static Language languages[] = {
	{"none"},
	{"english", {"en"}, english_noise, lengthof(english_noise), .keeps_initials = true},
	{"arabic", {"ar"}},
	{"armenian", {"hy"}},
	{"basque", {"eu"}},
	{"catalan", {"ca"}, .clitic = CLITIC_ELISION},
	{"danish", {"da"}},
	{"dutch", {"nl"}},
	{"esperanto", {"eo"}},
	{"estonian", {"et"}},
	{"finnish", {"fi"}},
	{"french", {"fr"}, .clitic = CLITIC_ELISION},
	{"german", {"de"}},
	{"greek", {"el"}},
	{"hindi", {"hi"}},
	{"hungarian", {"hu"}},
	{"indonesian", {"id"}},
	{"irish", {"ga"}},
	{"italian", {"it"}, .clitic = CLITIC_ELISION},
	{"lithuanian", {"lt"}},
	{"nepali", {"ne"}},
	{"norwegian", {"no", "nb", "nn"}},
	{"portuguese", {"pt"}},
	{"romanian", {"ro"}},
	{"russian", {"ru"}},
	{"serbian", {"sr"}},
	{"spanish", {"es"}},
	{"swedish", {"sv"}},
	{"tamil", {"ta"}},
	{"turkish", {"tr"}, .clitic = CLITIC_SUFFIX},
	{"yiddish", {"yi"}},
};

/* Articles, pronouns and conjunctions of French, Italian and Catalan that lose their vowel. */
static const char *const elisions[] = {
	"l",	"d",	"c",	 "j",	  "m",	   "n",		 "s",	   "t",
	"v",	"qu",	"un",	 "gl",	  "all",   "dall",	 "dell",   "nell",
	"sull", "coll", "quest", "quell", "jusqu", "lorsqu", "puisqu", "quoiqu",
};

static bool
is_called(const Language *language, const char *name)
{
	Bytes subtag = {name, strcspn(name, "-_")};

	for (size_t i = 0; i < lengthof(language->tags) && language->tags[i] != NULL; i++)
		if (bytes_spell(subtag, language->tags[i]))
			return true;
	return pg_strcasecmp(name, language->name) == 0;
}

static bool
is_offered(const Language *language)
{
	if (language->stemmer != NULL || !language_has_stems(language))
		return true;
	for (const char **name = sb_stemmer_list(); *name != NULL; name++)
		if (strcmp(*name, language->name) == 0)
			return true;
	return false;
}

Language *
language_find(const char *name)
{
	for (size_t i = 0; i < lengthof(languages); i++)
		if (is_called(&languages[i], name))
			return is_offered(&languages[i]) ? &languages[i] : NULL;
	return NULL;
}

const char *
language_name(const Language *language)
{
	return language->name;
}

bool
language_has_stems(const Language *language)
{
	return language != &languages[0];
}

bool
language_keeps_initials(const Language *language)
{
	return language->keeps_initials;
}

static int
compare_noise(const void *a, const void *b)
{
	return memcmp(a, b, NOISE_WORD_BYTES);
}

bool
language_is_noise(const Language *language, Bytes word)
{
	NoiseWord key = {0};

	if (language->nnoise == 0 || word.length > sizeof(key))
		return false;
	memcpy(key, word.data, word.length);
	return bsearch(key, language->noise, language->nnoise, sizeof(key), compare_noise) != NULL;
}

/* Hashes a loaded object's constant segments of one type; of its notes, only the build ID. */
static uint64
hash_segments(const struct dl_phdr_info *object, uint32 type)
{
	static const struct
	{
		uint32 type;
		char owner[4];
	} build_id = {NT_GNU_BUILD_ID, ELF_NOTE_GNU};
	uint64 hash = 0;

	for (int i = 0; i < object->dlpi_phnum; i++)
	{
		const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
		const uint8 *start = (const uint8 *) (object->dlpi_addr + segment->p_vaddr);

		if (segment->p_type == type && !(segment->p_flags & PF_W) &&
			(type != PT_NOTE || memmem(start, segment->p_filesz, &build_id, sizeof(build_id))))
			hash = hash_bytes_extended(start, segment->p_filesz, hash);
	}
	return hash;
}

/* Snowball tells no version, so its library is known by its build ID, or else by its code. */
static int
identify_snowball(struct dl_phdr_info *object, size_t size, void *result)
{
	uint64 *identity = result;

	if (strstr(object->dlpi_name, "libstemmer") == NULL)
		return 0;
	*identity = hash_segments(object, PT_NOTE);
	if (*identity == 0)
		*identity = hash_segments(object, PT_LOAD);
	return 1;
}

uint64
language_signature(Language *language)
{
	static uint64 snowball;

	if (snowball == 0)
		dl_iterate_phdr(identify_snowball, &snowball);
	return hash_bytes_extended((const uint8 *) language->name, strlen(language->name),
							   snowball + RULES_VERSION);
}

static Bytes
without_clitic(const Language *language, Bytes word)
{
	const char *apostrophe = memchr(word.data, '\'', word.length);

	if (likely(apostrophe == NULL) || apostrophe == word.data)
		return word;

	Bytes head = {word.data, apostrophe - word.data};

	if (language->clitic == CLITIC_SUFFIX)
		return head;
	if (word.length > 2 && memcmp(word.data + word.length - 2, "'s", 2) == 0)
		return bytes_slice(word, 0, word.length - 2);
	if (language->clitic == CLITIC_ELISION)
		for (size_t i = 0; i < lengthof(elisions); i++)
			if (bytes_spell(head, elisions[i]))
				return bytes_slice(word, head.length + 1, word.length);
	return word;
}

Bytes
language_stem(Language *language, Bytes word, char *buffer)
{
	if (!language_has_stems(language) || word.length > MAX_STEMMED_BYTES)
		return breaker_plain_form(word, buffer);
	if (unlikely(language->stemmer == NULL))
		language->stemmer = sb_stemmer_new(language->name, "UTF_8");

	Bytes bare = without_clitic(language, word);
	const sb_symbol *symbols = NULL;

	if (language->stemmer != NULL)
		symbols = sb_stemmer_stem(language->stemmer, (const sb_symbol *) bare.data, bare.length);
	if (symbols == NULL)
		ereport(ERROR, errcode(ERRCODE_OUT_OF_MEMORY), errmsg("out of memory"),
				errdetail("The stemmer for %s could not allocate memory.", language->name));

	Bytes stem = {(const char *) symbols, sb_stemmer_length(language->stemmer)};

	stem = breaker_plain_form(stem, buffer);
	return stem.length > 0 ? stem : breaker_plain_form(word, buffer);
}
