/*
 * merge.h
 *		Merges segments into one, streaming.
 */
#ifndef FORAGE_MERGE_H
#define FORAGE_MERGE_H

#include "engine/segment_writer.h"

/* How many documents the part has left. */
extern uint32 part_count(const Part *part);

/*
 * Writes the parts' documents, of which there is at least one, in the same order. It needs a byte
 * for each document and word column, and otherwise little memory.
 */
extern void merge_parts(const Part *parts, int nparts, const Layout *layout, Sink *sink);

/*
 * The same, perhaps for a draft, or with a crew that may take the dictionaries in hand. Each of its
 * processes joins the merge, and writes some pieces, each into two streams of its own. Those are
 * then spliced in order.
 */
typedef struct Merge Merge;

extern void merge_with_crew(const Part *parts, int nparts, const Layout *layout, Sink *sink,
							bool draft, Crew *crew);
extern Merge *merge_join(const Part *parts, int nparts, const Layout *layout);
extern void merge_write_piece(Merge *merge, const MergePiece *piece, Sink *lists, Sink *keys);
extern void merge_splice(Sink *sink, DictionaryWriter *dictionary, Source *lists, Source *keys);

/*
 * Given the documents that are excluded from a part by now, sets the bits of the merged segment's
 * documents that were not when it was merged. Base is the number of documents from earlier parts.
 */
extern uint32 merge_carry_over(const Part *then, const uint64 *now, uint32 base, uint64 *merged);

#endif
