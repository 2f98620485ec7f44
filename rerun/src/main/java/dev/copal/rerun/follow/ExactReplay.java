package dev.copal.rerun.follow;

import dev.copal.dbt.Sandbox;
import dev.copal.index.lookup.SystemCall;
import dev.copal.index.verify.UnseenChanges;
import dev.copal.program.Program;
import dev.copal.rerun.Printing;
import dev.copal.trace.model.Change;
import dev.copal.trace.model.TraceException;
import dev.copal.trace.store.Trace;
import dev.copal.writer.TraceWriter;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Runs a whole trace again, light or full, and shows what the program prints. */
public final class ExactReplay {
  private ExactReplay() {}

  /**
   * With a writer it also writes the run as a full trace, but does not finish that.
   *
   * @throws Departure if the run goes another way
   */
  public static void run(Program program, Printing printing, @Nullable TraceWriter<?> writer) {
    Trace trace = program.trace();
    if (trace.isLight() && !IntStream.range(0, trace.segments().size()).allMatch(trace::isLight)) {
      throw new TraceException(
          "%s was partly recorded in full: run 'copal expand %1$s -o OUT', and replay OUT"
              .formatted(trace.directory()));
    }
    Lightening segments =
        new Lightening(
            program.recording(), new InputSites(program.recording()), (_, _, _, _) -> {});
    try (Sandbox sandbox = new Sandbox(trace)) {
      Printer printer = new Printer(program, sandbox, printing);
      ContentsCopy contents = writer == null ? null : ContentsCopy.startingLike(trace, writer);
      Follower.Listener listener =
          timed -> {
            SystemCall call =
                timed.change() instanceof Change.SyscallEntry
                    ? program.recording().systemCalls().at(timed.time())
                    : null;
            if (call != null && call.exit() != null) {
              printer.print(call, call.exit().result());
            } else if (contents != null) {
              contents.see(timed.change());
            }
          };
      Cues cues = new Cues(segments::of, 0, trace.segments().size());
      Follower follower = Follower.fromStart(trace, sandbox, cues, listener);
      RerunLog log =
          writer == null
              ? null
              : new RerunLog(
                  writer, sandbox, () -> program.realTime().microsAt(follower.time()).orElse(0));
      if (!trace.isLight()) {
        follower.mend(UnseenChanges.from(program.recording(), 0));
      }
      follower.logTo(log);
      follower.advanceTo(trace.endTime(), () -> {});
      if (log != null) {
        log.cut();
      }
    }
  }
}
