/*
 * doc_layout.c
 *		Reads the file information block, the pieces and the formatting pages of MS-DOC, and their
 *		forerunners in Word 2, 6 and 95.
 */
#include "doc_layout.h"

#include <gsf/gsf.h>

#include "binary.h"
#include "codepage.h"

/* Offsets in the file information block, and its flags. */
#define FIB_VERSION 0x02
#define FIB_LANGUAGE 0x06
#define FIB_FLAGS 0x0A
#define FIB_CHARACTER_SET 0x14
#define FIB_TEXT_START 0x18
#define FIB_TEXT_END 0x1C
#define FIB_OLD_CHARACTER_PAGES 0x18E
#define FLAG_FAST_SAVED 0x0004
#define FLAG_ENCRYPTED 0x0100
#define FLAG_SECOND_TABLE 0x0200
#define FLAG_WIDE 0x1000

/* Positions in its list of structures. */
#define STYLES 1
#define CHARACTER_PAGES 12
#define PARAGRAPH_PAGES 13
#define FONTS 15
#define PIECES 33
#define DRAWINGS 50

/* Property modifiers, now and in Word 6. */
#define SPRM_DELETED 0x0800
#define SPRM_LOCATION 0x6A03
#define SPRM_DROP_CAP 0x442C
#define OLD_SPRM_DELETED 65
#define OLD_SPRM_LOCATION 68
#define OLD_SPRM_FONT 93

#define PAGE_BYTES 512
#define PIECE_IS_NARROW 0x40000000
#define MAC_CHARACTER_SET 256

static const CharacterFormat unchanged = {UNSET, UNSET, UNSET};

int
doc_version(Slice main)
{
	unsigned magic = u16_at(main, 0);
	unsigned version = u16_at(main, FIB_VERSION);

	if (magic == 0xA59B || magic == 0xA5DB)
		return version < 101 ? 2 : 0;
	if (magic >> 8 != 0xA5 && magic >> 8 != 0xA6 && magic >> 8 != 0x80 && magic >> 8 != 0x81)
		return 0;
	return version > 105 ? 8 : 6;
}

bool
doc_is_encrypted(Slice main)
{
	return u16_at(main, FIB_FLAGS) & FLAG_ENCRYPTED;
}

const char *
doc_table_name(Slice main)
{
	return u16_at(main, FIB_FLAGS) & FLAG_SECOND_TABLE ? "1Table" : "0Table";
}

static Slice
structure(const DocLayout *layout, int position)
{
	size_t length_size = layout->version == 2 ? 2 : 4;
	size_t at = (layout->version == 8 ? 0x9A : 0x58) + position * (4 + length_size);

	return part_at(layout->table, u32_at(layout->main, at),
				   number_at(layout->main, at + 4, length_size));
}

/* The size of a Word 6 character modifier's operand; 'v' if a byte before it says. */
static int
old_operand_size(unsigned code)
{
	static const char sizes[] = "111v24123v1vvvv2vv0v111111112132212121v1vv2v22vvvvvv11";

	if (code < OLD_SPRM_DELETED || code >= OLD_SPRM_DELETED + strlen(sizes))
		return code == 0 ? '0' : 'v';
	return sizes[code - OLD_SPRM_DELETED];
}

static bool
next_modifier(int version, Slice *rest, unsigned *code, Slice *operand)
{
	if (rest->length == 0)
		return false;
	*code = version == 8 ? u16_at(*rest, 0) : u8_at(*rest, 0);
	take(rest, version == 8 ? 2 : 1);

	int size = version == 8 ? "112422v3"[*code >> 13] : old_operand_size(*code);

	*operand = take(rest, size == 'v' ? u8_at(take(rest, 1), 0) : (unsigned) size - '0');
	return true;
}

static CharacterFormat
read_format(int version, Slice modifiers)
{
	CharacterFormat format = unchanged;
	unsigned code;
	Slice operand;

	while (version > 2 && next_modifier(version, &modifiers, &code, &operand))
		if (code == (version == 8 ? SPRM_DELETED : OLD_SPRM_DELETED))
			format.is_deleted = u8_at(operand, 0) & 1;
		else if (code == (version == 8 ? SPRM_LOCATION : OLD_SPRM_LOCATION))
			format.location = u32_at(operand, 0);
		else if (version == 6 && code == OLD_SPRM_FONT)
			format.font = u16_at(operand, 0);
	return format;
}

/* A piece names one of the lists of modifiers that precede the table, or holds one small modifier.
 */
static CharacterFormat
piece_format(unsigned reference, const Bytes *formats)
{
	CharacterFormat format = unchanged;

	if ((reference & 1) && reference >> 1 < ARRAY_COUNT(CharacterFormat, *formats))
		return ARRAY_OF(CharacterFormat, *formats)[reference >> 1];
	if ((reference & 0xFF) == OLD_SPRM_DELETED << 1)
		format.is_deleted = reference >> 8 & 1;
	return format;
}

static bool
read_pieces(DocLayout *layout, bool is_wide)
{
	Slice rest = structure(layout, PIECES);
	size_t length_size = layout->version == 2 ? 2 : 4;
	Bytes formats = {0};

	while (u8_at(rest, 0) == 1)
	{
		CharacterFormat format =
			read_format(layout->version, take(&rest, u16_at(take(&rest, 3), 1)));

		ARRAY_ADD(&formats, format);
	}

	size_t size = u8_at(rest, 0) == 2 ? number_at(rest, 1, length_size) : 0;
	size_t count = has_part(rest, 1 + length_size, size) ? size / 12 : 0;
	Slice table = rest_at(rest, 1 + length_size);

	for (size_t i = 0; i < count && u32_at(table, 4 * i + 4) >= u32_at(table, 4 * i); i++)
	{
		Slice entry = rest_at(table, 4 * (count + 1) + 8 * i);
		Piece piece = {u32_at(table, 4 * i + 4) - u32_at(table, 4 * i), u32_at(entry, 2), is_wide,
					   piece_format(u16_at(entry, 6), &formats)};

		if (layout->version == 8)
			piece.is_wide = !(piece.offset & PIECE_IS_NARROW);
		if (layout->version == 8 && !piece.is_wide)
			piece.offset = (piece.offset & (PIECE_IS_NARROW - 1)) / 2;
		ARRAY_ADD(&layout->pieces, piece);
	}
	bytes_free(&formats);
	return layout->pieces.length > 0;
}

/* Keeps runs in order, so that they can be searched. */
static void
add_run(Bytes *runs, Run run)
{
	size_t count = ARRAY_COUNT(Run, *runs);

	if (run.start < run.end && (count == 0 || ARRAY_OF(Run, *runs)[count - 1].end <= run.start))
		ARRAY_ADD(runs, run);
}

/* A page has the bounds of its runs, then where in it each one's modifiers are, and last a count.
 */
static void
read_character_page(DocLayout *layout, Slice page)
{
	size_t count = u8_at(page, PAGE_BYTES - 1);

	for (size_t i = 0; i < count; i++)
	{
		size_t at = 2 * u8_at(page, 4 * (count + 1) + i);
		Run run = {u32_at(page, 4 * i), u32_at(page, 4 * i + 4),
				   read_format(layout->version, part_at(page, at + 1, at ? u8_at(page, at) : 0))};

		if (run.format.is_deleted != UNSET || run.format.font != UNSET ||
			run.format.location != UNSET)
			add_run(&layout->runs, run);
	}
}

static void
read_paragraph_page(DocLayout *layout, Slice page)
{
	size_t count = u8_at(page, PAGE_BYTES - 1);

	for (size_t i = 0; i < count; i++)
	{
		size_t at = 2 * u8_at(page, 4 * (count + 1) + 13 * i);
		Slice modifiers = u8_at(page, at) ? part_at(page, at + 1, 2 * u8_at(page, at) - 1)
										  : part_at(page, at + 2, 2 * u8_at(page, at + 1));
		unsigned code;
		Slice operand;

		take(&modifiers, 2); /* the style */
		while (at > 0 && next_modifier(layout->version, &modifiers, &code, &operand))
			if (code == SPRM_DROP_CAP && (u8_at(operand, 0) & 7) != 0)
				add_run(&layout->drop_caps,
						(Run){u32_at(page, 4 * i), u32_at(page, 4 * i + 4), unchanged});
	}
}

static void
read_pages(DocLayout *layout, int position, void (*read_page)(DocLayout *, Slice))
{
	Slice list = structure(layout, position);
	size_t width = layout->version == 8 ? 4 : 2;
	size_t listed = list.length < 4 ? 0 : (list.length - 4) / (4 + width);
	size_t count =
		MAX(listed, layout->version == 6 ? u16_at(layout->main, FIB_OLD_CHARACTER_PAGES) : 0);
	size_t page = 0;

	/* Word 6 may leave off the list the pages that directly follow its last. */
	for (size_t i = 0; listed > 0 && i < MIN(count, layout->main.length / PAGE_BYTES); i++)
	{
		page =
			i < listed ? number_at(list, 4 * (listed + 1) + width * i, width) & 0x3FFFFF : page + 1;
		read_page(layout, part_at(layout->main, page * PAGE_BYTES, PAGE_BYTES));
	}
}

/* The font of Word 6's first style, on which the others are based. */
static unsigned
normal_font(const DocLayout *layout)
{
	Slice styles = structure(layout, STYLES);
	Slice header = take(&styles, u16_at(take(&styles, 2), 0));
	Slice style = part_at(styles, 2, u16_at(styles, 0));
	size_t name = u16_at(header, 2);
	size_t paragraph = (name + u8_at(style, name) + 3) & ~1;
	size_t character = (paragraph + u16_at(style, paragraph) + 3) & ~1;
	int font = read_format(6, part_at(style, character + 2, u16_at(style, character))).font;

	return font != UNSET ? (unsigned) font : u16_at(header, 12);
}

static void
read_old_codepages(DocLayout *layout)
{
	Slice fonts = rest_at(structure(layout, FONTS), 2);
	unsigned normal = normal_font(layout);

	layout->codepage = u16_at(layout->main, FIB_CHARACTER_SET) == MAC_CHARACTER_SET
						   ? CODEPAGE_MAC
						   : gsf_msole_lid_to_codepage(u16_at(layout->main, FIB_LANGUAGE));
	if (layout->codepage == CODEPAGE_UTF16)
		layout->codepage = CODEPAGE_WESTERN;
	if (layout->version == 2 || layout->codepage == CODEPAGE_MAC)
		return;
	while (fonts.length > 0)
	{
		int codepage = codepage_of_charset(u8_at(take(&fonts, u8_at(fonts, 0) + 1), 4), 0);

		if (ARRAY_COUNT(int, layout->font_codepages) == normal && codepage != 0)
			layout->codepage = codepage;
		ARRAY_ADD(&layout->font_codepages, codepage);
	}
}

bool
doc_layout_read(DocLayout *layout, Slice main, Slice table)
{
	int version = doc_version(main);
	unsigned flags = u16_at(main, FIB_FLAGS);
	size_t characters = 0;

	*layout =
		(DocLayout){.version = version, .main = main, .table = table, .codepage = CODEPAGE_WESTERN};
	for (int i = 0; i < (version == 2 ? 5 : DOC_STORIES); i++)
		characters += layout->story_lengths[i] = u32_at(main, (version == 8 ? 0x4C : 0x34) + 4 * i);
	if (version > 2)
		read_pages(layout, CHARACTER_PAGES, read_character_page);
	if (version == 8)
	{
		read_pages(layout, PARAGRAPH_PAGES, read_paragraph_page);
		layout->drawings = structure(layout, DRAWINGS);
	}
	else
		read_old_codepages(layout);

	bool needs_pieces = version == 8 || (flags & FLAG_FAST_SAVED);
	Piece whole = {characters, u32_at(main, FIB_TEXT_START), flags & FLAG_WIDE, unchanged};

	if ((needs_pieces || whole.is_wide) && read_pieces(layout, whole.is_wide))
		return true;
	if (version == 8)
		whole.is_wide = u32_at(main, FIB_TEXT_END) >= whole.offset + 2 * characters;
	ARRAY_ADD(&layout->pieces, whole);
	return !needs_pieces;
}

void
doc_layout_free(DocLayout *layout)
{
	bytes_free(&layout->pieces);
	bytes_free(&layout->runs);
	bytes_free(&layout->drop_caps);
	bytes_free(&layout->font_codepages);
}

const Run *
doc_run_after(const Bytes *runs, size_t offset)
{
	size_t low = 0;
	size_t high = ARRAY_COUNT(Run, *runs);

	while (low < high)
	{
		size_t middle = (low + high) / 2;

		if (ARRAY_OF(Run, *runs)[middle].end <= offset)
			low = middle + 1;
		else
			high = middle;
	}
	return low < ARRAY_COUNT(Run, *runs) ? &ARRAY_OF(Run, *runs)[low] : NULL;
}
