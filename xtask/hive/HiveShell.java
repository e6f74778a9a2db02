import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.OutputStream;
import java.io.PrintStream;
import java.io.Reader;
import java.io.StringReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.commons.lang3.StringUtils;
import org.apache.hadoop.hive.common.io.SessionStream;
import org.apache.hadoop.hive.conf.HiveConf;
import org.apache.hadoop.hive.conf.VariableSubstitution;
import org.apache.hadoop.hive.metastore.api.FieldSchema;
import org.apache.hadoop.hive.ql.IDriver;
import org.apache.hadoop.hive.ql.io.IOContextMap;
import org.apache.hadoop.hive.ql.metadata.HiveMaterializedViewsRegistry;
import org.apache.hadoop.hive.ql.processors.CommandProcessor;
import org.apache.hadoop.hive.ql.processors.CommandProcessorException;
import org.apache.hadoop.hive.ql.processors.CommandProcessorFactory;
import org.apache.hadoop.hive.ql.session.SessionState;
import org.apache.hive.common.util.HiveStringUtils;

/** Hive's driver without a terminal: results on standard output, one FAILED line for each error. */
public class HiveShell {
  /** A string, a quoted name or a semicolon, so that a semicolon in quotes ends no statement. */
  private static final Pattern QUOTED_OR_END =
      Pattern.compile("'(?:[^'\\\\]++|\\\\.)*+'|\"(?:[^\"\\\\]++|\\\\.)*+\"|`[^`]*+`|;", Pattern.DOTALL);

  private static final PrintStream RESULTS = System.out;
  private static final PrintStream ERRORS = System.err;

  private final HiveConf conf = new HiveConf(SessionState.class);
  private final SessionState session = new SessionState(conf);
  private boolean force;
  private boolean failed;

  /** Takes pairs of a flag and its value. */
  public static void main(String[] args) throws IOException {
    // Hive talks on both streams, from the moment that its classes load.
    System.setOut(new PrintStream(OutputStream.nullOutputStream()));
    System.setErr(System.out);
    Thread.currentThread().setUncaughtExceptionHandler((thread, failure) -> {
      failure.printStackTrace(ERRORS);
      System.exit(2);
    });
    HiveShell shell = new HiveShell();
    List<Reader> scripts = new ArrayList<>();
    for (int i = 0; i < args.length; i += 2) {
      String value = args[i + 1];
      String name = StringUtils.substringBefore(value, "=");
      String assigned = StringUtils.substringAfter(value, "=");
      switch (args[i]) {
        case "--text" -> scripts.add(new StringReader(value));
        case "--file" -> scripts.add(
            value.equals("-") ? new InputStreamReader(System.in, UTF_8) : Files.newBufferedReader(Path.of(value)));
        case "--force" -> shell.force = Boolean.parseBoolean(value);
        case "--hiveconf" -> shell.conf.set(name, assigned);
        case "--hivevar" -> shell.session.getHiveVariables().put(name, assigned);
        default -> throw new IllegalArgumentException(args[i]);
      }
    }
    shell.start();
    for (Reader script : scripts) {
      shell.runScript(script);
    }
    System.exit(shell.failed ? 1 : 0);
  }

  private void start() throws IOException {
    session.out = new SessionStream(RESULTS, false, "UTF-8");
    session.info = session.err = new SessionStream(OutputStream.nullOutputStream());
    session.setIsSilent(true);
    SessionState.start(session);
    HiveMaterializedViewsRegistry.get().init();
  }

  private void runScript(Reader script) throws IOException {
    BufferedReader lines = new BufferedReader(script);
    StringBuilder pending = new StringBuilder();
    for (String line; (line = lines.readLine()) != null; ) {
      pending.append(line).append('\n');
      if (line.strip().endsWith(";") && !line.strip().startsWith("--")) {
        runStatements(pending.toString());
        pending.setLength(0);
      }
    }
    runStatements(pending.toString());
  }

  private void runStatements(String commented) {
    String text = HiveStringUtils.removeComments(commented);
    int start = 0;
    for (Matcher found = QUOTED_OR_END.matcher(text); found.find(); ) {
      if (found.group().equals(";")) {
        runAndReport(text.substring(start, found.start()).strip());
        start = found.end();
      }
    }
    runAndReport(text.substring(start).strip());
  }

  private void runAndReport(String statement) {
    if (statement.isEmpty() || (failed && !force)) {
      return;
    }
    IOContextMap.clear(); // A failed job leaves a flag here that would empty every later result.
    try {
      run(statement);
    } catch (Throwable failure) {
      session.out.flush();
      String said = failure instanceof CommandProcessorException ? failure.getMessage() : null;
      String firstLine = (said == null ? failure.toString() : said).lines().findFirst().orElse("");
      ERRORS.println("FAILED: " + firstLine.replaceFirst("^FAILED: ", ""));
      failed = true;
    }
    session.out.flush();
  }

  private void run(String statement) throws Exception {
    String[] words = statement.split("\\s+");
    String rest = statement.substring(words[0].length()).strip();
    if (words[0].equalsIgnoreCase("source")) {
      String path = new VariableSubstitution(session::getHiveVariables).substitute(conf, rest);
      runScript(Files.newBufferedReader(Path.of(path)));
      return;
    }
    try (CommandProcessor processor = CommandProcessorFactory.get(words, conf)) {
      if (processor instanceof IDriver driver) {
        driver.run(statement);
        printRows(driver);
      } else {
        processor.run(rest);
      }
    }
  }

  private void printRows(IDriver driver) throws IOException {
    List<FieldSchema> columns = driver.getSchema().getFieldSchemas();
    if (columns != null && conf.getBoolVar(HiveConf.ConfVars.HIVE_CLI_PRINT_HEADER)) {
      session.out.println(String.join("\t", columns.stream().map(FieldSchema::getName).toList()));
    }
    for (List<String> rows = new ArrayList<>(); driver.getResults(rows); rows.clear()) {
      rows.forEach(session.out::println);
    }
  }
}
