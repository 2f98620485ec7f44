package dev.copal.system.diagnosis;

import static org.assertj.core.api.Assertions.assertThat;

import dev.copal.system.support.Copal;
import dev.copal.system.support.Guests;
import dev.copal.system.support.Outcome;
import dev.copal.system.support.Recording;
import dev.copal.system.support.Scratch;
import dev.copal.system.support.Tools;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Failures whose last symptom is far from their cause. Each program in {@code why/cases} marks the
 * lines that may be blamed.
 */
@Tag("slow")
class CausesTest {
  private static final Path CASES = Guests.RESOURCES.resolve("why/cases");

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          block_allocated_again.c       | `s->acct->ops`
          crash_handler_probes_memory.c | through a null pointer
          descriptor_closed_twice.c     | the number is another file's by now
          failed_open.c                 | ENOENT
          jemalloc_double_free.c        | already freed
          frees_a_literal.c             | which no allocation returned
          joinable_thread_unwound.cpp   | exception of type std::out_of_range unwound
          lambda_outlives_frame.cpp     | after start_stream has returned
          missing_return.cpp            | save runs off its end
          musl_shared_double_free.c     | already freed
          panic_before_edition_2021.rs  | no arguments
          pointer_cut_to_int.c          | keeps only 32 bits
          sanitizer_report.c            | heap-use-after-free
          shadowed_error.go             | A Go panic
          stale_index.c                 | `o->tag`
          """)
  void blamesAMarkedLine(String source, String words) throws IOException {
    String report = why(record(source));
    Matcher cause = Pattern.compile("(?m)^Cause: " + source + ":(\\d+) ").matcher(report);
    assertThat(cause.find()).as(report).isTrue();
    assertThat(Files.readAllLines(CASES.resolve(source)).get(Integer.parseInt(cause.group(1)) - 1))
        .as(report)
        .contains("// CAUSE");
    assertThat(report).contains(words);
  }

  @ParameterizedTest
  @ValueSource(strings = {"walk", "average", "pay", "grow", "unknown"})
  void aLineThatMayBeInnocentIsOnlyALead(String command) {
    Path program = Guests.compile(CASES.resolve("innocent_lines.c"), "-O0");
    assertThat(why(Recording.of(program, command).trace()))
        .contains("Look first at innocent_lines.c:")
        .doesNotContain("Cause: innocent_lines.c");
  }

  @Test
  void aDeadlockIsChargedToTheThreadThatKeptTheLock() {
    assertThat(why(record("lock_kept_on_early_return.c")))
        .startsWith("A deadlock")
        .containsPattern("Cause: .* in sample: takes `lock`.*ends without releasing it");
  }

  @Test
  void anOverrunIsToldWithItsBlock() {
    assertThat(why(record("size_truncated_before_malloc.c")))
        .containsPattern("Cause: .* in read_index: .*past the end of a.* 8.byte");
  }

  @Test
  void whatLibcRefusedHasAnOrigin() {
    assertThat(why(record("fd_set_too_high.c")))
        .containsPattern("Where the tested value 11\\d\\d came from")
        .containsPattern("connect_peer .*from the kernel");
  }

  @Test
  void anArenaIsKnownOnlyByItsNamedFunctions() {
    Path trace = record("arena_used_after_reset.c");
    assertThat(why(trace)).doesNotContainPattern("Cause: .*second_request");
    assertThat(why(trace, "--arena", "take", "--arena-reset", "reset"))
        .containsPattern("Cause: .* in main: resets the arena");
  }

  @Test
  void looksBehindMakeAndTheShell() throws IOException {
    Path makefile = Scratch.directory("make").resolve("Makefile");
    Files.writeString(
        makefile,
        "all:\n\t-@false\n\t@true; "
            + Guests.compile(CASES.resolve("failed_open.c"))
            + "; exit $$?\n");
    assertThat(why(Recording.of(Path.of(Tools.require("make")), "-f", makefile.toString()).trace()))
        .containsPattern("Cause: failed_open.c.*ENOENT")
        .containsPattern("After it, .*make \\(pid \\d+\\) failed");
  }

  @Test
  void explainsAMomentAValueAndALineOfARunThatDidNotFail() {
    Recording recording = Recording.ofGuest("why/cases/wrong_total.c");
    Path trace = recording.trace();
    String time = recording.query("SELECT time FROM calls WHERE function = 'report'").getFirst();
    assertThat(why(trace))
        .contains("exited with status 0", "Errors in the run", "leak")
        .doesNotContain("Cause");
    assertThat(why(trace, "--time", time))
        .contains("Where the tested value 40 came from", "`order->total`");
    assertThat(why(trace, "--time", time, "--value", "order->total"))
        .startsWith("Why `order->total` is 40")
        .containsPattern("Cause: .* in discount: ");
    assertThat(why(trace, "--output", "total is"))
        .startsWith("Why it printed \"the total is 40\"")
        .contains("in report", "discount");
    assertThat(Copal.run("why", trace, "--output", "absent"))
        .isEqualTo(new Outcome(1, "", "copal: no line of the output has 'absent'\n"));
  }

  private static String why(Object... arguments) {
    return Copal.run(Stream.concat(Stream.of("why"), Stream.of(arguments)).toArray()).succeeded();
  }

  private static Path record(String source) {
    Path file = CASES.resolve(source);
    Path program = Scratch.directory("case").resolve("program");
    if (source.endsWith(".rs")) {
      Outcome.of(
              List.of(
                  Tools.require("rustc"),
                  "-g",
                  "--edition",
                  "2018",
                  "-o",
                  program.toString(),
                  file.toString()))
          .succeeded();
    } else if (source.endsWith(".go")) {
      Outcome.of(List.of(Tools.require("go"), "build", "-o", program.toString(), file.toString()))
          .succeeded();
    } else if (source.startsWith("musl")) {
      Outcome.of(
              List.of(
                  Tools.require("musl-gcc"),
                  "-O1",
                  "-g",
                  "-o",
                  program.toString(),
                  file.toString()))
          .succeeded();
    } else {
      if (source.startsWith("jemalloc")) {
        Tools.requireLibrary("g++", "-ljemalloc");
      }
      program = Guests.compile(file);
    }
    return Recording.of(program).trace();
  }
}
