/*
 * language.h
 *		A document's language.
 */
#ifndef FORAGE_LANGUAGE_H
#define FORAGE_LANGUAGE_H

#include "filter.h"

/* Sets it to an ISO 639 code: that of the text, or else of what the document declared. */
extern void language_settle(Extraction *extraction);

#endif
