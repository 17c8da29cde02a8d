/*
 * bytes.h
 *		A run of bytes that someone else owns.
 */
#ifndef FORAGE_BYTES_H
#define FORAGE_BYTES_H

typedef struct Bytes
{
	const char *data; /* not terminated */
	uint32 length;
} Bytes;

static inline Bytes
bytes_of_string(const char *string)
{
	return (Bytes){string, strlen(string)};
}

/* From one offset up to another. */
static inline Bytes
bytes_slice(Bytes bytes, uint32 start, uint32 end)
{
	return (Bytes){bytes.data + start, end - start};
}

/* A copy in the current memory context. */
static inline Bytes
bytes_copy(Bytes bytes)
{
	return (Bytes){memcpy(palloc(bytes.length), bytes.data, bytes.length), bytes.length};
}

/* Orders as memcmp does, with a prefix before what it begins. */
static inline int
bytes_compare(Bytes a, Bytes b)
{
	uint32 shared = Min(a.length, b.length);
	int order = shared > 0 ? memcmp(a.data, b.data, shared) : 0;

	return order != 0 ? order : (a.length > b.length) - (a.length < b.length);
}

static inline bool
bytes_begin_with(Bytes bytes, Bytes prefix)
{
	return bytes.length >= prefix.length &&
		   (prefix.length == 0 || memcmp(bytes.data, prefix.data, prefix.length) == 0);
}

static inline bool
bytes_equal(Bytes a, Bytes b)
{
	return a.length == b.length && bytes_begin_with(a, b);
}

/* Whether the bytes are those of an ASCII string, in any case. */
static inline bool
bytes_spell(Bytes bytes, const char *string)
{
	return bytes.length == strlen(string) && pg_strncasecmp(bytes.data, string, bytes.length) == 0;
}

/* Takes the next word off a string of words with single spaces between; false at its end. */
static inline bool
bytes_next_word(const char **words, Bytes *word)
{
	*word = (Bytes){*words, 0};
	while (word->data[word->length] != ' ' && word->data[word->length] != '\0')
		word->length++;
	*words += word->length + (word->data[word->length] == ' ');
	return word->length > 0;
}

static inline bool
bytes_among(Bytes bytes, const char *words)
{
	for (Bytes word; bytes_next_word(&words, &word);)
		if (bytes_equal(word, bytes))
			return true;
	return false;
}

#endif
