package dev.copal.cli.record;

import dev.copal.base.Progress;
import dev.copal.cli.Failures;
import dev.copal.cli.output.StandardError;
import dev.copal.program.Program;
import dev.copal.program.sources.SourceKeeper;
import java.io.IOException;
import java.nio.file.Path;

/** Has the source files put into a finished trace, and tells the user if any could not be. */
final class SourceCopying {
  private SourceCopying() {}

  /** A failure is only reported, since the trace is whole without them. */
  static void into(Path trace) {
    try {
      int leftOut = Program.open(trace, Progress.NONE).sourceKeeper().keep();
      if (leftOut > 0) {
        StandardError.tell(
            "%d source files are not in the trace, which takes %d MB of them"
                .formatted(leftOut, SourceKeeper.MOST_BYTES >> 20));
      }
    } catch (IOException | RuntimeException failure) {
      StandardError.tell("the sources are not in the trace: " + Failures.describe(failure));
    }
  }
}
