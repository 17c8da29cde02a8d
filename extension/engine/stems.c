/*
 * stems.c
 *		Derives stem maps from a vocabulary, and writes them with segments.
 *
 * The stemmer sees a word when the word first enters a segment. Merges only merge the maps.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/memutils.h"

#include "engine/stems.h"

/* Below this, uniting a stem's lists for each query costs next to nothing. */
#define MIN_UNITED_POSTINGS 64

/* A word is patched, not copied, if it has this many times as many postings as the others. */
#define PATCH_RATIO 12
#define MIN_PATCHED_POSTINGS 1024

#define WORD_HEADER 2 /* its space, and how many of the stem's last bytes it lacks */
#define PATCH_MARK '\1'
#define PATCH_HEADER (1 + sizeof(uint32))

typedef struct Entry
{
	uint64 prefix;
	Bytes key;
} Entry;

#define ST_SORT sort_entries
#define ST_ELEMENT_TYPE Entry
#define ST_COMPARE(a, b) \
	((a)->prefix != (b)->prefix ? ((a)->prefix > (b)->prefix ? 1 : -1) \
								: bytes_compare((a)->key, (b)->key))
#define ST_CHECK_FOR_INTERRUPTS
#define ST_SCOPE static
#define ST_DEFINE
#include "lib/sort_template.h"

typedef struct Entries
{
	Entry *items;
	Size count;
	Size capacity;
} Entries;

/* The words of one stem, while a map is written. */
typedef struct Family
{
	char key[MAX_STEM_KEY]; /* up to the zero byte */
	uint32 key_length;
	Entries words;
	ListSet lists;
} Family;

Bytes
stem_key(int column, Bytes stem, char *buffer)
{
	buffer[0] = (char) column;
	memcpy(buffer + 1, stem.data, stem.length);
	buffer[1 + stem.length] = '\0';
	return (Bytes){buffer, stem.length + 2};
}

Bytes
stem_of_key(const Source *source, Bytes key)
{
	const char *zero = key.length > 2 ? memchr(key.data + 2, '\0', key.length - 2) : NULL;

	if (zero == NULL || zero - key.data > MAX_WORD_BYTES + 1 ||
		key.data + key.length - zero > MAX_WORD_BYTES + 2 + (int) PATCH_HEADER ||
		key_column(key) >= MAX_COLUMNS)
		report_damage(source->name, "A stem map is malformed.");
	return (Bytes){key.data, zero + 1 - key.data};
}

static bool
find_term(DictionaryCursor *terms, int column, Bytes term)
{
	char key[MAX_STEM_KEY];

	key[0] = (char) column;
	memcpy(key + 1, term.data, term.length);
	return cursor_find(terms, (Bytes){key, term.length + 1});
}

Bytes
stem_term(const Source *source, Bytes key, char *buffer)
{
	uint32 at = stem_of_key(source, key).length;
	bool is_own = at == key.length;
	uint32 kept = at - 2;
	Bytes rest = bytes_slice(key, Min(at + WORD_HEADER, key.length), key.length);

	if (!is_own && (key.length < at + WORD_HEADER || (uint8) key.data[at + 1] > kept))
		report_damage(source->name, "A stem's word is malformed.");
	kept -= is_own ? 0 : (uint8) key.data[at + 1];
	if (kept + rest.length > MAX_WORD_BYTES)
		report_damage(source->name, "A word has an impossible length.");
	buffer[0] = (char) (is_own ? SPACE_WORD : key.data[at]);
	memcpy(buffer + 1, key.data + 1, kept);
	memcpy(buffer + 1 + kept, rest.data, rest.length);
	return (Bytes){buffer, 1 + kept + rest.length};
}

bool
stem_word_list(DictionaryCursor *terms, Language *language, Bytes key, ListRef *list)
{
	const Source *source = terms->dictionary->source;
	uint32 length = stem_of_key(source, key).length;
	Bytes stem = {key.data + 1, length - 2};
	char buffer[MAX_STEM_KEY];

	if (!find_term(terms, key_column(key), stem_term(source, key, buffer)))
		return false;
	*list = terms->list;
	return length < key.length || language == NULL ||
		   bytes_equal(language_stem(language, stem, buffer), stem);
}

StemList
stem_united_list(DictionaryCursor *terms, const DictionaryCursor *map)
{
	Bytes key = map->key;
	uint32 at = stem_of_key(terms->dictionary->source, key).length;
	StemList united = {.list = map->list, .total = map->list.count};

	if (at == key.length)
		return united;
	if (key.length <= at + PATCH_HEADER ||
		!find_term(terms, key_column(key),
				   (Bytes){key.data + at + PATCH_HEADER, key.length - at - PATCH_HEADER}))
		report_damage(terms->dictionary->source->name, "A stem's patch has no word.");
	memcpy(&united.total, key.data + at + 1, sizeof(uint32));
	united.patch = map->list;
	united.list = terms->list;
	return united;
}

static void
add_entry(Entries *entries, Bytes key)
{
	array_reserve(entries->items, entries->capacity, entries->count + 1);
	entries->items[entries->count++] = (Entry){key_prefix(key), bytes_copy(key)};
}

/* Enters the word that is a key of the terms under a stem. */
static void
add_word(Entries *entries, Bytes stem, Bytes key)
{
	char buffer[MAX_STEM_KEY];
	Bytes word = bytes_slice(key, 2, key.length);
	char *out = buffer + stem_key(key_column(key), stem, buffer).length;
	uint32 shared = 0;

	while (shared < Min(stem.length, word.length) && stem.data[shared] == word.data[shared])
		shared++;
	*out++ = key_space(key);
	*out++ = (char) (stem.length - shared);
	memcpy(out, word.data + shared, word.length - shared);
	add_entry(entries, (Bytes){buffer, out - buffer + word.length - shared});
}

static void
stem_word(Entries *entries, Language *language, Bytes key)
{
	char buffers[2][MAX_WORD_BYTES];
	Bytes word = bytes_slice(key, 2, key.length);
	Stems stems;

	if (key_space(key) == SPACE_WORD)
	{
		language_stems(language, word, &stems);
		for (int i = bytes_equal(stems.items[0], word); i < stems.count; i++)
			add_word(entries, stems.items[i], key);
		return;
	}

	/* A spelling's postings are among its plain form's, so it may have nothing to add. */
	Bytes stem = language_stem(language, word, buffers[0]);

	language_stems(language, breaker_plain_form(word, buffers[1]), &stems);
	if (!stems_include(&stems, stem))
		add_word(entries, stem, key);
}

static void
stem_words(Entries *entries, DictionaryCursor *cursor, Language *language, int column, char space)
{
	Script script = language_script(language);
	Bytes first = key_make(column, space, (Bytes){0}, (Bytes){(char *) &script.first, 1});

	for (cursor_seek(cursor, first); cursor_is_within(cursor, bytes_slice(first, 0, 2));
		 cursor_next(cursor))
	{
		CHECK_FOR_INTERRUPTS();
		if (cursor->key.length == 2 || cursor->key.length > MAX_WORD_BYTES + 2)
			report_damage(cursor->dictionary->source->name, "A word has an impossible length.");
		if ((uint8) cursor->key.data[2] > script.last)
			return;
		stem_word(entries, language, cursor->key);
	}
}

static DictionaryHeader
derive(Segment *segment, Language *language, Sink *sink)
{
	DictionaryWriter *writer = dictionary_writer_create(sink);
	Entries entries = {0};
	DictionaryCursor cursor;

	cursor_open(&cursor, &segment->terms);
	for (int i = 0; i < segment->header.ncolumns; i++)
	{
		if (segment->header.fields[i].kind != COLUMN_WORDS)
			continue;
		stem_words(&entries, &cursor, language, i, SPACE_SPELLING);
		stem_words(&entries, &cursor, language, i, SPACE_WORD);
	}
	cursor_close(&cursor);
	if (entries.count > 0)
		sort_entries(entries.items, entries.count);
	for (Size i = 0; i < entries.count; i++)
		dictionary_add(writer, entries.items[i].key, (ListRef){0});
	return dictionary_finish(writer);
}

Dictionary *
stems_of_segment(Segment *segment, Language *language)
{
	uint64 signature = language_signature(language);

	for (StemMap *map = segment->maps; map != NULL; map = map->next)
	{
		if (map->signature == signature)
			return &map->dictionary;
	}

	/* The segment adopts the map only once it is whole. */
	MemoryContext kept =
		AllocSetContextCreate(CurrentMemoryContext, "forage stem map", ALLOCSET_START_SMALL_SIZES);
	MemoryContext work = AllocSetContextCreate(kept, "forage stemming", ALLOCSET_DEFAULT_SIZES);
	MemoryContext previous = MemoryContextSwitchTo(kept);
	StemMap *map = palloc(sizeof(StemMap));
	Sink *sink = memory_sink_create(segment->source->name, MEMORY_PAGE_SIZE);

	MemoryContextSwitchTo(work);

	DictionaryHeader header = derive(segment, language, sink);

	MemoryContextSwitchTo(kept);
	dictionary_open(&map->dictionary, sink->read_back(sink), header);
	MemoryContextSwitchTo(previous);
	MemoryContextDelete(work);
	MemoryContextSetParent(kept, segment->context);
	map->signature = signature;
	map->next = segment->maps;
	segment->maps = map;
	return &map->dictionary;
}

typedef struct MapWriter
{
	SegmentWriter *segment_writer;
	DictionaryWriter *dictionary;
	Language *language;
	DictionaryCursor terms; /* of the new segment */
	Segment *segment;
	Family family;
} MapWriter;

/* The family's lists are those of its words, in order, and then perhaps the stem's own. */
static void
write_united_list(MapWriter *writer)
{
	Family *family = &writer->family;
	ListSet *set = &family->lists;
	SegmentWriter *out = writer->segment_writer;
	Bytes key = {family->key, family->key_length};
	Size major = 0;

	for (Size i = 1; i < set->count; i++)
		major = set->lists[i].count > set->lists[major].count ? i : major;

	ListRef base = set->lists[major];

	postings_begin(out->postings, false, out->norms[key_column(key)],
				   out->factors[key_column(key)]);
	if (base.count < Max(MIN_PATCHED_POSTINGS, (set->npostings - base.count) * PATCH_RATIO))
		unite(writer->segment, set, false, out->postings);
	else
	{
		char buffer[MAX_STEM_KEY];
		Bytes term =
			stem_term(writer->segment->source,
					  major < family->words.count ? family->words.items[major].key : key, buffer);

		set->lists[major] = set->lists[--set->count];
		set->npostings -= base.count;

		uint32 total = unite_as_patch(writer->segment, base, set, out->postings);

		family->key[key.length] = PATCH_MARK;
		memcpy(family->key + key.length + 1, &total, sizeof(total));
		memcpy(family->key + key.length + PATCH_HEADER, term.data, term.length);
		key.length += PATCH_HEADER + term.length;
	}
	dictionary_add(writer->dictionary, key, postings_end(out->postings));
}

static void
write_family(MapWriter *writer)
{
	Family *family = &writer->family;
	Bytes key = {family->key, family->key_length};
	ListRef list;

	if (family->words.count > 0 && stem_word_list(&writer->terms, writer->language, key, &list))
		list_set_add(&family->lists, list);
	if (family->lists.count > 1 && family->lists.npostings >= MIN_UNITED_POSTINGS)
		write_united_list(writer);
	for (Size i = 0; i < family->words.count; i++)
	{
		dictionary_add(writer->dictionary, family->words.items[i].key, (ListRef){0});
		pfree(unconstify(char *, family->words.items[i].key.data));
	}
	family->words.count = family->lists.count = family->lists.npostings = 0;
}

static void
add_to_family(MapWriter *writer, Bytes key, Bytes stem)
{
	Family *family = &writer->family;
	ListRef list;

	if (!bytes_equal(stem, (Bytes){family->key, family->key_length}))
	{
		write_family(writer);
		memcpy(family->key, stem.data, stem.length);
		family->key_length = stem.length;
	}

	/* The word is gone if all its rows are. */
	if (stem_word_list(&writer->terms, writer->language, key, &list))
	{
		add_entry(&family->words, key);
		list_set_add(&family->lists, list);
	}
}

void
stems_write(SegmentWriter *segment_writer, const MergePiece *piece, const Part *parts, int nparts,
			DictionaryWriter *dictionary)
{
	Segment *segment = piece->merged;
	MapWriter writer = {.segment_writer = segment_writer,
						.dictionary = dictionary,
						.language = segment_writer->layout->languages[piece->language],
						.segment = segment};
	Dictionary **maps = palloc(nparts * sizeof(Dictionary *));
	DictionaryUnion all;
	Bytes key;

	for (int i = 0; i < nparts; i++)
		maps[i] = stems_of_segment(parts[i].segment, writer.language);
	if (segment != NULL)
		cursor_open(&writer.terms, &segment->terms);
	for (union_open(&all, maps, nparts, piece->share, stem_of_key); union_next(&all, &key);)
	{
		Bytes stem = stem_of_key(parts[0].segment->source, key);

		CHECK_FOR_INTERRUPTS();
		if (stem.length == key.length || key.data[stem.length] == PATCH_MARK)
			continue;
		if (segment == NULL)
			dictionary_add(writer.dictionary, key, (ListRef){0});
		else
			add_to_family(&writer, key, stem);
	}
	union_close(&all);
	if (segment != NULL)
	{
		write_family(&writer);
		cursor_close(&writer.terms);
	}
}
