package dev.copal.cli.inspect;

import dev.copal.base.Progress;
import dev.copal.cli.CommandFailure;
import dev.copal.cli.TraceLocation;
import dev.copal.cli.output.SegmentProgress;
import dev.copal.cli.output.StandardOutput;
import dev.copal.index.Recording;
import dev.copal.index.verify.Verdict;
import dev.copal.index.verify.Verifier;
import dev.copal.trace.model.Change;
import dev.copal.trace.model.Timed;
import dev.copal.trace.store.Trace;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

/** {@code copal verify}. */
@Command(
    name = "verify",
    description =
        "Checks a trace's checksums, and that every read agrees with the writes before it.")
public final class VerifyCommand implements Callable<Integer> {
  private static final int MOST_WARNINGS = 10;

  @Parameters(
      arity = "0..1",
      paramLabel = "DIR",
      description = "The trace (default: the newest here).")
  private @Nullable Path directory;

  @Override
  public Integer call() throws IOException {
    Recording recording = Recording.open(TraceLocation.resolve(directory), Progress.NONE);
    Verdict verdict;
    try (SegmentProgress progress = new SegmentProgress("verifying")) {
      verdict = Verifier.verify(recording, progress);
    }
    List<String> lines =
        switch (verdict) {
          case Verdict.Disagrees found -> throw new CommandFailure(found.line());
          case Verdict.Agrees agrees -> summary(recording.trace(), agrees);
        };
    StandardOutput.print(lines);
    return 0;
  }

  private static List<String> summary(Trace trace, Verdict.Agrees agrees) {
    List<String> lines = new ArrayList<>();
    lines.add(
        "ok: %s, %s and %s agree"
            .formatted(
                count(trace.instructions(), "instruction"),
                count(agrees.reads(), "read"),
                count(agrees.checkpoints(), "register checkpoint")));
    agrees
        .exempt()
        .forEach((why, n) -> lines.add("exempt: " + count(n, "read") + " " + why.text()));
    if (agrees.callsWithUnknownWrites() > 0) {
      lines.add(
          "warning: %s may have written memory that the trace does not show"
              .formatted(count(agrees.callsWithUnknownWrites(), "system call")));
    }
    for (Timed timed : agrees.warnings().stream().limit(MOST_WARNINGS).toList()) {
      if (timed.change() instanceof Change.Warning(String text)) {
        lines.add("warning: time " + timed.time() + ", pid " + timed.thread().pid() + ": " + text);
      }
    }
    if (agrees.warnings().size() > MOST_WARNINGS) {
      lines.add("warning: and " + (agrees.warnings().size() - MOST_WARNINGS) + " more");
    }
    if (!trace.manifest().complete()) {
      lines.add("warning: the trace is cut short: " + trace.manifest().cutShort());
    }
    if (!agrees.indexChecked()) {
      lines.add("note: it has no index yet");
    }
    return lines;
  }

  private static String count(long number, String noun) {
    return String.format(Locale.ROOT, "%,d %s%s", number, noun, number == 1 ? "" : "s");
  }
}
