package dev.copal.system.viewer;

import static org.assertj.core.api.Assertions.assertThat;

import dev.copal.base.Progress;
import dev.copal.program.Program;
import dev.copal.system.support.Copal;
import dev.copal.system.support.Guests;
import dev.copal.system.support.Outcome;
import dev.copal.system.support.Scratch;
import java.io.IOException;
import java.nio.file.Path;

/** The recordings that the viewer's tests share. */
final class Traces {
  private static Path jobs;

  private Traces() {}

  /**
   * {@code jobs.c} with the other guests linked in, in so many slices that it is paged as a large
   * trace is.
   */
  static synchronized Path jobs() throws IOException {
    if (jobs == null) {
      Path trace = Scratch.directory("jobs").resolve("trace");
      Path program =
          Guests.compile(
              Guests.RESOURCES.resolve("view/jobs.c"),
              Guests.executable("view/optimised.c").toString(),
              UnfitSources.create().toString());
      ProcessBuilder record = Copal.command("record", "-o", trace, program);
      Copal.addJavaOption(record, "-Dcopal.segmentBytes=65536");
      assertThat(Outcome.of(record, "").status()).as("SIGSEGV").isEqualTo(139);
      jobs = trace;
    }
    return jobs;
  }

  static Path of(Path source) {
    return ofProgram(Guests.compile(source, "-O0"));
  }

  static Path ofProgram(Path program) {
    Path directory = Scratch.directory("view");
    Path trace = directory.resolve("trace");
    ProcessBuilder record =
        Copal.command("record", "-o", trace, program).directory(directory.toFile());
    Outcome recorded = Outcome.of(record, "");
    assertThat(recorded.status()).as(recorded.err()).isNotIn(125, 126, 127);
    return trace;
  }

  static Program open(Path trace) {
    return Program.open(trace, Progress.NONE);
  }
}
