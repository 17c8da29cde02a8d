/*
 * breaker.c
 *		The word breaker, and its path for ASCII.
 *
 * A word is a run of letters, digits and marks. It goes on over an apostrophe before a letter and
 * over a dot between digits, and a single letter keeps the signs of C++ and C#.
 *
 * This is the hottest loop of an index build. Where a word touches anything but ASCII, chunk.c
 * reads it again from its start and goes on to the next space. The two paths must agree.
 */
#include "postgres.h"

#include <unicode/uchar.h>
#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "miscadmin.h"
#include "port/pg_bitutils.h"

#include "text/chunk.h"

#define RULES_VERSION 1 /* goes up with any change to what words a text has */

#define SPACE_BYTES 4096
#define TOKEN_SPACE (2 * MAX_WORD_BYTES + 2 * TOKEN_SLACK) /* most that one token needs */

#define BYTE_LETTER 1
#define BYTE_DIGIT 2
#define BYTE_JOINER 4 /* may belong to the word before it */
#define BYTE_HIGH 8	  /* not ASCII */
#define BYTE_WORD (BYTE_LETTER | BYTE_DIGIT)

static const uint8 byte_classes[256] = {
	['a' ... 'z'] = BYTE_LETTER, ['A' ... 'Z'] = BYTE_LETTER, ['0' ... '9'] = BYTE_DIGIT,
	['\''] = BYTE_JOINER,		 ['.'] = BYTE_JOINER,		  ['+'] = BYTE_JOINER,
	['#'] = BYTE_JOINER,		 [0x80 ... 0xFF] = BYTE_HIGH,
};

struct Breaker
{
	Bytes text;
	uint32 offset; /* no word is under way here */
	bool in_chunk; /* the general path is reading, and has its own offset */
	Token tokens[TOKEN_BATCH];
	char space[SPACE_BYTES + TOKEN_SPACE]; /* the tokens' words */
	Chunk chunk;
};

/* How much of a breaker's tokens and space is filled. */
typedef struct Batch
{
	Token *token;
	char *space;
} Batch;

Breaker *
breaker_create(void)
{
	Breaker *breaker = palloc(sizeof(Breaker));

	breaker_begin(breaker, (Bytes){"", 0});
	return breaker;
}

Breaker *
breaker_borrow(void)
{
	static Breaker shared;

	return &shared;
}

void
breaker_begin(Breaker *breaker, Bytes text)
{
	breaker->text = text;
	breaker->offset = 0;
	breaker->in_chunk = false;
}

static inline bool
has_room(const Breaker *breaker, Batch batch)
{
	return batch.token < breaker->tokens + TOKEN_BATCH &&
		   batch.space < breaker->space + SPACE_BYTES;
}

static inline uint8
class_at(Bytes text, uint32 offset)
{
	return offset < text.length ? byte_classes[(uint8) text.data[offset]] : 0;
}

#ifdef __SSE2__
static inline __m128i
bytes_within(__m128i bytes, char low, char high)
{
	__m128i shifted = _mm_add_epi8(bytes, _mm_set1_epi8((char) (0x80 - low)));

	return _mm_cmplt_epi8(shifted, _mm_set1_epi8((char) (0x80 + high - low + 1)));
}

/*
 * Takes words for as long as they end at a mere separator, with no branch on their length. Each
 * block of text is copied in lower case, and its tokens point into the copy.
 */
static inline Batch
take_simple_words(Breaker *breaker, Batch batch)
{
	const Token *last_token = breaker->tokens + TOKEN_BATCH - 32;
	Bytes text = breaker->text;
	uint32 offset = breaker->offset;

	while (text.length - offset >= 64 && batch.token <= last_token && has_room(breaker, batch))
	{
		uint64 words = 0, high = 0, joiners = 0;

		for (int i = 0; i < 64; i += 16)
		{
			__m128i bytes = _mm_loadu_si128((const __m128i *) (text.data + offset + i));
			__m128i lower = _mm_or_si128(bytes, _mm_set1_epi8(0x20));
			__m128i word = bytes_within(lower, 'a', 'z') | bytes_within(bytes, '0', '9');
			__m128i joiner = bytes_within(bytes, '#', '\'') | bytes_within(bytes, '+', '+') |
							 bytes_within(bytes, '.', '.');

			_mm_storeu_si128((__m128i *) (batch.space + i), lower);
			words |= (uint64) _mm_movemask_epi8(word) << i;
			high |= (uint64) _mm_movemask_epi8(bytes) << i;
			joiners |= (uint64) _mm_movemask_epi8(joiner) << i;
		}

		/* A joiner matters only after a word. One that is a dot before a separator does not. */
		uint64 starts = words & ~(words << 1);
		uint64 ends = ~words & (words << 1);
		uint64 doubts = high | UINT64CONST(1) << 63;

		for (joiners &= ends; joiners != 0; joiners &= joiners - 1)
		{
			int at = pg_rightmost_one_pos64(joiners);

			if (text.data[offset + at] != '.' || class_at(text, offset + at + 1) != 0)
				doubts |= UINT64CONST(1) << at;
		}

		int stop = pg_rightmost_one_pos64(doubts);

		for (ends &= (UINT64CONST(1) << stop) - 1; ends != 0; ends &= ends - 1)
		{
			int start = pg_rightmost_one_pos64(starts);
			int end = pg_rightmost_one_pos64(ends);

			*batch.token++ =
				(Token){batch.space + start, NULL, offset + start, offset + end, end - start, 0};
			starts &= starts - 1;
		}

		int taken = pg_rightmost_one_pos64(starts | UINT64CONST(1) << stop);

		offset += taken;
		batch.space += taken;
		if (stop < 63 || taken == 0)
			break;
	}
	breaker->offset = offset;
	return batch;
}
#endif

/* Where the ASCII word that starts here ends, or 0 if the general path must tell. */
static inline uint32
end_of_word(Bytes text, uint32 start)
{
	for (uint32 end = start + 1;; end++)
	{
		uint8 class;

		while ((class = class_at(text, end)) & BYTE_WORD)
			end++;
		if (class == 0)
			return end;

		uint8 next = class_at(text, end + 1);

		if ((class | next) & BYTE_HIGH)
			return 0;
		if (text.data[end] == '+' || text.data[end] == '#')
			return end == start + 1 ? 0 : end;
		if (text.data[end] == '\'' ? next != BYTE_LETTER
								   : (next & class_at(text, end - 1)) != BYTE_DIGIT)
			return end;
	}
}

/* Takes one ASCII word, or hands over to the general path, or reaches the end. */
static inline Batch
take_word(Breaker *breaker, Batch batch)
{
	Bytes text = breaker->text;
	uint32 start = breaker->offset;

	while (start < text.length && !(class_at(text, start) & (BYTE_WORD | BYTE_HIGH)))
		start++;
	breaker->offset = start;
	if (start == text.length)
		return batch;

	uint32 end = class_at(text, start) == BYTE_HIGH ? 0 : end_of_word(text, start);

	if (end == 0 || end - start > MAX_WORD_BYTES)
	{
		chunk_begin(&breaker->chunk, text, start);
		breaker->in_chunk = true;
		return batch;
	}

	/* Digits, dots and apostrophes have the bit of lower case already. */
	*batch.token++ = (Token){batch.space, NULL, start, end, end - start, 0};
	for (uint32 i = start; i < end; i++)
		*batch.space++ = (char) (text.data[i] | 0x20);
	breaker->offset = end;
	return batch;
}

int
breaker_next(Breaker *breaker, const Token **tokens)
{
	Batch batch = {breaker->tokens, breaker->space};

	CHECK_FOR_INTERRUPTS();
	while (breaker->offset < breaker->text.length && has_room(breaker, batch))
	{
		if (!breaker->in_chunk)
		{
#ifdef __SSE2__
			batch = take_simple_words(breaker, batch);
			if (batch.token == breaker->tokens)
				batch.space = breaker->space;
			if (!has_room(breaker, batch))
				break;
#endif
			batch = take_word(breaker, batch);
		}
		else if (chunk_next(&breaker->chunk, batch.token, &batch.space))
			batch.token++;
		else
		{
			breaker->offset = breaker->chunk.offset;
			breaker->in_chunk = false;
		}
	}
	*tokens = breaker->tokens;
	return batch.token - breaker->tokens;
}

Bytes
breaker_plain_form(Bytes spelling, char *buffer)
{
	uint32 length = 0;

	for (uint32 offset = 0; offset < spelling.length && length < MAX_WORD_BYTES;)
	{
		if (!IS_HIGHBIT_SET(spelling.data[offset]))
		{
			buffer[length++] = spelling.data[offset++];
			continue;
		}

		char plain[U8_MAX_LENGTH];
		int32 code = character_read(spelling, &offset);
		int count = code < 0 ? 0 : character_write_plain(character_of(code), plain);

		if (length + count > MAX_WORD_BYTES)
			break;
		memcpy(buffer + length, plain, count);
		length += count;
	}
	return (Bytes){buffer, length};
}

uint32
breaker_version(void)
{
	UVersionInfo icu;
	UVersionInfo unicode;

	/* ICU's dictionaries change with its major version. */
	u_getVersion(icu);
	u_getUnicodeVersion(unicode);
	return RULES_VERSION << 24 | icu[0] << 16 | unicode[0] << 8 | unicode[1];
}
