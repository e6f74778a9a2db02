import java.io.File;
import java.io.IOException;
import java.io.OutputStream;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.PrivilegedExceptionAction;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.commons.io.FileUtils;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.crypto.key.KeyProvider;
import org.apache.hadoop.crypto.key.KeyProviderFactory;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.http.server.HttpFSServerWebServer;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.ha.HAServiceProtocol.RequestSource;
import org.apache.hadoop.ha.HAServiceProtocol.StateChangeRequestInfo;
import org.apache.hadoop.hdfs.DistributedFileSystem;
import org.apache.hadoop.hdfs.HdfsConfiguration;
import org.apache.hadoop.hdfs.server.datanode.DataNode;
import org.apache.hadoop.hdfs.server.namenode.NameNode;
import org.apache.hadoop.metrics2.lib.DefaultMetricsSystem;
import org.apache.hadoop.minikdc.MiniKdc;
import org.apache.hadoop.security.Credentials;
import org.apache.hadoop.security.UserGroupInformation;

/**
 * Hadoop's own servers in one process, on free loopback ports, with their files and configuration in the working
 * directory, which must be on the class path. The argument is "simple" or "kerberos". Once all are up, the file
 * "environment" holds the variables for tests.
 *
 * <p>The first name node is the standby, so every client of the name service has to fail over.
 */
public final class Cluster {
  private static final Path HERE = Path.of("").toAbsolutePath();
  private static final String HOST = "localhost";
  private static final String SERVICE = "skep";
  private static final String PASSWORD = "not-a-secret";

  private final Map<String, String> core = new TreeMap<>();
  private final Map<String, String> hdfs = new TreeMap<>();
  private final Map<String, String> environment = new TreeMap<>();
  private final List<Integer> ports = new ArrayList<>();

  public static void main(String[] arguments) {
    try {
      Files.writeString(HERE.resolve("log4j.properties"), """
          log4j.rootLogger=WARN,console
          log4j.appender.console=org.apache.log4j.ConsoleAppender
          log4j.appender.console.target=System.err
          log4j.appender.console.layout=org.apache.log4j.SimpleLayout
          """);
      new Cluster().run(arguments[0].equals("kerberos"));
    } catch (Throwable failure) {
      failure.printStackTrace();
      System.exit(1);
    }
  }

  private void run(boolean kerberos) throws Exception {
    configure();
    createCertificate();
    if (kerberos) {
      startKdc();
    }
    write("core-site.xml", core);
    write("hdfs-site.xml", hdfs);
    startHdfs();

    String prefix = kerberos ? "SKEP_TEST_KERBEROS_" : "SKEP_TEST_HDFS_";
    environment.put(prefix + "CONF", HERE.toString());
    environment.put(prefix + "CERTIFICATE", file("certificate.pem"));
    environment.put(prefix + "HTTPS", hdfs.get(ofNameNode("https-address", "nn2")));
    if (kerberos) {
      issueToken();
    } else {
      environment.put(prefix + "HTTP", hdfs.get(ofNameNode("http-address", "nn2")));
      environment.put(prefix + "RPC", hdfs.get(ofNameNode("rpc-address", "nn2")));
      environment.put(prefix + "STANDBY", hdfs.get(ofNameNode("http-address", "nn1")));
      environment.put(prefix + "HTTPFS", startHttpFs());
      environment.put(prefix + "CLASSPATH", HERE + File.pathSeparator + System.getProperty("java.class.path"));
    }
    List<String> lines = environment.entrySet().stream().map(Object::toString).toList();
    Files.move(Files.write(HERE.resolve("environment.part"), lines), HERE.resolve("environment"));
    Thread.currentThread().join();
  }

  private void configure() throws IOException {
    core.put("fs.defaultFS", "hdfs://" + SERVICE);
    core.put("hadoop.tmp.dir", file("data"));
    core.put("hadoop.security.group.mapping", "org.apache.hadoop.security.NullGroupsMapping");
    core.putAll(mayActForAnyone("hadoop"));
    core.put("hadoop.security.key.provider.path", "jceks://file" + file("zone-keys.jceks"));

    hdfs.put("dfs.nameservices", SERVICE);
    hdfs.put("dfs.ha.namenodes." + SERVICE, "nn1,nn2");
    hdfs.put("dfs.client.failover.proxy.provider." + SERVICE,
        "org.apache.hadoop.hdfs.server.namenode.ha.ConfiguredFailoverProxyProvider");
    for (String node : List.of("nn1", "nn2")) {
      for (String address : List.of("rpc-address", "http-address", "https-address")) {
        hdfs.put(ofNameNode(address, node), HOST + ":" + freePort());
      }
      hdfs.put(ofNameNode("name.dir", node), "file://" + file(node));
    }
    hdfs.put("dfs.namenode.shared.edits.dir", "file://" + file("edits"));
    hdfs.put("dfs.namenode.edits.noeditlogchannelflush", "true");
    hdfs.put("dfs.namenode.safemode.min.datanodes", "1");
    hdfs.put("dfs.namenode.safemode.extension", "0");
    hdfs.put("dfs.namenode.redundancy.considerLoad", "false");
    hdfs.put("dfs.datanode.hostname", HOST);
    for (String address : List.of("address", "ipc.address", "http.address", "https.address")) {
      hdfs.put("dfs.datanode." + address, HOST + ":" + freePort());
    }
    hdfs.put("dfs.http.policy", "HTTP_AND_HTTPS");
    hdfs.put("dfs.replication", "1");
    // Small enough for a test's files to span blocks.
    hdfs.put("dfs.blocksize", "16m");
    hdfs.put("dfs.heartbeat.interval", "1");
    hdfs.put("dfs.client.block.write.locateFollowingBlock.initial.delay.ms", "10");
    hdfs.put("dfs.client.block.write.locateFollowingBlock.retries", "12");
  }

  private void createCertificate() throws Exception {
    keytool("-genkeypair", "-keyalg", "EC", "-dname", "CN=" + HOST, "-ext", "SAN=dns:" + HOST + ",ip:127.0.0.1");
    keytool("-exportcert", "-rfc", "-file", "certificate.pem");
    write("ssl-server.xml", Map.of(
        "ssl.server.keystore.location", file("keys.p12"),
        "ssl.server.keystore.password", PASSWORD,
        "ssl.server.keystore.keypassword", PASSWORD));
  }

  private void startKdc() throws Exception {
    var settings = MiniKdc.createConf();
    settings.setProperty(MiniKdc.KDC_BIND_ADDRESS, HOST);
    MiniKdc kdc = new MiniKdc(settings, HERE.toFile());
    kdc.start();
    kdc.createPrincipal(new File(file("servers.keytab")), "hdfs/" + HOST, "HTTP/" + HOST);
    kdc.createPrincipal(new File(file("ada.keytab")), "ada");
    Files.writeString(HERE.resolve("client-krb5.conf"), """
        [libdefaults]
        default_realm = %1$s
        udp_preference_limit = 1
        dns_lookup_kdc = false
        dns_canonicalize_hostname = false
        qualify_shortname = ""
        [realms]
        %1$s = {
          kdc = %2$s:%3$d
        }
        """.formatted(kdc.getRealm(), HOST, kdc.getPort()));
    environment.put("KRB5_CONFIG", file("client-krb5.conf"));
    environment.put("KRB5_CLIENT_KTNAME", file("ada.keytab"));
    environment.put("KRB5CCNAME", "FILE:" + file("tickets"));

    String web = "HTTP/" + HOST + "@" + kdc.getRealm();
    core.put("hadoop.security.authentication", "kerberos");
    core.put("hadoop.http.filter.initializers", "org.apache.hadoop.security.AuthenticationFilterInitializer");
    core.put("hadoop.http.authentication.type", "kerberos");
    core.put("hadoop.http.authentication.kerberos.principal", web);
    core.put("hadoop.http.authentication.kerberos.keytab", file("servers.keytab"));
    for (String server : List.of("namenode", "datanode")) {
      hdfs.put("dfs." + server + ".kerberos.principal", "hdfs/" + HOST + "@" + kdc.getRealm());
      hdfs.put("dfs." + server + ".keytab.file", file("servers.keytab"));
    }
    hdfs.put("dfs.web.authentication.kerberos.principal", web);
    hdfs.put("dfs.block.access.token.enable", "true");
    hdfs.put("dfs.data.transfer.protection", "authentication");
    hdfs.put("dfs.http.policy", "HTTPS_ONLY");
  }

  private void startHdfs() throws Exception {
    DefaultMetricsSystem.setMiniClusterMode(true);
    KeyProvider keys = KeyProviderFactory.getProviders(new HdfsConfiguration()).get(0);
    keys.createKey("zone", KeyProvider.options(new HdfsConfiguration()));
    keys.flush();
    NameNode.format(ofNode("nn1"));
    FileUtils.copyDirectory(new File(file("nn1")), new File(file("nn2")));
    new NameNode(ofNode("nn1"));
    NameNode active = new NameNode(ofNode("nn2"));
    DataNode.createDataNode(new String[0], new HdfsConfiguration());
    while (active.isInSafeMode()) {
      Thread.sleep(100);
    }
    UserGroupInformation.getLoginUser().doAs((PrivilegedExceptionAction<Void>) () -> {
      active.getRpcServer().transitionToActive(new StateChangeRequestInfo(RequestSource.REQUEST_BY_USER));
      return null;
    });
    // Anyone may write in these two, of which the second is an encryption zone.
    var files = (DistributedFileSystem) FileSystem.get(new HdfsConfiguration());
    for (String open : List.of("/tmp", "/zone")) {
      FileSystem.mkdirs(files, new org.apache.hadoop.fs.Path(open), new FsPermission((short) 01777));
    }
    files.createEncryptionZone(new org.apache.hadoop.fs.Path("/zone"), "zone");
  }

  private String startHttpFs() throws Exception {
    int port = freePort();
    for (String folder : List.of("home", "config", "log", "temp")) {
      System.setProperty("httpfs." + folder + ".dir", HERE.toString());
    }
    Files.writeString(HERE.resolve("httpfs-signature.secret"), PASSWORD);
    Files.copy(HERE.resolve("log4j.properties"), HERE.resolve("httpfs-log4j.properties"));
    // In one process, HttpFS's list of proxy users replaces the name nodes'.
    Map<String, String> settings = new TreeMap<>(mayActForAnyone("httpfs"));
    settings.putAll(Map.of("httpfs.http.hostname", HOST, "httpfs.http.port", String.valueOf(port)));
    write("httpfs-site.xml", settings);
    // It returns only when the server stops.
    new Thread(() -> {
      try {
        HttpFSServerWebServer.main(new String[0]);
      } catch (Exception failure) {
        failure.printStackTrace();
        System.exit(1);
      }
    }).start();
    while (true) {
      try (Socket listening = new Socket(HOST, port)) {
        return HOST + ":" + port;
      } catch (ConnectException starting) {
        Thread.sleep(100);
      }
    }
  }

  /** Gets a delegation token for ada, as a scheduler would for her job. */
  private void issueToken() throws Exception {
    Credentials credentials = new Credentials();
    UserGroupInformation.loginUserFromKeytabAndReturnUGI("ada", file("ada.keytab")).doAs(
        (PrivilegedExceptionAction<?>) () ->
            FileSystem.get(new HdfsConfiguration()).addDelegationTokens("ada", credentials));
    environment.put("SKEP_TEST_KERBEROS_TOKEN", credentials.getAllTokens().iterator().next().encodeToUrlString());
  }

  private static Map<String, String> mayActForAnyone(String prefix) {
    String user = prefix + ".proxyuser." + System.getProperty("user.name");
    return Map.of(user + ".hosts", "*", user + ".users", "*");
  }

  private static Configuration ofNode(String node) {
    Configuration configuration = new HdfsConfiguration();
    configuration.set("dfs.ha.namenode.id", node);
    return configuration;
  }

  private static String ofNameNode(String key, String node) {
    return "dfs.namenode." + key + "." + SERVICE + "." + node;
  }

  private static String file(String name) {
    return HERE.resolve(name).toString();
  }

  private int freePort() throws IOException {
    while (true) {
      try (ServerSocket socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
        if (!ports.contains(socket.getLocalPort())) {
          ports.add(socket.getLocalPort());
          return socket.getLocalPort();
        }
      }
    }
  }

  private static void write(String name, Map<String, String> settings) throws IOException {
    Configuration configuration = new Configuration(false);
    settings.forEach(configuration::set);
    try (OutputStream out = Files.newOutputStream(HERE.resolve(name))) {
      configuration.writeXml(out);
    }
  }

  private static void keytool(String... arguments) throws Exception {
    List<String> command = new ArrayList<>(List.of(System.getProperty("java.home") + "/bin/keytool"));
    command.addAll(List.of(arguments));
    command.addAll(List.of("-alias", HOST, "-keystore", "keys.p12", "-storepass", PASSWORD));
    if (new ProcessBuilder(command).inheritIO().start().waitFor() != 0) {
      throw new IOException("keytool failed");
    }
  }
}
