import java.io.FileInputStream;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.solr.client.solrj.io.stream.JavabinTupleStreamParser;
import org.apache.solr.common.util.JavaBinCodec;
import org.apache.solr.common.util.Utils;

/** Reads javabin files with both of SolrJ's readers, and prints what each saw as JSON. */
class ReadWithSolrj {
    static Map<String, Object> read(String file) throws Exception {
        try (InputStream whole = new FileInputStream(file); InputStream streamed = new FileInputStream(file)) {
            JavabinTupleStreamParser parser = new JavabinTupleStreamParser(streamed, true);
            List<Object> tuples = new ArrayList<>();
            for (Object tuple; (tuple = parser.next()) != null; ) {
                tuples.add(tuple);
            }
            return Map.of("whole", new JavaBinCodec().unmarshal(whole), "streamed", tuples);
        }
    }

    public static void main(String[] files) throws Exception {
        List<Object> answers = new ArrayList<>();
        for (String file : files) {
            answers.add(read(file));
        }
        System.out.write(Utils.toJSONString(answers).getBytes(StandardCharsets.UTF_8));
        System.out.flush();
    }
}
