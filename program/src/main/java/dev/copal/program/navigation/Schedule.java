package dev.copal.program.navigation;

import dev.copal.index.Recording;
import dev.copal.index.lookup.ProcessImage;
import dev.copal.index.lookup.ThreadLife;
import dev.copal.index.lookup.Tick;
import dev.copal.index.tables.Scope;
import dev.copal.trace.model.Block;
import dev.copal.trace.model.Change;
import dev.copal.trace.model.GuestThread;
import dev.copal.trace.model.SegmentInfo;
import dev.copal.trace.model.Timed;
import dev.copal.trace.model.Timeline;
import dev.copal.trace.store.Trace;
import java.util.HashMap;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.IntPredicate;
import java.util.function.LongPredicate;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Which thread runs when. A thread <i>pauses</i>, for a debugger, before each of its instructions
 * and signals; the kernel's other steps belong to the instruction before them.
 */
public final class Schedule {
  private final Recording recording;
  private final Trace trace;
  private final NavigableMap<Long, Timed> signals = new TreeMap<>();
  private final Map<Long, Change.Exec> execs = new HashMap<>();

  public Schedule(Recording recording) {
    this.recording = recording;
    trace = recording.trace();
    for (Timed timed : trace.history()) {
      switch (timed.change()) {
        case Change.Signal _ -> signals.put(timed.time(), timed);
        case Change.Exec exec -> execs.put(timed.time(), exec);
        default -> {}
      }
    }
  }

  public static Scope scopeOf(ProcessImage image) {
    return new Scope(image.pid(), image.space());
  }

  public NavigableMap<Long, Timed> signals() {
    return signals;
  }

  /** The signal that the thread in focus is about to receive. */
  public Change.@Nullable Signal signalAt(Position position) {
    Timed timed = signals.get(position.time());
    return timed != null && timed.thread().tid() == position.tid()
        ? (Change.Signal) timed.change()
        : null;
  }

  /** The program that this one execs. */
  public @Nullable ProcessImage successor(ProcessImage image) {
    return execs.containsKey(image.endTime())
        ? recording.processes().at(image.pid(), image.endTime() + 1)
        : null;
  }

  public boolean endsByExecOf(ProcessImage image, int tid) {
    Change.Exec exec = execs.get(image.endTime());
    return exec != null && exec.formerTid() == tid;
  }

  public Tick tick(long time) {
    return Objects.requireNonNull(recording.tickAt(time));
  }

  public boolean lives(ProcessImage image, int tid, long time) {
    ThreadLife life = recording.processes().thread(tid, time);
    return life != null && life.pid() == image.pid() && life.livesAt(time);
  }

  /** A time with the preferred thread in focus, or another if that one does not live then. */
  public Position at(ProcessImage image, long time, int preferred) {
    if (lives(image, preferred, time)) {
      return new Position(image, time, preferred);
    }
    return recording.processes().threadsAt(image.pid(), time).stream()
        .map(thread -> new Position(image, time, thread.tid()))
        .findFirst()
        .orElseThrow(
            () -> new NoSuchPosition("process " + image.pid() + " does not live at time " + time));
  }

  /**
   * The place that a user means.
   *
   * @param pid without a time, the first instruction of that process's last program
   * @param time without a process, in the one that runs then; with neither, the first instruction
   * @throws NoSuchPosition if the trace has no such place
   */
  public Position find(@Nullable Integer pid, @Nullable Long time) {
    if (trace.instructions() == 0) {
      throw new NoSuchPosition("the trace has no instructions");
    } else if (time == null) {
      long first = recording.firstTime();
      return first(
          pid == null
              ? imageOf(recording.threadAt(first).pid(), first)
              : imageOf(pid, Recording.NEVER));
    } else if (time < 0 || time > trace.endTime() || recording.outside(time).isPresent()) {
      throw new NoSuchPosition(
          "time %d is outside the trace, which runs from %d to %d"
              .formatted(time, recording.firstTime(), trace.endTime()));
    }
    return inProcess(pid, Math.max(time, recording.firstTime()));
  }

  private Position inProcess(@Nullable Integer pid, long time) {
    GuestThread running = recording.threadAt(time);
    if (pid != null && pid != running.pid()) {
      return at(imageOf(pid, time), time, pid);
    }
    ProcessImage image = imageOf(running.pid(), time + 1);
    if (time == trace.endTime()) {
      return last(image);
    }
    // The step that starts a thread or a program is shown done, as it has no state before.
    boolean starts = image.startTime() == time || !lives(image, running.tid(), time);
    return at(image, starts ? time + 1 : time, running.tid());
  }

  private ProcessImage imageOf(int pid, long time) {
    ProcessImage image = recording.processes().at(pid, time);
    if (image == null) {
      throw new NoSuchPosition("the trace has no process " + pid);
    }
    return image;
  }

  public Position first(ProcessImage image) {
    Position first = pause(image, _ -> true, image.startTime() + 1, false);
    return first != null ? first : at(image, image.startTime() + 1, image.pid());
  }

  /** Before the call or the signal that ends a program, while it still has all its state. */
  public Position last(ProcessImage image) {
    Position last = pause(image, _ -> true, trace.endTime(), true);
    if (image.endTime() == Recording.NEVER) {
      return at(image, trace.endTime(), last == null ? image.pid() : last.tid());
    }
    return last != null ? last : first(image);
  }

  /** The first pause of some threads from a time on, or their last one before it. */
  public @Nullable Position pause(
      ProcessImage image, IntPredicate threads, long time, boolean backward) {
    Tick tick = tickOf(image, threads, time, backward);
    while (tick != null && !pausesBefore(tick)) {
      tick = tickOf(image, threads, backward ? tick.time() : tick.time() + 1, backward);
    }
    return tick == null ? null : new Position(image, tick.time(), tick.thread().tid());
  }

  boolean pausesBefore(Tick tick) {
    return !tick.byKernel() || signals.containsKey(tick.time());
  }

  /** The first tick of some threads from a time on, or their last one before it. */
  @Nullable Tick tickOf(ProcessImage image, IntPredicate threads, long time, boolean backward) {
    Scope scope = scopeOf(image);
    Predicate<GuestThread> wanted = thread -> scope.includes(thread) && threads.test(thread.tid());
    long low = Math.max(image.startTime() + 1, trace.startTime());
    long high = Math.min(image.endTime(), trace.endTime() - 1);
    return tickOf(wanted, low, high, time, backward);
  }

  /** Likewise for one thread, in whichever programs it runs. */
  @Nullable Tick tickOf(ThreadLife life, long time, boolean backward) {
    long low = Math.max(life.startTime(), trace.startTime());
    long high = Math.min(life.endTime(), trace.endTime() - 1);
    return tickOf(thread -> thread.tid() == life.tid(), low, high, time, backward);
  }

  private @Nullable Tick tickOf(
      Predicate<GuestThread> wanted, long low, long high, long time, boolean backward) {
    long at = backward ? Math.min(time - 1, high) : Math.max(time, low);
    while (low <= at && at <= high) {
      SegmentInfo info = trace.segments().get(trace.segmentAt(at));
      if (info.threads().stream().noneMatch(wanted)) {
        at = backward ? info.startTime() - 1 : info.endTime();
      } else if (wanted.test(tick(at).thread())) {
        return tick(at);
      } else {
        Timeline line = recording.segment(info.number()).timeline();
        int event = line.eventAt((int) (at - info.startTime()));
        at = info.startTime() + (backward ? line.eventTick(event) - 1 : line.tickAfter(event));
      }
    }
    return null;
  }

  /**
   * How far a thread that takes a tick surely runs on within a range: the last tick of the whole
   * blocks in it that follow without an event between. This passes a long loop by its blocks.
   */
  long lastWithin(long time, LongPredicate range) {
    SegmentInfo info = trace.segments().get(trace.segmentAt(time));
    Timeline line = recording.segment(info.number()).timeline();
    int last = (int) (time - info.startTime());
    int end = line.tickAfter(line.eventAt(last));
    for (int run = line.firstRunFrom(last + 1);
        line.tickOf(run) == last + 1 && last + 1 < end;
        run++) {
      Block block = line.block(line.blockNumberOf(run));
      if (!range.test(block.pc()) || !range.test(block.endPc() - 1)) {
        break;
      }
      last += block.ticks();
    }
    return info.startTime() + last;
  }
}
