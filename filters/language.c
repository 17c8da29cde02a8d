/*
 * language.c
 *		Detects a language from samples of the text.
 *
 * The text outranks a declaration, which is often the default of a template or of a program.
 */
#include "language.h"

#include <glib.h>

#include "cld2.h"

/* The detector is slower than any reader, and a few lines nearly always decide. */
#define PLACES 4
#define FIRST_SAMPLE 128
#define SECOND_SAMPLE 1024

/* In less text it is often sure, and wrong. */
#define ENOUGH_TO_OVERRULE 200

/* Samples are spread over the text, since it may start with a menu and end with references. */
static const char *
detect(Slice text, size_t size)
{
	char sample[PLACES * (SECOND_SAMPLE + 1) + 1];
	size_t stride = text.length / PLACES;
	size_t length = 0;

	if (stride <= size)
		memcpy(sample, text.data, length = text.length);
	else
		for (size_t place = 0; place < PLACES; place++)
		{
			memcpy(sample + length, text.data + place * stride + (stride - size) / 2, size);
			length += size;
			sample[length++] = ' ';
		}
	sample[length] = '\0';

	/* It must have valid UTF-8, and samples cut characters. */
	for (const char *c = sample; !g_utf8_validate(c, sample + length - c, &c);)
		sample[c - sample] = ' ';
	return cld2_detect(sample, (int) length);
}

void
language_settle(Extraction *extraction)
{
	Slice text = bytes_slice(&extraction->text);
	Slice tag = slice_trim(bytes_slice(&extraction->language));
	Slice code = {0};

	if (!slice_split(&tag, "-_, ", &code) || code.length < 2 || code.length > 3)
		code.length = 0;
	if (code.length == 0 || text.length >= ENOUGH_TO_OVERRULE)
	{
		const char *found = detect(text, FIRST_SAMPLE);

		if (found == NULL && text.length > (size_t) PLACES * FIRST_SAMPLE)
			found = detect(text, SECOND_SAMPLE);
		if (found != NULL && strncmp(found, "xx", 2) != 0)
			code = (Slice){found, strcspn(found, "-")};
	}

	/* The detector has two codes that were withdrawn. */
	char *lower = g_ascii_strdown(code.length ? code.data : "", code.length);

	extraction->language.length = 0;
	bytes_add(&extraction->language, slice_of(strcmp(lower, "iw") == 0	 ? "he"
											  : strcmp(lower, "jw") == 0 ? "jv"
																		 : lower));
	g_free(lower);
}
