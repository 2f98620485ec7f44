package dev.copal.cli.rerun;

import dev.copal.base.ByteString;
import dev.copal.cli.output.SegmentProgress;
import dev.copal.cli.output.StandardError;
import dev.copal.cli.output.TerminalText;
import dev.copal.cli.record.DirectedRecording;
import dev.copal.dbt.Launch;
import dev.copal.dbt.Recorder;
import dev.copal.program.Program;
import dev.copal.program.io.StandardStream;
import dev.copal.rerun.rebuilt.RebuiltReplay;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Replays a trace into a program that the user names, and shows what comes of it. */
final class RebuiltRun implements RebuiltReplay.Listener {
  private static final int DEPARTED = 125;
  private static final int KILLED = 128;

  private final GuestOutput output = new GuestOutput();

  private RebuiltRun() {}

  /** Returns the command's exit status. */
  static int run(Path trace, Launch launch, @Nullable Path output, boolean force)
      throws IOException {
    if (output != null) {
      new NewTrace(output, force).check(trace);
    }
    RebuiltReplay replay;
    try (SegmentProgress progress = new SegmentProgress("reading")) {
      replay = new RebuiltReplay(Program.open(trace, progress), new RebuiltRun());
    }
    Recorder.Outcome outcome =
        DirectedRecording.run(
            () -> replay.start(launch),
            output,
            force,
            () -> replay.departure().isEmpty() ? "" : "the replay departed from its recording");
    List<String> departure = replay.departure();
    if (!departure.isEmpty()) {
      StandardError.tell("the replay stops: " + departure.getFirst());
      departure.stream().skip(1).map(TerminalText::escape).forEach(System.err::println);
      return DEPARTED;
    }
    replay.conclude(outcome);
    return outcome.signal() != 0 ? KILLED + outcome.signal() : outcome.exitCode();
  }

  @Override
  public void print(StandardStream stream, ByteString bytes) {
    output.print(stream, bytes.toArray());
  }

  @Override
  public void remark(String text) {
    StandardError.tell(text);
  }
}
