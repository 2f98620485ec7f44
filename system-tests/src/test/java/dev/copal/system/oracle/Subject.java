package dev.copal.system.oracle;

import static org.assertj.core.api.Assertions.assertThat;

import dev.copal.system.support.Copal;
import dev.copal.system.support.Outcome;
import dev.copal.system.support.Recording;
import dev.copal.system.support.Scratch;
import dev.copal.trace.store.Trace;
import java.nio.file.Path;
import java.util.List;

/** A recorded program, with what it takes to run it again at the same addresses. */
record Subject(Path program, List<String> environment, Path trace) {
  static Subject record(Path program) {
    return record(program, "--no-index");
  }

  /** The trace is what a light recording, which never had to be a full one, expands to. */
  static Subject recordLightly(Path program) {
    Subject light = record(program, "--light");
    Trace trace = Trace.open(light.trace);
    assertThat(trace.segments()).allMatch(segment -> trace.isLight(segment.number()));
    return new Subject(
        program, light.environment, Recording.expand(light.trace, 0, Long.MAX_VALUE));
  }

  private static Subject record(Path program, String option) {
    Path trace = Scratch.directory("oracle").resolve("trace");
    ProcessBuilder builder = Copal.command("record", "-o", trace, option, "--", program);
    builder.environment().keySet().retainAll(List.of("PATH", "JAVA_HOME", "COPAL_NO_BUILD"));
    List<String> environment =
        builder.environment().entrySet().stream().map(Object::toString).toList();
    Outcome.of(builder, "").succeeded();
    return new Subject(program, environment, trace);
  }

  List<Tick> ticks() {
    return Tick.allOf(Trace.open(trace));
  }
}
