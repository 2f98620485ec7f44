package dev.copal.rerun.follow;

import dev.copal.base.Cancellation;
import dev.copal.base.linux.Signals;
import dev.copal.dbt.Halt;
import dev.copal.dbt.Sandbox;
import dev.copal.index.verify.UnseenChanges;
import dev.copal.rerun.Departure;
import dev.copal.rerun.Request;
import dev.copal.trace.model.Change;
import dev.copal.trace.model.Event;
import dev.copal.trace.model.GuestThread;
import dev.copal.trace.model.RawSegment;
import dev.copal.trace.model.Register;
import dev.copal.trace.model.Timed;
import dev.copal.trace.store.Trace;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Takes a sandbox through the events of a recording. It checks each thread against all that the
 * recording has of it, and throws a {@link Departure} at the first difference.
 */
public final class Follower {
  /** Hears of the system calls and the steps of the kernel, before the sandbox has taken them. */
  public interface Listener {
    void see(Timed change);
  }

  private static final byte[] SYSCALL = {0x0f, 0x05};

  private final Sandbox sandbox;
  private final Cues cues;
  private final Listener listener;
  private Deque<Timed> unseen = new ArrayDeque<>();
  private @Nullable RerunLog log;
  private GuestThread thread = new GuestThread(0, 0, 0);
  private long time;

  /** The latest time up to which a check has shown the run to be the recorded one. */
  private long checkedTime;

  /** How many instructions of the latest {@link Event.Ran} have yet to run. */
  private long owed;

  /** The latest time at which code was fetched from a mapping that is not executable. */
  private long unfetchable = -1;

  /** What an earlier event has said of the next instruction. */
  private @Nullable Event announced;

  /** For cues that start where a trace does. It gives an empty sandbox the trace's opening. */
  public static Follower fromStart(Trace trace, Sandbox sandbox, Cues cues, Listener listener) {
    for (Timed timed : trace.opening().state()) {
      sandbox.apply(timed.thread(), List.of(timed.change()));
      sandbox.jump(timed.thread(), timed.pc());
    }
    return new Follower(sandbox, cues, trace.startTime(), listener);
  }

  /** The sandbox must be as the run was at a time, with which the cues start. */
  public Follower(Sandbox sandbox, Cues cues, long time, Listener listener) {
    this.sandbox = sandbox;
    this.cues = cues;
    this.time = time;
    this.listener = listener;
    checkedTime = time;
  }

  public long time() {
    return time;
  }

  /** How many of the instructions that the cues have announced have not run. */
  public long owed() {
    return owed;
  }

  /** Has it make these writes at their times, without logging them: see {@link UnseenChanges}. */
  public void mend(Deque<Timed> writes) {
    unseen = writes;
  }

  /** Makes those of them that come before a time. */
  public void mendBefore(long end) {
    while (!unseen.isEmpty() && unseen.element().time() < end) {
      Timed write = unseen.remove();
      if (sandbox.knows(write.thread())) {
        sandbox.apply(write.thread(), List.of(write.change()));
      }
    }
  }

  public void logTo(@Nullable RerunLog other) {
    log = other;
    sandbox.setLogging(other != null);
  }

  /** Goes on to just before a tick, or as far as the cues go. */
  public void advanceTo(long endTime, Runnable afterEachRun) {
    while (log == null || !log.isClosed()) {
      Cancellation.check();
      Event event = owed > 0 ? null : cues.peek();
      if (owed > 0 && time < endTime) {
        mendBefore(time + 1);
        long until = unseen.isEmpty() ? endTime : Math.min(endTime, unseen.element().time());
        run(Math.min(owed, until - time));
        afterEachRun.run();
      } else if (event != null && (time < endTime || isAboutThePast(event))) {
        follow(event);
        cues.skip();
      } else {
        return;
      }
    }
  }

  /** Goes on without a log until what has run so far has been checked, if the cues allow that. */
  public void confirm() {
    logTo(null);
    long reached = time;
    while (checkedTime < reached && (owed > 0 || cues.peek() != null)) {
      advanceTo(time + Math.max(1, owed), () -> {});
      if (owed == 0 && cues.peek() instanceof Event.Remark remark) {
        follow(remark);
        cues.skip();
      }
    }
  }

  private static boolean isAboutThePast(Event event) {
    return switch (event) {
      case Event.Switch _, Event.Pause _, Event.Checkpoint _, Event.At _, Event.Digest _ -> true;
      default -> false;
    };
  }

  private void follow(Event event) {
    switch (event) {
      case Event.Switch(GuestThread next) -> thread = next;
      case Event.Pause _ -> {}
      case Event.At(long pc) -> sandbox.jump(thread, pc);
      case Event.Checkpoint(long[] registers) -> checkpoint(registers);
      case Event.Digest digest -> {
        require(
            digest.equals(Event.Digest.of(sandbox.pc(thread), sandbox.general(thread))),
            "its registers are not the recorded ones");
        checkedTime = time;
      }
      case Event.Remark remark -> remark(remark);
      case Event.KernelStep step -> step(step);
      case Event.Unfinished _, Event.Saved _ -> announced = event;
      case Event.Ran(long instructions) -> {
        owed = instructions;
        sandbox.feed(cues.inputs());
      }
    }
  }

  /** Departs unless a thread has these registers. */
  public void require(long[] recorded, GuestThread owner) {
    int slot = Arrays.mismatch(recorded, sandbox.registers(owner));
    if (slot >= 0) {
      throw departure("its " + Register.at(slot).name() + " is not the recorded one");
    }
  }

  private void checkpoint(long[] recorded) {
    if (sandbox.knows(thread)) {
      require(recorded, thread);
    } else {
      sandbox.apply(thread, List.of(new Change.RegistersSet(recorded, true)));
    }
    if (log != null) {
      log.checkpoint(thread);
    }
  }

  private void remark(Event.Remark remark) {
    if (remark.change() instanceof Change.SyscallEntry entry) {
      long[] registers = sandbox.general(thread);
      require(
          sandbox.pc(thread) == remark.pc()
              && (int) registers[Register.RAX] == (int) entry.number(),
          "it is not at the recorded call of " + entry.name());
      // A call by int 0x80 has its arguments in other registers.
      require(
          Arrays.equals(Request.argumentsIn(registers), entry.arguments())
              || !Arrays.equals(sandbox.read(thread.space(), remark.pc(), SYSCALL.length), SYSCALL),
          "it calls " + entry.name() + " with other arguments");
      listener.see(new Timed(time, thread, remark.pc(), entry));
      if (log != null) {
        log.cutIfFull();
        log.forRun(thread);
      }
      announced = remark;
    }
    if (log != null) {
      log.remark(thread, remark.pc(), remark.change());
    }
  }

  private void step(Event.KernelStep step) {
    for (Change change : step.changes()) {
      listener.see(new Timed(time, thread, step.pc(), change));
    }
    if (log != null) {
      log.cutIfFull();
    }
    sandbox.apply(thread, step.changes());
    if (log != null) {
      log.step(thread, step);
    }
    time++;
  }

  private void run(long most) {
    require(sandbox.knows(thread), "it has no registers");
    if (log != null && announced == null) {
      log.cutIfFull();
    }
    RawSegment into = log == null ? null : log.forRun(thread);
    long before = sandbox.instructions();
    Event special = announced;
    announced = null;
    Halt halt = null;
    if (special instanceof Event.Unfinished part) {
      require(sandbox.runUnfinished(thread, part, into), "an instruction does more or less");
    } else if (special != null) {
      var writes =
          special instanceof Event.Saved saved ? saved.writes() : List.<Change.MemoryWrite>of();
      require(sandbox.pass(thread, writes, into), "it is at another instruction");
    } else {
      halt = sandbox.run(thread, most, Set.of(), into);
    }
    long ran = sandbox.instructions() - before;
    time += ran;
    owed -= ran;
    if (halt != null && ran < most) {
      goOnFrom(halt, into);
    }
  }

  /** For a thread that has halted where it did not in the recording, as far as the cues tell. */
  private void goOnFrom(Halt halt, @Nullable RawSegment into) {
    switch (halt) {
      case Halt.Paused _, Halt.AtBreakpoint _ -> {}
      // Syscall user dispatch turns a call away after its instruction, which is then all there is.
      case Halt.AtSyscall _ when owed == 1 && sandbox.pass(thread, List.of(), into) -> {
        time++;
        owed--;
      }
      case Halt.AtSyscall _ -> throw departure("it makes a system call that it did not");
      case Halt.NeedsInput _ -> throw departure("it reads the clock or asks the CPU, and did not");
      case Halt.Unsupported(String why) -> throw departure(why);
      case Halt.Fault fault
          when fault.signal() == Signals.SEGV
              && fault.address() == sandbox.pc(thread)
              && unfetchable != time
              && sandbox.allowFetching(thread) ->
          unfetchable = time;
      case Halt.Fault fault ->
          throw departure(
              "it gets %s at 0x%x, and did not"
                  .formatted(Signals.name(fault.signal()), sandbox.pc(thread)));
    }
  }

  private void require(boolean asRecorded, String otherwise) {
    if (!asRecorded) {
      throw departure(otherwise);
    }
  }

  private Departure departure(String what) {
    return new Departure(
        "running again departs from the recording between times %d and %d, in thread %d: %s%s"
            .formatted(
                checkedTime,
                time,
                thread.tid(),
                what,
                sandbox.otherCpu().map(cpus -> "; " + cpus).orElse("")));
  }
}
