/*
 * dictionary_writer.c
 *		Writes a dictionary, holding a run of leaves and one unfinished node for each level.
 */
#include "postgres.h"

#include "lib/stringinfo.h"

#include "engine/dictionary.h"

#define RUN_BYTES (256 * 1024)

typedef struct Level
{
	StringInfoData node;
	StringInfoData separator; /* at most the node's first key, and above all earlier ones */
	uint32 alphabet;
	int count;
} Level;

struct DictionaryWriter
{
	Sink *sink;
	uint64 nkeys;
	StringInfoData last_key;
	uint64 last_end;			 /* of the leaf's lists */
	StringInfoData run;			 /* finished leaves: the alphabet, separator and bytes of each */
	int top;					 /* the highest level in use */
	Level levels[MAX_DEPTH + 1]; /* 0 is the leaf */
};

static void
append_varint(StringInfo out, uint64 value)
{
	if (unlikely(out->len + MAX_VARINT_BYTES >= out->maxlen))
		enlargeStringInfo(out, MAX_VARINT_BYTES);
	out->len = (int) ((char *) varint_put((uint8 *) out->data + out->len, value) - out->data);
}

static void
append_bytes(StringInfo out, const char *data, uint32 length)
{
	append_varint(out, length);
	appendBinaryStringInfo(out, data, (int) length);
}

static void
assign(StringInfo out, const char *data, uint32 length)
{
	out->len = 0;
	appendBinaryStringInfo(out, data, (int) length);
}

DictionaryWriter *
dictionary_writer_create(Sink *sink)
{
	DictionaryWriter *writer = palloc0(sizeof(DictionaryWriter));

	writer->sink = sink;
	initStringInfo(&writer->last_key);
	initStringInfo(&writer->run);
	for (int i = 0; i <= MAX_DEPTH; i++)
	{
		initStringInfo(&writer->levels[i].node);
		initStringInfo(&writer->levels[i].separator);
	}
	return writer;
}

static void store_level(DictionaryWriter *writer, int height);

/* Writes a node, and enters it in the level above. */
static void
store_node(DictionaryWriter *writer, int height, uint32 alphabet, Bytes separator, Bytes node)
{
	Level *parent = &writer->levels[height + 1];

	if (parent->count == FANOUT)
		store_level(writer, height + 1);
	if (parent->count++ == 0)
		assign(&parent->separator, separator.data, separator.length);
	append_bytes(&parent->node, separator.data, separator.length);
	append_varint(&parent->node, sink_offset(writer->sink));
	append_varint(&parent->node, node.length);
	appendBinaryStringInfo(&parent->node, (char *) &alphabet, sizeof(alphabet));
	parent->alphabet |= alphabet;
	writer->top = Max(writer->top, height + 1);
	sink_write(writer->sink, node.data, node.length);
}

static void
store_level(DictionaryWriter *writer, int height)
{
	Level *level = &writer->levels[height];

	store_node(writer, height, level->alphabet,
			   (Bytes){level->separator.data, level->separator.len},
			   (Bytes){level->node.data, level->node.len});
	level->alphabet = level->node.len = level->count = 0;
}

static Bytes
take_bytes(Decoder *run)
{
	uint64 length = decode_varint(run);

	return (Bytes){(const char *) decode_bytes(run, length), length};
}

static void
store_run(DictionaryWriter *writer)
{
	const uint8 *start = (const uint8 *) writer->run.data;

	for (Decoder run = {start, start + writer->run.len}; run.at < run.end;)
	{
		uint32 alphabet = (uint32) decode_varint(&run);
		Bytes separator = take_bytes(&run);

		store_node(writer, 0, alphabet, separator, take_bytes(&run));
	}
	writer->run.len = 0;
}

static void
end_leaf(DictionaryWriter *writer)
{
	Level *leaf = &writer->levels[0];

	append_varint(&writer->run, leaf->alphabet);
	append_bytes(&writer->run, leaf->separator.data, leaf->separator.len);
	append_bytes(&writer->run, leaf->node.data, leaf->node.len);
	leaf->alphabet = leaf->node.len = leaf->count = 0;
	writer->last_end = 0;
	if (writer->run.len >= RUN_BYTES)
		store_run(writer);
}

static void
append_key(StringInfo out, Bytes key, uint32 shared)
{
	uint32 length = key.length - shared;

	appendStringInfoCharMacro(out,
							  (char) (Min(shared, LONG_LENGTH) << 4 | Min(length, LONG_LENGTH)));
	if (shared >= LONG_LENGTH)
		append_varint(out, shared - LONG_LENGTH);
	if (length >= LONG_LENGTH)
		append_varint(out, length - LONG_LENGTH);
	appendBinaryStringInfo(out, key.data + shared, (int) length);
}

static void
append_list(DictionaryWriter *writer, StringInfo out, ListRef list)
{
	bool apart = list.count > 0 && list.start != writer->last_end;

	append_varint(out, (uint64) list.count * 2 + apart);
	if (apart)
		append_varint(out, list.start - writer->last_end);
	if (list.count == 0)
		return;
	append_varint(out, list.end - list.start);
	append_varint(out, list.tail);
	appendStringInfoCharMacro(out, (char) list.impact);
	writer->last_end = list.end;
}

void
dictionary_add(DictionaryWriter *writer, Bytes key, ListRef list)
{
	Level *leaf = &writer->levels[0];
	uint32 most = Min(key.length, (uint32) writer->last_key.len);
	uint32 shared = 0;

	while (shared < most && key.data[shared] == writer->last_key.data[shared])
		shared++;
	if (leaf->count++ == 0)
	{
		assign(&leaf->separator, key.data, Min(shared + 1, key.length));
		shared = 0;
	}
	leaf->alphabet |= alphabet_of(key, shared);
	append_key(&leaf->node, key, shared);
	append_list(writer, &leaf->node, list);
	assign(&writer->last_key, key.data, key.length);
	writer->nkeys++;
	if (leaf->count == LEAF_KEYS)
		end_leaf(writer);
}

DictionaryHeader
dictionary_finish(DictionaryWriter *writer)
{
	if (writer->nkeys == 0)
		return (DictionaryHeader){0};
	if (writer->levels[0].count > 0)
		end_leaf(writer);
	store_run(writer);
	for (int height = 1; height < writer->top; height++)
		store_level(writer, height);

	StringInfo root = &writer->levels[writer->top].node;
	DictionaryHeader header = {writer->nkeys, sink_offset(writer->sink), root->len, writer->top};

	sink_write(writer->sink, root->data, root->len);
	return header;
}
