/*
 * package.h
 *		The packages of Office Open XML: ZIP files whose parts are tied by relationships.
 */
#ifndef FORAGE_PACKAGE_H
#define FORAGE_PACKAGE_H

#include <glib.h>

#include "zip_members.h"

typedef struct Package
{
	Document *document;
	Zip *zip;
	GHashTable *opened; /* names of parts, so that each is read once */
} Package;

typedef struct Relationship
{
	char *kind;		 /* the last word of its type, which strict files share */
	char *target;	 /* a part's name */
	bool is_deleted; /* only deleted text refers to it */
} Relationship;

typedef struct Part
{
	Package *package;
	const char *name;
	int depth;				  /* relationships that led here from the main part */
	GPtrArray *relationships; /* to other parts, in order */
	GHashTable *by_id;		  /* the same */
} Part;

/* Has it a main part of the usual name, or one whose content type has one of these words? */
extern bool package_is(Document *document, const char *usual_name, const char *const *words);

/* Puts the package's properties, and calls "read" with its main part. */
extern void package_read(Document *document, const char *usual_name, void (*read)(Part *main));

/* False if the target has been opened before, or is missing. Otherwise it must be closed. */
extern bool part_open(Part *part, const Part *source, const Relationship *relationship);
extern void part_close(Part *part);

/* These return NULL if there is none. */
extern Relationship *part_relationship(const Part *part, Slice id);
extern const char *part_target(const Part *part, const char *kind);

/* Is this the element's local name? */
static inline bool
is_named(const XmlElement *element, const char *name)
{
	return element->name[0] == name[0] && strcmp(element->name, name) == 0;
}

#endif
