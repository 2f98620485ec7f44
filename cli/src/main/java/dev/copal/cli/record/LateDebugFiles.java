package dev.copal.cli.record;

import dev.copal.base.Progress;
import dev.copal.cli.Failures;
import dev.copal.cli.output.StandardError;
import dev.copal.index.Recording;
import dev.copal.program.debuginfo.DebugFileSearch;
import dev.copal.program.debuginfo.Debuginfod;
import dev.copal.trace.model.TraceException;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/**
 * Adds split DWARF and what debuginfod servers have, once the program has ended, so that it never
 * waits for them.
 */
final class LateDebugFiles implements DebugFileSearch.Listener {
  private LateDebugFiles() {}

  /** A failure is told but not thrown, since the trace is whole without these. */
  static void addTo(Path trace, Optional<Debuginfod> servers) {
    try {
      new DebugFileSearch(
              Recording.open(trace, Progress.NONE), List.of(), servers, new LateDebugFiles())
          .run();
    } catch (IOException | TraceException e) {
      StandardError.tell("cannot add debug files: " + Failures.describe(e));
    }
  }

  @Override
  public void added(String module, Path file) {
    // Standard error is the program's, so only trouble is told.
  }

  @Override
  public void missing(String module, String what) {
    StandardError.tell(module + " lacks " + what + "; see copal add-debug --help");
  }
}
