package dev.copal.system.traces;

import static org.assertj.core.api.Assertions.assertThat;

import dev.copal.cli.output.OutputFormat;
import dev.copal.cli.output.ResultPrinter;
import dev.copal.sql.Copal;
import dev.copal.system.support.Guests;
import dev.copal.system.support.Recording;
import dev.copal.system.support.Scratch;
import java.io.IOException;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.stream.Stream;

/** The committed traces of each format version. Tests use copies, since a query adds an index. */
final class Fixtures {
  static final Path FORMAT_1 = Guests.RESOURCES.resolve("format-1");
  static final Path FORMAT_2 = Guests.RESOURCES.resolve("format-2");

  /** The full traces that each version has. */
  static final List<String> NAMES = List.of("whole", "window", "parts");

  static final List<String> LIGHT_NAMES = List.of("light", "light-parts");

  private Fixtures() {}

  static Path copy(String name) throws IOException {
    return copyOf(FORMAT_1.resolve(name));
  }

  static List<String> queries(Path format) throws IOException {
    return Files.readAllLines(format.resolve("questions.sql"));
  }

  /** Fails unless a trace answers a version's questions as the fixture of this name did. */
  static void assertSameAnswers(Path trace, Path format, String name)
      throws IOException, SQLException {
    StringWriter answers = new StringWriter();
    try (Connection connection = Copal.open(trace)) {
      for (String query : queries(format)) {
        StringWriter rows = new StringWriter();
        new ResultPrinter(OutputFormat.CSV, false).run(connection, query, rows);
        // DuckDB names the columns that have no name, and may come to do so differently.
        answers.write(rows.toString().replaceFirst(".*", ""));
      }
    }
    assertThat(answers.toString()).isEqualTo(Files.readString(format.resolve(name + ".csv")));
    Recording.verify(trace);
  }

  static Path copyOf(Path trace) throws IOException {
    Path copy = Scratch.directory("fixture");
    for (Path file : files(trace)) {
      Path target = copy.resolve(trace.relativize(file));
      Files.createDirectories(target.getParent());
      Files.copy(file, target);
    }
    return copy;
  }

  static List<Path> files(Path trace) throws IOException {
    return entries(trace).stream().filter(Files::isRegularFile).toList();
  }

  /** Files and directories, without the trace's own. */
  static List<Path> entries(Path trace) throws IOException {
    try (Stream<Path> tree = Files.walk(trace)) {
      return tree.skip(1).sorted().toList();
    }
  }
}
