package dev.copal.system.recording;

import static org.assertj.core.api.Assertions.assertThat;

import dev.copal.system.support.Copal;
import dev.copal.system.support.Guests;
import dev.copal.system.support.Outcome;
import dev.copal.system.support.Recording;
import dev.copal.system.support.Scratch;
import dev.copal.trace.store.Trace;
import java.io.File;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** With each optimisation turned off, or pushed to its edge, a program has the same rows. */
class TuningTest {
  /** Time 0 is left out: it has the environment and the kernel's random bytes. */
  private static final String DIGEST =
      """
      SELECT count(*), sum(hash(time, pc, instruction)) FROM executions
      UNION ALL SELECT count(*), sum(hash(time, pc, register, bytes)) FROM register_writes WHERE time > 0
      UNION ALL SELECT count(*), sum(hash(time, pc, address, bytes)) FROM memory_reads
      UNION ALL SELECT count(*), sum(hash(time, pc, address, bytes)) FROM memory_writes WHERE time > 0
      """;

  private static final String INTERPRETING = "-Dcopal.compileRecipes=false";

  private static Path usual;
  private static List<String> usualRows;

  @BeforeAll
  static void recordAsUsual() {
    usual = record("");
    usualRows = Recording.query(usual, DIGEST);
    assertThat(usualRows.stream().map(line -> Long.valueOf(line.split(",", 2)[0])))
        .hasSize(4)
        .allMatch(rows -> rows > 10_000);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"-Dcopal.translateAhead=false", "-Dcopal.shareCore=false", "-Dcopal.cacheBytes=0"})
  void givesTheSameRows(String option) {
    withTheSameRows(option);
  }

  @Test
  void loggingEveryResultTakesMoreRoom() {
    assertThat(bytes(withTheSameRows("-Dcopal.derive=false")))
        .isGreaterThan(bytes(Trace.open(usual)));
  }

  @Test
  void smallerSegmentsAreMore() {
    assertThat(withTheSameRows("-Dcopal.segmentBytes=16384").segments())
        .hasSizeGreaterThan(Trace.open(usual).segments().size());
  }

  /** The only option that reading heeds too, so the only query that needs a JVM of its own. */
  @Test
  void interpretedRecipesGiveTheSameRows() {
    String rows = run(INTERPRETING, "sql", record(INTERPRETING), DIGEST, "--format", "csv");
    assertThat(rows.lines().skip(1)).isEqualTo(usualRows);
  }

  /** The rows of a run with several execs are compared without the kernel's random bytes. */
  @Test
  void stoppingAtEachCallAndTranslatingAfreshGiveTheSameRows() {
    String digest =
        """
        SELECT count(*), sum(hash(time, pc, instruction)) FROM executions UNION ALL
        SELECT count(*), sum(hash(time, pc, register)) FROM register_writes UNION ALL
        SELECT count(*), sum(hash(time, pc, address, size)) FROM memory_writes UNION ALL
        SELECT count(*), sum(hash(time, text, result, duration_ns > 0)) FROM syscalls
        WHERE name IN ('read', 'write', 'lseek') UNION ALL
        SELECT count(*), sum(hash(time, bytes)) FROM transfers
        """;
    List<List<String>> rows = new ArrayList<>();
    for (String option : List.of("", "-Dcopal.quickCalls=false -Dcopal.reuseCode=false")) {
      Path trace = Scratch.directory("tuning").resolve("trace");
      run(option, "record", "-o", trace, Guests.executable("record/repetitive.c"));
      Recording.verify(trace);
      rows.add(Recording.query(trace, digest));
    }
    assertThat(rows.getFirst().getLast()).matches("\\d{4},.*");
    assertThat(rows.getFirst()).isEqualTo(rows.getLast());
  }

  private static Trace withTheSameRows(String option) {
    Path trace = record(option);
    assertThat(Recording.query(trace, DIGEST)).isEqualTo(usualRows);
    return Trace.open(trace);
  }

  private static long bytes(Trace trace) {
    return Stream.of(trace.directory().resolve("segments").toFile().listFiles())
        .mapToLong(File::length)
        .sum();
  }

  private static Path record(String option) {
    Path trace = Scratch.directory("tuning").resolve("trace");
    run(option, "record", "-o", trace, Guests.executable("record/deterministic.c"));
    return trace;
  }

  private static String run(String option, Object... arguments) {
    ProcessBuilder command = Copal.command(arguments);
    // Padded, because it is in the guest's environment, whose size moves its stack.
    Copal.addJavaOption(command, "%-50s".formatted(option));
    return Outcome.of(command, "").succeeded();
  }
}
