import com.fasterxml.jackson.databind.ObjectMapper;
import java.math.BigDecimal;
import java.nio.file.Path;
import java.sql.*;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import org.apache.solr.client.solrj.io.Tuple;
import org.apache.solr.client.solrj.io.stream.SolrStream;
import org.apache.solr.client.solrj.io.stream.StreamContext;
import org.apache.solr.common.params.ModifiableSolrParams;

/** Uses Solr's own clients as an application would, and writes what they gave for test_clients.py to judge. */
public class Clients {
    static final Map<String, Object> seen = new LinkedHashMap<>();

    static final String GROUPS = "SELECT genre, COUNT(*) AS n, AVG(price) AS mean FROM books GROUP BY genre ORDER BY genre";
    static final String TYPED =
        "SELECT id, pages, price, in_stock, published, CAST(published AS DATE) AS published_on, tags FROM books ORDER BY id";
    static final String REVIEWS = "SELECT id, stars FROM reviews ORDER BY id";
    static final String WRONG = "SELECT prize FROM books";

    public static void main(String[] args) throws Exception {
        solrStream(args[1]);
        try (Connection connection = DriverManager.getConnection(args[2], "ann", "s3cret")) {
            statements("jdbc", connection);
            metadata("jdbc", connection.getMetaData());
        }
        try (Connection connection = DriverManager.getConnection(args[3])) {
            statements("avatica", connection);
            metadata("avatica", connection.getMetaData());
            avatica(connection);
        }
        new ObjectMapper().writeValue(Path.of(args[0]).toFile(), seen);
        System.exit(0);
    }

    static void note(String name, Callable<Object> action) {
        try {
            seen.put(name, action.call());
        } catch (Exception e) {
            e.printStackTrace();
            seen.put(name, "failed: " + e);
        }
    }

    static List<Object> tuples(String url, String handler, String parameter, String text) throws Exception {
        var tuples = new ArrayList<Object>();
        try (var stream = new SolrStream(url, new ModifiableSolrParams().set("qt", handler).set(parameter, text))) {
            stream.setStreamContext(new StreamContext());
            stream.open();
            for (Tuple tuple = stream.read(); !tuple.EOF; tuple = stream.read()) {
                tuples.add(tuple.getFields());
            }
        }
        return tuples;
    }

    static void solrStream(String url) {
        String export = "export(reviews, q=\"*:*\", fl=\"id,stars\", sort=\"id asc\")";
        note("solrj stream", () -> tuples(url, "/stream", "expr", export));
        note("solrj sql", () -> tuples(url, "/sql", "stmt", GROUPS));
        note("solrj error", () -> tuples(url, "/stream", "expr", export.replace("stars", "starz")));
    }

    static Object plain(Object value) throws SQLException {
        if (value instanceof Array array) {
            return array.getArray();
        }
        return value instanceof Timestamp || value instanceof Date ? value.toString() : value;
    }

    static List<Object> rows(ResultSet result) throws SQLException {
        var rows = new ArrayList<Object>();
        try (result) {
            ResultSetMetaData columns = result.getMetaData();
            while (result.next()) {
                var row = new LinkedHashMap<String, Object>();
                for (int i = 1; i <= columns.getColumnCount(); i++) {
                    row.put(columns.getColumnLabel(i), plain(result.getObject(i)));
                }
                rows.add(row);
            }
        }
        return rows;
    }

    static Map<String, Object> types(ResultSetMetaData columns) throws SQLException {
        var types = new LinkedHashMap<String, Object>();
        for (int i = 1; i <= columns.getColumnCount(); i++) {
            types.put(columns.getColumnLabel(i), JDBCType.valueOf(columns.getColumnType(i)).getName());
        }
        return types;
    }

    static void statements(String client, Connection connection) throws SQLException {
        try (Statement statement = connection.createStatement()) {
            statement.setFetchSize(300);
            note(client + " groups", () -> rows(statement.executeQuery(GROUPS)));
            note(client + " error", () -> rows(statement.executeQuery(WRONG)));
            note(client + " reviews", () -> rows(statement.executeQuery(REVIEWS)));
            note(client + " no rows", () -> types(statement.executeQuery(TYPED + " LIMIT 0").getMetaData()));
            statement.setMaxRows(7);
            note(client + " max rows", () -> rows(statement.executeQuery(REVIEWS)));
        }
    }

    static void metadata(String client, DatabaseMetaData database) {
        note(client + " version", database::getDatabaseProductVersion);
        note(client + " catalogs", () -> rows(database.getCatalogs()));
        note(client + " schemas", () -> rows(database.getSchemas()));
        note(client + " tables", () -> rows(database.getTables(null, null, "%", null)));
        note(client + " some tables", () -> rows(database.getTables(null, null, "book_", null)));
    }

    static List<Object> bound(PreparedStatement statement, Object... values) throws SQLException {
        for (int i = 0; i < values.length; i++) {
            statement.setObject(i + 1, values[i]);
        }
        return rows(statement.executeQuery());
    }

    static void avatica(Connection connection) throws SQLException {
        DatabaseMetaData database = connection.getMetaData();
        note("avatica columns", () -> rows(database.getColumns(null, null, "books", "%")));
        note("avatica some columns", () -> rows(database.getColumns(null, null, "books", "author\\_%")));
        note("avatica views", () -> rows(database.getTables(null, null, "%", new String[] {"VIEW"})));
        note("avatica table types", () -> rows(database.getTableTypes()));
        note("avatica type info", () -> rows(database.getTypeInfo()));
        note("avatica typed", () -> rows(connection.createStatement().executeQuery(TYPED)));
        note("avatica update", () -> connection.prepareStatement("SELECT 1").executeUpdate());

        String filter = "SELECT id, pages FROM books WHERE genre = ? AND pages > ? AND price < ? AND published >= ?"
            + " AND in_stock = ? ORDER BY id";
        Timestamp since = Timestamp.valueOf("2001-02-03 04:05:06.789");
        try (PreparedStatement statement = connection.prepareStatement(filter)) {
            statement.setFetchSize(2);
            note("avatica prepared types", () -> types(statement.getMetaData()));
            note("avatica parameter count", () -> statement.getParameterMetaData().getParameterCount());
            note("avatica unbound", () -> bound(statement, "fiction"));
            note("avatica bound", () -> bound(statement, "fiction", 100, new BigDecimal("40.5"), since, true));
            note("avatica rebound", () -> bound(statement, "poetry", 100L, 40.5, since, true));
            note("avatica bound wildcard", () -> bound(statement, "fic*"));
            note("avatica bound null", () -> bound(statement, new Object[] {null}));
        }
        try (PreparedStatement statement = connection.prepareStatement("SELECT ? AS s, ? AS t, ? AS d, ? AS f")) {
            note("avatica echo", () -> bound(statement, "it's \"\u00e9\ud83d\ude00\"\n?", since, Date.valueOf("1960-02-29"), 2.9f));
        }
    }
}
