/*
 * english.c
 *		Irregular verbs and nouns, and the prefixes that leave a word's meaning in sight.
 */
#include "postgres.h"

#include "common/hashfn.h"

#include "text/english.h"
#include "text/language.h"

#define SLOTS 1024 /* a power of two, and well above the number of forms */
#define MIN_PREFIXED 4

/*
 * Each entry is a base and its forms. A form with a question mark is another word too, as "found"
 * is: it keeps its own stem, and the base finds it besides.
 */
static const char irregulars[] =
	/* Verbs */
	"arise arose arisen,awake awoke awoken,be am? is are was were been,bear bore? borne,"
	"beat beaten,become became,befall befell befallen,beget begot begotten,begin began begun,"
	"behold beheld,bend bent,beseech besought,bid bade bidden,bind bound?,bite bit? bitten,"
	"bleed bled,blow blew blown,break broke broken,breed bred,bring brought,build built,"
	"burn burnt,buy bought,catch caught,choose chose chosen,cling clung,come came,creep crept,"
	"deal dealt,dig dug,dive dove?,do does did done,draw drew drawn,dream dreamt,"
	"drink drank drunk?,drive drove driven,dwell dwelt,eat ate eaten,fall fell? fallen,feed fed?,"
	"feel felt?,fight fought,find found?,flee fled,fling flung,fly flew flown,"
	"forbid forbade forbidden,foresee foresaw foreseen,foretell foretold,forget forgot forgotten,"
	"forgive forgave forgiven,forgo forgone forwent,forsake forsook forsaken,freeze froze frozen,"
	"get got gotten,give gave given,go goes went gone,grow grew grown,hang hung,have has had,"
	"hear heard,hew hewn,hide hid hidden,hold held,keep kept,kneel knelt,know knew known,lay laid,"
	"lead led?,lean leant,leap leapt,learn learnt,leave left?,lend lent?,lie lay? lain,light lit,"
	"lose lost,make made,mean meant,meet met,mislay mislaid,mislead misled,misspell misspelt,"
	"mistake mistook mistaken,misunderstand misunderstood,mow mown,outdo outdid outdone,"
	"outgrow outgrew outgrown,outrun outran,overcome overcame,overdo overdid overdone,"
	"overdraw overdrew overdrawn,overhear overheard,overpay overpaid,override overrode overridden,"
	"overrun overran,oversee oversaw overseen,overtake overtook overtaken,"
	"overthrow overthrew overthrown,overwrite overwrote overwritten,partake partook partaken,"
	"pay paid,plead pled,prepay prepaid,prove proven,rebuild rebuilt,redo redid redone,"
	"redraw redrew redrawn,remake remade,repay repaid,rerun reran,resell resold,retell retold,"
	"rethink rethought,rewind rewound,rewrite rewrote rewritten,ride rode ridden,ring rang rung?,"
	"rise rose? risen,run ran,say said,see saw? seen,seek sought,sell sold,send sent,sew sewn,"
	"shake shook shaken,shear shorn,shine shone,shoot shot?,show shown,shrink shrank shrunk,"
	"sing sang sung,sink sank sunk sunken,sit sat,slay slew? slain,sleep slept,slide slid,"
	"sling slung,slink slunk,smell smelt?,smite smote smitten,sow sown,speak spoke? spoken,"
	"speed sped,spell spelt,spend spent,spill spilt,spin spun,spit spat,spoil spoilt,"
	"spring sprang sprung,stand stood,steal stole stolen,stick stuck,sting stung,"
	"stink stank stunk,strew strewn,stride strode stridden,strike struck stricken,string strung,"
	"strive strove striven,swear swore sworn,sweep swept,swell swollen,swim swam swum,"
	"swing swung,take took taken,teach taught,tear tore torn,tell told,think thought?,"
	"throw threw thrown,tread trod trodden,undergo undergoes underwent undergone,"
	"understand understood,undertake undertook undertaken,underwrite underwrote underwritten,"
	"undo undid undone,unwind unwound,uphold upheld,wake woke woken,wear wore worn,"
	"weave wove woven,weep wept,win won,withdraw withdrew withdrawn,withhold withheld,"
	"withstand withstood,wring wrung,write wrote written,"
	/* Nouns */
	"addendum addenda,alga algae,alumnus alumni,alveolus alveoli,analysis analyses?,"
	"antenna antennae,apex apices,appendix appendices,automaton automata,axis axes?,"
	"bacillus bacilli,bacterium bacteria,bronchus bronchi,bus buses,businessman businessmen,"
	"businesswoman businesswomen,cactus cacti,calf calves?,chairman chairmen,child children,"
	"codex codices,consortium consortia,corpus corpora,cortex cortices,craftsman craftsmen,"
	"crisis crises,criterion criteria,curriculum curricula,datum data?,diagnosis diagnoses?,"
	"dwarf dwarves,elf elves,emphasis emphases,erratum errata,fireman firemen,"
	"fisherman fishermen,focus foci,foot feet,formula formulae,fungus fungi,ganglion ganglia,"
	"gas gases,gentleman gentlemen,genus genera,goose geese,grandchild grandchildren,"
	"half halves?,helix helices,hoof hooves,hypothesis hypotheses,index indices,knife knives,"
	"larva larvae,leaf leaves?,life lives?,loaf loaves,locus loci,louse lice,man men,"
	"matrix matrices,maximum maxima,medium media?,memorandum memoranda,metastasis metastases,"
	"millennium millennia,minimum minima,mitochondrion mitochondria,mouse mice,nebula nebulae,"
	"neurosis neuroses,nucleus nuclei,oasis oases,optimum optima,ovum ova,ox oxen,"
	"parenthesis parentheses,person people?,phenomenon phenomena,policeman policemen,"
	"prognosis prognoses,psychosis psychoses,quantum quanta,quiz quizzes,radius radii,"
	"salesman salesmen,scarf scarves,schema schemata,self selves,serum sera,sheaf sheaves,"
	"shelf shelves?,spectrum spectra,spokesman spokesmen,stimulus stimuli,stratum strata,"
	"syllabus syllabi,symposium symposia,synopsis synopses,synthesis syntheses,taxon taxa,"
	"terminus termini,thesaurus thesauri,thesis theses,thief thieves,tooth teeth,"
	"vertebra vertebrae,vertex vertices,virus viruses,vortex vortices,wife wives,wolf wolves,"
	"woman women,";

/* The stems of the forms above that begin with another letter than their base, and those letters.
 */
static const char *const suppletives[][2] = {{"be", "aiw"}, {"eat", "a"}, {"go", "w"}};

static const char *const prefixes[] = {"non", "anti", "multi", "semi", "pseudo", "quasi", "ultra"};

/* Offsets in the text above. */
typedef struct Irregular
{
	uint16 form; /* 0 if the slot is empty */
	uint16 base;
	uint8 form_length;
	uint8 base_length;
} Irregular;

static Irregular slots[SLOTS];

static Irregular *
slot_of(Bytes word)
{
	for (uint32 at = hash_bytes((const uint8 *) word.data, (int) word.length);; at++)
	{
		Irregular *slot = &slots[at % SLOTS];

		if (slot->form == 0 ||
			bytes_equal(word, (Bytes){irregulars + slot->form, slot->form_length}))
			return slot;
	}
}

static void
fill_slots(void)
{
	Irregular entry = {0};

	for (const char *word = irregulars; *word != '\0';)
	{
		uint8 length = (uint8) strcspn(word, " ,?");

		if (word == irregulars || word[-1] == ',')
			entry = (Irregular){.base = word - irregulars, .base_length = length};
		else
		{
			entry.form = word - irregulars;
			entry.form_length = length;
			*slot_of((Bytes){word, length}) = entry;
		}
		word += length + (word[length] == '?') + 1;
	}
}

static Bytes
find_base(Bytes word, bool ambiguous)
{
	static bool filled = false;

	if (unlikely(!filled))
		fill_slots();
	filled = true;

	const Irregular *slot = slot_of(word);

	if (slot->form == 0 || (irregulars[slot->form + slot->form_length] == '?') != ambiguous)
		return word;
	return (Bytes){irregulars + slot->base, slot->base_length};
}

Bytes
english_base(Bytes word)
{
	return find_base(word, false);
}

int
english_parts(Bytes word, Bytes *parts)
{
	int count = 0;

	parts[0] = find_base(word, true);
	count += parts[0].data != word.data;
	for (size_t i = 0; i < lengthof(prefixes); i++)
	{
		if (word.data[0] != prefixes[i][0])
			continue;

		Bytes prefix = bytes_of_string(prefixes[i]);

		if (word.length >= prefix.length + MIN_PREFIXED && bytes_begin_with(word, prefix))
			parts[count++] = bytes_slice(word, prefix.length, word.length);
	}
	return count;
}

void
english_mark_beginnings(Bytes stem, uint32 *beginnings)
{
	for (size_t i = 0; i < lengthof(prefixes); i++)
		beginnings[(uint8) prefixes[i][0]] |= beginning_bit(prefixes[i][1]);
	for (size_t i = 0; i < lengthof(suppletives); i++)
		if (bytes_equal(stem, bytes_of_string(suppletives[i][0])))
			for (const char *letter = suppletives[i][1]; *letter != '\0'; letter++)
				beginnings[(uint8) *letter] = PG_UINT32_MAX;
}
