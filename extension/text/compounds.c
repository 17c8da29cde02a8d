/*
 * compounds.c
 *		Splitting compounds.
 *
 * Of the ways to cover a word with listed words, the one with the fewest wins, and of those the
 * most even. The lists have many compounds themselves, so each part is split again.
 */
#include "postgres.h"

#include "text/compounds.h"

#define MAX_COMPOUND_BYTES 80
#define MIN_COMPOUND_BYTES 7 /* two of the shortest parts make a word too often by chance */

const Compounding german_compounding = {
	"ngerman", "s es n en e er ens", "e en",
	"schaft schaften bar bare baren barer bares los lose losen loser loses haft hafte haften "
	"gen ern ion ionen innen sten ster ver ent unter uber",
	true};
const Compounding dutch_compounding = {
	"dutch", "s e en er", "en",
	"heid heden schap schappen baar bare lijk lijke loos loze ing ingen ver ont her gen den ten "
	"ren len sen ken pen ers der end ende eren ering ste ter"};
const Compounding swedish_compounding = {
	"swedish", "s e o u", "a e",
	"het heten heter skap skapet bar bara lig liga ligt ning ningen ningar ing ande ende are arna "
	"erna ens ets ers for ena era ade ats"};
const Compounding danish_compounding = {
	"danish", "s e", "e",
	"hed heden heder skab skabet bar bare lig lige ligt ning ningen ninger ing else elsen ende "
	"erne ene ens ets ers for ere ede ret ren ner ter der den det"};
const Compounding norwegian_compounding = {
	"bokmaal nynorsk", "s e", "e",
	"het heten heter skap skapet bar bare lig lige ning ningen ninger ing else elsen ende ene ane "
	"ens ets ers for ere ert ret ren ner ter der den det"};

/* The best way to cover a word from some offset to its end. */
typedef struct Cover
{
	int count;		/* of parts; 0 if there is none */
	double product; /* of their lengths */
	uint32 end;		/* of the first */
	uint32 next;	/* where the second begins, after any link */
} Cover;

static bool
is_listed(const Compounding *rules, const WordList *list, Bytes part, uint64 hash, bool is_last)
{
	const char *endings = is_last || part.length == MIN_LISTED_BYTES ? "" : rules->dropped;
	bool listed = word_list_has(list, hash);

	for (Bytes ending; !listed && bytes_next_word(&endings, &ending);)
		listed = word_list_has(list, word_list_hash(hash, ending));
	return listed && !bytes_among(part, rules->affixes);
}

static void
offer(Cover *covers, uint32 start, uint32 end, uint32 next)
{
	Cover *best = &covers[start];
	Cover cover = {covers[next].count + 1, covers[next].product * (end - start), end, next};

	if (covers[next].count > 0 && (best->count == 0 || cover.count < best->count ||
								   (cover.count == best->count && cover.product > best->product)))
		*best = cover;
}

static void
cover_from(const Compounding *rules, const WordList *list, Bytes word, uint32 start, Cover *covers)
{
	uint64 hash = WORD_LIST_SEED;

	covers[start] = (Cover){0};
	for (uint32 end = start + 1; end <= word.length - (start == 0); end++)
	{
		const char *links = rules->links;

		hash = word_list_hash(hash, bytes_slice(word, end - 1, end));
		if (end - start < MIN_LISTED_BYTES ||
			!is_listed(rules, list, bytes_slice(word, start, end), hash, end == word.length))
			continue;
		if (end == word.length)
		{
			covers[start] = (Cover){1, end - start, end, end};
			return;
		}

		offer(covers, start, end, end);
		for (Bytes link; bytes_next_word(&links, &link);)
			if (bytes_begin_with(bytes_slice(word, end, word.length), link))
				offer(covers, start, end, end + link.length);
	}
}

static int
add_parts(const Compounding *rules, const WordList *list, Bytes word, Bytes *parts, int count)
{
	Cover covers[MAX_COMPOUND_BYTES + 1];

	if (word.length < MIN_COMPOUND_BYTES || word.length > MAX_COMPOUND_BYTES)
		return count;
	covers[word.length] = (Cover){0};
	for (uint32 start = word.length; start-- > 0;)
		cover_from(rules, list, word, start, covers);

	/* Short parts can cover almost anything. */
	if (covers[0].count == 0 || (covers[0].count > 2 && word.length < 4 * (uint32) covers[0].count))
		return count;
	for (uint32 at = 0; at < word.length && count < MAX_PARTS; at = covers[at].next)
	{
		Bytes part = bytes_slice(word, at, covers[at].end);
		const char *links = covers[at].next < word.length ? rules->links : "";

		parts[count++] = part;

		/* The lists have inflections that look like links, and that no stemmer takes off. */
		for (Bytes link; count < MAX_PARTS && bytes_next_word(&links, &link);)
		{
			Bytes bare = {part.data, part.length - link.length};

			if (part.length > link.length + MIN_LISTED_BYTES &&
				(link.data[link.length - 1] == 's' || bytes_spell(link, "en")) &&
				memcmp(part.data + bare.length, link.data, link.length) == 0 &&
				word_list_has(list, word_list_hash(WORD_LIST_SEED, bare)))
				parts[count++] = bare;
		}
		count = add_parts(rules, list, part, parts, count);
	}
	return count;
}

int
compound_parts(const Compounding *rules, const WordList *list, Bytes word, Bytes *parts)
{
	return add_parts(rules, list, word, parts, 0);
}
