/*
 * entities.c
 *		Reads character references as browsers do. HTML 4's names come from libxml2.
 */
#include "entities.h"

#include <libxml/HTMLparser.h>

#include "office/codepage.h"

#define LONGEST_BARE_NAME 6
#define LAST_OF_HTML4 0x2666
#define REPLACEMENT 0xFFFD

/* HTML 5 names a Latin letter by its base and its accent. */
static void
add_accented(GHashTable *table)
{
	static const struct
	{
		const char *name;
		gunichar mark;
	} accents[] = {{"acute", 0x301}, {"circ", 0x302},  {"tilde", 0x303}, {"macr", 0x304},
				   {"breve", 0x306}, {"dot", 0x307},   {"ring", 0x30A},	 {"dblac", 0x30B},
				   {"caron", 0x30C}, {"cedil", 0x327}, {"ogon", 0x328}};
	gunichar letter;

	for (size_t i = 0; i < G_N_ELEMENTS(accents); i++)
		for (int base = 'A'; base <= 'z'; base++)
			if (g_unichar_compose(base, accents[i].mark, &letter) && letter < 0x180)
				g_hash_table_insert(table, g_strdup_printf("%c%s", base, accents[i].name),
									GUINT_TO_POINTER(letter));
}

/* The rest of HTML 5's that prose has. Most that it added are mathematical signs. */
static void
add_others(GHashTable *table)
{
	static const char others[] =
		"Lstrok Ł lstrok ł Dstrok Đ dstrok đ Hstrok Ħ hstrok ħ imath ı inodot ı IJlig Ĳ ijlig ĳ "
		"ENG Ŋ eng ŋ filig ﬁ fllig ﬂ fflig ﬀ AMP & LT < GT > QUOT \" COPY © REG ® excl ! num # "
		"dollar $ percnt % lpar ( rpar ) ast * plus + comma , period . sol / colon : semi ; "
		"equals = quest ? commat @ lsqb [ lbrack [ bsol \\ rsqb ] rbrack ] lowbar _ grave ` "
		"lcub { lbrace { vert | verbar | rcub } rbrace } hyphen ‐ dash ‐ bullet • check ✓ "
		"cross ✗ star ☆ starf ★ phone ☎ numero № half ½ mldr … Tab \t NewLine \n";
	char **words = g_strsplit(others, " ", -1);

	for (char **word = words; *word != NULL; word += 2)
		g_hash_table_insert(table, g_strdup(word[0]), GUINT_TO_POINTER(g_utf8_get_char(word[1])));
	g_strfreev(words);
}

/* libxml2 searches its own table from end to end. */
static void
add_html4(GHashTable *table)
{
	for (gunichar character = 1; character <= LAST_OF_HTML4; character++)
	{
		const htmlEntityDesc *entity = htmlEntityValueLookup(character);

		if (entity != NULL)
			g_hash_table_insert(table, g_strdup(entity->name), GUINT_TO_POINTER(character));
	}
}

/* The character of a name, or 0. */
static gunichar
character_named(const char *name)
{
	static GHashTable *table;

	if (table == NULL)
	{
		table = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
		add_html4(table);
		add_accented(table);
		add_others(table);
	}
	return GPOINTER_TO_UINT(g_hash_table_lookup(table, name));
}

static Slice
take_character(Slice *rest, size_t length, gunichar character, char *buffer)
{
	*rest = slice_after(*rest, length + (length < rest->length && rest->data[length] == ';'));
	return (Slice){buffer, g_unichar_to_utf8(character == 0xA0 ? ' ' : character, buffer)};
}

static Slice
take_ampersand(Slice *rest)
{
	*rest = slice_after(*rest, 1);
	return slice_of("&");
}

static Slice
take_number(Slice *rest, char *buffer)
{
	bool is_hex = rest->length > 2 && (rest->data[2] | 0x20) == 'x';
	size_t length = 2 + is_hex;
	gunichar number = 0;

	for (; length < rest->length; length++)
	{
		char c = rest->data[length];

		if (!(is_hex ? g_ascii_isxdigit(c) : g_ascii_isdigit(c)))
			break;
		number = MIN(number * (is_hex ? 16 : 10) + g_ascii_xdigit_value(c), 0x110000);
	}
	if (length == 2u + is_hex)
		return take_ampersand(rest);

	/* Pages mean these as Windows has them. */
	if (number >= 0x80 && number < 0xA0)
	{
		Bytes meant = {0};

		codepage_decode(CODEPAGE_WESTERN, (Slice){&(char){number}, 1}, &meant);
		number = g_utf8_get_char(bytes_string(&meant));
		bytes_free(&meant);
	}
	return take_character(rest, length,
						  number != 0 && g_unichar_validate(number) ? number : REPLACEMENT, buffer);
}

Slice
take_reference(Slice *rest, GHashTable *own, bool in_attribute, char *buffer)
{
	const char *name = rest->data + 1;
	size_t room = MIN(rest->length, REFERENCE_BUFFER) - 1;
	size_t length = 0;

	if (room > 0 && name[0] == '#')
		return take_number(rest, buffer);
	for (; length < room && (g_ascii_isalnum(name[length]) ||
							 (own != NULL && name[length] != 0 && strchr("-._", name[length])));
		 length++)
		buffer[length] = name[length];
	buffer[length] = '\0';

	char after = length < room ? name[length] : '\0';
	const char *text = own && after == ';' ? g_hash_table_lookup(own, buffer) : NULL;

	if (text != NULL)
	{
		*rest = slice_after(*rest, length + 2);
		return slice_of(text);
	}
	if (after == ';' && character_named(buffer) != 0)
		return take_character(rest, length + 1, character_named(buffer), buffer);
	if (in_attribute && (after == '=' || length > LONGEST_BARE_NAME))
		return take_ampersand(rest);

	/* The oldest names, those of Latin-1, need no semicolon. */
	for (size_t bare = MIN(length, LONGEST_BARE_NAME); bare >= (in_attribute ? MAX(length, 2) : 2);
		 bare--)
	{
		buffer[bare] = '\0';

		gunichar character = character_named(buffer);

		if ((character >= 0xA0 && character <= 0xFF) ||
			(character != 0 && character < 0x80 && strchr("&<>\"", (int) character)))
			return take_character(rest, bare + 1, character, buffer);
	}
	return take_ampersand(rest);
}
