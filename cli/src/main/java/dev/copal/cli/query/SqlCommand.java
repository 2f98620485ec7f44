package dev.copal.cli.query;

import dev.copal.cli.CommandFailure;
import dev.copal.cli.TraceLocation;
import dev.copal.cli.output.OutputFormat;
import dev.copal.cli.output.ResultPrinter;
import dev.copal.cli.output.SegmentProgress;
import dev.copal.cli.output.StandardOutput;
import dev.copal.cli.shell.Shell;
import dev.copal.program.Program;
import dev.copal.sql.catalog.Catalog;
import dev.copal.sql.catalog.Reference;
import dev.copal.sql.duckdb.Database;
import java.io.File;
import java.io.IOException;
import java.io.Writer;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Stack;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.IParameterPreprocessor;
import picocli.CommandLine.Model.ArgSpec;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

/** {@code copal sql}. */
@Command(
    name = "sql",
    preprocessor = SqlCommand.AllowComments.class,
    customSynopsis = "copal sql [DIR] [SQL | -f FILE] [--format table|csv|json] [--hex]",
    description = {
      "Runs SQL on a trace.",
      "Without SQL it reads standard input, or opens a shell on a terminal; type .help there."
    })
public final class SqlCommand implements Callable<Integer> {
  @Parameters(
      index = "0",
      arity = "0..1",
      paramLabel = "DIR",
      description = "The trace (default: the newest here).")
  private @Nullable String first;

  @Parameters(index = "1", arity = "0..1", paramLabel = "SQL", description = "Statements to run.")
  private @Nullable String second;

  @Option(
      names = {"-f", "--file"},
      paramLabel = "FILE",
      description = "A file of statements, or - for standard input.")
  private @Nullable Path file;

  @Option(names = "--format", paramLabel = "FORMAT", description = "table (default), csv or json.")
  private OutputFormat format = OutputFormat.TABLE;

  @Option(names = "--hex", description = "Print all integers in hex.")
  private boolean hex;

  @Spec
  @SuppressWarnings("NullAway.Init") // picocli sets it.
  private CommandSpec spec;

  @Override
  public Integer call() throws IOException, SQLException {
    boolean onlySql = first != null && second == null && file == null && isSql(first);
    String sql = onlySql ? first : second;
    if (sql != null && file != null) {
      throw new ParameterException(spec.commandLine(), "give either SQL or -f, not both");
    }
    Path directory = TraceLocation.resolve(onlySql || first == null ? null : Path.of(first));
    ResultPrinter printer = new ResultPrinter(format, hex);
    try (SegmentProgress progress = new SegmentProgress("indexing");
        Database database = Catalog.open(Program.open(directory, progress), HeadStart.database())) {
      Connection connection = database.connection();
      if (sql == null && file == null && Shell.isInteractive()) {
        Shell.run(connection, printer, new ShellReference(connection));
      } else {
        try (Writer out = StandardOutput.open()) {
          printer.run(connection, sql != null ? sql : script(), out);
        }
      }
    }
    return 0;
  }

  /** A lone argument is SQL if it has several words and is no directory. */
  private static boolean isSql(String argument) {
    return argument.chars().anyMatch(Character::isWhitespace) && !new File(argument).isDirectory();
  }

  /** Line ends become LF, which matters inside a string that spans lines. */
  private String script() throws IOException {
    try {
      String text = StandardCharsets.UTF_8.newDecoder().decode(ByteBuffer.wrap(input())).toString();
      if (text.indexOf('\0') >= 0) {
        throw new CommandFailure("the SQL contains a NUL character; save it as UTF-8");
      }
      return text.replace("\r\n", "\n");
    } catch (CharacterCodingException _) {
      throw new CommandFailure("the SQL is not valid UTF-8; save it as UTF-8");
    }
  }

  private byte[] input() throws IOException {
    if (file == null || file.toString().equals("-")) {
      return System.in.readAllBytes();
    } else if (Files.isDirectory(file)) {
      throw new CommandFailure(file + " is a directory, not a file of SQL");
    }
    return Files.readAllBytes(file);
  }

  /** SQL that starts with a comment looks like an option, unless a space comes first. */
  static final class AllowComments implements IParameterPreprocessor {
    @Override
    @SuppressWarnings("JdkObsolete") // picocli's own type.
    public boolean preprocess(
        Stack<String> arguments, CommandSpec command, ArgSpec none, Map<String, Object> info) {
      arguments.replaceAll(
          each -> each.startsWith("--") && each.contains("\n") ? " " + each : each);
      return false;
    }
  }

  private static final class ShellReference implements Shell.Reference {
    private final Reference reference = new Reference();
    private final Connection connection;

    ShellReference(Connection connection) {
      this.connection = connection;
    }

    @Override
    public Collection<String> words() throws SQLException {
      List<String> words = new ArrayList<>(reference.words());
      try (Statement statement = connection.createStatement();
          ResultSet names =
              statement.executeQuery("SELECT name FROM symbols UNION SELECT module FROM modules")) {
        while (names.next()) {
          words.add(names.getString(1));
        }
      }
      return words;
    }

    @Override
    public String help(String topic) {
      return reference.help(topic);
    }
  }
}
