package dev.copal.rerun.rebuilt;

import dev.copal.base.linux.Signals;
import dev.copal.base.syscalls.Syscall;
import dev.copal.dbt.DirectedThread;
import dev.copal.dbt.Director;
import dev.copal.dbt.Recorder;
import dev.copal.dbt.linux.SignalInfo;
import dev.copal.index.Recording;
import dev.copal.index.lookup.ThreadState;
import dev.copal.index.verify.Verdict;
import dev.copal.program.Program;
import dev.copal.rerun.Request;
import dev.copal.rerun.rebuilt.ReplayedThread.State;
import dev.copal.trace.model.Change;
import dev.copal.trace.model.Mapping;
import dev.copal.trace.model.Register;
import dev.copal.trace.model.Timed;
import dev.copal.x86.HardwareReading;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.LongUnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Directs the new run by the {@link Script}. It holds each thread at its next step until the {@link
 * ThreadOrder} has come to that, and then has {@link CallMatching} answer it.
 */
final class Replayer implements Director {
  /** A lock's futex is somewhere in it, and the largest has this size. */
  private static final int LOCK_BYTES = 56;

  private final Recording recording;
  private final Script script;
  private final Remarks remarks;
  private final LoadedFiles files;
  private final Narration narration;
  private final ThreadOrder order;
  private final CallMatching calls;
  private final LockMatching locks;
  private final HardwareValues hardware;
  private final Map<DirectedThread, ReplayedThread> threads = new LinkedHashMap<>();
  private List<String> departure = List.of();

  Replayer(Program program, Script script, RebuiltReplay.Listener listener, Remarks remarks) {
    this.script = script;
    this.remarks = remarks;
    recording = program.recording();
    files = new LoadedFiles(program.symbols(), script.locks);
    narration = new Narration(program, files, script.first().life);
    hardware = new HardwareValues(recording, script);
    order = new ThreadOrder(threads.values(), recording.endTime());
    calls =
        new CallMatching(
            program,
            script,
            order,
            files,
            narration,
            remarks,
            new Outputs(recording, script, listener, remarks));
    locks = new LockMatching(order, files, narration, remarks, calls);
  }

  /** Why the run was stopped, in lines. Empty if it was not. */
  List<String> departure() {
    return departure;
  }

  /** Once the first process has ended by itself. */
  void conclude(Recorder.Outcome outcome) {
    calls.outputs.tellWhatIsMissing();
    String now = Narration.ending(outcome.exitCode(), outcome.signal());
    String then = narration.endOf(script.first().life);
    ThreadScript unfinished =
        outcome.signal() == 0 ? null : script.unfinishedIn(script.first().life.pid());
    if (unfinished != null) {
      Step step = Objects.requireNonNull(unfinished.first(Step.Weight.REQUIRED));
      remarks.once(
          "end",
          () ->
              "the program %s before it came to %s"
                  .formatted(now, narration.describe(step, unfinished.life)));
    } else if (!now.equals(then)) {
      remarks.once("end", () -> "the program %s; in the recording it %s".formatted(now, then));
    } else if (outcome.signal() != 0) {
      remarks.once("end", () -> "the program %s, as in the recording".formatted(now));
    }
  }

  @Override
  public void loaded(int object, String name, Path readable) {
    files.add(object, name, readable);
  }

  @Override
  public boolean stopsAt(int object, long offset) {
    return files.lockFunctionAt(object, offset) != null;
  }

  @Override
  public boolean stopsAfter(HardwareReading reading, int object, long nextPc) {
    hardware.add(reading, object, nextPc);
    return HardwareValues.countIn(files.moduleOf(object));
  }

  @Override
  public void started(DirectedThread child, DirectedThread parent) {
    locks.started(child, parent);
    threads.put(child, calls.started(child, of(parent)));
  }

  @Override
  public void executed(DirectedThread guest) {
    ReplayedThread thread =
        threads.computeIfAbsent(guest, _ -> new ReplayedThread(guest, script.first()));
    long time = thread.following == null ? 0 : thread.following.endTime();
    // An exec gives any thread its process's id.
    thread.script = script.of(thread.pid(), time);
    thread.runsAt = thread.script.runsAfter(time);
    thread.onReturn = LongUnaryOperator.identity();
    InitialStack.recorded(recording, thread.pid(), time + 1).imposeOn(guest);
  }

  @Override
  public Verdict call(DirectedThread guest, Change.SyscallEntry entry) {
    ReplayedThread thread = of(guest);
    Request live = Request.live(guest, entry);
    thread.request = live;
    thread.onReturn = LongUnaryOperator.identity();
    boolean waits = live.number() == Syscall.FUTEX && Futexes.waits(live);
    if (!waits || Long.compareUnsigned(live.argument(0) - thread.acquiring, LOCK_BYTES) >= 0) {
      thread.acquiring = 0;
    }
    try {
      if (live.number() == Syscall.FUTEX && !waits) {
        return Futexes.wake(live, threads.values());
      }
      return calls.decide(thread, live);
    } catch (Mismatch why) {
      depart(thread, why);
      return new Verdict.Wait();
    }
  }

  @Override
  public long returned(DirectedThread guest, long result) {
    try {
      return of(guest).onReturn.applyAsLong(result);
    } catch (Mismatch why) {
      depart(of(guest), why);
      return result;
    }
  }

  @Override
  public void paused(DirectedThread guest) {
    ReplayedThread thread = of(guest);
    Mapping code = guest.mappings().at(guest.pc());
    String function =
        code == null ? null : files.lockFunctionAt(code.object(), code.offsetOf(guest.pc()));
    HardwareReading reading =
        code == null || !HardwareValues.countIn(code.name())
            ? null
            : hardware.before(code.object(), guest.pc());
    thread.request = null;
    thread.compared = null;
    if (function != null) {
      locks.entered(thread, function);
    } else if (thread.condition != null && thread.condition.returns(guest)) {
      thread.condition = null;
      thread.acquiring = 0;
    } else if (reading != null) {
      order.countExtra(thread);
      if (!hardware.replace(thread, reading)) {
        remarks.once(
            reading.random(),
            () ->
                "%s, reads %s more often than it did, and gets new values"
                    .formatted(
                        narration.who(thread),
                        reading.random() ? "the CPU's random numbers" : "the time stamp counter"));
      }
    } else {
      order.paused(thread, false);
    }
  }

  @Override
  public void ended(DirectedThread guest, int signal) {
    ReplayedThread thread = Objects.requireNonNull(threads.remove(guest));
    boolean isChild = thread.pid() != script.first().life.pid();
    if (departure.isEmpty()
        && isChild
        && signal != 0
        && !Narration.ending(0, signal).equals(narration.endOf(thread.script.life))) {
      // Its parent would be told that all went as recorded.
      departure =
          List.of(
              "%s %s; in the recording it %s"
                  .formatted(
                      narration.nameOf(thread),
                      Narration.ending(0, signal),
                      narration.endOf(thread.script.life)));
    }
  }

  @Override
  public @Nullable DirectedThread next() {
    if (!departure.isEmpty()) {
      return null;
    }
    threads.values().stream().filter(order::isOutOfPatience).forEach(this::advanceToSignal);
    ReplayedThread thread = order.next();
    if (thread == null) {
      threads.values().forEach(this::advanceToSignal);
      thread = order.next();
    }
    if (thread == null) {
      explainStandstill();
      return null;
    } else if (order.isHeld(thread)) {
      admit(thread);
    }
    return departure.isEmpty() ? thread.guest : null;
  }

  /** A thread that waits for a signal is not going to take the steps that came before it. */
  private void advanceToSignal(ReplayedThread thread) {
    if (thread.state != State.AT_STEP
        && thread.script.first(Step.Weight.REQUIRED) instanceof Step.Signal signal) {
      calls.passOver(thread, signal);
    }
  }

  private void admit(ReplayedThread thread) {
    Step step = thread.script.next();
    ReplayedThread overtaken = step == null ? null : order.overtakenBy(thread);
    if (overtaken != null) {
      remarks.once(
          "order",
          () ->
              "the recorded order of threads cannot be kept: %s, goes on before %s"
                  .formatted(narration.who(thread), narration.who(overtaken)));
    }
    switch (step) {
      case Step.Signal signal -> deliver(thread, signal);
      case Step.Lock lock -> {
        order.take(thread);
        thread.acquiring = lock.taken() ? Objects.requireNonNull(thread.lockCall).lock() : 0;
      }
      case null, default -> thread.admitted = true;
    }
  }

  private void deliver(ReplayedThread thread, Step.Signal signal) {
    String name = Signals.name(signal.number());
    // Only a call such as sigsuspend lets in a signal that the thread blocks.
    if (signal.arrival() != Step.Arrival.AFTER_STEP
        && signal.handled()
        && thread.guest.blocks(signal.number())) {
      depart(thread, new Mismatch("blocks the %s that it got".formatted(name)));
      return;
    } else if (signal.arrival() == Step.Arrival.COMPUTING && signal.handled()) {
      remarks.once(
          name,
          () ->
              "%s came between two calls, so %s, may get it at another instruction than it did"
                  .formatted(name, narration.who(thread)));
    }
    Timed delivery = signal.delivery();
    ThreadState handler =
        signal.handled()
            ? recording.registers().of(delivery.thread().tid(), delivery.time() + 1)
            : null;
    byte[] information =
        handler == null
            ? new byte[0]
            : Request.memoryAt(recording, delivery.thread().space(), delivery.time() + 1)
                .read(handler.slots()[Register.RSI], SignalInfo.BYTES);
    order.take(thread);
    thread.acquiring = 0;
    thread.guest.raise(
        SignalInfo.of(
            signal.number(),
            signal.code(),
            calls.registrations.inSignal(thread.pid(), information)));
  }

  /** No thread can go on. The one to blame is one that wants more, or else the one that is late. */
  private void explainStandstill() {
    ReplayedThread thread =
        threads.values().stream()
            .filter(each -> each.guest.isReady())
            .min(
                Comparator.comparing((ReplayedThread each) -> each.state != State.BEYOND)
                    .thenComparingLong(ThreadOrder::stepTime))
            .orElseThrow();
    depart(
        thread,
        new Mismatch(
            thread.state == State.IN_FUTEX
                ? "waits, and no thread is left to wake it"
                : "goes on where the recording has no more"));
  }

  private void depart(ReplayedThread thread, Mismatch why) {
    Step recorded =
        thread.compared != null ? thread.compared : thread.script.first(Step.Weight.OPTIONAL);
    List<String> lines = new ArrayList<>();
    lines.add(narration.who(thread) + ", " + why.getMessage());
    if (thread.request != null) {
      lines.add("  now:      " + thread.request.text());
    }
    lines.add(
        "  recorded: "
            + (recorded != null
                ? narration.describe(recorded, thread.script.life)
                : "nothing more; its process " + narration.endOf(thread.script.life)));
    departure = lines;
  }

  private ReplayedThread of(DirectedThread guest) {
    return Objects.requireNonNull(threads.get(guest));
  }
}
