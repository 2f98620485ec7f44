package dev.copal.system.windows;

import static org.assertj.core.api.Assertions.assertThat;

import dev.copal.system.support.Copal;
import dev.copal.system.support.Outcome;
import dev.copal.system.support.Recording;
import dev.copal.system.support.Rows;
import dev.copal.system.support.Scratch;
import dev.copal.trace.store.Trace;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** A trace of some part of a run, verified and open as a database. */
record Part(Path directory, Outcome outcome, Connection database) implements AutoCloseable {
  /** The options are split at spaces. */
  static Part record(String options, Object... command) throws SQLException {
    Path directory = fresh();
    return of(directory, Outcome.of(command(directory, options, command), ""));
  }

  static Part of(Path directory, Outcome outcome) throws SQLException {
    assertThat(directory).as(outcome.toString()).exists();
    Recording.verify(directory);
    return new Part(directory, outcome, dev.copal.sql.Copal.open(directory));
  }

  static Path fresh() {
    return Scratch.directory("part").resolve("trace");
  }

  static ProcessBuilder command(Path directory, String options, Object... command) {
    List<Object> arguments = new ArrayList<>(List.of("record", "-o", directory));
    arguments.addAll(List.of((options + " --").strip().split(" ")));
    arguments.addAll(List.of(command));
    return Copal.command(arguments.toArray());
  }

  Trace trace() {
    return Trace.open(directory);
  }

  /** On disk, but for the programs and libraries. */
  long bytes() throws IOException {
    try (Stream<Path> files = Files.walk(directory)) {
      return files
          .filter(file -> !file.endsWith("contents.arrows"))
          .mapToLong(file -> file.toFile().length())
          .sum();
    }
  }

  /** Each row with spaces between its values. {@code ?} stands for a time. */
  List<String> rows(String sql, long time) throws SQLException {
    return rows(sql.replace("?", Long.toString(time)));
  }

  List<String> rows(String sql) throws SQLException {
    return Rows.of(database, sql);
  }

  long number(String sql) throws SQLException {
    return Long.parseLong(rows(sql).getFirst());
  }

  @Override
  public void close() throws SQLException {
    database.close();
  }
}
