package dev.copal.diagnosis.why;

import dev.copal.base.linux.Signals;
import dev.copal.diagnosis.scene.Scene;
import dev.copal.index.Recording;
import dev.copal.index.lookup.ProcessImage;
import dev.copal.program.calls.Call;
import dev.copal.program.calls.StackFrame;
import dev.copal.trace.model.Change;
import dev.copal.trace.model.Timed;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * How a process ended.
 *
 * @param signal the one that killed it, or that it was handling when it gave up
 * @param panic the Rust or Go panic that ended it
 */
record Ending(ProcessImage process, @Nullable Timed signal, @Nullable Call panic) {
  private static final int MOST_SIGNALS = 100;
  private static final Set<String> CRASHES =
      Set.of("SIGSEGV", "SIGBUS", "SIGFPE", "SIGILL", "SIGTRAP", "SIGABRT", "SIGSYS");

  /** {@code signals} are those that the process was given, in order. */
  static Ending of(Scene scene, ProcessImage process, List<Timed> signals) {
    boolean failed = process.signal().isPresent() || process.exitCode().orElse(0) != 0;
    Timed fatal = null;
    long next = Recording.NEVER;
    for (Timed timed :
        failed ? signals.reversed().stream().limit(MOST_SIGNALS).toList() : List.<Timed>of()) {
      Change.Signal signal = (Change.Signal) timed.change();
      if (signal.handler() == 0 && fatal == null && signal.number() == process.signal().orElse(0)) {
        fatal = timed;
      } else if (signal.handler() != 0 && CRASHES.contains(signal.name())) {
        // A handler may survive faults of its own, so one that is over does not end the search.
        long end = fatal != null ? fatal.time() : process.endTime();
        fatal = isHandling(scene, timed, end, next) ? timed : fatal;
        next = timed.time();
      }
    }
    boolean mayPanic =
        fatal == null
            ? process.exitCode().orElse(0) == Panics.EXIT_CODE
            : ((Change.Signal) fatal.change()).name().equals("SIGABRT")
                && Panics.isUnderWay(scene.stack(fatal.thread(), fatal.time()));
    return new Ending(
        process,
        fatal,
        mayPanic
            ? new Panics(scene, process).find()
            : fatal == null && process.exitCode().orElse(0) == GoPanics.EXIT_CODE
                ? GoPanics.find(scene, process)
                : null);
  }

  private static boolean isHandling(Scene scene, Timed signal, long time, long nextSignal) {
    return scene.stack(signal.thread(), time).stream()
        .anyMatch(
            frame ->
                Scene.entryTime(frame) > signal.time()
                    && Scene.entryTime(frame) < nextSignal
                    && frame.activation() != null
                    && isHandler(scene, frame, signal));
  }

  private static boolean isHandler(Scene scene, StackFrame frame, Timed signal) {
    long handler = ((Change.Signal) signal.change()).handler();
    return scene.tick(Scene.entryTime(frame)).pc() == handler;
  }

  Change.@Nullable Signal delivered() {
    return signal == null ? null : (Change.Signal) signal.change();
  }

  /** Whether it failed by its own doing, rather than being killed. */
  boolean crashed() {
    Change.Signal delivered = delivered();
    return panic != null || (delivered != null && CRASHES.contains(delivered.name()));
  }

  boolean isAbnormal() {
    return crashed() || process.signal().isPresent();
  }

  String signalName() {
    Change.Signal delivered = delivered();

    int number = process.signal().orElse(0);
    return delivered != null
        ? delivered.name()
        : number == Signals.KILL ? "SIGKILL" : "signal " + number;
  }
}
