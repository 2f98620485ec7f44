package dev.copal.cli.doctor;

import dev.copal.cli.output.TerminalText;
import java.io.IOException;
import java.io.Writer;
import java.util.Locale;
import java.util.function.Supplier;

/** Runs checks and prints a line for each. */
final class Report {
  private static final String NAME = "%-15s";
  private static final String RESULT = "%-9s%s\n";

  private final Writer out;
  private boolean failed;

  Report(Writer out) {
    this.out = out;
  }

  /** The name comes out first, so that it shows which check a seccomp filter killed us in. */
  void check(String name, Supplier<Observation> check) throws IOException {
    out.write(NAME.formatted(name));
    out.flush();
    Observation finding = check.get();
    failed |= finding.level() == Observation.Level.FAILED;
    String level = finding.level().name().toLowerCase(Locale.ROOT);
    out.write(RESULT.formatted(level, TerminalText.escape(finding.seen())));
    if (!finding.fix().isEmpty()) {
      out.write((NAME + RESULT).formatted("", "fix:", TerminalText.escape(finding.fix())));
    }
    out.flush();
  }

  boolean hasFailure() {
    return failed;
  }
}
