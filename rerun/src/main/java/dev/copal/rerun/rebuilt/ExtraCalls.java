package dev.copal.rerun.rebuilt;

import dev.copal.base.ByteString;
import dev.copal.base.linux.Errno;
import dev.copal.base.linux.Signals;
import dev.copal.base.syscalls.Syscall;
import dev.copal.dbt.Director.Verdict;
import dev.copal.dbt.linux.SignalInfo;
import dev.copal.index.Recording;
import dev.copal.index.lookup.SystemCall;
import dev.copal.index.lookup.ThreadLife;
import dev.copal.program.Program;
import dev.copal.program.io.DescriptorLife;
import dev.copal.rerun.Request;
import dev.copal.rerun.rebuilt.ReplayedThread.State;
import java.util.Arrays;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Says what becomes of the calls of the new run that stand for no recorded step. */
final class ExtraCalls {
  private static final Verdict WAIT = new Verdict.Wait();
  private static final int SI_TKILL = -6;

  /** A loop that waits for the clock to move would never end. */
  private static final int MOST_REPEATED_READINGS = 10_000;

  private final Program program;
  private final Script script;
  private final ThreadOrder order;
  private final Narration narration;
  private final Remarks remarks;
  private final Outputs outputs;
  private final Comparison comparison;
  private final Answers answers;
  private final FileMappings mappings;
  private final Recording recording;

  ExtraCalls(
      Program program,
      Script script,
      ThreadOrder order,
      Narration narration,
      Remarks remarks,
      Outputs outputs,
      Comparison comparison,
      Answers answers,
      FileMappings mappings) {
    this.program = program;
    this.script = script;
    this.order = order;
    this.narration = narration;
    this.remarks = remarks;
    this.outputs = outputs;
    this.comparison = comparison;
    this.answers = answers;
    this.mappings = mappings;
    recording = program.recording();
  }

  Verdict decide(ReplayedThread thread, Request live, CallRole role) {
    if (role != CallRole.WAITING) {
      order.countExtra(thread);
    }
    return switch (role) {
      case LOCAL -> mappings.manage(thread, live);
      case LOADING -> Loading.permit(live);
      case SIGNAL_STATE -> new Verdict.Run(live.arguments());
      case WAITING -> await(thread, live);
      case QUERY, CLOCK -> askAgain(thread, live, role);
      case OUTPUT -> {
        ByteString bytes = live.sent(Long.MAX_VALUE);
        outputs.write(
            Objects.requireNonNull(descriptorOf(thread, live.integer(0))),
            bytes,
            () -> narration.who(thread));
        yield new Verdict.Answer(bytes.isEmpty() && live.size() > 0 ? Errno.EFAULT : bytes.size());
      }
      case MATCHED -> goBeyond(thread, live);
    };
  }

  private Verdict await(ReplayedThread thread, Request live) {
    if (live.number() == Syscall.SCHED_YIELD) {
      order.paused(thread, true);
      return new Verdict.Answer(0);
    }
    boolean resumed = thread.state == State.IN_FUTEX;
    Futexes.Wait wait = resumed ? Objects.requireNonNull(thread.futex) : new Futexes.Wait(live);
    boolean over = wait.isOver(thread.guest);
    if (resumed || over) {
      ConditionWait condition = thread.condition;
      long result = resumed ? 0 : Errno.EAGAIN;
      if (!over && condition != null && condition.mayBeCutShort(thread)) {
        result = condition.cutShort(thread);
      }
      thread.state = State.RUNNING;
      thread.futex = null;
      thread.runsAt = Math.min(thread.runsAt, order.timeOf(thread));
      return new Verdict.Answer(result);
    }
    thread.state = State.IN_FUTEX;
    thread.futex = wait;
    return WAIT;
  }

  /** For a query or a clock reading that the recording does not have at this place. */
  private Verdict askAgain(ReplayedThread thread, Request live, CallRole role) {
    if (CallRole.asksAboutFile(live)) {
      return goBeyond(thread, live);
    }
    ThreadLife life = thread.script.life;
    SystemCall same = script.asking(live, life, order.timeOf(thread));
    if (same != null && comparison.matches(Request.recorded(recording, same), live)) {
      if (role == CallRole.CLOCK && ++thread.repeatedReadings > MOST_REPEATED_READINGS) {
        throw new Mismatch("keeps reading the clock, where the recording has no readings");
      } else if (role == CallRole.CLOCK) {
        remarks.once(
            role,
            () ->
                narration.who(thread)
                    + ", reads the clock more often than it did, and gets a recorded reading"
                    + " again");
      }
      return answers.answer(Request.recorded(recording, same), live, thread.guest);
    }
    return switch (live.number()) {
      case Syscall.GETPID -> new Verdict.Answer(life.pid());
      case Syscall.GETTID -> new Verdict.Answer(life.tid());
      // The recorded run printed nothing there, so the new output is buffered to suit ours.
      case Syscall.FSTAT, Syscall.NEWFSTATAT, Syscall.IOCTL -> new Verdict.Run(live.arguments());
      case Syscall.GETRANDOM -> {
        if (thread.guest.writable(live.argument(0), Long.BYTES) < Long.BYTES) {
          yield new Verdict.Answer(Errno.EFAULT);
        }
        byte[] seed =
            InitialStack.recorded(recording, script.first().life.pid(), recording.firstTime())
                .randomBytes();
        thread.guest.write(live.argument(0), Arrays.copyOf(seed, Long.BYTES));
        yield new Verdict.Answer(Long.BYTES);
      }
      default -> throw new Mismatch(Mismatch.OTHER_CALL);
    };
  }

  /** For a thread that has outlived its script, or that aborts. */
  private Verdict goBeyond(ReplayedThread thread, Request live) {
    if (aborts(thread, live)) {
      remarks.once("abort", () -> narration.who(thread) + ", aborts, which it did not do there");
      thread.guest.raise(SignalInfo.of(Signals.ABRT, SI_TKILL, new byte[0]));
      return new Verdict.Answer(0);
    } else if (!Lifetimes.exits(live.number())) {
      thread.state = State.BEYOND;
      return WAIT;
    }
    // The other threads first take the steps that they have left.
    return live.number() == Syscall.EXIT || order.admits(thread) ? exit(thread, live) : WAIT;
  }

  Verdict exit(ReplayedThread thread, Request live) {
    String now = Narration.ending(Byte.toUnsignedInt((byte) live.argument(0)), 0);
    String then = narration.endOf(thread.script.life);
    if (live.number() == Syscall.EXIT_GROUP
        && thread.pid() != script.first().life.pid()
        && !now.equals(then)) {
      remarks.once(
          thread,
          () ->
              "%s %s, but its parent is told that it %s, as recorded"
                  .formatted(narration.nameOf(thread), now, then));
    }
    return new Verdict.Run(live.arguments());
  }

  /** Whether a thread sends itself SIGABRT, as when an added assertion fails. */
  static boolean aborts(ReplayedThread thread, Request live) {
    int tid = thread.script.life.tid();
    return (live.number() == Syscall.TGKILL
            && live.integer(1) == tid
            && live.integer(2) == Signals.ABRT)
        || (live.number() == Syscall.TKILL
            && live.integer(0) == tid
            && live.integer(1) == Signals.ABRT);
  }

  @Nullable DescriptorLife descriptorOf(ReplayedThread thread, int number) {
    return program.descriptors().at(thread.pid(), number, order.timeOf(thread));
  }
}
