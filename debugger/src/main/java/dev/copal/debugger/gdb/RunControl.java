package dev.copal.debugger.gdb;

import dev.copal.debugger.gdb.protocol.GdbSignals;
import dev.copal.debugger.gdb.protocol.Refusal;
import dev.copal.debugger.gdb.protocol.Resume;
import dev.copal.index.Recording;
import dev.copal.index.lookup.ProcessImage;
import dev.copal.program.Program;
import dev.copal.program.navigation.Position;
import dev.copal.program.navigation.Schedule;
import dev.copal.program.navigation.Stepper;
import dev.copal.program.navigation.Stop;
import dev.copal.program.navigation.Watchpoint;
import dev.copal.trace.model.Change;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.function.IntPredicate;
import org.jspecify.annotations.Nullable;

/** Holds a session's position, and moves it as gdb resumes the program. */
final class RunControl {
  private final Program program;
  private final Stepper stepper;
  private final Traps traps;
  private final Schedule schedule;
  private final Places places;
  private Position position;
  private boolean wentBackward;

  /** More stops at this position: a reply has room for only one. */
  private final Deque<StopReply> pending = new ArrayDeque<>();

  /** Where the next resume goes instead. */
  private @Nullable Position destination;

  /** The stop that ends a jump, after the pending ones that bring gdb's view up to date. */
  private @Nullable StopReply arrival;

  private boolean leftBreakpoint;

  /**
   * Where the last step of a lone thread began. gdb steps over a breakpoint that way, and what the
   * other threads did meanwhile must still be reported once it lets them run.
   */
  private @Nullable Position unseenSince;

  RunControl(Program program, Traps traps, Places places, Position start) {
    this.program = program;
    this.traps = traps;
    stepper = program.stepper();
    this.places = places;
    schedule = program.schedule();
    position = start;
  }

  Position position() {
    return position;
  }

  /** gdb forgets what it has cached only when the program runs, so a jump waits for that. */
  void jumpOnResume(Position target) {
    destination = target;
    leftBreakpoint = false;
  }

  /** gdb has shown this position to its user, so the next resume is a new command. */
  void shown() {
    unseenSince = null;
    arrival = null;
  }

  StopReply resume(Resume resume) {
    StopReply stop = nextStop(resume);
    position = stop.position();
    wentBackward = resume.backward();
    return stop;
  }

  private StopReply nextStop(Resume resume) {
    if (destination != null) {
      return jump(destination, resume);
    }
    StopReply arriving = arrival;
    if (arriving == null && (resume.steps() || resume.backward() != wentBackward)) {
      pending.clear();
    }
    if (!pending.isEmpty()) {
      return pending.remove();
    } else if (arriving != null) {
      arrival = null;
      return arriving;
    }
    int focus = resume.steps() ? resume.stepping() : position.tid();
    focus = resume.runs(focus) ? focus : resume.only().iterator().next();
    if (resume.steps() || resume.isLocked()) {
      if (!schedule.lives(position.image(), focus, position.time())) {
        throw new Refusal("thread " + focus + " does not live at time " + position.time());
      }
      position = new Position(position.image(), position.time(), focus, position.signalSeen());
    }
    Position since = unseenSince;
    unseenSince = resume.isLoneStep() ? position : null;
    if (since != null && !resume.isLocked() && resume.backward() == wentBackward) {
      StopReply missed = search(since, resume, tid -> tid != since.tid(), position.time());
      if (missed != null) {
        return missed;
      }
    }
    if (traps.isInterrupted()) {
      return StopReply.signal(position, GdbSignals.INTERRUPT);
    }
    return !resume.steps() ? run(resume) : resume.backward() ? stepBack(resume) : step(resume);
  }

  private StopReply run(Resume resume) {
    ProcessImage image = position.image();
    boolean backward = resume.backward();
    Position edge = backward ? schedule.first(image) : schedule.last(image);
    String remark = places.edge(image, backward);
    if (!resume.runs(edge.tid())) {
      long outside = backward ? image.startTime() : Recording.NEVER;
      edge = schedule.pause(image, resume::runs, outside, !backward);
      remark = threadEdge(backward);
    }
    if (edge == null
        || (backward ? edge.time() > position.time() : edge.time() < position.time())) {
      edge = position;
    }
    StopReply found = search(position, resume, resume::runs, edge.time());
    if (found != null) {
      return found;
    }
    ProcessImage next = backward ? null : schedule.successor(image);
    if (next != null
        && (!resume.isLocked()
            || resume.only().stream().anyMatch(t -> schedule.endsByExecOf(image, t)))) {
      unseenSince = null;
      return StopReply.trap(schedule.first(next), StopReply.EXEC);
    }
    return StopReply.edge(edge.time() == position.time() ? position : edge, resume, remark);
  }

  private StopReply step(Resume resume) {
    StopReply signal = unseenSignal(position);
    if (signal != null) {
      return signal;
    }
    Position goal = stepper.withinRange(position, resume::inRange);
    if (goal == null) {
      return run(resume);
    }
    StopReply found = search(position, resume, resume::runs, goal.time());
    return found == null || found.position().equals(goal.withSignalSeen())
        ? StopReply.trap(goal, "")
        : found;
  }

  private StopReply stepBack(Resume resume) {
    ProcessImage image = position.image();
    Position goal = schedule.pause(image, tid -> tid == resume.stepping(), position.time(), true);
    if (goal == null) {
      boolean first = position.time() <= schedule.first(image).time();
      return StopReply.edge(position, resume, first ? places.edge(image, true) : threadEdge(true));
    }
    StopReply found = search(position, resume, resume::runs, goal.time());
    return found != null ? found : StopReply.trap(goal, "");
  }

  /**
   * A stepping thread reports even the signals that gdb passes, so that it can skip the handler.
   */
  private @Nullable StopReply unseenSignal(Position at) {
    Change.Signal signal = at.signalSeen() ? null : schedule.signalAt(at);
    return signal == null
        ? null
        : StopReply.signal(at.withSignalSeen(), GdbSignals.of(signal.number()));
  }

  private @Nullable StopReply search(
      Position from, Resume resume, IntPredicate threads, long limit) {
    stepper
        .stopsUpTo(limit, from, resume.backward(), threads, traps)
        .forEach(stop -> pending.add(traps.replyTo(stop)));
    return pending.poll();
  }

  private StopReply jump(Position target, Resume resume) {
    if (resume.isLoneStep() && !leftBreakpoint) {
      // gdb is stepping over a breakpoint, and would fail an assertion at another thread's stop.
      leftBreakpoint = true;
      return StopReply.trap(
          schedule.at(position.image(), position.time(), resume.stepping()), StopReply.NOWHERE);
    }
    destination = null;
    unseenSince = null;
    pending.clear();
    arrival = new StopReply(target, GdbSignals.NONE, "", places.describe(target));
    if (!target.image().equals(position.image())) {
      return StopReply.trap(target, StopReply.EXEC);
    }
    for (Watchpoint watch : traps.watchpoints()) {
      if (isWritten(watch, target.time())) {
        pending.add(traps.replyTo(new Stop.AtWatchpoint(target, watch, watch.address())));
      }
    }
    return StopReply.librariesChanged(target);
  }

  /** gdb compares with the value that it last saw, so it must look again. */
  private boolean isWritten(Watchpoint watch, long time) {
    long low = Math.min(time, position.time());
    long high = Math.max(time, position.time());
    return watch.writes()
        && program
            .recording()
            .memory()
            .writes(position.image().space(), watch.address(), watch.size(), low, high)
            .findAny()
            .isPresent();
  }

  private static String threadEdge(boolean backward) {
    return backward ? "This thread starts here." : "This thread ends here.";
  }
}
