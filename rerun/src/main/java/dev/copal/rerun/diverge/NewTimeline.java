package dev.copal.rerun.diverge;

import dev.copal.base.linux.Signals;
import dev.copal.base.syscalls.Syscall;
import dev.copal.dbt.Halt;
import dev.copal.dbt.Sandbox;
import dev.copal.index.Recording;
import dev.copal.index.lookup.ProcessImage;
import dev.copal.index.lookup.SystemCall;
import dev.copal.index.lookup.ThreadLife;
import dev.copal.index.lookup.ThreadState;
import dev.copal.program.Program;
import dev.copal.rerun.follow.Cues;
import dev.copal.rerun.follow.Follower;
import dev.copal.trace.model.Change;
import dev.copal.trace.model.Event;
import dev.copal.trace.model.GuestThread;
import dev.copal.trace.model.Mapping;
import dev.copal.trace.model.Register;
import dev.copal.trace.model.Timed;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Runs what follows a change. The recording is its script: threads take the same turns, and a call
 * that is like the recorded one gets what that got. Between two of those a thread runs as many
 * instructions as it needs. Calls that the {@link Improviser} knows may come and go.
 */
final class NewTimeline {
  private static final int SI_TKILL = -6;
  private static final int SEGV_ACCERR = 2;

  /** Of a signal's frame: the part up to the saved flags and segment registers. */
  private static final int SAVED_CONTEXT_BYTES = 192;

  private final Recording recording;
  private final Sandbox sandbox;
  private final FreeRunning running;
  private final RecordedInputs inputs;
  private final Requests requests;
  private final Consumer<Change> stored;
  private final long patience;

  /** The threads that have halted before the script has come to their next call or fault. */
  private final Map<GuestThread, Halt> halted = new HashMap<>();

  /**
   * The instructions that each thread ran in the recording since its latest call, and has not now.
   */
  private final Map<GuestThread, Long> unspent = new HashMap<>();

  /** When each thread last had a fault in the recording. */
  private final Map<GuestThread, Long> lastFaults = new HashMap<>();

  /** The threads whose recorded call was not made, so that its steps are left out too. */
  private final Set<GuestThread> skipping = new HashSet<>();

  /** The spaces whose anonymous memory is no longer laid out as it was recorded. */
  private final Set<Integer> improvisedSpaces = new HashSet<>();

  private GuestThread thread;

  /** How far the script has got. */
  private long time;

  /** The time of the latest recorded call, whose instruction is not one to run. */
  private long callTime = -1;

  private Change.@Nullable ProcessExit lastExit;
  private @Nullable Ending ending;

  /**
   * @param stored hears of the recorded changes that the new trace gets
   * @param patience the most instructions that a thread may run to get to its next call
   */
  NewTimeline(
      Program program,
      Sandbox sandbox,
      FreeRunning running,
      RecordedInputs inputs,
      Consumer<Change> stored,
      long patience,
      GuestThread thread,
      long time) {
    this.sandbox = sandbox;
    this.running = running;
    this.inputs = inputs;
    this.stored = stored;
    this.patience = patience;
    this.thread = thread;
    this.time = time;
    recording = program.recording();
    requests = new Requests(program, running);
    for (Timed timed : recording.trace().history()) {
      if (timed.change() instanceof Change.Signal signal && signal.fault()) {
        lastFaults.put(timed.thread(), timed.time());
      }
    }
  }

  /** The time of the recording that it has come to. */
  long time() {
    return time;
  }

  /** Goes on from where a follower of these cues has got to. */
  Ending run(Cues cues, Follower follower, Runnable progress) {
    turn(follower.owed(), follower);
    for (Event event = cues.peek(); event != null && ending == null; event = cues.peek()) {
      cues.skip();
      switch (event) {
        case Event.Switch(GuestThread next) -> thread = next;
        case Event.Ran(long instructions) -> turn(instructions, follower);
        case Event.Remark(long _, Change.SyscallEntry _) -> meetCall();
        case Event.KernelStep step -> {
          follow(step);
          time++;
        }
        default -> {}
      }
      progress.run();
    }
    if (ending == null && !halted.isEmpty()) {
      thread = halted.keySet().iterator().next();
      runAlone("the recording has ended");
    }
    return ending != null ? ending : ended();
  }

  private Ending ended() {
    return sandbox.threads().isEmpty() && lastExit != null
        ? new Ending.Finished(lastExit)
        : new Ending.OutOfRecording();
  }

  private void turn(long instructions, Follower follower) {
    long most = instructions - (callTime == time ? 1 : 0);
    time += instructions;
    follower.mendBefore(time);
    if (most > 0 && sandbox.knows(thread)) {
      unspent.merge(thread, most, Long::sum);
      if (!halted.containsKey(thread)) {
        spend();
      }
    }
  }

  /** Runs the thread for the instructions that it has been given. */
  private void spend() {
    long end = sandbox.instructions() + unspent.getOrDefault(thread, 0L);
    Halt halt = running.run(thread, end - sandbox.instructions(), Set.of(), time);
    unspent.put(thread, end - sandbox.instructions());
    if (halt instanceof Halt.Fault && lastFaults.getOrDefault(thread, -1L) < time) {
      improvise(halt, "");
    } else if (!(halt instanceof Halt.Paused)) {
      halted.put(thread, halt);
    }
  }

  /** Before its end, a thread makes the calls that it got to earlier. */
  private void catchUp(String recorded) {
    while (ending == null && halted.containsKey(thread)) {
      improvise(nextHalt(), "the recording has " + recorded + " next");
      if (ending == null) {
        spend();
      }
    }
  }

  private Halt nextHalt() {
    Halt halt = halted.remove(thread);
    return halt != null ? halt : running.run(thread, patience, Set.of(), time + 1);
  }

  /** Runs the thread to the call that it made next in the recording. */
  private void meetCall() {
    SystemCall recorded = Objects.requireNonNull(recording.systemCalls().at(time));
    callTime = time;
    long limit = sandbox.instructions() + patience;
    while (ending == null) {
      Halt halt = sandbox.instructions() < limit ? nextHalt() : new Halt.Paused();
      SystemCall made =
          halt.equals(new Halt.AtSyscall(false)) ? running.callOf(thread, time) : null;
      if (made != null && canFollow(made, recorded)) {
        running.printer.print(made, recorded.exit() == null ? 0 : recorded.exit().result());
        running.enter(made);
        inputs.synchronize(thread, time);
        unspent.remove(thread);
        return;
      } else if (made != null && replaces(made, recorded)) {
        skipping.add(thread);
        unspent.remove(thread);
        improvise(halt, "");
        return;
      } else if (requests.canBeLeftOut(recorded)
          && (made == null
              || !running.improviser.lets(made)
              || requests.comesLater(made, recorded))) {
        skipping.add(thread);
        halted.put(thread, halt);
        noteImprovised(recorded);
        return;
      }
      improvise(halt, "the recording has " + requests.textOf(recorded) + " next");
    }
  }

  private boolean canFollow(SystemCall made, SystemCall recorded) {
    return !(Improviser.managesMemory(made.entry()) && improvisedSpaces.contains(thread.space()))
        && requests.areAlike(made, recorded);
  }

  /** Whether a call takes the recorded one's turn, as one that prints another text does. */
  private boolean replaces(SystemCall made, SystemCall recorded) {
    return requests.canBeLeftOut(recorded)
        && running.improviser.lets(made)
        && (requests.prints(made)
            ? requests.prints(recorded)
            : made.entry().number() == recorded.entry().number()
                && !requests.comesLater(made, recorded));
  }

  private void noteImprovised(SystemCall call) {
    if (Improviser.managesMemory(call.entry())) {
      improvisedSpaces.add(thread.space());
    }
  }

  /** For a thread of which the recording has no more to say. */
  private void runAlone(String because) {
    long limit = sandbox.instructions() + patience;
    while (ending == null) {
      improvise(sandbox.instructions() < limit ? nextHalt() : new Halt.Paused(), because);
    }
  }

  /** Sees to a halt that the recording does not have, or ends the timeline. */
  private void improvise(Halt halt, String recorded) {
    SystemCall made = running.callOf(thread, Math.min(time, lastTimeAlive()));
    switch (halt.equals(new Halt.AtSyscall(false)) ? running.improviser.answer(made) : null) {
      case Improviser.Returns returns -> {
        running.enter(made);
        running.complete(made, returns);
        noteImprovised(made);
      }
      case Improviser.Exits(int status) -> {
        running.enter(made);
        endProcess(made.pc(), new Change.ProcessExit(status, 0));
      }
      case Improviser.Raises(int signal) when isFatal(signal) -> {
        running.enter(made);
        running.complete(made, new Improviser.Returns(0, List.of()));
        kill(new Change.Signal(signal, Signals.name(signal), SI_TKILL, false, 0, 0));
      }
      case null, default -> {
        if (halt instanceof Halt.Fault fault
            && isFatal(fault.signal())
            && !running.isOurs(thread, fault)
            && (fault.signal() != Signals.ILL || sandbox.otherCpu().isEmpty())) {
          kill(
              new Change.Signal(
                  fault.signal(),
                  Signals.name(fault.signal()),
                  fault.code(),
                  true,
                  fault.address(),
                  0));
        } else {
          String more =
              halt instanceof Halt.AtSyscall
                  ? ", and " + recorded
                  : halt instanceof Halt.Fault ? ", which the program may have a handler for" : "";
          stop(running.explain(thread, halt, made.time()) + more);
        }
      }
    }
  }

  private long lastTimeAlive() {
    ThreadLife life = recording.processes().thread(thread.tid(), time);
    return life == null ? time : life.endTime() - 1;
  }

  /** Whether a signal is sure to end the process: nothing in the run has changed its action. */
  private boolean isFatal(int signal) {
    return (signal == Signals.ABRT || (Signals.FAULTS & Signals.bit(signal)) != 0)
        && !recording.trace().startsLate()
        && recording.trace().segments().stream()
            .flatMap(segment -> recording.systemCalls().enteredIn(segment.number()).stream())
            .noneMatch(
                call ->
                    call.time() < time
                        && call.entry().number() == Syscall.RT_SIGACTION
                        && (int) call.entry().arguments()[0] == signal
                        && call.entry().arguments()[1] != 0);
  }

  private void kill(Change.Signal signal) {
    long pc = sandbox.pc(thread);
    running.step(thread, new Event.KernelStep(pc, List.of(signal)));
    endProcess(pc, new Change.ProcessExit(0, signal.number()));
  }

  private void endProcess(long pc, Change.ProcessExit exit) {
    for (GuestThread other : sandbox.threads()) {
      if (other.pid() == thread.pid() && !other.equals(thread)) {
        running.step(
            other, new Event.KernelStep(sandbox.pc(other), List.of(new Change.ThreadExit())));
      }
    }
    running.step(thread, new Event.KernelStep(pc, List.of(new Change.ThreadExit(), exit)));
    if (sandbox.threads().isEmpty()) {
      ending = new Ending.Finished(exit);
    } else {
      stop(
          (exit.signal() != 0
                  ? "it is killed by " + Signals.name(exit.signal())
                  : "it exits with status " + exit.exitCode())
              + ", and the recording does not show what the other processes would make of that");
    }
  }

  private void follow(Event.KernelStep step) {
    List<Change> changes = new ArrayList<>(step.changes());
    changes.removeIf(Change.SwitchedOut.class::isInstance);
    if (skipping.contains(thread)
        && !has(step, Change.Signal.class)
        && !has(step, Change.ThreadExit.class)) {
      if (has(step, Change.SyscallReturn.class)) {
        skipping.remove(thread);
      }
      return;
    } else if (changes.isEmpty()) {
      return;
    }
    for (int i = 0; i < changes.size() && ending == null; i++) {
      switch (changes.get(i)) {
        case Change.Signal signal -> meetSignal(signal, step.pc());
        case Change.Mapped(Mapping mapping) -> checkRoom(mapping);
        case Change.RegistersSet set -> changes.set(i, carriedOver(step, set));
        case Change.ThreadExit _ -> catchUp("its end");
        case Change.ProcessExit exit -> lastExit = exit;
        default -> {}
      }
    }
    if (ending != null) {
      return;
    }
    changes.forEach(stored);
    running.step(thread, new Event.KernelStep(step.pc(), changes));
    if (has(step, Change.RegistersSet.class) && !has(step, Change.ThreadExit.class)) {
      ThreadState after = recording.registers().of(thread.tid(), time + 1);
      sandbox.jump(thread, after == null ? step.pc() : after.rip());
    }
  }

  /** A handler's frame has the recorded registers, so it fits only a thread that has those too. */
  private void meetSignal(Change.Signal signal, long pc) {
    ThreadState recorded = recording.registers().of(thread.tid(), time);
    if (!signal.fault() && kills(signal)) {
      catchUp(signal.name());
    } else if (signal.fault()
        && !(isKernelsFault(signal) && sandbox.pc(thread) == pc && hasRegisters(recorded))) {
      Halt halt = nextHalt();
      if (!(halt instanceof Halt.Fault fault)
          || fault.signal() != signal.number()
          || fault.address() != signal.address()
          || sandbox.pc(thread) != pc) {
        halted.put(thread, halt);
        runAlone("the recording has " + signal.name() + " instead");
        return;
      }
    }
    if (ending == null
        && signal.handler() != 0
        && (skipping.contains(thread) || !hasRegisters(recorded))) {
      stop(
          "the recording has a handler for %s run here, on other registers than it has now"
              .formatted(signal.name()));
    }
    halted.remove(thread);
  }

  private boolean kills(Change.Signal signal) {
    ProcessImage image = recording.processes().at(thread.pid(), time);
    return signal.handler() == 0 && image != null && image.signal().orElse(0) == signal.number();
  }

  private boolean hasRegisters(@Nullable ThreadState recorded) {
    return recorded != null && Arrays.equals(recorded.slots(), sandbox.registers(thread));
  }

  /** One that a sandbox cannot raise: at the end of a file, a guard region or a protection key. */
  private boolean isKernelsFault(Change.Signal signal) {
    return sandbox.mappings(thread.space()).at(signal.address()) != null
        && (signal.number() == Signals.BUS
            || (signal.number() == Signals.SEGV && signal.code() != SEGV_ACCERR));
  }

  private void checkRoom(Mapping mapping) {
    SystemCall call = recording.systemCalls().at(time);
    if (call != null
        && improvisedSpaces.contains(thread.space())
        && mapping.start() != call.entry().arguments()[0]
        && !sandbox.mappings(thread.space()).within(mapping.start(), mapping.end()).isEmpty()) {
      stop("the recording maps memory at 0x%x, which is now in use".formatted(mapping.start()));
    }
  }

  /** The registers that a step gives a thread, where those come from the new timeline's. */
  private Change.RegistersSet carriedOver(Event.KernelStep step, Change.RegistersSet recorded) {
    for (Change change : step.changes()) {
      if (change instanceof Change.ThreadStart(GuestThread parent)) {
        long[] slots = sandbox.registers(parent);
        ThreadState parentThen =
            Objects.requireNonNull(recording.registers().of(parent.tid(), time));
        for (int slot : new int[] {Register.RAX, Register.RSP, Register.FS_BASE}) {
          long given = recorded.registers()[slot];
          slots[slot] = given == parentThen.slots()[slot] ? slots[slot] : given;
        }
        return new Change.RegistersSet(slots, true);
      } else if (change instanceof Change.SyscallReturn
          && !recorded.fresh()
          && !hasRecordedFrame()) {
        stop("it returns from a handler whose frame has changed");
      }
    }
    return recorded;
  }

  private boolean hasRecordedFrame() {
    long frame = sandbox.general(thread)[Register.RSP];
    return Arrays.equals(
        sandbox.read(thread.space(), frame, SAVED_CONTEXT_BYTES),
        recording.memory().read(thread.space(), frame, SAVED_CONTEXT_BYTES, time).bytes());
  }

  private static boolean has(Event.KernelStep step, Class<? extends Change> kind) {
    return step.changes().stream().anyMatch(kind::isInstance);
  }

  private void stop(String why) {
    ending = new Ending.Stopped(thread, why);
  }
}
