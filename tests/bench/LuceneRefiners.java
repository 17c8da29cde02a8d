import java.io.IOException;
import java.util.Arrays;
import java.util.Collection;
import org.apache.lucene.index.DocValues;
import org.apache.lucene.index.LeafReaderContext;
import org.apache.lucene.index.SortedDocValues;
import org.apache.lucene.search.CollectorManager;
import org.apache.lucene.search.IndexSearcher;
import org.apache.lucene.search.Query;
import org.apache.lucene.search.ScoreMode;
import org.apache.lucene.search.SimpleCollector;

/** Counts the matches for each value of the refiner fields, segment by segment. */
final class LuceneRefiners extends SimpleCollector implements CollectorManager<LuceneRefiners, Long> {
    private final SortedDocValues[] values = new SortedDocValues[LuceneIndex.REFINERS.size()];
    private final int[][] counts = new int[values.length][0];
    private long total;

    /** Returns the sum of all counts. */
    static long count(IndexSearcher searcher, Query query) throws IOException {
        CollectorManager<LuceneRefiners, Long> manager = new LuceneRefiners();
        return searcher.search(query, manager);
    }

    @Override
    protected void doSetNextReader(LeafReaderContext leaf) throws IOException {
        for (int i = 0; i < values.length; i++) {
            values[i] = DocValues.getSorted(leaf.reader(), LuceneIndex.REFINERS.get(i));
            counts[i] = new int[values[i].getValueCount()];
        }
    }

    @Override
    public void collect(int document) throws IOException {
        for (int i = 0; i < values.length; i++) {
            if (values[i].advanceExact(document)) {
                counts[i][values[i].ordValue()]++;
            }
        }
    }

    @Override
    public void finish() {
        total += Arrays.stream(counts).flatMapToInt(Arrays::stream).asLongStream().sum();
    }

    @Override
    public ScoreMode scoreMode() {
        return ScoreMode.COMPLETE_NO_SCORES;
    }

    @Override
    public LuceneRefiners newCollector() {
        return this;
    }

    @Override
    public Long reduce(Collection<LuceneRefiners> collectors) {
        return total;
    }
}
