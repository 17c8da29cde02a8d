/*
 * file_watch.c
 *		Watches every folder under the start addresses with inotify.
 *
 * A report only says where to look, so a needless one does no harm. A new folder is watched before
 * it is reported, and so before it is listed. No file stays open, so a share can be unmounted.
 */
#include "file_watch.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/inotify.h>
#include <unistd.h>

#include "file_walk.h"
#include "host.h"
#include "sandbox.h"

#define EVENTS \
	(IN_ATTRIB | IN_CLOSE_WRITE | IN_MODIFY | IN_CREATE | IN_DELETE | IN_MOVE | IN_MOVE_SELF | \
	 IN_DELETE_SELF | IN_EXCL_UNLINK)

/* Saving a file takes several steps, which are best reported as one. */
#define SETTLE_MS 40

/* A file that is written to but not closed, as a log is, is reported no more often than this. */
#define OPEN_FILE_MS 10000

typedef struct Watch
{
	int descriptor;
	char *path;	   /* NULL if it is only above a start address */
	bool is_start; /* it is a start address */
	bool is_above; /* its permissions bear on one */
} Watch;

/* Paths that are to be reported at a set time. */
typedef struct Changes
{
	void *paths; /* a search tree of strings */
	int64_t due;
} Changes;

static int events;		/* the inotify instance */
static void *watches;	/* a search tree, by descriptor */
static Bytes starts;	/* "path" fields */
static Changes saved;	/* or otherwise changed */
static Changes written; /* and perhaps still open */

static int
compare_watches(const void *a, const void *b)
{
	return ((const Watch *) a)->descriptor - ((const Watch *) b)->descriptor;
}

static int
compare_paths(const void *a, const void *b)
{
	return strcmp(a, b);
}

static _Noreturn void
give_up(const char *path, const char *why)
{
	Bytes what = {0};

	bytes_printf(&what, "cannot watch %s", path[0] ? path : "/");
	host_fail(bytes_string(&what), why);
}

/* Returns NULL for what is closed to us, which a crawl will log. */
static Watch *
add_watch(const char *target, uint32_t mask, const char *path)
{
	int descriptor = inotify_add_watch(events, target, mask | IN_MASK_ADD);

	if (descriptor < 0 && (errno == EACCES || errno == ENOENT))
		return NULL;
	if (descriptor < 0)
		give_up(path, errno == ENOSPC ? "fs.inotify.max_user_watches is used up" : strerror(errno));

	Watch *watch = pipe_allocate(sizeof(Watch));

	watch->descriptor = descriptor;

	Watch **found = tsearch(watch, &watches, compare_watches);

	if (found == NULL)
		pipe_out_of_memory();
	if (*found != watch)
		free(watch);
	return *found;
}

static Watch *watch_tree(Bytes *path);

static void
watch_subfolders(const char *target, Bytes *path)
{
	DIR *folder = opendir(target);
	size_t length = path->length;
	const struct dirent *entry;

	while (folder != NULL && (entry = readdir(folder)) != NULL)
		if ((entry->d_type == DT_DIR || entry->d_type == DT_UNKNOWN) &&
			strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
		{
			bytes_printf(path, "/%s", entry->d_name);
			watch_tree(path);
			path->length = length;
		}
	if (folder != NULL)
		closedir(folder);
}

/* A folder that has been moved keeps its descriptor, and is given its new path. */
static Watch *
watch_tree(Bytes *path)
{
	Watch *watch = NULL;
	char target[32];
	Place place;

	if (walk_to(slice_of(bytes_string(path)), &place) == 0 &&
		(place.is_start || S_ISDIR(place.status.st_mode)))
	{
		if (place.is_remote)
			give_up(path->data, "other machines can change it unnoticed");
		snprintf(target, sizeof(target), "/proc/self/fd/%d", place.fd);
		watch = add_watch(target, EVENTS, path->data);
	}
	if (watch != NULL)
	{
		free(watch->path);
		watch->path = slice_copy(bytes_slice(path));
		watch->is_start |= place.is_start;
		if (S_ISDIR(place.status.st_mode))
			watch_subfolders(target, path);
	}
	place_close(&place);
	return watch;
}

static void
watch_above(const char *start)
{
	char real[PATH_MAX];

	if (realpath(start, real) == NULL)
		return;
	for (char *slash = strrchr(real, '/'); slash != NULL; slash = strrchr(real, '/'))
	{
		*slash = '\0';

		Watch *watch = add_watch(real[0] ? real : "/", IN_ATTRIB | IN_MOVE_SELF, real);

		if (watch != NULL)
			watch->is_above = true;
	}
}

/* Whatever happened before now is left to a crawl. */
static void
watch_all(void)
{
	Bytes path = {0};
	Slice start;

	for (Slice rest = bytes_slice(&starts); field_next(&rest, "path", &start);)
	{
		path.length = 0;
		bytes_add(&path, start);
		watch_above(bytes_string(&path));
		if (watch_tree(&path) == NULL)
			give_up(bytes_string(&path), "it is missing, or closed to the crawler");
	}
	bytes_free(&path);
	field_put_flag(&host_output, "rescan");
}

static void
note(Changes *changes, Slice path, int64_t delay)
{
	char *copy = slice_copy(path);

	if (changes->paths == NULL)
		changes->due = real_time() + delay;

	char **found = tsearch(copy, &changes->paths, compare_paths);

	if (found == NULL)
		pipe_out_of_memory();
	if (*found != copy)
		free(copy);
}

static void
note_in_folder(const Watch *watch, const struct inotify_event *event)
{
	Bytes path = {0};

	bytes_printf(&path, event->len > 0 ? "%s/%s" : "%s", watch->path, event->name);
	if ((event->mask & IN_ISDIR) && (event->mask & (IN_CREATE | IN_MOVED_TO | IN_ATTRIB)))
		watch_tree(&path);
	if (event->mask & IN_MODIFY)
		note(&written, bytes_slice(&path), OPEN_FILE_MS);
	else
		note(&saved, bytes_slice(&path), SETTLE_MS);
	bytes_free(&path);
}

static void
take_event(const struct inotify_event *event)
{
	Watch **found = tfind(&(Watch){.descriptor = event->wd}, &watches, compare_watches);
	Watch *watch = found ? *found : NULL;
	Slice start;

	if (event->mask & IN_Q_OVERFLOW)
		watch_all();
	if (watch == NULL)
		return;
	if ((event->mask & IN_UNMOUNT) ||
		((watch->is_start || watch->is_above) && (event->mask & (IN_MOVE_SELF | IN_DELETE_SELF))))
		give_up(watch->path ? watch->path : "a folder above a start address",
				"it has been moved, removed or unmounted");
	if (watch->is_above && event->len == 0)
		for (Slice rest = bytes_slice(&starts); field_next(&rest, "path", &start);)
			note(&saved, start, SETTLE_MS);

	/* All else that happens to a folder is told by the one that holds it. */
	if (watch->path != NULL && (event->len > 0 || watch->is_start))
		note_in_folder(watch, event);
	if (event->mask & IN_IGNORED)
	{
		tdelete(watch, &watches, compare_watches);
		free(watch->path);
		free(watch);
	}
}

static void
read_events(void)
{
	static char buffer[65536] __attribute__((aligned(__alignof__(struct inotify_event))));
	ssize_t length = read(events, buffer, sizeof(buffer));

	for (ssize_t at = 0; at < length;)
	{
		const struct inotify_event *event = (const struct inotify_event *) (buffer + at);

		take_event(event);
		at += (ssize_t) (sizeof(*event) + event->len);
	}
}

static void
put_url(const char *name, Slice path)
{
	size_t begun = field_begin(&host_output, name);

	walk_add_url(&host_output, path);
	field_end(&host_output, begun);
}

/* What is no longer there comes without its folder, since it need not be added to that. */
static void
report(void *string)
{
	char *path = string;
	const char *slash = strrchr(path, '/');
	size_t begun = field_begin(&host_output, "change");
	Place place;

	put_url("url", slice_of(path));
	if (walk_to(slice_of(path), &place) == 0 && slash != NULL)
	{
		put_url("folder", (Slice){path, slash - path});
		if (S_ISDIR(place.status.st_mode))
			field_put_flag(&host_output, "is_folder");
	}
	place_close(&place);
	field_end(&host_output, begun);

	char **open = tfind(path, &written.paths, compare_paths);

	if (open != NULL)
	{
		char *copy = *open;

		tdelete(path, &written.paths, compare_paths);
		free(copy);
	}
	free(path);
}

/* Returns how long it is until they are due, or "longest" if that is less. */
static int64_t
report_if_due(Changes *changes, int64_t longest)
{
	void *paths = changes->paths;
	int64_t left = changes->due - real_time();

	if (paths != NULL && left > 0)
		return left < longest ? left : longest;
	changes->paths = NULL;
	tdestroy(paths, report);
	return longest;
}

void
watch_folders(Slice setup)
{
	Bytes path = {0};
	Slice address;

	for (; field_next(&setup, "address", &address); path.length = 0)
		if (walk_path_of(address, &path))
			field_put(&starts, "path", slice_of(bytes_string(&path)));
	bytes_free(&path);
	events = inotify_init1(IN_NONBLOCK);
	if (events < 0)
		host_fail("cannot watch",
				  errno == EMFILE ? "fs.inotify.max_user_instances is used up" : strerror(errno));
	sandbox_enter();
	host_ready();
	for (watch_all();; read_events())
	{
		struct pollfd sources[] = {{STDIN_FILENO, POLLIN, 0}, {events, POLLIN, 0}};
		int64_t timeout = report_if_due(&written, report_if_due(&saved, INT_MAX));

		walk_forget();
		host_flush();
		if (poll(sources, 2, (int) timeout) > 0 && sources[0].revents != 0)
			host_read();
	}
}
