/*
 * chunk.c
 *		Words in any script.
 *
 * Text is folded first and broken afterwards, so that compatibility forms break as their ordinary
 * forms do. Both steps stream: a text without spaces takes no more memory than any other.
 */
#include "postgres.h"

#include <unicode/ubrk.h>
#include <unicode/utext.h>

#include "text/chunk.h"

static const Unit gap = {.character = {.code = ' ', .kind = CLASS_SEPARATOR}};

void
chunk_begin(Chunk *chunk, Bytes text, uint32 offset)
{
	chunk->text = text;
	chunk->offset = offset;
	chunk->head = chunk->tail = 0;
	chunk->run_start = chunk->run_end = 0;
}

static uint32
end_of_run(Bytes text, uint32 start)
{
	uint32 end = start;

	while (end < text.length)
	{
		uint32 next = end;
		int32 code = character_read(text, &next);

		if (code < 0 || !character_of(code)->unspaced || next - start > MAX_UNSPACED_RUN)
			break;
		end = next;
	}
	return end;
}

/* Has ICU's dictionaries find the words of Thai or one of its neighbours. */
static void
break_run(Chunk *chunk)
{
	static UBreakIterator *iterator;
	UErrorCode status = U_ZERO_ERROR;
	UText run = UTEXT_INITIALIZER;
	int32 length = end_of_run(chunk->text, chunk->offset) - chunk->offset;
	bool is_cut = length > MAX_UNSPACED_RUN - U8_MAX_LENGTH;

	if (iterator == NULL)
		iterator = ubrk_open(UBRK_WORD, "", NULL, 0, &status);
	utext_openUTF8(&run, chunk->text.data + chunk->offset, length, &status);
	if (U_SUCCESS(status))
		ubrk_setUText(iterator, &run, &status);
	utext_close(&run);
	if (U_FAILURE(status))
		elog(ERROR, "could not start ICU's word breaker: %s", u_errorName(status));

	chunk->run_start = chunk->offset;
	memset(chunk->run_breaks, 0, length / 8 + 1);
	for (int32 at = ubrk_first(iterator); at != UBRK_DONE; at = ubrk_next(iterator))
	{
		chunk->run_breaks[at / 8] |= 1 << (at % 8);
		chunk->run_end = chunk->run_start + at;

		/* The words near a cut are in doubt, so the next run takes them again. */
		if (is_cut && at > MAX_UNSPACED_RUN * 7 / 8)
			break;
	}
}

static bool
is_dictionary_break(Chunk *chunk, bool unspaced)
{
	if (unspaced && chunk->offset >= chunk->run_end)
		break_run(chunk);
	if (chunk->run_end == 0 || chunk->offset > chunk->run_end)
		return false;

	uint32 at = chunk->offset - chunk->run_start;

	return chunk->run_breaks[at / 8] & (1 << (at % 8));
}

/* Folds one more cluster onto the units. False at a space or the end. */
static bool
fold_more(Chunk *chunk)
{
	uint32 start = chunk->offset;
	uint32 next = start;
	int32 folded[MAX_FOLDED];

	if (start == chunk->text.length || (uint8) chunk->text.data[start] <= ' ')
		return false;

	chunk->tail -= chunk->head;
	for (int i = 0; i < chunk->tail; i++)
		chunk->units[i] = chunk->units[chunk->head + i];
	chunk->head = 0;

	int32 code = character_read(chunk->text, &next);
	const Character *first = character_of(Max(code, ' '));
	bool is_symbol = first->symbol;

	if (is_dictionary_break(chunk, first->unspaced) || is_symbol)
		chunk->units[chunk->tail++] = gap;
	for (int i = 0, count = fold_cluster(chunk->text, &chunk->offset, folded); i < count; i++)
	{
		Unit *unit = &chunk->units[chunk->tail++];

		unit->character = *character_of(folded[i]);
		unit->start = start;
		unit->end = chunk->offset;
	}
	if (is_symbol)
		chunk->units[chunk->tail++] = gap;
	return true;
}

/* The answer is valid until the next call. */
static inline const Unit *
peek(Chunk *chunk, int ahead)
{
	while (chunk->head + ahead >= chunk->tail)
		if (!fold_more(chunk))
			return &gap;
	return &chunk->units[chunk->head + ahead];
}

/* Whether the next unit belongs to a word whose last unit had this class. */
static inline bool
word_continues(Chunk *chunk, CharacterClass last)
{
	const Character *character = &peek(chunk, 0)->character;
	CharacterClass next = character->kind;

	if (next == CLASS_MARK)
		return true;
	if (last == CLASS_IDEOGRAPH || next == CLASS_IDEOGRAPH)
		return false;
	if (character->code == '\'')
		return peek(chunk, 1)->character.kind == CLASS_LETTER;
	if (character->code == '.')
		return last == CLASS_DIGIT && peek(chunk, 1)->character.kind == CLASS_DIGIT;
	return next != CLASS_SEPARATOR;
}

/* How many of the next units are the signs of a name such as C++ or C#. */
static int
count_signs(Chunk *chunk)
{
	int32 next = peek(chunk, 0)->character.code;
	int count = next == '#' ? 1 : next == '+' && peek(chunk, 1)->character.code == '+' ? 2 : 0;

	return count > 0 && peek(chunk, count)->character.kind != CLASS_LETTER ? count : 0;
}

static inline void
take_unit(Chunk *chunk, Token *token, Word *spelling, Word *plain)
{
	const Unit *unit = &chunk->units[chunk->head++];
	char bytes[U8_MAX_LENGTH];

	word_append(spelling, bytes, character_write(unit->character.code, bytes));
	word_append(plain, bytes, character_write_plain(&unit->character, bytes));
	token->end = unit->end;
}

bool
chunk_next(Chunk *chunk, Token *token, char **space)
{
	const Unit *unit;
	Word spelling;
	Word plain;

	while ((unit = peek(chunk, 0))->character.kind == CLASS_SEPARATOR ||
		   unit->character.kind == CLASS_MARK)
	{
		if (unit == &gap)
			return false;
		chunk->head++;
	}

	CharacterClass last = unit->character.kind;

	token->start = unit->start;
	word_begin(&spelling);
	word_begin(&plain);
	do
	{
		if (last != CLASS_IDEOGRAPH)
			last = chunk->units[chunk->head].character.kind;
		take_unit(chunk, token, &spelling, &plain);
	} while (word_continues(chunk, last));
	if (spelling.length == 1 && last == CLASS_LETTER)
		for (int signs = count_signs(chunk); signs > 0; signs--)
			take_unit(chunk, token, &spelling, &plain);

	token->plain = *space;
	token->plain_length = word_finish(&plain, *space);
	token->spelling = NULL;
	token->spelling_length = 0;
	*space += token->plain_length;
	if (spelling.length <= MAX_WORD_BYTES &&
		!bytes_equal((Bytes){spelling.text, spelling.length}, token_plain(token)))
	{
		token->spelling = *space;
		token->spelling_length = word_finish(&spelling, *space);
		*space += token->spelling_length;
	}
	return true;
}
