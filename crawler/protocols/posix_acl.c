/*
 * posix_acl.c
 *		Turns the kernel's access check into a list in which the first match decides.
 *
 * The kernel asks in turn: is this the superuser, the owner, a named user, in any of the groups,
 * or someone else? Only the groups need care. One group that grants is enough, but a member of
 * groups that all refuse does not fall through to "other". So granting groups precede the rest.
 */
#include "posix_acl.h"

#include <acl/libacl.h>
#include <errno.h>
#include <stdio.h>
#include <sys/acl.h>

typedef struct Translation
{
	const struct stat *status;
	acl_t acl;		   /* NULL when the mode says it all */
	acl_perm_t wanted; /* as a bit of the mode's last digit too */
	bool others;	   /* whether those whom no entry names are admitted */
	Bytes *out;
	size_t significant; /* the end of the last entry that differs from "others" */
} Translation;

static void
add_entry(Translation *t, bool allow, const char *kind, unsigned id)
{
	bytes_printf(t->out, "%c%s:%u\n", allow ? '+' : '-', kind, id);
	if (allow != t->others)
		t->significant = t->out->length;
}

/* Adds the ACL's entries of one tag that allow, or those that do not. */
static void
add_tagged(Translation *t, acl_tag_t tag, bool allow)
{
	/* Where there is an ACL, the mode's group bits are its mask. */
	bool unmasked = (t->status->st_mode >> 3) & t->wanted;
	acl_entry_t entry;

	for (int which = ACL_FIRST_ENTRY; acl_get_entry(t->acl, which, &entry) == 1;
		 which = ACL_NEXT_ENTRY)
	{
		acl_tag_t its_tag;
		acl_permset_t permissions;

		acl_get_tag_type(entry, &its_tag);
		acl_get_permset(entry, &permissions);
		if (its_tag != tag || (unmasked && acl_get_perm(permissions, t->wanted) == 1) != allow)
			continue;
		if (tag == ACL_GROUP_OBJ)
		{
			add_entry(t, allow, "gid", t->status->st_gid);
			continue;
		}

		id_t *id = acl_get_qualifier(entry);

		if (id == NULL)
			pipe_out_of_memory();
		add_entry(t, allow, tag == ACL_USER ? "uid" : "gid", *id);
		acl_free(id);
	}
}

static void
add_entries(Translation *t)
{
	mode_t mode = t->status->st_mode;

	add_entry(t, true, "uid", 0);
	if (t->status->st_uid != 0)
		add_entry(t, (mode >> 6) & t->wanted, "uid", t->status->st_uid);
	if (t->acl == NULL)
	{
		add_entry(t, (mode >> 3) & t->wanted, "gid", t->status->st_gid);
		return;
	}
	add_tagged(t, ACL_USER, true);
	add_tagged(t, ACL_USER, false);
	add_tagged(t, ACL_GROUP_OBJ, true);
	add_tagged(t, ACL_GROUP, true);
	add_tagged(t, ACL_GROUP_OBJ, false);
	add_tagged(t, ACL_GROUP, false);
}

static acl_t
read_acl(int fd, bool is_folder)
{
	char path[32];

	if (!is_folder)
		return acl_get_fd(fd);
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	return acl_get_file(path, ACL_TYPE_ACCESS);
}

bool
posix_acl_put(Bytes *out, int fd, const struct stat *status)
{
	bool is_folder = S_ISDIR(status->st_mode);
	Translation t = {.status = status, .wanted = is_folder ? ACL_EXECUTE : ACL_READ, .out = out};

	/* With an empty mask Linux does not look at the ACL, so those it names count as "other". */
	if (status->st_mode & S_IRWXG)
	{
		t.acl = read_acl(fd, is_folder);
		if (t.acl == NULL && errno != ENOTSUP)
			return false;
	}

	size_t before = out->length;
	size_t begun = field_begin(out, "acl");

	t.others = status->st_mode & t.wanted;
	t.significant = begun;
	add_entries(&t);
	if (t.acl != NULL)
		acl_free(t.acl);

	/* Entries at the end that agree with "other" decide nothing, and would keep ACLs apart. */
	out->length = t.significant;
	if (t.others)
		bytes_add(out, slice_of("+everyone\n"));
	field_end(out, begun);
	if (t.others && t.significant == begun)
		out->length = before;
	return true;
}
