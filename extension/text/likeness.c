/*
 * likeness.c
 *		Cosines between the tf-idf vectors of a few texts.
 *
 * A word's rarity is that among these texts, so noise words count for nothing in any language. Its
 * first letters stand in for its stem, at a tenth of the cost.
 */
#include "postgres.h"

#include <math.h>

#include "common/hashfn.h"

#include "text/breaker.h"
#include "text/likeness.h"

#define WORDS_READ 200 /* of each text */
#define KEY_LETTERS 6
#define MIN_WORD_BYTES 3
#define MAX_USES (MAX_LIKENED * WORDS_READ)
#define SLOTS 8192

StaticAssertDecl(SLOTS > MAX_USES, "the table always has an empty slot");

/* A word in one text. Uses are numbered from 1. */
typedef struct Use
{
	uint32 key;
	uint16 earlier; /* the word's use in an earlier text, or 0 */
	uint8 text;
	uint8 count;
} Use;

struct Likeness
{
	Breaker *breaker;
	int ntexts;
	int nuses;
	int lengths[MAX_LIKENED];
	uint16 slots[SLOTS]; /* each word's latest use */
	Use uses[MAX_USES + 1];
};

Likeness *
likeness_create(void)
{
	Likeness *likeness = memset(palloc(sizeof(Likeness)), 0, offsetof(Likeness, uses));

	likeness->breaker = breaker_create();
	return likeness;
}

static void
add_word(Likeness *likeness, int text, Bytes word)
{
	uint32 width = IS_HIGHBIT_SET(word.data[0]) ? 2 : 1;
	uint32 key = hash_bytes((const uint8 *) word.data, (int) Min(word.length, KEY_LETTERS * width));
	uint32 at = key % SLOTS;

	while (likeness->slots[at] != 0 && likeness->uses[likeness->slots[at]].key != key)
		at = (at + 1) % SLOTS;

	uint16 latest = likeness->slots[at];

	if (latest != 0 && likeness->uses[latest].text == text)
		likeness->uses[latest].count++;
	else
		likeness->uses[likeness->slots[at] = ++likeness->nuses] = (Use){key, latest, text, 1};
}

void
likeness_read(Likeness *likeness, int text, Bytes more)
{
	int *length = &likeness->lengths[text];
	const Token *tokens;

	likeness->ntexts = text + 1;
	breaker_begin(likeness->breaker, bytes_slice(more, 0, Min(more.length, LIKENED_BYTES)));
	for (int count; *length < WORDS_READ && (count = breaker_next(likeness->breaker, &tokens)) > 0;)
		for (int i = 0; i < count && *length < WORDS_READ; i++, (*length)++)
			if (tokens[i].plain_length >= MIN_WORD_BYTES)
				add_word(likeness, text, token_plain(&tokens[i]));
}

/* Adds one word's share of the dot products, those of each text with itself included. */
static void
add_products(const Likeness *likeness, uint16 latest, const float *logs,
			 float products[MAX_LIKENED][MAX_LIKENED])
{
	float weights[MAX_LIKENED];
	int texts[MAX_LIKENED];
	int count = 0;

	for (uint16 use = latest; use != 0; use = likeness->uses[use].earlier, count++)
	{
		texts[count] = likeness->uses[use].text;
		weights[count] = 1 + logs[likeness->uses[use].count];
	}

	float rarity = logs[likeness->ntexts + 1] - logs[count];

	for (int i = 0; i < count; i++)
		for (int j = 0; j <= i; j++)
			products[texts[i]][texts[j]] += weights[i] * weights[j] * rarity * rarity;
}

void
likeness_finish(Likeness *likeness, float cosines[MAX_LIKENED][MAX_LIKENED])
{
	float logs[WORDS_READ + 1] = {0};

	for (int i = 2; i <= WORDS_READ; i++)
		logs[i] = logf((float) i);
	memset(cosines, 0, MAX_LIKENED * sizeof(*cosines));
	for (int at = 0; at < SLOTS; at++)
		if (likeness->slots[at] != 0)
			add_products(likeness, likeness->slots[at], logs, cosines);
	for (int a = 0; a < likeness->ntexts; a++)
		for (int b = a + 1; b < likeness->ntexts; b++)
			if (cosines[a][b] > 0)
				cosines[a][b] /= sqrtf(cosines[a][a] * cosines[b][b]);
	pfree(likeness->breaker);
	pfree(likeness);
}
