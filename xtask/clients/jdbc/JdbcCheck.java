import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.security.KeyStore;
import java.security.cert.CertificateFactory;
import java.sql.*;
import java.util.*;
import java.util.concurrent.*;
import org.apache.hive.jdbc.HiveStatement;

/**
 * Uses two servers through Hive's driver. The arguments are an open one's port, a secured one's, and its certificate.
 */
public class JdbcCheck {
  /** The driver's threads would keep the process alive. */
  public static void main(String[] arguments) {
    try {
      Executors.newSingleThreadExecutor().submit(() -> check(arguments)).get(3, TimeUnit.MINUTES);
      System.exit(0);
    } catch (Exception failure) {
      failure.printStackTrace();
      System.exit(1);
    }
  }

  static Void check(String[] arguments) throws Exception {
    trust(arguments[2]);
    String open = "jdbc:hive2://localhost:" + arguments[0] + "/shop";
    String secured = "jdbc:hive2://localhost:" + arguments[1]
        + "/shop;ssl=true;sslTrustStore=trusted.jks;trustStorePassword=public";
    String http = ";transportMode=http;httpPath=cliservice";
    for (String url : List.of(open, open + ";auth=noSasl", open + http, secured, secured + http)) {
      System.out.println(url);
      String whole = url + "?hive.resultset.use.unique.column.names=false#answer=42";
      try (Connection connection = DriverManager.getConnection(whole, "ada", "hush")) {
        browse(connection);
        queryEveryType(connection);
        change(connection);
        fetchMany(connection);
        cancel(connection);
      }
    }
    for (String url : List.of(secured, secured + http)) {
      failure(() -> DriverManager.getConnection(url, "ada", "wrong"));
    }
    try (Connection connection = DriverManager.getConnection(open)) {
      expect("anonymous", cells(connection.createStatement().executeQuery("SELECT current_user() AS u"), "u"));
      Statement slow = connection.createStatement();
      slow.setQueryTimeout(1);
      expect(SQLTimeoutException.class, failure(() -> slow.execute("SELECT * FROM endless")).getClass());
    }
    return null;
  }

  static void trust(String certificate) throws Exception {
    KeyStore store = KeyStore.getInstance("JKS");
    store.load(null, null);
    store.setCertificateEntry("skep",
        CertificateFactory.getInstance("X.509").generateCertificate(new FileInputStream(certificate)));
    try (FileOutputStream file = new FileOutputStream("trusted.jks")) {
      store.store(file, "public".toCharArray());
    }
  }

  static void browse(Connection connection) throws Exception {
    DatabaseMetaData meta = connection.getMetaData();
    expect("Apache Hive 4.1.0 4",
        meta.getDatabaseProductName() + " " + meta.getDatabaseProductVersion() + " " + meta.getDatabaseMajorVersion());
    expect(true, meta.getSQLKeywords().contains("LATERAL") && connection.isValid(5));
    connection.setClientInfo("ApplicationName", "check");
    expect("shop", connection.getSchema());
    expect("", cells(meta.getCatalogs(), "TABLE_CAT"));
    expect("default; shop", cells(meta.getSchemas(), "TABLE_SCHEM"));
    expect("TABLE; VIEW", cells(meta.getTableTypes(), "TABLE_TYPE"));
    expect("every TABLE every type; endless VIEW null",
        cells(meta.getTables(null, "sh%", "e%", null), "TABLE_NAME", "TABLE_TYPE", "REMARKS"));
    expect("endless; numbers", cells(meta.getTables(null, "shop", "%", new String[] {"VIEW"}), "TABLE_NAME"));
    expect("c_double 8 DOUBLE 15 15 7; c_decimal 3 DECIMAL 20 3 8; c_date 91 DATE 10 null 13",
        cells(meta.getColumns(null, "shop", "every", "c\\_d%"), "COLUMN_NAME", "DATA_TYPE", "TYPE_NAME", "COLUMN_SIZE",
        "DECIMAL_DIGITS", "ORDINAL_POSITION"));
    expect("parent_id; day", cells(meta.getColumns(null, "shop", "child", null), "COLUMN_NAME"));
    expect("id 1 parent_key", cells(meta.getPrimaryKeys(null, "shop", "parent"), "COLUMN_NAME", "KEY_SEQ", "PK_NAME"));
    expect("id parent_id child_key parent_key",
        cells(meta.getCrossReference(null, "shop", "parent", null, "shop", "child"), "PKCOLUMN_NAME", "FKCOLUMN_NAME",
        "FK_NAME", "PK_NAME"));
    expect("explode 2", cells(meta.getFunctions(null, null, "explod_"), "FUNCTION_NAME", "FUNCTION_TYPE"));
    expect(true, cells(meta.getTypeInfo(), "TYPE_NAME", "DATA_TYPE", "PRECISION",
        "CASE_SENSITIVE").contains("DECIMAL 3 38 false"));
    expect("parent_id int; day string;  null; # Partition Information null; # col_name data_type; day string",
        cells(connection.createStatement().executeQuery("DESCRIBE child"), "col_name", "data_type"));
    expect("hivevar:answer=42", cells(connection.createStatement().executeQuery("SET hivevar:answer"), "set"));
  }

  static void queryEveryType(Connection connection) throws Exception {
    ResultSet rows = connection.createStatement().executeQuery(
        "SELECT *, IF(c_boolean, INTERVAL '1-2' YEAR TO MONTH, NULL) AS months,"
            + " c_timestamp - c_date AS time, NULL AS nothing,"
            + " CAST(c_timestamp AS TIMESTAMP WITH LOCAL TIME ZONE) AS instant FROM every ORDER BY c_int");
    ResultSetMetaData columns = rows.getMetaData();
    List<String> found = new ArrayList<>();
    rows.next();
    for (int at = 1; at <= columns.getColumnCount(); at++) {
      Object value = rows.getObject(at);
      String kind = value == null ? "none" : value.getClass().getSimpleName();
      found.add(columns.getColumnTypeName(at) + " " + kind + " "
          + (value instanceof byte[] bytes ? Arrays.toString(bytes) : value));
    }
    expect(List.of("boolean Boolean true", "tinyint Byte -8", "smallint Short 300", "int Integer 70000",
        "bigint Long 9007199254740993", "float Double 0.1", "double Double 2.5",
        "decimal BigDecimal 12345678901234567.500",
        "string String café", "varchar String short", "char String ab  ", "binary byte[] [65, -1, 0]",
        "date Date 2024-02-29",
        "timestamp Timestamp 2024-02-29 12:34:56.123456", "array String [1,null]", "map String {\"k\":1}",
        "struct String {\"a\":1,\"b\":\"x\"}", "string String {1:\"u\"}",
        "interval_year_month HiveIntervalYearMonth 1-2",
        "interval_day_time HiveIntervalDayTime 0 12:34:56.123456000", "void none null",
        "timestamp with local time zone TimestampTZ 2024-02-29 12:34:56.123456 UTC"), found);
    expect("c_decimal 20 3 8", columns.getColumnName(8) + " " + columns.getPrecision(8) + " " + columns.getScale(8)
        + " " + columns.getPrecision(10));
    rows.next();
    for (int at = 1; at <= columns.getColumnCount(); at++) {
      expect(null, rows.getObject(at));
    }
    expect(false, rows.next());
  }

  static void change(Connection connection) throws Exception {
    Statement statement = connection.createStatement(ResultSet.TYPE_SCROLL_INSENSITIVE, ResultSet.CONCUR_READ_ONLY);
    expect(false, statement.execute("CREATE TABLE default.notes (n INT, note STRING)"));
    PreparedStatement insert =
        connection.prepareStatement("INSERT INTO default.notes VALUES (?, ?), (2, 'b'), (3, 'c')");
    insert.setInt(1, 1);
    insert.setString(2, "it's");
    expect(3, insert.executeUpdate());
    expect(1, statement.executeUpdate("UPDATE default.notes SET n = ${answer} WHERE n = 2"));
    ResultSet rows = statement.executeQuery("SELECT * FROM default.notes ORDER BY n");
    expect(true, ((HiveStatement) statement).getQueryId().startsWith("skep_")
        && ((HiveStatement) statement).getQueryLog().isEmpty());
    expect("1 it's; 3 c; 42 b", cells(rows, "n", "note"));
    rows.beforeFirst();
    expect("1; 3; 42", cells(rows, "n"));
    statement.execute("DROP TABLE default.notes");
    SQLException missing = failure(() -> statement.execute("SELECT * FROM default.notes"));
    expect("42S02 10001", missing.getSQLState() + " " + missing.getErrorCode());
    expect(true, failure(() -> statement.execute("DROP TABLE every")).getMessage().contains("permission denied"));
  }

  static void fetchMany(Connection connection) throws Exception {
    long sum = 0;
    for (ResultSet rows = connection.createStatement().executeQuery("SELECT n FROM numbers"); rows.next(); ) {
      sum += rows.getInt(1);
    }
    expect(24999L * 25000 / 2, sum);
  }

  static void cancel(Connection connection) throws Exception {
    HiveStatement statement = (HiveStatement) connection.createStatement();
    expect(true, statement.executeAsync("SELECT * FROM endless"));
    CompletableFuture<SQLException> waiting =
        CompletableFuture.supplyAsync(() -> failure(() -> statement.getResultSet().next()));
    statement.cancel();
    expect("01000", waiting.get().getSQLState());
    expect("1", cells(connection.createStatement().executeQuery("SELECT 1 AS n"), "n"));
  }

  static String cells(ResultSet rows, String... columns) throws SQLException {
    StringJoiner all = new StringJoiner("; ");
    while (rows.next()) {
      StringJoiner row = new StringJoiner(" ");
      for (String column : columns) {
        row.add(rows.getString(column));
      }
      all.add(row.toString());
    }
    return all.toString();
  }

  static SQLException failure(Callable<?> call) {
    try {
      throw new AssertionError("expected a failure, found " + call.call());
    } catch (Exception error) {
      return (SQLException) error;
    }
  }

  static void expect(Object expected, Object found) {
    if (!Objects.equals(expected, found)) {
      throw new AssertionError("expected " + expected + "\nfound    " + found);
    }
  }
}
