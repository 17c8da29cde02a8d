/*
 * storage.h
 *		Where a segment's bytes go, and where they come from.
 *
 * The engine sees a stream of bytes that is written once and then read at any offset. Whether it
 * lies in index pages, a temporary file or memory is the business of a Sink and a Source.
 */
#ifndef FORAGE_STORAGE_H
#define FORAGE_STORAGE_H

#ifdef WORDS_BIGENDIAN
#error "Forage's stored format is little-endian"
#endif

/* Decoders may load, and must ignore, this many bytes past anything that a reader returns. */
#define READ_SLACK 32

#define MAX_VARINT_BYTES 10

typedef struct Reader Reader;

typedef struct Source
{
	const char *name; /* of the index, for messages */
	uint64 size;

	/* Points the reader at the page that holds an offset, which is below the size. */
	void (*fetch)(struct Source *source, Reader *reader, uint64 offset);
	/* Lets go of a handle that fetch gave. */
	void (*release)(int handle);
	/* Has the processor load some bytes, if their place in memory is known. May be NULL. */
	void (*prefetch)(const struct Source *source, uint64 offset, uint64 length);
} Source;

/* Has the processor load some bytes, wherever in a cache line they begin. */
static inline void
prefetch_memory(const void *start, Size length)
{
	for (Size at = 0; at < length + 63; at += 64)
		__builtin_prefetch((const char *) start + at);
}

static inline void
source_prefetch(const Source *source, uint64 offset, uint64 length)
{
	if (source->prefetch != NULL)
		source->prefetch(source, offset, length);
}

/* Holds one page of a source at a time. */
struct Reader
{
	Source *source;
	const uint8 *data; /* the page */
	uint64 start;	   /* its offset in the stream */
	uint64 length;	   /* 0 if there is none */
	int handle;		   /* the source's hold on it, or 0 */
	uint8 *page;	   /* room for a source that must copy its pages; see reader_room */
	uint8 *joined;	   /* bytes that straddle pages, put together */
	Size joined_size;
	MemoryContext context;
};

typedef struct Sink
{
	uint8 *page; /* being filled */
	uint32 page_size;
	uint32 used;
	uint64 stored; /* bytes in earlier pages */

	/* Stores the full page, and leaves room for another. */
	void (*store)(struct Sink *sink);
	/* Makes all that was written so far readable. It may pad, and writing may go on. */
	Source *(*read_back)(struct Sink *sink);
} Sink;

extern void report_damage(const char *index_name, const char *what) __attribute__((noreturn));

extern void reader_open(Reader *reader, Source *source);
extern const uint8 *reader_fetch(Reader *reader, uint64 offset, uint64 length);
extern void reader_copy(Reader *reader, uint64 offset, uint64 length, void *out);
extern uint8 *reader_room(Reader *reader);

/* Lets go of the page. The reader stays usable. */
extern void reader_release(Reader *reader);
extern void reader_close(Reader *reader);

/* Some bytes of the stream, valid until the reader is next used. */
static inline const uint8 *
reader_get(Reader *reader, uint64 offset, uint64 length)
{
	uint64 at = offset - reader->start;

	if (likely(at < reader->length && length <= reader->length - at))
		return reader->data + at;
	return reader_fetch(reader, offset, length);
}

static inline uint64
sink_offset(const Sink *sink)
{
	return sink->stored + sink->used;
}

extern void sink_write(Sink *sink, const void *data, Size length);

/* Fills the rest of the page with zeros. */
extern void sink_pad(Sink *sink);

/* A sink that keeps its pages in the current memory context. */
extern Sink *memory_sink_create(const char *name, uint32 page_size);

/* With its slack, such a page is the largest chunk that an allocation set recycles. */
#define MEMORY_PAGE_SIZE (8192 - READ_SLACK)

static inline uint64
load64(const uint8 *data)
{
	uint64 value;

	memcpy(&value, data, sizeof(value));
	return value;
}

static inline uint8 *
varint_put(uint8 *out, uint64 value)
{
	for (; value >= 0x80; value >>= 7)
		*out++ = (uint8) (value | 0x80);
	*out++ = (uint8) value;
	return out;
}

/* Takes apart bytes that came from a reader, and reports damage rather than pass their end. */
typedef struct Decoder
{
	const uint8 *at;
	const uint8 *end;
	const char *name;
} Decoder;

static inline Decoder
decoder_at(Reader *reader, uint64 offset, uint64 length)
{
	const uint8 *data = reader_get(reader, offset, length);

	return (Decoder){data, data + length, reader->source->name};
}

static inline uint64
decode_varint(Decoder *decoder)
{
	uint64 value = 0;

	if (likely(decoder->at < decoder->end && *decoder->at < 0x80))
		return *decoder->at++;
	for (int shift = 0; shift < 64 && decoder->at < decoder->end; shift += 7)
	{
		uint8 byte = *decoder->at++;

		value |= (uint64) (byte & 0x7F) << shift;
		if (byte < 0x80)
			return value;
	}
	report_damage(decoder->name, "A number has no end.");
}

static inline const uint8 *
decode_bytes(Decoder *decoder, uint64 length)
{
	const uint8 *data = decoder->at;

	if (unlikely(length > (uint64) (decoder->end - data)))
		report_damage(decoder->name, "A structure is cut short.");
	decoder->at += length;
	return data;
}

/* Returns an array with room for at least so many items, doubling it as needed. */
extern void *array_grow(void *items, Size *capacity, Size needed, Size item_size);

#define array_reserve(items, capacity, needed) \
	((void) (unlikely((Size) (needed) > (capacity)) && \
			 ((items) = array_grow((items), &(capacity), (needed), sizeof(*(items))))))

#endif
