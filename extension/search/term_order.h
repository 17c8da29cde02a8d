/*
 * term_order.h
 *		Sorts matches by values that the index has only as terms, such as those of a jsonb key.
 */
#ifndef FORAGE_TERM_ORDER_H
#define FORAGE_TERM_ORDER_H

#include "engine/search.h"

typedef struct TermOrder
{
	Order order;
	bool has_terms;

	/*
	 * For each key, empty if the engine can sort by it. Otherwise the key is that one of the
	 * document's terms with this prefix, in the key's column, which would come first.
	 */
	Bytes prefixes[MAX_SORT_KEYS];
} TermOrder;

/* The first k matches, with their scores. */
extern Size search_by_terms(Search *search, const Scorer *scorer, const TermOrder *order, Size k,
							Hit **hits);

#endif
