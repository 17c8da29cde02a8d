import org.apache.lucene.index.Term;
import org.apache.lucene.queryparser.classic.ParseException;
import org.apache.lucene.queryparser.classic.QueryParser;
import org.apache.lucene.search.CombinedFieldQuery;
import org.apache.lucene.search.FuzzyQuery;
import org.apache.lucene.search.MultiTermQuery;
import org.apache.lucene.search.PhraseQuery;
import org.apache.lucene.search.Query;

/** Lucene's classic syntax, changed where it would not mean what Forage's does. */
final class LuceneParser extends QueryParser {
    private static final float TITLE_WEIGHT = 3;

    private final boolean weighted;
    private final boolean counting;

    LuceneParser(String index, boolean counting) {
        super("body", LuceneIndex.analyzer(index));
        this.weighted = index.equals("weighted");
        this.counting = counting;
    }

    @Override
    protected Query newTermQuery(Term term, float boost) {
        if (!weighted) {
            return super.newTermQuery(term, boost);
        }
        return new CombinedFieldQuery.Builder(term.bytes()).addField("title", TITLE_WEIGHT).addField("body").build();
    }

    /** By default only the 50 closest words are sought, which will do for a top 10 but not for a count. */
    @Override
    protected Query newFuzzyQuery(Term term, float edits, int prefixLength) {
        if (!counting) {
            return new FuzzyQuery(term, (int) edits);
        }
        return new FuzzyQuery(
                term, (int) edits, 0, FuzzyQuery.defaultMaxExpansions, true,
                MultiTermQuery.CONSTANT_SCORE_BLENDED_REWRITE);
    }

    /** Reads "a b"~N as NEAR(N). With both words at one position, slop is the same in either order. */
    @Override
    protected Query getFieldQuery(String field, String text, int slop) throws ParseException {
        Query query = super.getFieldQuery(field, text, slop);
        if (slop == 0 || !(query instanceof PhraseQuery phrase)) {
            return query;
        }
        var near = new PhraseQuery.Builder().setSlop(slop + 1);
        for (Term term : phrase.getTerms()) {
            near.add(term, 0);
        }
        return near.build();
    }
}
