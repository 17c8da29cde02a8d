/*
 * package.c
 *		Finds parts by the Open Packaging Conventions (ECMA-376 part 2).
 */
#include "package.h"

#include "binary.h"
#include "properties.h"

#define CONTENT_TYPES "[Content_Types].xml"
#define MAX_PART_DEPTH 8

static bool
has_main_type(Slice types, const char *const *words)
{
	Slice value;

	while (types.length > 0 && slice_split(&types, "\"'", &value))
		if (slice_starts(value, "application/vnd.") &&
			memmem(value.data, value.length, ".main", 5) != NULL)
			for (const char *const *word = words; *word != NULL; word++)
				if (memmem(value.data, value.length, *word, strlen(*word)) != NULL)
					return true;
	return false;
}

bool
package_is(Document *document, const char *usual_name, const char *const *words)
{
	Zip *zip = document_zip(document);
	Bytes types = {0};

	if (zip_has(zip, usual_name))
		return true;
	if (!zip_member_starts(zip, CONTENT_TYPES, ""))
		return false;

	bool found = zip_read(zip, CONTENT_TYPES, &types) && has_main_type(bytes_slice(&types), words);

	bytes_free(&types);
	return found;
}

static void
free_relationship(void *pointer)
{
	Relationship *relationship = pointer;

	free(relationship->kind);
	free(relationship->target);
	free(relationship);
}

static void
add_relationship(void *state, const XmlElement *element)
{
	Part *part = state;
	Slice type = xml_attribute(element, "Type");
	Slice target = xml_attribute(element, "Target");
	const char *slash = type.length > 0 ? memrchr(type.data, '/', type.length) : NULL;

	if (slash == NULL || target.length == 0 ||
		ONE_OF(xml_attribute(element, "TargetMode"), "External"))
		return;

	Relationship *relationship = pipe_allocate(sizeof(Relationship));

	relationship->kind = slice_copy(rest_at(type, slash + 1 - type.data));
	relationship->target = zip_resolve(part->name, target);
	g_ptr_array_add(part->relationships, relationship);
	g_hash_table_insert(part->by_id, slice_copy(rest_at(xml_attribute(element, "Id"), 0)),
						relationship);
}

static void
begin_part(Part *part, Package *package, const char *name, int depth)
{
	static const XmlHandler handler = {.start = add_relationship};
	const char *file = strrchr(name, '/') ? strrchr(name, '/') + 1 : name;
	char *list = g_strdup_printf("%.*s_rels/%s.rels", (int) (file - name), name, file);

	*part = (Part){package, name, depth, g_ptr_array_new_with_free_func(free_relationship),
				   g_hash_table_new_full(g_str_hash, g_str_equal, free, NULL)};
	zip_parse_xml(package->zip, list, &handler, part);
	g_free(list);
}

bool
part_open(Part *part, const Part *source, const Relationship *relationship)
{
	Package *package = source->package;

	if (relationship == NULL || source->depth >= MAX_PART_DEPTH ||
		text_is_full(package->document) ||
		!g_hash_table_add(package->opened, g_ascii_strdown(relationship->target, -1)))
		return false;
	if (!zip_has(package->zip, relationship->target))
	{
		report_damaged(package->document, "one of its parts is missing");
		return false;
	}
	begin_part(part, package, relationship->target, source->depth + 1);
	return true;
}

void
part_close(Part *part)
{
	g_hash_table_destroy(part->by_id);
	g_ptr_array_free(part->relationships, true);
}

Relationship *
part_relationship(const Part *part, Slice id)
{
	char *key = slice_copy(rest_at(id, 0));
	Relationship *relationship = id.length > 0 ? g_hash_table_lookup(part->by_id, key) : NULL;

	free(key);
	return relationship;
}

const char *
part_target(const Part *part, const char *kind)
{
	for (unsigned i = 0; i < part->relationships->len; i++)
	{
		const Relationship *relationship = part->relationships->pdata[i];

		if (g_ascii_strcasecmp(relationship->kind, kind) == 0)
			return relationship->target;
	}
	return NULL;
}

static void
put_properties(const Part *root)
{
	for (unsigned i = 0; i < root->relationships->len; i++)
	{
		const Relationship *relationship = root->relationships->pdata[i];
		XmlProperties properties = {.document = root->package->document};

		if (ONE_OF(slice_of(relationship->kind), "core-properties", "extended-properties",
				   "custom-properties", "extendedProperties", "customProperties"))
			zip_parse_xml(root->package->zip, relationship->target, &xml_properties, &properties);
		xml_properties_end(&properties);
	}
}

void
package_read(Document *document, const char *usual_name, void (*read)(Part *main))
{
	Package package = {document, document_zip(document),
					   g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
	Part root;
	Part main;

	begin_part(&root, &package, "", -1);
	put_properties(&root);

	const char *name = part_target(&root, "officeDocument");

	if (part_open(&main, &root,
				  &(Relationship){
					  .target = (char *) (name && zip_has(package.zip, name) ? name : usual_name)}))
	{
		read(&main);
		part_close(&main);
	}
	part_close(&root);
	g_hash_table_destroy(package.opened);
}
