/*
 * server_files.c
 *		Names and makes files among the server's temporary ones.
 */
#include "postgres.h"

#include <fcntl.h>

#include "catalog/pg_tablespace.h"
#include "common/file_utils.h"
#include "storage/fd.h"

#include "search/server_files.h"

void
server_file_path(char *path, const char *kind, Oid database)
{
	char directory[MAXPGPATH];

	TempTablespacePath(directory, DEFAULTTABLESPACE_OID);
	snprintf(path, MAXPGPATH, "%s/" PG_TEMP_FILE_PREFIX "_forage_%s.%u", directory, kind, database);
}

int
server_file_create(const char *path, int flags)
{
	char directory[MAXPGPATH];
	int file = BasicOpenFile(path, flags | O_CREAT);

	if (file >= 0 || errno != ENOENT)
		return file;
	TempTablespacePath(directory, DEFAULTTABLESPACE_OID);
	return MakePGDirectory(directory) == 0 || errno == EEXIST ? BasicOpenFile(path, flags | O_CREAT)
															  : -1;
}
