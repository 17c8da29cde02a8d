/*
 * storage.c
 *		Reading and writing across page boundaries, and streams kept in memory.
 */
#include "postgres.h"

#include "utils/memutils.h"

#include "engine/storage.h"

typedef struct MemoryStream
{
	Sink sink;
	Source source;
	uint8 **pages; /* the last is the sink's */
	Size npages;
	Size capacity;
	MemoryContext context;
} MemoryStream;

void
report_damage(const char *index_name, const char *what)
{
	ereport(ERROR, (errcode(ERRCODE_INDEX_CORRUPTED), errmsg("index \"%s\" is damaged", index_name),
					errdetail_internal("%s", what), errhint("Rebuild it with REINDEX.")));
}

void *
array_grow(void *items, Size *capacity, Size needed, Size item_size)
{
	Size wanted = Max(Max(needed, *capacity * 2), 8);

	if (items == NULL)
		items = palloc_extended(wanted * item_size, MCXT_ALLOC_HUGE);
	else
		items = repalloc_huge(items, wanted * item_size);
	*capacity = wanted;
	return items;
}

void
reader_open(Reader *reader, Source *source)
{
	*reader = (Reader){.source = source, .context = CurrentMemoryContext};
}

void
reader_release(Reader *reader)
{
	int handle = reader->handle;

	reader->handle = 0;
	reader->length = 0;
	if (handle != 0)
		reader->source->release(handle);
}

void
reader_close(Reader *reader)
{
	reader_release(reader);
	if (reader->page != NULL)
		pfree(reader->page);
	if (reader->joined != NULL)
		pfree(reader->joined);
	reader->page = reader->joined = NULL;
	reader->joined_size = 0;
}

/* BLCKSZ bytes that belong to the reader. */
uint8 *
reader_room(Reader *reader)
{
	if (reader->page == NULL)
		reader->page = MemoryContextAlloc(reader->context, BLCKSZ);
	return reader->page;
}

static void
check_range(const Source *source, uint64 offset, uint64 length)
{
	if (offset > source->size || length > source->size - offset)
		report_damage(source->name, "An offset lies outside its segment.");
}

/* Moves to the page that holds an offset, and returns how much of the page lies from there on. */
static uint64
turn_to(Reader *reader, uint64 offset)
{
	if (offset - reader->start >= reader->length)
	{
		reader_release(reader);
		reader->source->fetch(reader->source, reader, offset);
		reader->length = Min(reader->length, reader->source->size - reader->start);
	}
	return reader->start + reader->length - offset;
}

void
reader_copy(Reader *reader, uint64 offset, uint64 length, void *out)
{
	uint8 *to = out;

	check_range(reader->source, offset, length);
	while (length > 0)
	{
		uint64 piece = turn_to(reader, offset);

		piece = Min(piece, length);
		memcpy(to, reader->data + (offset - reader->start), piece);
		to += piece;
		offset += piece;
		length -= piece;
	}
}

const uint8 *
reader_fetch(Reader *reader, uint64 offset, uint64 length)
{
	check_range(reader->source, offset, length);
	if (length > 0 && turn_to(reader, offset) >= length)
		return reader->data + (offset - reader->start);

	if (length + READ_SLACK > reader->joined_size)
	{
		MemoryContext previous = MemoryContextSwitchTo(reader->context);

		array_reserve(reader->joined, reader->joined_size, length + READ_SLACK);
		MemoryContextSwitchTo(previous);
	}
	reader_copy(reader, offset, length, reader->joined);
	return reader->joined;
}

static void
turn_page(Sink *sink)
{
	sink->store(sink);
	sink->stored += sink->page_size;
	sink->used = 0;
}

void
sink_write(Sink *sink, const void *data, Size length)
{
	const uint8 *from = data;

	while (length > 0)
	{
		if (sink->used == sink->page_size)
			turn_page(sink);

		Size piece = Min(length, sink->page_size - sink->used);

		memcpy(sink->page + sink->used, from, piece);
		sink->used += piece;
		from += piece;
		length -= piece;
	}
}

void
sink_pad(Sink *sink)
{
	if (sink->used == 0)
		return;
	memset(sink->page + sink->used, 0, sink->page_size - sink->used);
	turn_page(sink);
}

static void
memory_add_page(Sink *sink)
{
	MemoryStream *stream = (MemoryStream *) sink;

	array_reserve(stream->pages, stream->capacity, stream->npages + 1);
	sink->page = MemoryContextAlloc(stream->context, sink->page_size + READ_SLACK);
	stream->pages[stream->npages++] = sink->page;
}

static Source *
memory_read_back(Sink *sink)
{
	MemoryStream *stream = (MemoryStream *) sink;

	stream->source.size = sink_offset(sink);
	return &stream->source;
}

static void
memory_fetch(Source *source, Reader *reader, uint64 offset)
{
	MemoryStream *stream = (MemoryStream *) ((char *) source - offsetof(MemoryStream, source));
	uint64 page = offset / stream->sink.page_size;

	reader->data = stream->pages[page];
	reader->start = page * stream->sink.page_size;
	reader->length = stream->sink.page_size;
}

Sink *
memory_sink_create(const char *name, uint32 page_size)
{
	MemoryStream *stream = palloc0(sizeof(MemoryStream));

	stream->sink.page_size = page_size;
	stream->sink.store = memory_add_page;
	stream->sink.read_back = memory_read_back;
	stream->source.name = pstrdup(name);
	stream->source.fetch = memory_fetch;
	stream->context = CurrentMemoryContext;
	memory_add_page(&stream->sink);
	return &stream->sink;
}
