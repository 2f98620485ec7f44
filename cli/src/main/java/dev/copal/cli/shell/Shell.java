package dev.copal.cli.shell;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.copal.cli.UserState;
import dev.copal.cli.output.OutputFormat;
import dev.copal.cli.output.ResultPrinter;
import dev.copal.cli.output.TerminalText;
import dev.copal.sql.text.SqlErrors;
import dev.copal.sql.text.SqlScript;
import java.io.Console;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Stream;
import org.jline.reader.Candidate;
import org.jline.reader.EndOfFileException;
import org.jline.reader.LineReader;
import org.jline.reader.LineReaderBuilder;
import org.jline.reader.UserInterruptException;
import org.jline.terminal.Terminal;
import org.jline.terminal.TerminalBuilder;
import org.jspecify.annotations.Nullable;

/** Reads statements from the terminal and prints their results, until end of input. */
public final class Shell {
  /** What the shell needs to know about the database. */
  public interface Reference {
    /** Views, columns, functions and symbols. Asked for once, at the first Tab. */
    Collection<String> words() throws IOException, SQLException;

    /** The text for {@code .help TOPIC}; the topic is empty for {@code .help} alone. */
    String help(String topic);
  }

  private static final String OWN_HELP =
      """
      End a statement with a semicolon. Tab completes, Ctrl-R searches, Ctrl-C cancels.
      .help [NAME]            describe a view or function
      .format table|csv|json  choose how results are printed
      .hex on|off             print all integers in hex
      .quit                   leave, as does Ctrl-D
      """;

  private static final List<String> OWN_WORDS =
      List.of(
          ".help",
          ".format",
          ".hex",
          ".quit",
          "SELECT",
          "FROM",
          "WHERE",
          "BETWEEN",
          "DISTINCT",
          "GROUP",
          "HAVING",
          "ORDER",
          "LIMIT",
          "JOIN",
          "USING",
          "DESCRIBE",
          "EXPLAIN");

  private final Terminal terminal;
  private final Connection connection;
  private final Reference reference;
  private ResultPrinter printer;
  private @Nullable List<String> words;

  private Shell(
      Terminal terminal, Connection connection, ResultPrinter printer, Reference reference) {
    this.terminal = terminal;
    this.connection = connection;
    this.printer = printer;
    this.reference = reference;
  }

  /** Whether standard input and output are both a terminal. */
  @SuppressWarnings("SystemConsoleNull") // JDK 25 returns null again when there is no terminal.
  public static boolean isInteractive() {
    Console console = System.console();
    return console != null && console.isTerminal();
  }

  /** Keeps its history in {@code copal/sql_history} under XDG_STATE_HOME or ~/.local/state. */
  public static void run(Connection connection, ResultPrinter printer, Reference reference)
      throws IOException {
    try (Terminal terminal =
        TerminalBuilder.builder().provider("ffm").encoding(UTF_8).dumb(true).build()) {
      new Shell(terminal, connection, printer, reference).loop();
    }
  }

  private void loop() {
    LineReader reader =
        LineReaderBuilder.builder()
            .terminal(terminal)
            .parser(new SqlParser())
            .completer((_, line, candidates) -> complete(line.word(), candidates))
            .option(LineReader.Option.DISABLE_EVENT_EXPANSION, true)
            .option(LineReader.Option.CASE_INSENSITIVE, true)
            .variable(LineReader.SECONDARY_PROMPT_PATTERN, "  ...> ")
            .build();
    historyFile().ifPresent(file -> reader.setVariable(LineReader.HISTORY_FILE, file));
    say("Type .help for help.");
    boolean more = true;
    while (more) {
      try {
        String input = reader.readLine("copal> ");
        if (SqlParser.isShellCommand(input)) {
          more = command(input.strip());
        } else {
          script(input);
        }
      } catch (UserInterruptException _) {
        // Ctrl-C at the prompt drops what was typed.
      } catch (EndOfFileException _) {
        more = false;
      }
    }
  }

  /** Empty if the file cannot be written, which must not stop anyone from querying. */
  private static Optional<Path> historyFile() {
    try {
      return Optional.of(Files.createDirectories(UserState.directory()))
          .filter(Files::isWritable)
          .map(each -> each.resolve("sql_history"));
    } catch (IOException _) {
      return Optional.empty();
    }
  }

  /** Returns whether to go on. */
  private boolean command(String input) {
    String[] parts = input.replaceFirst("\\s*;$", "").split("\\s+", 2);
    String argument = parts.length > 1 ? parts[1].toLowerCase(Locale.ROOT) : "";
    switch (parts[0]) {
      case ".quit", ".exit" -> {
        return false;
      }
      case ".help" ->
          ((argument.isEmpty() ? OWN_HELP + "\n" : "") + reference.help(argument))
              .lines()
              .forEach(this::say);
      case ".format" ->
          Stream.of(OutputFormat.values())
              .filter(format -> format.name().equalsIgnoreCase(argument))
              .findAny()
              .ifPresentOrElse(
                  format -> printer = new ResultPrinter(format, printer.hex()),
                  () -> say("error: .format takes table, csv or json"));
      case ".hex" -> {
        if (argument.equals("on") || argument.equals("off")) {
          printer = new ResultPrinter(printer.format(), argument.equals("on"));
        } else {
          say("error: .hex takes on or off");
        }
      }
      default -> say("error: no command " + parts[0] + "; try .help");
    }
    return true;
  }

  private void script(String input) {
    try {
      for (String sql : SqlScript.split(input)) {
        long start = System.nanoTime();
        Optional<String> outcome = execute(sql);
        say(
            String.format(
                Locale.ROOT,
                "(%s, %.3f s)",
                outcome.orElse("cancelled"),
                (System.nanoTime() - start) / 1e9));
        if (outcome.isEmpty()) {
          return;
        }
      }
    } catch (SQLException failure) {
      say("error: " + SqlErrors.oneLine(failure));
    } catch (IOException failure) {
      say("error: " + failure.getMessage());
    }
  }

  /** Says how the statement ended, or nothing if it was cancelled. */
  private Optional<String> execute(String sql) throws IOException, SQLException {
    try (Statement statement = connection.createStatement();
        QueryMonitor monitor = new QueryMonitor(terminal, statement)) {
      try {
        if (!statement.execute(sql)) {
          return Optional.of("done");
        }
        long rows = printer.print(statement.getResultSet(), monitor);
        return monitor.isCancelled()
            ? Optional.empty()
            : Optional.of(rows == 1 ? "1 row" : rows + " rows");
      } catch (IOException | SQLException failure) {
        if (monitor.isCancelled()) {
          return Optional.empty();
        }
        throw failure;
      }
    }
  }

  private void complete(String prefix, List<Candidate> candidates) {
    if (words == null) {
      words = OWN_WORDS;
      try {
        words = Stream.concat(OWN_WORDS.stream(), reference.words().stream()).distinct().toList();
      } catch (IOException | SQLException failure) {
        terminal.writer().println();
        say("error: cannot list names to complete: " + failure.getMessage());
      }
    }
    for (String word : words) {
      if (word.regionMatches(true, 0, prefix, 0, prefix.length())
          && TerminalText.escape(word).equals(word)) {
        candidates.add(new Candidate(word, word, null, null, null, null, false));
      }
    }
  }

  private void say(String line) {
    terminal.writer().println(TerminalText.escape(line));
    terminal.flush();
  }
}
