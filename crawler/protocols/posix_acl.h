/*
 * posix_acl.h
 *		A file's mode and POSIX ACL as one of our ACLs.
 */
#ifndef FORAGE_POSIX_ACL_H
#define FORAGE_POSIX_ACL_H

#include <sys/stat.h>

#include "pipe.h"

/*
 * Adds an "acl" field that admits those whom the kernel lets read a file or pass through a folder,
 * or nothing if that is everyone. A folder may be opened with O_PATH. False, with errno set, if
 * the ACL cannot be read.
 */
extern bool posix_acl_put(Bytes *out, int fd, const struct stat *status);

#endif
