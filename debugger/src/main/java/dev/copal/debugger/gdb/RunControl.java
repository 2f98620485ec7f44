package dev.copal.debugger.gdb;

import dev.copal.debugger.gdb.Traps.Watch;
import dev.copal.debugger.gdb.protocol.GdbSignals;
import dev.copal.debugger.gdb.protocol.Refusal;
import dev.copal.debugger.gdb.protocol.Resume;
import dev.copal.index.Recording;
import dev.copal.index.lookup.ProcessImage;
import dev.copal.index.lookup.Tick;
import dev.copal.program.navigation.Position;
import dev.copal.program.navigation.Schedule;
import dev.copal.trace.model.Change;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.function.IntPredicate;
import org.jspecify.annotations.Nullable;

/** Holds a session's position, and moves it as gdb resumes the program. */
final class RunControl {
  private final Search.Context context;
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

  RunControl(Search.Context context, Places places, Position start) {
    this.context = context;
    this.places = places;
    schedule = context.schedule();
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
    if (context.interrupted().getAsBoolean()) {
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
    Position goal = position;
    do {
      Tick tick =
          schedule.tickOf(goal.image(), tid -> tid == resume.stepping(), goal.time(), false);
      goal = tick == null ? null : pauseAfter(tick, resume);
      if (goal == null) {
        return run(resume);
      }
    } while (staysInRange(goal, resume));
    StopReply found = search(position, resume, resume::runs, goal.time());
    return found == null || found.position().equals(withSignalSeen(goal))
        ? StopReply.trap(goal, "")
        : found;
  }

  /** A signal that a waiting thread gets first is a step by itself. */
  private @Nullable Position pauseAfter(Tick tick, Resume resume) {
    boolean signalFirst =
        tick.time() > position.time() && schedule.signals().containsKey(tick.time());
    long time = signalFirst ? tick.time() : schedule.lastWithin(tick.time(), resume) + 1;
    return schedule.pause(position.image(), tid -> tid == resume.stepping(), time, false);
  }

  /**
   * gdb allows a stop within the range, and asks again: that bounds the work between its checks.
   */
  private boolean staysInRange(Position goal, Resume resume) {
    var trace = context.recording().trace();
    return schedule.signalAt(goal) == null
        && resume.inRange(schedule.tick(goal.time()).pc())
        && trace.segmentAt(goal.time()) == trace.segmentAt(position.time());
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
        : StopReply.signal(withSignalSeen(at), GdbSignals.of(signal.number()));
  }

  private static Position withSignalSeen(Position at) {
    return new Position(at.image(), at.time(), at.tid(), true);
  }

  private @Nullable StopReply search(
      Position from, Resume resume, IntPredicate threads, long limit) {
    List<StopReply> stops = new Search(context, from, resume.backward(), threads).upTo(limit);
    pending.addAll(stops);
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
    for (Watch watch : context.traps().watches) {
      if (isWritten(watch, target.time())) {
        pending.add(StopReply.trap(target, watch.reason(watch.address())));
      }
    }
    return StopReply.librariesChanged(target);
  }

  /** gdb compares with the value that it last saw, so it must look again. */
  private boolean isWritten(Watch watch, long time) {
    long low = Math.min(time, position.time());
    long high = Math.max(time, position.time());
    return watch.writes()
        && context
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
