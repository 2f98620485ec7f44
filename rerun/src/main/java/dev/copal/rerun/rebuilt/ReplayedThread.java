package dev.copal.rerun.rebuilt;

import dev.copal.dbt.DirectedThread;
import dev.copal.index.lookup.SystemCall;
import dev.copal.rerun.Request;
import java.util.Objects;
import java.util.function.LongUnaryOperator;
import org.jspecify.annotations.Nullable;

/** A thread of the new run, and where it is in the script of its recorded counterpart. */
final class ReplayedThread {
  /** What it is doing. */
  enum State {
    /** It goes on to its next step whenever it is given a turn. */
    RUNNING,
    /** It is held at its next step until that is due. */
    AT_STEP,
    /** It waits for another thread to wake it. */
    IN_FUTEX,
    /** It is held at a call that the recording has no answer to, as its counterpart ended first. */
    BEYOND
  }

  final DirectedThread guest;
  ThreadScript script;
  State state = State.RUNNING;

  /** The recorded time at which its counterpart ran the code that it is to run next. */
  long runsAt;

  /** The recorded time of its start or its latest step. */
  long position;

  /** Whether the step at which it was held is now due. */
  boolean admitted;

  /** How many turns it has had beyond the recorded ones, since any thread last took a step. */
  int overrun;

  /** How many calls it has made that are no steps, since its last step or pause. */
  int extraCalls;

  /** How many of those, since its last step, have read the clock. */
  int repeatedReadings;

  /** The lock that it has been let go for and has yet to get, or 0. */
  long acquiring;

  /** Its latest call of a lock function. */
  LockMatching.@Nullable Entry lockCall;

  /** Its latest wait for a condition, which may be over. */
  @Nullable ConditionWait condition;

  Futexes.@Nullable Wait futex;

  /** Its latest call, unless it has since come to a lock function. */
  @Nullable Request request;

  /** The recorded step that its latest call was compared with. */
  @Nullable Step compared;

  /** Finishes the call that is running, and gives the result that the thread sees. */
  LongUnaryOperator onReturn = LongUnaryOperator.identity();

  /** The recorded call that its clone or exec follows. */
  @Nullable SystemCall following;

  ReplayedThread(DirectedThread guest, ThreadScript script) {
    this.guest = guest;
    this.script = script;
    position = script.life.startTime();
    runsAt = script.runsAfter(position);
  }

  /** The id that its process had in the recording. */
  int pid() {
    return script.life.pid();
  }

  /** Whether a turn would get it further without its taking a step out of order. */
  boolean canRun() {
    return state == State.RUNNING
        || (state == State.IN_FUTEX && Objects.requireNonNull(futex).isOver(guest));
  }
}
