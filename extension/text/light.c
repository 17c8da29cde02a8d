/*
 * light.c
 *		Light stemmers for Czech, Polish and Hebrew.
 *
 * They read words without accents, so that a word has one stem however carefully it was typed.
 */
#include "postgres.h"

#include "text/light.h"

#define MIN_STEM 3		/* letters */
#define HEBREW_LETTER 2 /* bytes */

/* An ending, and what takes its place, which is no longer. */
typedef const char *const Rewrite[2];

/* Takes off the longest of some endings that leaves enough. */
static uint32
strip(const char *word, uint32 length, const char *endings, uint32 least)
{
	uint32 longest = 0;

	for (Bytes ending; bytes_next_word(&endings, &ending);)
		if (ending.length > longest && length >= least + ending.length &&
			memcmp(word + length - ending.length, ending.data, ending.length) == 0)
			longest = ending.length;
	return length - longest;
}

/* Applies the first rule that fits. */
static uint32
rewrite(char *word, uint32 length, Rewrite *rules, size_t count)
{
	for (size_t i = 0; i < count; i++)
	{
		uint32 kept = strip(word, length, rules[i][0], 1);
		Bytes ending = bytes_of_string(rules[i][1]);

		if (kept < length)
		{
			memcpy(word + kept, ending.data, ending.length);
			return kept + ending.length;
		}
	}
	return length;
}

static bool
is_vowel(char letter)
{
	return strchr("aeiouy", letter) != NULL;
}

uint32
czech_stem(char *word, uint32 length)
{
	/* Consonants soften before some endings: ruka and ruce, Praha and Praze. */
	static Rewrite softened[] = {{"c", "k"}, {"z", "h"}, {"ct", "ck"}};

	length = strip(word, length,
				   "atech etem atum ech ich eho emi emu ete eti iho imi imu ach ata aty ych ama "
				   "ami ove ovi ymi em es im um at am us ym mi ou a e i o u y",
				   MIN_STEM);
	length = strip(word, length, "ov uv", MIN_STEM);
	length = rewrite(word, length, softened, lengthof(softened));

	/* A last e drops out, and a last long u turns to o: zamek and zamku, dum and domu. */
	if (length > MIN_STEM && word[length - 2] == 'e' && !is_vowel(word[length - 1]))
	{
		word[length - 2] = word[length - 1];
		return length - 1;
	}
	if (length >= MIN_STEM && word[length - 2] == 'u')
		word[length - 2] = 'o';
	return length;
}

uint32
polish_stem(char *word, uint32 length)
{
	/* The e that drops out, and softened consonants: domek and domku, Polska and Polsce. */
	static Rewrite alternations[] = {{"iec ek ec", "k"}, {"sc", "st"}, {"sk", "st"}, {"c", "k"},
									 {"rz", "r"},		 {"dz", "d"},  {"en", "n"}};

	length = strip(word, length,
				   "iami iach iego iemu owie ami ach ego emu owi iom iem ich ych imi ymi iej iow "
				   "ow om em ej im ym ia ie iu ii a e i o u y",
				   MIN_STEM);
	return length > MIN_STEM ? rewrite(word, length, alternations, lengthof(alternations)) : length;
}

uint32
hebrew_stem(char *word, uint32 length)
{
	static Rewrite finals[] = {{"ך", "כ"}, {"ם", "מ"}, {"ן", "נ"}, {"ף", "פ"}, {"ץ", "צ"}};
	static const char *const particles[] = {"ו", "ה"};

	/* "And" and "the" seldom begin a root, so they go. The other particles often do. */
	for (size_t i = 0; i < lengthof(particles); i++)
		if (length >= (MIN_STEM + 1) * HEBREW_LETTER &&
			memcmp(word, particles[i], HEBREW_LETTER) == 0)
			memmove(word, word + HEBREW_LETTER, length -= HEBREW_LETTER);
	length = strip(word, length,
				   "ותיהם ותיהן ותינו ותיו יהם יהן יכם ינו יות יים ים ות יה יו ית נו ה ו י ת",
				   MIN_STEM * HEBREW_LETTER);
	return rewrite(word, length, finals, lengthof(finals));
}

int
hebrew_parts(Bytes word, Bytes *parts)
{
	static const char particles[] = "ו ש כ ב ל מ ה";
	int count = 0;

	while (count < 3 && word.length >= (MIN_STEM + 1) * HEBREW_LETTER &&
		   bytes_among(bytes_slice(word, 0, HEBREW_LETTER), particles))
		word = parts[count++] = bytes_slice(word, HEBREW_LETTER, word.length);
	return count;
}
