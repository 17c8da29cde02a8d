/*
 * terms.c
 *		Values as terms whose byte order is theirs.
 */
#include "postgres.h"

#include "common/hashfn.h"
#include "port/pg_bswap.h"

#include "query/terms.h"

/* One byte is left for the bound that follows a term. */
#define CUT_TERM_BYTES (MAX_TERM_BYTES - 1)
#define SCOPE_END '\001'

static void
begin_term(StringInfo buffer, char space, Bytes scope)
{
	resetStringInfo(buffer);
	appendStringInfoCharMacro(buffer, space);
	if (scope.length > 0)
		appendBinaryStringInfo(buffer, scope.data, scope.length);
}

static Bytes
finish_term(StringInfo buffer)
{
	if (buffer->len >= CUT_TERM_BYTES)
	{
		const uint8 *whole = (const uint8 *) buffer->data;
		uint64 hash[] = {pg_hton64(hash_bytes_extended(whole, buffer->len, 1)),
						 pg_hton64(hash_bytes_extended(whole, buffer->len, 2))};

		buffer->len = CUT_TERM_BYTES - sizeof(hash);
		appendBinaryStringInfo(buffer, (const char *) hash, sizeof(hash));
	}
	return (Bytes){buffer->data, buffer->len};
}

bool
term_is_cut(Bytes term)
{
	return term.length == CUT_TERM_BYTES;
}

Bytes
term_of_bytes(StringInfo buffer, char space, Bytes scope, Bytes value)
{
	begin_term(buffer, space, scope);
	appendBinaryStringInfo(buffer, value.data, value.length);
	return finish_term(buffer);
}

Bytes
term_of_folded(StringInfo buffer, Bytes scope, Bytes text)
{
	begin_term(buffer, SPACE_FOLDED, scope);
	fold_text(text, buffer);
	return finish_term(buffer);
}

/* Its class, its exponent and its digits. A negative number has them inverted, and a high end. */
Bytes
term_of_decimal(StringInfo buffer, char space, Bytes scope, const Decimal *decimal)
{
	uint32 flip = decimal->kind == DECIMAL_NEGATIVE ? PG_UINT32_MAX : 0;
	uint32 exponent = pg_hton32((uint32) decimal->exponent ^ 0x80000000 ^ flip);

	begin_term(buffer, space, scope);
	appendStringInfoChar(buffer, (char) decimal->kind);
	if (decimal->digits.length > 0)
		appendBinaryStringInfo(buffer, (const char *) &exponent, sizeof(exponent));
	for (uint32 i = 0; i < decimal->digits.length; i++)
		if (decimal->digits.data[i] != '.')
			appendStringInfoCharMacro(buffer, (char) (decimal->digits.data[i] ^ flip));
	if (flip != 0)
		appendStringInfoChar(buffer, (char) 0xFF);
	return finish_term(buffer);
}

Bytes
term_of_instant(StringInfo buffer, Bytes scope, int64 instant)
{
	uint64 bytes = pg_hton64((uint64) instant ^ UINT64CONST(1) << 63);

	return term_of_bytes(buffer, SPACE_INSTANT, scope, (Bytes){(char *) &bytes, sizeof(bytes)});
}

Bytes
term_of_length(StringInfo buffer, uint32 length)
{
	uint32 bytes = pg_hton32(length);

	return term_of_bytes(buffer, SPACE_LENGTH, (Bytes){0}, (Bytes){(char *) &bytes, sizeof(bytes)});
}

void
path_append(Word *path, Bytes key, StringInfo buffer)
{
	resetStringInfo(buffer);
	if (path->length > 0)
		appendStringInfoChar(buffer, '.');
	fold_text(key, buffer);
	for (int i = 0; i < buffer->len; i++)
		if ((uint8) buffer->data[i] < ' ')
			buffer->data[i] = ' ';
	word_append(path, buffer->data, buffer->len);
}

Bytes
scope_of_path(const Word *path, char *buffer)
{
	uint32 length = word_finish(path, buffer);

	buffer[length] = SCOPE_END;
	return (Bytes){buffer, length + 1};
}

/* The next possible term. */
static Bytes
after_term(Bytes term)
{
	char *next = palloc0(term.length + 1);

	return (Bytes){memcpy(next, term.data, term.length), term.length + 1};
}

/* A bound in the same space, above every term that begins with a prefix. */
static Bytes
after_prefix(Bytes prefix)
{
	char *next = palloc(prefix.length + UUID_BYTES + 1);

	memcpy(next, prefix.data, prefix.length);
	for (uint32 length = prefix.length; length > 1; length--)
		if (++((uint8 *) next)[length - 1] != 0)
			return (Bytes){next, length};

	/* Only a UUID can begin with many bytes of 0xFF. */
	memset(next + 1, 0xFF, prefix.length + UUID_BYTES);
	return (Bytes){next, Min(prefix.length + UUID_BYTES + 1, MAX_TERM_BYTES)};
}

static Condition *
terms_between(int column, Bytes low, Bytes high)
{
	if (bytes_compare(low, high) >= 0)
		return condition_create(CONDITION_OR, 0);

	Condition *condition = condition_create(CONDITION_TERMS, 0);

	condition->column = column;
	condition->low = low;
	condition->high = high;
	return condition;
}

Condition *
terms_beginning(int column, Bytes prefix)
{
	return terms_between(column, bytes_copy(prefix), after_prefix(prefix));
}

Condition *
terms_compare(int column, Comparison comparison, Bytes scope, Bytes first, Bytes last)
{
	Bytes all = bytes_slice(first, 0, 1 + scope.length);

	switch (comparison)
	{
		case COMPARE_LESS:
			return terms_between(column, bytes_copy(all), bytes_copy(first));
		case COMPARE_AT_MOST:
			return terms_between(column, bytes_copy(all), after_term(last));
		case COMPARE_AT_LEAST:
			return terms_between(column, bytes_copy(first), after_prefix(all));
		case COMPARE_GREATER:
			return terms_between(column, after_term(last), after_prefix(all));
		default:
			return terms_between(column, bytes_copy(first), after_term(last));
	}
}

Condition *
numbers_compare(int column, Comparison comparison, Bounds value)
{
	Bounds range = value;

	if (comparison == COMPARE_LESS || comparison == COMPARE_AT_MOST)
		range = (Bounds){PG_INT64_MIN, comparison == COMPARE_LESS ? value.first - 1 : value.last};
	if (comparison == COMPARE_GREATER || comparison == COMPARE_AT_LEAST)
		range =
			(Bounds){comparison == COMPARE_GREATER ? value.last + 1 : value.first, PG_INT64_MAX};
	range = (Bounds){Max(range.first, PG_INT64_MIN), Min(range.last, PG_INT64_MAX)};
	if (range.first > range.last)
		return condition_create(CONDITION_OR, 0);

	Condition *condition = condition_create(CONDITION_NUMBER, 0);

	condition->column = column;
	condition->min = (int64) range.first;
	condition->max = (int64) range.last;
	return condition;
}
