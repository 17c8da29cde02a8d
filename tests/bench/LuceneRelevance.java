import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.zip.GZIPInputStream;
import org.apache.lucene.analysis.Analyzer;
import org.apache.lucene.document.Document;
import org.apache.lucene.document.Field.Store;
import org.apache.lucene.document.StoredField;
import org.apache.lucene.document.TextField;
import org.apache.lucene.index.DirectoryReader;
import org.apache.lucene.index.IndexWriter;
import org.apache.lucene.index.IndexWriterConfig;
import org.apache.lucene.search.IndexSearcher;
import org.apache.lucene.search.Query;
import org.apache.lucene.store.ByteBuffersDirectory;
import org.apache.lucene.store.Directory;
import org.apache.lucene.util.QueryBuilder;

/**
 * Prints a query's id and a document's id for the ten best of each query, by BM25.
 * Arguments: a collection's folder, and the analyzer's class, such as "en.EnglishAnalyzer".
 */
final class LuceneRelevance {
    private LuceneRelevance() {}

    private static Directory index(Path documents, Analyzer analyzer) throws IOException {
        var directory = new ByteBuffersDirectory();
        try (var writer = new IndexWriter(directory, new IndexWriterConfig(analyzer));
                var lines = new BufferedReader(new InputStreamReader(
                        new GZIPInputStream(Files.newInputStream(documents)), StandardCharsets.UTF_8))) {
            for (String line; (line = lines.readLine()) != null; ) {
                String[] row = line.split("\t", -1);
                var document = new Document();
                document.add(new StoredField("id", row[0]));
                document.add(new TextField("text", row[1] + " " + row[2], Store.NO));
                writer.addDocument(document);
            }
        }
        return directory;
    }

    public static void main(String[] arguments) throws IOException, ReflectiveOperationException {
        Path folder = Path.of(arguments[0]);
        var analyzer = (Analyzer) Class.forName("org.apache.lucene.analysis." + arguments[1])
                .getConstructor().newInstance();
        var searcher = new IndexSearcher(DirectoryReader.open(index(folder.resolve("docs.tsv.gz"), analyzer)));

        for (String line : Files.readAllLines(folder.resolve("queries.tsv"))) {
            String[] row = line.split("\t", -1);
            Query query = new QueryBuilder(analyzer).createBooleanQuery("text", row[1]);
            if (query == null) {
                continue;
            }
            for (var hit : searcher.search(query, 10).scoreDocs) {
                System.out.println(row[0] + "\t" + searcher.storedFields().document(hit.doc).get("id"));
            }
        }
    }
}
