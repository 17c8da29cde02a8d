/*
 * language.c
 *		The languages, and the stems of their words.
 */
#include "postgres.h"

#include <libstemmer.h>
#include <link.h>

#include "common/hashfn.h"

#include "text/compounds.h"
#include "text/english.h"
#include "text/language.h"
#include "text/light.h"

#define RULES_VERSION 2		  /* goes up with any change in this folder to some word's stems */
#define MAX_STEMMED_BYTES 200 /* no language has longer words, and a cut one ends in a hash */

#define MEMO_WORDS 2048
#define MEMO_BYTES 27

StaticAssertDecl(MAX_STEMS > MAX_PARTS, "a word has its own stem and those of its parts");

/* What is no part of a word's stem, around an apostrophe. */
typedef enum Clitic
{
	CLITIC_POSSESSIVE, /* cat's */
	CLITIC_ELISION,	   /* l'homme */
	CLITIC_SUFFIX	   /* Ankara'da */
} Clitic;

struct Language
{
	const char *name;	 /* as Snowball calls it */
	const char *tags[3]; /* primary subtags of BCP 47 */
	Clitic clitic;
	uint32 (*light)(char *word, uint32 length); /* in place of Snowball */
	int (*parts)(Bytes word, Bytes *parts);		/* other words that find it */
	const Compounding *compounding;
	Script script; /* zero for all */

	/* Made on first use */
	struct sb_stemmer *stemmer;
	WordList *words;
};

/* The first has no stems. Those that this Snowball lacks are not offered. */
static Language languages[] = {
	{"none"},
	{"english", {"en"}, .parts = english_parts},
	{"arabic", {"ar"}, .script = {0xD8, 0xDB}},
	{"armenian", {"hy"}},
	{"basque", {"eu"}},
	{"catalan", {"ca"}, .clitic = CLITIC_ELISION},
	{"czech", {"cs"}, .light = czech_stem},
	{"danish", {"da"}, .compounding = &danish_compounding},
	{"dutch", {"nl"}, .compounding = &dutch_compounding},
	{"esperanto", {"eo"}},
	{"estonian", {"et"}},
	{"finnish", {"fi"}},
	{"french", {"fr"}, .clitic = CLITIC_ELISION},
	{"german", {"de"}, .compounding = &german_compounding},
	{"greek", {"el"}},
	{"hebrew", {"he", "iw"}, .light = hebrew_stem, .parts = hebrew_parts, .script = {0xD7, 0xD7}},
	{"hindi", {"hi"}},
	{"hungarian", {"hu"}},
	{"indonesian", {"id"}},
	{"irish", {"ga"}},
	{"italian", {"it"}, .clitic = CLITIC_ELISION},
	{"lithuanian", {"lt"}},
	{"nepali", {"ne"}},
	{"norwegian", {"no", "nb", "nn"}, .compounding = &norwegian_compounding},
	{"polish", {"pl"}, .light = polish_stem},
	{"portuguese", {"pt"}},
	{"romanian", {"ro"}},
	{"russian", {"ru"}},
	{"serbian", {"sr"}},
	{"spanish", {"es"}},
	{"swedish", {"sv"}, .compounding = &swedish_compounding},
	{"tamil", {"ta"}},
	{"turkish", {"tr"}, .clitic = CLITIC_SUFFIX},
	{"yiddish", {"yi"}},
};

#define ENGLISH (&languages[1])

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
	if (language->stemmer != NULL || language->light != NULL || !language_has_stems(language))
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

Language *
language_next(Language *previous)
{
	for (Language *next = previous ? previous + 1 : languages;
		 next < languages + lengthof(languages); next++)
		if (is_offered(next))
			return next;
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

Script
language_script(const Language *language)
{
	return language->script.last != 0 ? language->script : (Script){0, PG_UINT8_MAX};
}

void
language_mark_beginnings(const Language *language, Bytes stem, uint32 *beginnings)
{
	/* Only English is known to leave the first letter of an ASCII word alone. */
	int first_doubtful = language == ENGLISH ? 0x80 : 0;

	memset(beginnings + first_doubtful, 0xFF, (256 - first_doubtful) * sizeof(uint32));
	beginnings[(uint8) stem.data[0]] = PG_UINT32_MAX;
	if (language == ENGLISH)
		english_mark_beginnings(stem, beginnings);
}

/* Binding a query comes here first, so that no row's words can be the cause of an error. */
static inline void
prepare(Language *language)
{
	if (unlikely(language->compounding != NULL && language->words == NULL))
		language->words =
			word_list_read(language->compounding->files, language->compounding->capital_nouns);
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

	prepare(language);
	if (snowball == 0)
		dl_iterate_phdr(identify_snowball, &snowball);
	return hash_bytes_extended((const uint8 *) language->name, strlen(language->name),
							   snowball + RULES_VERSION +
								   (language->words ? language->words->signature : 0));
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

static Bytes
snowball_stem(Language *language, Bytes word)
{
	const sb_symbol *symbols = NULL;

	if (unlikely(language->stemmer == NULL))
		language->stemmer = sb_stemmer_new(language->name, "UTF_8");
	if (language->stemmer != NULL)
		symbols = sb_stemmer_stem(language->stemmer, (const sb_symbol *) word.data, word.length);
	if (symbols == NULL)
		ereport(ERROR, errcode(ERRCODE_OUT_OF_MEMORY), errmsg("out of memory"),
				errdetail("The stemmer for %s could not allocate memory.", language->name));
	return (Bytes){(const char *) symbols, sb_stemmer_length(language->stemmer)};
}

/* Snowball takes longer than a lookup in the index, and queries mostly have common words. */
static Bytes
remembered_stem(Language *language, Bytes word)
{
	static struct Memo
	{
		const Language *language;
		uint8 word_length;
		uint8 stem_length;
		char word[MEMO_BYTES];
		char stem[MEMO_BYTES];
	} memos[MEMO_WORDS];
	struct Memo *memo =
		&memos[hash_bytes((const uint8 *) word.data, (int) word.length) % MEMO_WORDS];

	if (memo->language == language && bytes_equal(word, (Bytes){memo->word, memo->word_length}))
		return (Bytes){memo->stem, memo->stem_length};

	Bytes stem = snowball_stem(language, word);

	if (word.length <= MEMO_BYTES && stem.length <= MEMO_BYTES)
	{
		*memo = (struct Memo){language, (uint8) word.length, (uint8) stem.length};
		memcpy(memo->word, word.data, word.length);
		memcpy(memo->stem, stem.data, stem.length);
	}
	return stem;
}

static bool
is_stemmed(const Language *language, Bytes word)
{
	Script script = language_script(language);

	return language_has_stems(language) && word.length > 0 && word.length <= MAX_STEMMED_BYTES &&
		   (uint8) word.data[0] >= script.first && (uint8) word.data[0] <= script.last;
}

Bytes
language_stem(Language *language, Bytes word, char *buffer)
{
	prepare(language);
	if (!is_stemmed(language, word))
		return breaker_plain_form(word, buffer);

	Bytes stem = without_clitic(language, word);

	if (language == ENGLISH)
		stem = english_base(stem);
	stem = breaker_plain_form(language->light ? stem : remembered_stem(language, stem), buffer);
	if (language->light != NULL)
		stem.length = language->light(buffer, stem.length);
	return stem.length > 0 ? stem : breaker_plain_form(word, buffer);
}

bool
stems_include(const Stems *stems, Bytes stem)
{
	for (int i = 0; i < stems->count; i++)
		if (bytes_equal(stems->items[i], stem))
			return true;
	return false;
}

void
language_stems(Language *language, Bytes plain, Stems *stems)
{
	Bytes parts[MAX_PARTS];
	int nparts = 0;

	stems->items[0] = language_stem(language, plain, stems->buffers[0]);
	stems->count = 1;
	if (!is_stemmed(language, plain))
		return;
	plain = without_clitic(language, plain);
	if (language->parts != NULL)
		nparts = language->parts(plain, parts);
	else if (language->compounding != NULL)
		nparts = compound_parts(language->compounding, language->words, plain, parts);
	for (int i = 0; i < nparts; i++)
	{
		Bytes stem = language_stem(language, parts[i], stems->buffers[stems->count]);

		if (stem.length > 0 && !stems_include(stems, stem))
			stems->items[stems->count++] = stem;
	}
}
