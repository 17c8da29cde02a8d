/*
 * rtf_syntax.h
 *		RTF's control words, and what those that bear on text mean.
 */
#ifndef FORAGE_RTF_SYNTAX_H
#define FORAGE_RTF_SYNTAX_H

#include "vocabulary.h"

typedef enum Meaning
{
	UNKNOWN,

	/* Destinations */
	TRANSPARENT, /* read as if it were not one */
	SKIPPED,
	ASIDE,
	SHAPE, /* has no text of its own, but destinations that do */
	FIELD_CODE,
	FORM_FIELD,
	FONT_TABLE,
	ALTERNATIVES, /* the same text in a code page, and then in Unicode */
	DATE,
	OBJECT_DATA,

	/* Destinations whose text is a value */
	PROPERTY,
	NAME, /* of a custom property, or of a shape's */
	CUSTOM_VALUE,
	SHAPE_VALUE,
	FORM_ENTRY,

	/* Other control words */
	CHARACTER,
	PARAGRAPH,
	UNICODE,
	SUBSTITUTES,
	DOCUMENT_CODEPAGE,
	FONT,
	DEFAULT_FONT,
	FONT_CHARSET,
	FONT_CODEPAGE,
	PLAIN,
	DELETED,
	DROP_CAP,
	DATE_PART,
	PAGES,
	CUSTOM_TYPE,
	FORM_CHOICE
} Meaning;

typedef struct Control
{
	Slice name; /* letters, or one other character */
	bool has_number;
	int number;
} Control;

/* Takes what follows a backslash. */
extern Control take_control(Slice *rest);

/* Takes the bytes that follow a control word if it is \bin, and otherwise none. */
extern Slice take_binary(Slice *rest, Control control);

/* Takes all up to a brace, a backslash or the end of a line. */
extern Slice take_plain(Slice *rest);

/* Moves to the brace that closes the group. Hexadecimal and binary data goes to "data", if given.
 */
extern void skip_group(Slice *rest, Bytes *data);

/* Its meaning is a Meaning. Its text is a character, a property, a code page or a position. */
extern const Word *find_control_word(Slice name);

#endif
