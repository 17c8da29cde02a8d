/*
 * story.h
 *		Running text, as word processors store it.
 *
 * A story keeps words and sentences whole: a character may be split between runs, a note or text
 * box waits for the end of the paragraph that it is anchored in, and field codes are left out.
 */
#ifndef FORAGE_STORY_H
#define FORAGE_STORY_H

#include "filter.h"

/* All zeros but for "document" is an empty one. */
typedef struct Story
{
	Document *document;
	Bytes undecoded;  /* the latest text */
	int codepage;	  /* of that */
	Bytes asides;	  /* text that waits for the paragraph's end */
	int aside_depth;  /* how many are open */
	Bytes code;		  /* of the outermost field whose code is open */
	int field_depth;  /* how many fields are open */
	uint64_t in_code; /* a bit for each that has not reached its result */
	Bytes *diversion; /* if set, it takes all text */
	bool is_drop_cap; /* this paragraph is the first letter of the next */
} Story;

extern void story_add(Story *story, Slice utf8);
extern void story_add_encoded(Story *story, int codepage, Slice text);
extern void story_end_paragraph(Story *story);

extern void story_begin_aside(Story *story);
extern void story_end_aside(Story *story);

/* A field is a code, and then perhaps a result. Fields nest. */
extern void story_begin_field(Story *story);
extern void story_begin_result(Story *story);
extern void story_end_field(Story *story);

/* Adds the entry that is chosen in a drop-down field, even from within the field's code. */
extern void story_add_choice(Story *story, Slice utf8);

/* The same, from a list of strings that each end with NUL. */
extern void story_add_listed_choice(Story *story, Slice entries, int64_t index);

/* Sends text to "value" instead, until this is called with NULL. */
extern void story_divert(Story *story, Bytes *value);

/* Adds all that still waits, and leaves the story empty. */
extern void story_end(Story *story);

#endif
