package dev.copal.cli.inspect;

import dev.copal.index.Recording;
import dev.copal.program.Program;
import dev.copal.trace.model.MemoryObject;
import dev.copal.trace.model.TraceException;
import java.util.List;
import java.util.SortedSet;
import java.util.TreeSet;

/** A line for each program or library whose symbols or debug information are damaged. */
final class DebugProblems {
  /** What packages install here is seldom damaged, and libc's alone would double info's time. */
  private static final String SYSTEM_DEBUG_FILES = "/usr/lib/debug/";

  private DebugProblems() {}

  static SortedSet<String> in(Program program) {
    Recording recording = program.recording();
    SortedSet<String> lines = new TreeSet<>();
    for (MemoryObject object : recording.spaces().objects()) {
      MemoryObject debug = recording.spaces().object(object.debugObject());
      if (object.kind() == MemoryObject.Kind.ELF
          && (debug == null || !debug.path().startsWith(SYSTEM_DEBUG_FILES))) {
        List<String> problems = problemsOf(object, program);
        if (!problems.isEmpty()) {
          lines.add(
              "%s may lack names, lines or variables: %s"
                  .formatted(object.path(), String.join("; ", problems)));
        }
      }
    }
    return lines;
  }

  /** The other facts do not need the trace's contents, so they are still given without them. */
  private static List<String> problemsOf(MemoryObject object, Program program) {
    try {
      return program.symbols().file(object).check();
    } catch (TraceException e) {
      return List.of(String.valueOf(e.getMessage()));
    }
  }
}
