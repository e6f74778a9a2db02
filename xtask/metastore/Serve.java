import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.Statement;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hive.metastore.HiveMetaStore;
import org.apache.hadoop.hive.metastore.IHMSHandler;
import org.apache.hadoop.hive.metastore.RetryingHMSHandler;
import org.apache.hadoop.hive.metastore.TUGIBasedProcessor;
import org.apache.hadoop.hive.metastore.conf.MetastoreConf;
import org.apache.hadoop.hive.metastore.security.HadoopThriftAuthBridge;
import org.apache.hadoop.hive.metastore.security.TUGIContainingTransport;
import org.apache.thrift.server.TThreadPoolServer;
import org.apache.thrift.transport.TServerSocket;

/** A Metastore on loopback, with its own schema in a Derby in memory and its warehouse in the working directory. */
public class Serve {
  private static final String DATABASE = "jdbc:derby:memory:metastore;create=true";

  /** Takes the major version, the port and the path of the schema's script. */
  public static void main(String[] args) throws Throwable {
    try (Connection database = DriverManager.getConnection(DATABASE);
        Statement statement = database.createStatement()) {
      for (String text : Files.readString(Path.of(args[2])).replaceAll("--.*", "").split(";")) {
        if (!text.isBlank()) {
          statement.execute(text);
        }
      }
    }
    Map.of(
        "javax.jdo.option.ConnectionURL", DATABASE,
        "metastore.warehouse.dir", Path.of("managed").toAbsolutePath().toUri().toString(),
        "metastore.warehouse.external.dir", Path.of("external").toAbsolutePath().toUri().toString(),
        "metastore.thrift.bind.host", "127.0.0.1",
        "metastore.hmshandler.retry.interval", "50ms",
        "metastore.task.threads.always", "org.apache.hadoop.hive.metastore.events.EventCleanerTask")
        .forEach(System::setProperty);
    int port = Integer.parseInt(args[1]);
    if (args[0].equals("3")) {
      System.setProperty("metastore.expression.proxy",
          "org.apache.hadoop.hive.metastore.DefaultPartitionExpressionProxy");
      Three.serve(port, MetastoreConf.newMetastoreConf());
    } else {
      HiveMetaStore.startMetaStore(port, HadoopThriftAuthBridge.getBridge(), MetastoreConf.newMetastoreConf());
    }
  }

  /** Version 3 has no setting for the address to listen on. */
  private static class Three {
    static void serve(int port, Configuration conf) throws Exception {
      IHMSHandler handler =
          RetryingHMSHandler.getProxy(conf, new HiveMetaStore.HMSHandler("serve", conf, false), false);
      new TThreadPoolServer(new TThreadPoolServer.Args(new TServerSocket(new InetSocketAddress("127.0.0.1", port)))
          .processor(new TUGIBasedProcessor<>(handler))
          .transportFactory(new TUGIContainingTransport.Factory()))
          .serve();
    }
  }
}
