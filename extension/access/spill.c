/*
 * spill.c
 *		Streams of bytes in temporary files.
 */
#include "postgres.h"

#include <fcntl.h>

#include "commands/tablespace.h"
#include "pgstat.h"
#include "storage/fd.h"

#include "access/page.h"
#include "access/spill.h"

typedef struct Spill
{
	Source source;
	File file;
	Sink sink;
	uint8 page[PAYLOAD_SIZE];
} Spill;

#define spill_of_sink(sink) ((Spill *) ((char *) (sink) -offsetof(Spill, sink)))

static void
fetch_page(Source *source, Reader *reader, uint64 offset)
{
	File file = ((Spill *) source)->file;
	uint64 start = offset - offset % PAYLOAD_SIZE;
	int size = (int) Min(PAYLOAD_SIZE, source->size - start);

	if (FileRead(file, (char *) reader_room(reader), size, (off_t) start,
				 WAIT_EVENT_BUFFILE_READ) != size)
		ereport(ERROR, (errcode_for_file_access(),
						errmsg("could not read file \"%s\": %m", FilePathName(file))));
	reader->data = reader->page;
	reader->start = start;
	reader->length = size;
}

static void
store_page(Sink *sink)
{
	File file = spill_of_sink(sink)->file;

	if (FileWrite(file, (char *) sink->page, (int) sink->used, (off_t) sink->stored,
				  WAIT_EVENT_BUFFILE_WRITE) != (int) sink->used)
		ereport(ERROR, (errcode_for_file_access(),
						errmsg("could not write to file \"%s\": %m", FilePathName(file))));
}

static Source *
read_back(Sink *sink)
{
	Spill *spill = spill_of_sink(sink);

	store_page(sink);
	spill->source.size = sink_offset(sink);
	return &spill->source;
}

static Spill *
open_spill(Relation index, File file)
{
	Spill *spill = palloc(sizeof(Spill));

	spill->source = (Source){
		.name = RelationGetRelationName(index), .size = FileSize(file), .fetch = fetch_page};
	spill->file = file;
	spill->sink = (Sink){.page = spill->page,
						 .page_size = PAYLOAD_SIZE,
						 .store = store_page,
						 .read_back = read_back};
	return spill;
}

Sink *
spill_create(Relation index)
{
	PrepareTempTablespaces();
	return &open_spill(index, OpenTemporaryFile(false))->sink;
}

Sink *
spill_create_shared(Relation index, FileSet *files, const char *name)
{
	return &open_spill(index, FileSetCreate(files, name))->sink;
}

void
spill_finish_shared(Sink *sink)
{
	spill_close(read_back(sink));
}

Source *
spill_open_shared(Relation index, FileSet *files, const char *name)
{
	File file = FileSetOpen(files, name, O_RDONLY);

	if (file <= 0)
		ereport(ERROR, (errcode_for_file_access(),
						errmsg("could not open temporary file \"%s\": %m", name)));
	return &open_spill(index, file)->source;
}

void
spill_close(Source *source)
{
	FileClose(((Spill *) source)->file);
	pfree(source);
}
