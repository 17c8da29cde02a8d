/*
 * word_list.c
 *		Reading word lists into a compact set.
 */
#include "postgres.h"

#include <fcntl.h>
#include <unistd.h>

#include "port/pg_bitutils.h"

#include "text/word_list.h"

#define READ_BYTES (1024 * 1024)

char *word_list_path;

/* The slot that has a word, or else the empty one where it belongs. */
static inline uint32
find_slot(const WordList *list, uint64 hash, uint32 *mark)
{
	hash = (hash ^ hash >> 32) * UINT64CONST(0x9E3779B97F4A7C15);
	*mark = (uint32) hash | 1;

	uint32 at = (hash >> 32) & list->mask;

	while (list->slots[at] != 0 && list->slots[at] != *mark)
		at = (at + 1) & list->mask;
	return at;
}

bool
word_list_has(const WordList *list, uint64 hash)
{
	uint32 mark;

	return list->slots[find_slot(list, hash, &mark)] != 0;
}

static void
append_file(const char *path, StringInfo text)
{
	int file = open(path, O_RDONLY | O_CLOEXEC);
	ssize_t count = file < 0 ? -1 : 1;

	if (file < 0 && errno == ENOENT)
		return;
	while (count > 0)
	{
		enlargeStringInfo(text, READ_BYTES);
		count = read(file, text->data + text->len, READ_BYTES);
		text->len += (int) Max(count, 0);
	}

	int error = errno;

	if (file >= 0)
		close(file);
	if (count < 0)
		ereport(ERROR, errcode(ERRCODE_CONFIG_FILE_ERROR),
				errmsg("could not read word list \"%s\": %s", path, strerror(error)));
	appendStringInfoChar(text, '\n');
}

/* The hash of a line's plain form, and its length. Debian's Norwegian lists are in Latin-1. */
static uint64
hash_line(Bytes line, uint32 *length)
{
	uint64 hash = WORD_LIST_SEED;

	*length = 0;
	for (uint32 offset = 0; offset < line.length;)
	{
		uint32 start = offset;
		int32 code = character_read(line, &offset);
		char plain[U8_MAX_LENGTH] = {(char) (code >= 'A' && code <= 'Z' ? code | 0x20 : code)};
		uint32 count = code > ' ';

		if (code < 0)
		{
			code = (uint8) line.data[start];
			offset = start + 1;
		}
		if (code == 0xDF) /* the one letter of these languages that folds to two */
			count = strlcpy(plain, "ss", sizeof(plain));
		else if (code >= 0x80)
			count = character_write_plain(character_of(character_of(code)->folded), plain);
		hash = word_list_hash(hash, (Bytes){plain, count});
		*length += count;
	}
	return hash;
}

/* Most of the shortest entries are abbreviations, names and particles. Only nouns are wanted. */
static bool
is_wanted(Bytes line, uint32 length, bool capital_nouns)
{
	if (length != MIN_LISTED_BYTES)
		return length > MIN_LISTED_BYTES;
	return (line.data[0] >= 'A' && line.data[0] <= 'Z') == capital_nouns &&
		   !(line.data[1] >= 'A' && line.data[1] <= 'Z');
}

static WordList *
list_of_lines(Bytes text, bool capital_nouns)
{
	uint32 nlines = 0;

	for (uint32 i = 0; i < text.length; i++)
		nlines += text.data[i] == '\n';

	uint32 nslots = pg_nextpower2_32(nlines + nlines / 4 + 2);
	WordList *list = calloc(1, sizeof(WordList) + nslots * sizeof(uint32));

	if (list == NULL)
		ereport(ERROR, errcode(ERRCODE_OUT_OF_MEMORY), errmsg("out of memory"));
	list->mask = nslots - 1;
	for (const char *start = text.data; nlines > 0; nlines--)
	{
		Bytes line = {start,
					  (const char *) memchr(start, '\n', text.data + text.length - start) - start};
		uint32 length;
		uint32 mark;
		uint64 hash = hash_line(line, &length);

		start += line.length + 1;
		if (!is_wanted(line, length, capital_nouns))
			continue;

		uint32 at = find_slot(list, hash, &mark);

		list->slots[at] = mark;
		list->signature += hash;
	}
	return list;
}

WordList *
word_list_read(const char *files, bool capital_nouns)
{
	StringInfoData text;

	initStringInfo(&text);
	for (Bytes name; bytes_next_word(&files, &name);)
	{
		for (const char *directory = word_list_path ? word_list_path : DEFAULT_WORD_LIST_PATH;
			 *directory != '\0';)
		{
			int length = (int) strcspn(directory, ":");
			char path[MAXPGPATH];

			snprintf(path, sizeof(path), "%.*s/%.*s", length, directory, (int) name.length,
					 name.data);
			append_file(path, &text);
			directory += length + (directory[length] == ':');
		}
	}

	WordList *list = list_of_lines((Bytes){text.data, text.len}, capital_nouns);

	pfree(text.data);
	return list;
}
