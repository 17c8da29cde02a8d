/*
 * acl_image.c
 *		Saves and maps a database's image of its ACLs.
 *
 * Reading a million ACLs takes a session a fifth of a second, and mapping them a millisecond. An
 * image is replaced by a rename and never changed, so there are no locks. It is not synced either,
 * since it counts only until the server next starts or recovers.
 */
#include "postgres.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "access/htup_details.h"
#include "miscadmin.h"
#include "storage/fd.h"
#include "storage/pg_shmem.h"
#include "utils/syscache.h"

#include "search/acl_image.h"
#include "search/server_files.h"

#define LAYOUT_VERSION 1 /* the library may be replaced under a running server */

/* Among images that agree in all of this, more additions mean just more ACLs. */
typedef struct Lineage
{
	uint32 layout;
	dsm_handle server;		/* drawn anew after a crash, which can undo commits and spare files */
	TransactionId database; /* wrote its row of pg_database; an OID can be used again */
	Oid table;
	int64 removals;
} Lineage;

/* The parts follow, end to end. */
typedef struct Header
{
	Lineage lineage;
	int64 added;
	uint64 greatest_id;
	Size sizes[IMAGE_PARTS];
} Header;

typedef struct Mapping
{
	Header *header;
	Size size;
	MemoryContextCallback at_end;
} Mapping;

static Lineage
lineage_of(AclHistory history)
{
	HeapTuple database = SearchSysCache1(DATABASEOID, ObjectIdGetDatum(MyDatabaseId));

	if (!HeapTupleIsValid(database))
		elog(ERROR, "cache lookup failed for database %u", MyDatabaseId);

	Lineage lineage = {LAYOUT_VERSION, ((PGShmemHeader *) UsedShmemSegAddr)->dsm_control,
					   HeapTupleHeaderGetRawXmin(database->t_data), history.table,
					   history.removals};

	ReleaseSysCache(database);
	return lineage;
}

static void
unmap(void *arg)
{
	const Mapping *mapping = arg;

	munmap(mapping->header, mapping->size);
}

/* Maps the file if it has the header that is wanted, and all that this promises. */
static bool
map_file(int file, Lineage lineage, int64 most_added, Mapping *mapping)
{
	Header header;
	struct stat status;

	if (read(file, &header, sizeof(header)) != sizeof(header) ||
		memcmp(&header.lineage, &lineage, sizeof(lineage)) != 0 || header.added > most_added)
		return false;
	mapping->size = sizeof(header);
	for (int i = 0; i < IMAGE_PARTS; i++)
		mapping->size += header.sizes[i];
	if (fstat(file, &status) != 0 || (Size) status.st_size != mapping->size)
		return false;
	mapping->header = mmap(NULL, mapping->size, PROT_READ, MAP_SHARED | MAP_POPULATE, file, 0);
	return mapping->header != MAP_FAILED;
}

bool
acl_image_open(AclHistory history, MemoryContext context, AclImage *image)
{
	Mapping *mapping = MemoryContextAlloc(context, sizeof(Mapping));
	Lineage lineage = lineage_of(history);
	char path[MAXPGPATH];

	server_file_path(path, "acls", MyDatabaseId);

	int file = BasicOpenFile(path, O_RDONLY);
	bool is_mapped = file >= 0 && map_file(file, lineage, history.added, mapping);

	if (file >= 0)
		close(file);
	if (!is_mapped)
		return false;
	mapping->at_end = (MemoryContextCallback){unmap, mapping};
	MemoryContextRegisterResetCallback(context, &mapping->at_end);

	const char *at = (const char *) (mapping->header + 1);

	*image = (AclImage){mapping->header->added, (uint32) mapping->header->greatest_id};
	for (int i = 0; i < IMAGE_PARTS; at += image->sizes[i++])
	{
		image->parts[i] = at;
		image->sizes[i] = mapping->header->sizes[i];
	}
	return true;
}

static bool
write_file(int file, const Header *header, const AclImage *image)
{
	FILE *stream = fdopen(file, "w");

	if (stream == NULL)
	{
		close(file);
		return false;
	}
	fwrite(header, sizeof(Header), 1, stream);
	for (int i = 0; i < IMAGE_PARTS; i++)
		if (image->sizes[i] > 0)
			fwrite(image->parts[i], image->sizes[i], 1, stream);

	bool is_whole = !ferror(stream);

	return fclose(stream) == 0 && is_whole;
}

void
acl_image_save(AclHistory history, const AclImage *image)
{
	Header header = {lineage_of(history), image->added, image->greatest_id};
	char path[MAXPGPATH];

	memcpy(header.sizes, image->sizes, sizeof(header.sizes));
	server_file_path(path, "acls", MyDatabaseId);

	char *draft = psprintf("%s.%d", path, MyProcPid);
	int file = server_file_create(draft, O_WRONLY | O_TRUNC);

	if (file < 0 || !write_file(file, &header, image) || rename(draft, path) != 0)
	{
		ereport(LOG_SERVER_ONLY, errcode_for_file_access(),
				errmsg("could not write file \"%s\": %m", path),
				errdetail("Each session will read the ACLs from forage.acls."));
		unlink(draft);
	}
}
