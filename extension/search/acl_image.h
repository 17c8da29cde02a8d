/*
 * acl_image.h
 *		One session's copy of the ACLs, in a file that later sessions map instead of reading them.
 */
#ifndef FORAGE_ACL_IMAGE_H
#define FORAGE_ACL_IMAGE_H

#include "search/trimming_changes.h"

/* The parts of an image. Each is as aligned as the sizes before it allow. */
typedef enum ImagePart
{
	IMAGE_IDS,
	IMAGE_LATE_PARENTS,
	IMAGE_OLDER_ACLS,
	IMAGE_NEWER_ACLS, /* directly after the older ones */
	IMAGE_PRINCIPALS,
	IMAGE_PARTS
} ImagePart;

typedef struct AclImage
{
	int64 added; /* of the AclHistory that it shows */
	uint32 greatest_id;
	Size sizes[IMAGE_PARTS];
	const void *parts[IMAGE_PARTS];
} AclImage;

/*
 * Finds an image from which only additions lead to this history, if there is one. It is read-only,
 * and lasts as long as the memory context.
 */
extern bool acl_image_open(AclHistory history, MemoryContext context, AclImage *image);

/* Takes the place of the database's image. A failure is only logged. */
extern void acl_image_save(AclHistory history, const AclImage *image);

#endif
