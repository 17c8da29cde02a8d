/*
 * server_files.h
 *		Files that a database's sessions share. The server removes them when it starts, and leaves
 *		them out of backups.
 */
#ifndef FORAGE_SERVER_FILES_H
#define FORAGE_SERVER_FILES_H

/* Writes up to MAXPGPATH bytes. */
extern void server_file_path(char *path, const char *kind, Oid database);

/* As BasicOpenFile() with O_CREAT, but it makes the files' directory if need be. */
extern int server_file_create(const char *path, int flags);

#endif
