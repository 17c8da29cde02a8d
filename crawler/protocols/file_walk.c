/*
 * file_walk.c
 *		Opens paths one name at a time.
 *
 * Each name is opened relative to the folder before it and examined through its descriptor, so
 * nothing can be swapped in between the check and the use.
 */
#include "file_walk.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/vfs.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "percent.h"
#include "posix_acl.h"
#include "sandbox.h"

typedef struct Start
{
	struct Start *next;
	Bytes path;			 /* as it is in URLs; empty for the root folder */
	struct stat allowed; /* where it led at setup; all zeros if nowhere */
	Place place;		 /* where it leads, if it has been opened since walk_forget() */
} Start;

typedef struct PrivateFile
{
	struct PrivateFile *next;
	struct stat status;
} PrivateFile;

static Start *starts;
static PrivateFile *private_files;

/* The files of one folder are asked for together, so the last folder is kept open. */
static Bytes last_path;
static Place last_folder = {.fd = -1};

void
place_close(Place *place)
{
	if (place->fd >= 0)
		close(place->fd);
	bytes_free(&place->acls);
	place->fd = -1;
}

static int
place_copy(const Place *from, Place *to)
{
	*to = *from;
	to->acls = (Bytes){0};
	bytes_add(&to->acls, bytes_slice(&from->acls));
	to->fd = dup(from->fd);
	return to->fd < 0 ? errno : 0;
}

static bool
has_nfs4_acl(int fd)
{
	char path[32];

	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	return getxattr(path, "system.nfs4_acl", NULL, 0) >= 0 || errno != ENOTSUP;
}

static int
examine_mount(Place *place)
{
	struct statfs mount;

	if (fstatfs(place->fd, &mount) != 0)
		return errno;
	switch ((unsigned) mount.f_type)
	{
		case PROC_SUPER_MAGIC:
		case SYSFS_MAGIC:
		case DEBUGFS_MAGIC:
		case TRACEFS_MAGIC:
			return WALK_KERNEL;
		case CIFS_SUPER_MAGIC:
		case SMB2_SUPER_MAGIC:
		case SMB_SUPER_MAGIC:
			place->foreign = "CIFS";
			break;
		case FUSE_SUPER_MAGIC:
			place->foreign = "FUSE";
			break;
		case V9FS_MAGIC:
			place->foreign = "9P";
			break;
		case AFS_SUPER_MAGIC:
		case AFS_FS_MAGIC:
			place->foreign = "AFS";
			break;
		case NFS_SUPER_MAGIC:
			if (has_nfs4_acl(place->fd))
				place->foreign = "NFSv4";
			break;
		case CEPH_SUPER_MAGIC:
		case OCFS2_SUPER_MAGIC:
			break;
		default:
			return 0;
	}
	place->is_remote = true;
	return 0;
}

/* Opens one name in a folder. */
static int
step(const Place *folder, Slice name, Place *place)
{
	char string[NAME_MAX + 1];
	int error;

	*place = (Place){.fd = -1, .foreign = folder->foreign, .is_remote = folder->is_remote};
	if (name.length > NAME_MAX)
		return ENAMETOOLONG;
	memcpy(string, name.data, name.length);
	string[name.length] = '\0';
	place->fd = openat(folder->fd, string, O_PATH | O_NOFOLLOW);
	if (place->fd < 0 || fstat(place->fd, &place->status) != 0)
		return errno;
	for (const PrivateFile *file = private_files; file != NULL; file = file->next)
		if (file->status.st_ino == place->status.st_ino &&
			file->status.st_dev == place->status.st_dev)
			return WALK_PRIVATE;
	if (place->status.st_dev != folder->status.st_dev && (error = examine_mount(place)) != 0)
		return error;
	bytes_add(&place->acls, bytes_slice(&folder->acls));
	if (S_ISDIR(place->status.st_mode) && !posix_acl_put(&place->acls, place->fd, &place->status))
		return errno;
	return 0;
}

/* Moves a place down along a path. Only a folder can be passed through, and no link is one. */
static int
descend(Place *place, Slice path)
{
	Slice name;

	while (slice_split(&path, "/", &name))
	{
		Place next;

		if (name.length == 0)
			continue;

		int error = step(place, name, &next);

		place_close(place);
		*place = next;
		if (error != 0)
			return error;
	}
	return 0;
}

static int
open_start(Start *start)
{
	const Place nowhere = {.fd = AT_FDCWD};
	char real[PATH_MAX];

	start->place.fd = -1;
	if (realpath(start->path.length > 0 ? bytes_string(&start->path) : "/", real) == NULL)
		return errno;

	int error = step(&nowhere, slice_of("/"), &start->place);

	if (error == 0)
		error = descend(&start->place, slice_of(real));
	if (error != 0)
		place_close(&start->place);
	start->place.is_start = true;
	return error;
}

/* The sandbox admits only what a start address led to at setup. */
static int
reopen_start(Start *start)
{
	int error = start->place.fd < 0 ? open_start(start) : 0;

	if (error == 0 && (start->place.status.st_ino != start->allowed.st_ino ||
					   start->place.status.st_dev != start->allowed.st_dev))
		return WALK_CUT_OFF;
	return error;
}

void
walk_forget(void)
{
	place_close(&last_folder);
	for (Start *start = starts; start != NULL; start = start->next)
		place_close(&start->place);
}

void
walk_add_url(Bytes *url, Slice path)
{
	bytes_add(url, slice_of(path.length > 0 ? "file://" : "file:///"));
	percent_encode(url, path);
}

bool
walk_path_of(Slice url, Bytes *path)
{
	Bytes decoded = {0};
	Slice name;
	bool valid = true;

	if (!slice_starts(url, "file:///"))
		return false;
	percent_decode(&decoded, slice_after(url, strlen("file://")));
	for (Slice rest = bytes_slice(&decoded); valid && slice_split(&rest, "/", &name);)
	{
		valid = !slice_is(name, "..") && memchr(name.data, '\0', name.length) == NULL;
		if (name.length > 0 && !slice_is(name, "."))
		{
			bytes_add_char(path, '/');
			bytes_add(path, name);
		}
	}
	bytes_free(&decoded);
	return valid;
}

void
walk_setup(Slice setup)
{
	Slice value;

	for (Slice rest = setup; field_next(&rest, "private", &value);)
	{
		PrivateFile file = {.next = private_files};
		char *path = slice_copy(value);

		if (stat(path, &file.status) == 0)
			private_files = memcpy(pipe_allocate(sizeof(file)), &file, sizeof(file));
		free(path);
	}
	for (Slice rest = setup; field_next(&rest, "address", &value);)
	{
		Start start = {.next = starts};

		if (!walk_path_of(value, &start.path))
		{
			bytes_free(&start.path);
			continue;
		}
		if (open_start(&start) == 0)
		{
			sandbox_allow_open_file(start.place.fd);
			start.allowed = start.place.status;
			place_close(&start.place);
		}
		starts = memcpy(pipe_allocate(sizeof(start)), &start, sizeof(start));
	}
}

/* The nearest start address at or above a path. */
static Start *
start_of(Slice path)
{
	Start *nearest = NULL;

	for (Start *start = starts; start != NULL; start = start->next)
	{
		size_t length = start->path.length;

		if ((path.length == length || (path.length > length && path.data[length] == '/')) &&
			(nearest == NULL || length > nearest->path.length) &&
			(length == 0 || memcmp(path.data, start->path.data, length) == 0))
			nearest = start;
	}
	return nearest;
}

int
walk_to(Slice path, Place *place)
{
	Start *start = start_of(path);

	*place = (Place){.fd = -1};
	if (start == NULL)
		return WALK_OUTSIDE;
	int error = reopen_start(start);

	if (path.length == start->path.length)
		return error != 0 ? error : place_copy(&start->place, place);
	if (error != 0)
		return error == EACCES ? error : WALK_CUT_OFF;

	const char *slash = memrchr(path.data, '/', path.length);
	Slice folder = {path.data, slash - path.data};

	if (last_folder.fd < 0 || !slice_is(folder, bytes_string(&last_path)))
	{
		place_close(&last_folder);
		last_path.length = 0;
		bytes_add(&last_path, folder);

		error = place_copy(&start->place, &last_folder);
		if (error == 0)
			error = descend(&last_folder, slice_after(folder, start->path.length));
		if (error != 0)
		{
			place_close(&last_folder);
			return error;
		}
	}
	return step(&last_folder, slice_after(path, folder.length + 1), place);
}
