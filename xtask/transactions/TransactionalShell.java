import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.InputStream;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.Statement;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.regex.Pattern;
import org.apache.hadoop.hive.conf.HiveConf;
import org.apache.hadoop.hive.metastore.HiveMetaStoreClient;
import org.apache.hadoop.hive.ql.hooks.ExecuteWithHookContext;
import org.apache.hadoop.hive.ql.hooks.HookContext;
import org.apache.hadoop.hive.ql.metadata.Hive;
import org.apache.hadoop.hive.ql.txn.compactor.Worker;

/**
 * HiveShell with transactions, and a worker for ALTER TABLE ... COMPACT. No cleaner runs, so obsolete directories stay.
 */
public class TransactionalShell {
  private static final Map<String, String> SETTINGS = Map.of(
      "hive.txn.manager", "org.apache.hadoop.hive.ql.lockmgr.DbTxnManager",
      "hive.support.concurrency", "true",
      "hive.compactor.worker.sleep.time", "500ms",
      "hive.compactor.worker.max.sleep.time", "500ms",
      "hive.compactor.gather.stats", "false",
      "hive.stats.autogather", "false",
      "mapreduce.client.completion.pollinterval", "100");

  /** The statements for the tables that the metastore reaches by plain SQL, and so does not make by itself. */
  private static final Pattern WANTED = Pattern.compile("(CREATE TABLE|INSERT INTO|CREATE (UNIQUE )?INDEX \\w+ ON) "
      + "(TXN|COMPLETED_|HIVE_LOCKS|NEXT_|COMPACTION_|AUX_|WRITE_SET|MIN_HISTORY_|MATERIALIZATION_|REPL_TXN)");

  /** Takes HiveShell's arguments. */
  public static void main(String[] args) throws Exception {
    SETTINGS.forEach(System::setProperty);
    createTables();
    HiveConf conf = new HiveConf();
    // The first client fills a new catalog, which two at once would both try.
    new HiveMetaStoreClient(conf).close();
    Worker worker = new Worker();
    worker.setConf(conf);
    worker.init(new AtomicBoolean());
    worker.setDaemon(true);
    worker.start();
    HiveShell.main(args);
  }

  /** For reflect(): the metastore's list of a table's valid write ids, given as database.table. */
  public static String validWriteIds(String table) throws Exception {
    return Hive.get().getMSC().getValidWriteIds(table).writeToString();
  }

  /** For hive.exec.post.hooks: fails a statement once its files are written, so that its transaction aborts. */
  public static class Abort implements ExecuteWithHookContext {
    @Override
    public void run(HookContext context) {
      throw new IllegalStateException("aborted on purpose");
    }
  }

  private static void createTables() throws Exception {
    String url = "jdbc:derby:" + System.getProperty("skep.state") + "/catalog;create=true";
    try (Connection catalog = DriverManager.getConnection(url);
        Statement statement = catalog.createStatement();
        InputStream script = TransactionalShell.class.getResourceAsStream("/hive-schema-4.0.0.derby.sql")) {
      if (catalog.getMetaData().getTables(null, null, "TXNS", null).next()) {
        return;
      }
      for (String text : new String(script.readAllBytes(), UTF_8).replaceAll("--.*", "").split(";")) {
        if (WANTED.matcher(text.strip()).lookingAt()) {
          statement.execute(text);
        }
      }
    }
  }
}
