/*
 * glossary.h
 *		One language's noise words and thesaurus, as the parser applies them.
 */
#ifndef FORAGE_GLOSSARY_H
#define FORAGE_GLOSSARY_H

#include "query/tree.h"

typedef struct Glossary Glossary;

/* It lives in the current context, and is added to there. It copies what it is given. */
extern Glossary *glossary_create(Language *language);
extern void glossary_add_default_noise(Glossary *glossary);
extern void glossary_add_noise(Glossary *glossary, Bytes text);
extern void glossary_add_synonyms(Glossary *glossary, Bytes term, const Bytes *synonyms, int count,
								  bool replaces);

extern bool glossary_is_noise(const Glossary *glossary, Bytes spelling);

/*
 * Applies the thesaurus to a group's children. If they stood side by side, a term may span several.
 * Adds the new words to a count, and returns false if it left some out to stay within the limit.
 */
extern bool glossary_expand(const Glossary *glossary, Tree *group, bool side_by_side, int *words);

#endif
