/*
 * dictionary_writer.c
 *		Writes a dictionary, holding one unfinished node for each level.
 */
#include "postgres.h"

#include "lib/stringinfo.h"

#include "engine/dictionary.h"

typedef struct Level
{
	StringInfoData node;
	StringInfoData separator; /* at most the node's first key, and above all earlier ones */
	int count;
} Level;

struct DictionaryWriter
{
	Sink *sink;
	uint64 nkeys;
	StringInfoData last_key;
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
	for (int i = 0; i <= MAX_DEPTH; i++)
	{
		initStringInfo(&writer->levels[i].node);
		initStringInfo(&writer->levels[i].separator);
	}
	return writer;
}

/* Writes a level's node, and enters it in the level above. */
static void
store_node(DictionaryWriter *writer, int height)
{
	Level *level = &writer->levels[height];
	Level *parent = level + 1;

	if (parent->count == FANOUT)
		store_node(writer, height + 1);
	if (parent->count++ == 0)
		assign(&parent->separator, level->separator.data, level->separator.len);
	append_bytes(&parent->node, level->separator.data, level->separator.len);
	append_varint(&parent->node, sink_offset(writer->sink));
	append_varint(&parent->node, level->node.len);
	writer->top = Max(writer->top, height + 1);

	sink_write(writer->sink, level->node.data, level->node.len);
	level->node.len = level->count = 0;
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
		append_varint(&leaf->node, list.count > 0 ? list.start : sink_offset(writer->sink));
		shared = 0;
	}
	append_varint(&leaf->node, shared);
	append_bytes(&leaf->node, key.data + shared, key.length - shared);
	append_varint(&leaf->node, list.count);
	if (list.count > 0)
	{
		append_varint(&leaf->node, list.end - list.start);
		append_varint(&leaf->node, list.tail);
	}
	assign(&writer->last_key, key.data, key.length);
	writer->nkeys++;
	if (leaf->count == LEAF_KEYS)
		store_node(writer, 0);
}

DictionaryHeader
dictionary_finish(DictionaryWriter *writer)
{
	if (writer->nkeys == 0)
		return (DictionaryHeader){0};
	for (int height = 0; height < Max(writer->top, 1); height++)
	{
		if (writer->levels[height].count > 0)
			store_node(writer, height);
	}

	StringInfo root = &writer->levels[writer->top].node;
	DictionaryHeader header = {writer->nkeys, sink_offset(writer->sink), root->len, writer->top};

	sink_write(writer->sink, root->data, root->len);
	return header;
}
