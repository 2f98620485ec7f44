package dev.copal.cli.explain;

import dev.copal.cli.CommandFailure;
import dev.copal.cli.Failures;
import dev.copal.cli.output.ShellWord;
import java.nio.file.Path;

/** What the reports of {@code diff} and {@code anomalies} share. */
final class Reports {
  private Reports() {}

  static void checkTop(int top) {
    if (top < 1) {
      throw new CommandFailure(Failures.USAGE, "--top must be at least 1, not " + top);
    }
  }

  /** An indented command that can be pasted into a shell. */
  static String gdbCommand(Path trace, long time) {
    return "  copal gdb " + ShellWord.of(trace) + " --time " + time;
  }
}
