import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.apache.lucene.analysis.Analyzer;
import org.apache.lucene.analysis.LowerCaseFilter;
import org.apache.lucene.analysis.TokenStream;
import org.apache.lucene.analysis.miscellaneous.ASCIIFoldingFilter;
import org.apache.lucene.analysis.snowball.SnowballFilter;
import org.apache.lucene.analysis.standard.StandardTokenizer;
import org.apache.lucene.document.Document;
import org.apache.lucene.document.Field.Store;
import org.apache.lucene.document.IntField;
import org.apache.lucene.document.SortedDocValuesField;
import org.apache.lucene.document.TextField;
import org.apache.lucene.index.IndexWriter;
import org.apache.lucene.index.IndexWriterConfig;
import org.apache.lucene.index.SerialMergeScheduler;
import org.apache.lucene.store.MMapDirectory;
import org.apache.lucene.util.BytesRef;
import org.tartarus.snowball.ext.EnglishStemmer;

/** Builds Lucene's indexes of the corpus: "unstemmed", "stemmed", and "properties". */
final class LuceneIndex {
    /** The corpus's columns, as Bench::Corpus writes them. */
    private static final List<String> COLUMNS =
            List.of("id", "category", "author", "region", "published", "n", "title", "body");

    static final List<String> REFINERS = List.of("category", "author", "region");

    private LuceneIndex() {}

    /** Like Forage, it folds case and accents, and keeps noise words. */
    static Analyzer analyzer(String index) {
        return new Analyzer() {
            @Override
            protected TokenStreamComponents createComponents(String field) {
                var tokenizer = new StandardTokenizer();
                TokenStream words = new ASCIIFoldingFilter(new LowerCaseFilter(tokenizer));
                if (!index.equals("unstemmed")) {
                    words = new SnowballFilter(words, new EnglishStemmer());
                }
                return new TokenStreamComponents(tokenizer, words);
            }
        };
    }

    private static Document document(String[] row, boolean withProperties) {
        var document = new Document();
        document.add(new TextField("body", row[COLUMNS.indexOf("body")], Store.NO));
        if (withProperties) {
            for (String name : REFINERS) {
                document.add(new SortedDocValuesField(name, new BytesRef(row[COLUMNS.indexOf(name)])));
            }
            for (String name : List.of("published", "n")) {
                document.add(new IntField(name, Integer.parseInt(row[COLUMNS.indexOf(name)]), Store.NO));
            }
        }
        return document;
    }

    /** Returns the seconds that it took, apart from reading the corpus. */
    static double build(Path corpus, Path path) throws IOException {
        String index = path.getFileName().toString();
        List<String[]> rows;
        try (var lines = Files.lines(corpus)) {
            rows = lines.map(line -> line.split("\t", -1)).toList();
        }
        var config = new IndexWriterConfig(analyzer(index))
                .setOpenMode(IndexWriterConfig.OpenMode.CREATE)
                .setRAMBufferSizeMB(1024)
                .setUseCompoundFile(false)
                .setMergeScheduler(new SerialMergeScheduler());

        long start = System.nanoTime();
        try (var directory = new MMapDirectory(path); var writer = new IndexWriter(directory, config)) {
            for (String[] row : rows) {
                writer.addDocument(document(row, index.equals("properties")));
            }
            writer.forceMerge(1);
        }
        return (System.nanoTime() - start) / 1e9;
    }
}
