package dev.copal.system.support;

import dev.copal.base.Progress;
import dev.copal.cli.output.OutputFormat;
import dev.copal.cli.output.ResultPrinter;
import dev.copal.index.verify.Verdict;
import dev.copal.index.verify.Verifier;
import dev.copal.rerun.expand.Expansion;
import dev.copal.trace.replay.SegmentSummarizer;
import dev.copal.trace.store.Trace;
import dev.copal.writer.TraceWriter;
import java.io.IOException;
import java.io.StringWriter;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;

/** A trace made by {@code copal record --no-index}, and how that command ended. */
public record Recording(Path trace, Outcome outcome) {
  private static final Once<Recording> RECORDED = new Once<>();

  /** Compiles and records one of the {@link Guests}, once per JVM. Do not damage its trace. */
  public static Recording ofGuest(String resource, String... arguments) {
    return RECORDED.get(
        List.of(resource, List.of(arguments)), () -> of(Guests.executable(resource), arguments));
  }

  /** Records a program afresh. */
  public static Recording of(Path program, String... arguments) {
    return with(List.of(), program, arguments);
  }

  /** The same, with more options of {@code record}. */
  public static Recording with(List<String> options, Path program, String... arguments) {
    Path trace = Scratch.directory("recording").resolve("trace");
    List<Object> command = new ArrayList<>(List.of("record", "-o", trace, "--no-index"));
    command.addAll(options);
    command.addAll(List.of("--", program));
    command.addAll(List.of(arguments));
    return new Recording(trace, Copal.run(command.toArray()));
  }

  /** The outcome, without the notices that a light recording has become a full one. */
  public Outcome guestsOutcome() {
    return new Outcome(
        outcome.status(),
        outcome.out(),
        outcome.err().replaceAll("copal: recording in full for now.*\n", ""));
  }

  /** A light recording, as {@code copal expand} makes it whole. That runs in this JVM. */
  public Path expanded() {
    return expand(trace, 0, Long.MAX_VALUE);
  }

  public static Path expand(Path light, long startTime, long endTime) {
    Trace source = Trace.open(light);
    Path directory = Scratch.directory("expanded");
    TraceWriter<?> writer =
        new TraceWriter<>(
            directory,
            source.manifest().setup().inFull(),
            2,
            SegmentSummarizer::none,
            (_, _) -> {});
    new Expansion(source, startTime, endTime).writeTo(writer, Progress.NONE);
    writer.finish("");
    return directory;
  }

  public List<String> query(String sql) {
    return query(trace, sql);
  }

  /** The lines that a query prints as CSV, without the header. It runs in this JVM, to be quick. */
  public static List<String> query(Path trace, String sql) {
    StringWriter out = new StringWriter();
    try (Connection connection = dev.copal.sql.Copal.open(trace)) {
      new ResultPrinter(OutputFormat.CSV, false).run(connection, sql, out);
    } catch (IOException | SQLException e) {
      throw new AssertionError(sql, e);
    }
    return out.toString().lines().skip(1).toList();
  }

  /** Fails unless {@code copal verify} would pass. It too runs in this JVM. */
  public static void verify(Path trace) {
    var opened = dev.copal.index.Recording.open(trace, Progress.NONE);
    if (Verifier.verify(opened, Progress.NONE) instanceof Verdict.Disagrees found) {
      throw new AssertionError(trace + ": " + found.line());
    }
  }
}
