package dev.copal.debugger.dap;

import dev.copal.index.Recording;
import dev.copal.index.lookup.ProcessImage;
import dev.copal.index.lookup.ThreadLife;
import dev.copal.program.Program;
import dev.copal.program.calls.StackFrame;
import dev.copal.program.navigation.BreakpointHits;
import dev.copal.program.navigation.Position;
import dev.copal.program.navigation.Stepper;
import dev.copal.program.navigation.StopSite;
import dev.copal.trace.model.Change;
import dev.copal.trace.model.GuestThread;
import dev.copal.trace.model.Timed;
import java.util.Comparator;
import java.util.List;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.stream.Stream;
import org.eclipse.lsp4j.debug.StoppedEventArguments;
import org.jspecify.annotations.Nullable;

/**
 * Where in the run an editor is, and how it moves. The clock is the whole trace's, so every process
 * moves with it.
 */
final class Cursor {
  private final Program program;
  private final Recording recording;
  private final Breakpoints breakpoints;
  private final Position first;
  private long time;
  private int tid;

  /**
   * The inlined frames at the top of the stack that a step has only just reached. They are not
   * shown.
   */
  private int hidden;

  boolean stopsAtCrashes = true;
  boolean stopsAtSignals;

  Cursor(Program program, Breakpoints breakpoints, Position start) {
    this.program = program;
    this.breakpoints = breakpoints;
    recording = program.recording();
    first = program.schedule().find(null, null);
    time = start.time();
    tid = start.tid();
  }

  long time() {
    return time;
  }

  int tid() {
    return tid;
  }

  int hiddenFrames(int thread) {
    return thread == tid ? hidden : 0;
  }

  GuestThread thread(int id) {
    ThreadLife life = recording.processes().thread(id, time);
    ProcessImage image =
        life == null || !life.livesAt(time) ? null : recording.processes().at(life.pid(), time);
    if (image == null) {
      throw new IllegalArgumentException("there is no thread " + id + " at time " + time);
    }
    return new GuestThread(image.pid(), id, image.space());
  }

  StoppedEventArguments stay(String reason) {
    return moveTo(time, tid, reason, null);
  }

  /** Goes on to the body of {@code main}, if the process has one to come. */
  StoppedEventArguments enter() {
    int pid = thread(tid).pid();
    return Stream.of("main.main", "main")
        .flatMap(
            name ->
                program
                    .hitsOf(new StopSite(new StopSite.Function(name), null))
                    .between(time, Long.MAX_VALUE)
                    .filter(hit -> hit.thread().pid() == pid)
                    .filter(
                        hit ->
                            program
                                .calls()
                                .stackAt(hit.thread().tid(), hit.time())
                                .getFirst()
                                .place()
                                .hasOwnSource())
                    .limit(1))
        .findFirst()
        .map(hit -> moveTo(hit.time(), hit.thread().tid(), "entry", null))
        .orElseGet(() -> stay("entry"));
  }

  StoppedEventArguments jump(long to) {
    Position position = program.schedule().find(null, to);
    return moveTo(position.time(), position.tid(), "goto", null);
  }

  StoppedEventArguments run(boolean backward) {
    Position end = backward ? first : last();
    return firstStopBefore(
            backward ? Math.min(end.time() - 1, time - 1) : Math.max(end.time(), time) + 1)
        .orElseGet(
            () ->
                moveTo(
                    end.time(),
                    end.tid(),
                    backward ? "entry" : "pause",
                    backward ? "The start of the recording" : "The end of the recording"));
  }

  StoppedEventArguments step(Stepper.Stride stride, int thread, boolean backward) {
    List<StackFrame> before = program.calls().stackAt(thread, time);
    int depth = hiddenFrames(thread);
    if (stride == Stepper.Stride.INTO
        && depth > 0
        && !backward
        && before.get(depth - 1).place().isOwn()) {
      StoppedEventArguments stop = stay("step");
      hidden = depth - 1;
      return stop;
    }
    OptionalLong landing = program.stepper().step(stride, thread, time, depth, backward);
    if (landing.isEmpty()) {
      return moveTo(
          time,
          thread,
          "step",
          "This thread has nothing %s to step to".formatted(backward ? "earlier" : "later"));
    }
    Timed signal = backward ? null : program.schedule().signals().get(landing.getAsLong());
    if (signal != null && stopsAt(signal)) {
      return firstStopBefore(signal.time() + 1).orElseThrow();
    }
    return (Math.abs(landing.getAsLong() - time) <= 1
            ? Optional.<StoppedEventArguments>empty()
            : firstStopBefore(landing.getAsLong()))
        .orElseGet(
            () -> {
              StoppedEventArguments stop = moveTo(landing.getAsLong(), thread, "step", null);
              hidden =
                  stride == Stepper.Stride.OVER
                      ? Stepper.inlinedWithin(
                          before.get(depth), before, program.calls().stackAt(thread, time))
                      : 0;
              return stop;
            });
  }

  /** Moves to the nearest breakpoint or signal, if that comes before a limit. */
  private Optional<StoppedEventArguments> firstStopBefore(long limit) {
    boolean backward = limit < time;
    NavigableMap<Long, Timed> signals =
        program
            .schedule()
            .signals()
            .subMap(Math.min(time, limit), false, Math.max(time, limit), false);
    Timed signal =
        (backward ? signals.descendingMap() : signals)
            .values().stream().filter(this::stopsAt).findFirst().orElse(null);
    long bound = signal == null ? limit : signal.time();
    Breakpoints.Placed nearest = null;
    BreakpointHits.Hit found = null;
    for (Breakpoints.Placed each : breakpoints.all()) {
      Optional<BreakpointHits.Hit> hit = each.hits().between(time, bound).findFirst();
      if (hit.isPresent()) {
        nearest = each;
        found = hit.get();
        bound = found.time();
      }
    }
    if (nearest != null && found != null) {
      StoppedEventArguments stop =
          moveTo(
              found.time(),
              found.thread().tid(),
              nearest.reason(),
              found.problem() == null ? null : "The condition failed: " + found.problem());
      stop.setHitBreakpointIds(new Integer[] {nearest.id()});
      return Optional.of(stop);
    }
    return Optional.ofNullable(signal)
        .map(
            timed ->
                moveTo(
                    timed.time(),
                    timed.thread().tid(),
                    "exception",
                    ((Change.Signal) timed.change()).name()));
  }

  private boolean stopsAt(Timed timed) {
    Change.Signal signal = (Change.Signal) timed.change();
    ProcessImage process = recording.processes().at(timed.thread().pid(), timed.time());
    boolean fatal =
        signal.handler() == 0 && process != null && process.signal().orElse(0) == signal.number();
    return stopsAtSignals || (stopsAtCrashes && fatal);
  }

  private Position last() {
    return program
        .schedule()
        .last(
            recording.processes().all().stream()
                .max(Comparator.comparingLong(ProcessImage::endTime))
                .orElseThrow());
  }

  private StoppedEventArguments moveTo(
      long to, int thread, String reason, @Nullable String description) {
    time = to;
    tid = thread;
    hidden = 0;
    var stop = new StoppedEventArguments();
    stop.setReason(reason);
    stop.setThreadId(thread);
    stop.setAllThreadsStopped(true);
    stop.setDescription(description);
    stop.setText(description);
    return stop;
  }
}
