package dev.copal.dbt.run;

import dev.copal.dbt.RecordingFailure;
import dev.copal.dbt.context.RecorderContext;
import dev.copal.dbt.context.RegisterReader;
import dev.copal.dbt.context.TraceLog;
import dev.copal.dbt.guest.CodeCache;
import dev.copal.dbt.guest.SharedLog;
import dev.copal.dbt.guest.Task;
import dev.copal.dbt.kernel.QuickPermits;
import dev.copal.dbt.kernel.SignalDelivery;
import dev.copal.dbt.kernel.SignalThrottle;
import dev.copal.dbt.kernel.SyscallHandler;
import dev.copal.dbt.linux.Ptrace;
import dev.copal.dbt.linux.Registers;
import dev.copal.dbt.linux.SignalInfo;
import dev.copal.dbt.linux.Stop;
import dev.copal.dbt.memory.FullFallback;
import dev.copal.dbt.turns.Turns;
import dev.copal.instrument.CacheExit;
import dev.copal.instrument.FaultMap;
import dev.copal.instrument.Layout;
import dev.copal.instrument.Routines;
import dev.copal.trace.model.Block;
import dev.copal.trace.model.Change;
import dev.copal.trace.model.Event;
import dev.copal.trace.model.Flags;
import dev.copal.trace.model.Register;
import dev.copal.x86.Disassembler;
import dev.copal.x86.ir.Control;
import dev.copal.x86.ir.Lifted;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Runs one thread's translated code for a turn: until the log is full, or the thread makes a system
 * call or gets a signal. A turn ends between two instructions, with the guest's registers in the
 * {@link Task} and every record closed.
 */
final class Runner {
  /** What to do after a stop. */
  private enum Next {
    /** Let the thread go on exactly where it stopped. */
    CARRY_ON,
    /** Enter the cache at the task's pc. */
    ENTER,
    /** The same, after an indirect branch. */
    LAND,
    /** Raise the fault of a branch to a non-canonical address. */
    FAULT,
    /** Raise the trap that the trap flag asks for. */
    TRAP,
    END_TURN
  }

  private final RecorderContext context;
  private final Ptrace ptrace;
  private final SharedLog shared;
  private final TraceLog log;
  private final Turns turns;
  private final CodeLoader loader;
  private final SignalDelivery signals;
  private final SyscallHandler syscalls;

  private final SignalThrottle throttle;
  private final SingleSteps singleSteps = new SingleSteps();
  private final QuickPermits quickPermits;
  private final Borrowing borrowing;
  private final FullFallback fallback;
  private int allowance;

  /** Whether the thread runs with no stops at system calls: see {@link QuickPermits}. */
  private boolean quick;

  /** A signal to hand back to the kernel as the thread goes on, or 0. */
  private int requeued;

  /**
   * The address at which the thread was last resumed. While it is still there, translated code has
   * borrowed none of its registers.
   */
  private long entered;

  /** Set while an instruction that has faulted runs again. */
  private @Nullable TornStore tornStore;

  Runner(
      RecorderContext context,
      Turns turns,
      SignalDelivery signals,
      SyscallHandler syscalls,
      FullFallback fallback) {
    this.fallback = fallback;
    borrowing = new Borrowing(context.sharedLog(), context.translator());
    this.context = context;
    this.ptrace = context.ptrace();
    this.shared = context.sharedLog();
    this.log = context.log();
    this.loader = new CodeLoader(context, turns);
    this.turns = turns;
    this.signals = signals;
    this.throttle = signals.throttle();
    this.syscalls = syscalls;
    quickPermits = syscalls.quickPermits();
  }

  void run(Task task, int logBytes) {
    allowance = logBytes;
    tornStore = null;
    requeued = 0;
    shared.set(Layout.REPEATING, 0);
    log.allow(logBytes);
    task.space().cache.adopt(context.translator().style());
    Next next = Next.ENTER;
    boolean skipsSyscall = false;
    for (boolean first = true; next != Next.END_TURN; first = false) {
      if ((next == Next.ENTER || next == Next.LAND) && context.until().stops(task)) {
        endRepeat(task);
        log.checkpoint(task);
        log.close();
        return;
      }
      if (next != Next.CARRY_ON) {
        if (!enter(task, next, first)) {
          return;
        }
        skipsSyscall = !task.expectsSyscall || task.filtersSyscalls || task.dispatch != null;
        task.expectsSyscall = false;
      }
      context.clock().start();
      ptrace.resume(
          task.tid,
          quick
              ? Ptrace.Resume.FREELY
              : skipsSyscall ? Ptrace.Resume.TO_SKIPPED_SYSCALL : Ptrace.Resume.TO_SYSCALL,
          requeued);
      requeued = 0;
      Stop stop = await(task);
      next =
          switch (stop.reason()) {
            case SYSCALL -> left(task, skipsSyscall);
            case SIGNAL -> signalled(task);
            case GROUP_STOP -> {
              // This comes before the thread's first instruction: a group stop starts when we
              // deliver a signal, and we deliver none while a thread runs.
              task.inCache = false;
              endRepeat(task);
              signals.stop(task, stop);
              yield Next.END_TURN;
            }
            default -> Next.CARRY_ON;
          };
    }
  }

  /** A thread that is killed has the count of a light recording in its registers. */
  private Stop await(Task task) {
    try {
      return context.tasks().await(task);
    } catch (Ptrace.Gone killed) {
      Registers last = task.registersAtExit;
      CodeCache.PlacedBlock placed = last == null ? null : task.space().cache.holding(last.pc());
      if (last != null && placed != null && log.isLight()) {
        borrowing.rollBack(last, placed.translation().block(), placed.faultSite(last.pc()));
      }
      throw killed;
    }
  }

  /**
   * Points a thread at the code that it runs next. Returns false if it is preempted instead, which
   * never happens at the start of its turn.
   */
  private boolean enter(Task task, Next how, boolean first) {
    Registers real = task.registers().copy();
    boolean ordinary = false;
    if (how == Next.FAULT) {
      entered = Routines.PROTECTION_FAULT;
    } else if (how == Next.TRAP) {
      entered = Routines.SINGLE_STEP;
      real.setFlags(real.flags() | Flags.TRAP);
    } else {
      boolean singleStepping = SingleSteps.areWanted(real);
      if (singleStepping && log.isLight()) {
        fallback.request("it has set the trap flag");
        return false;
      }
      CodeCache.PlacedBlock placed =
          singleStepping ? loader.loadSteps(task, 1) : loader.load(task, how == Next.LAND);
      singleSteps.begin(singleStepping ? placed : null);
      // Whether an instruction is a pause point is decided as it is translated.
      if (!first && placed != null && shared.get(Layout.REPEATING) == 0 && turns.preempts(task)) {
        return false;
      }
      // With nothing to run there, the CPU itself raises the right fault.
      entered = placed == null ? task.pc() : placed.entry();
      ordinary = placed != null && !singleStepping;
    }
    if (ordinary) {
      borrowing.enter(real);
    }
    quick = quickPermits.arm(task, ordinary);
    real.setPc(entered);
    ptrace.setRegisters(task.tid, real);
    task.inCache = true;
    return true;
  }

  private Next left(Task task, boolean syscallSkipped) {
    Registers registers = ptrace.registers(task.tid);
    if (registers.pc() == entered) {
      return Next.CARRY_ON; // The exit stop of the call by which it last left.
    } else if (registers.pc() != Routines.LEFT) {
      registers.set(Register.RAX, registers.syscallNumber());
      registers.setPc(registers.pc() - Routines.SYSCALL_BYTES);
      throw strayed(task, registers);
    }
    return left(task, registers, syscallSkipped);
  }

  private Next left(Task task, Registers registers, boolean syscallSkipped) {
    context.until().ran();
    boolean afterCall = quick && quickPermits.left(task);
    CodeCache.Target target = borrowing.left(registers, task.space().cache);
    int reason = borrowing.reason();
    task.setRegisters(registers);
    signals.unblock(task);
    if (ptrace.traceesSurvive()) {
      ptrace.setRegisters(task.tid, registers);
    }
    singleSteps.left(task.space().cache);
    if (quick && (target != null || context.cpu().isCanonical(registers.pc()))) {
      // The calls' records name translations, which the next steps may drop.
      log.drain();
    }
    if (target == null) {
      return branchedIndirectly(task);
    } else if (afterCall) {
      registers.setPc(singleSteps.at(target).translation().block().endPc());
      registers.set(Register.RCX, registers.pc());
      return Next.END_TURN;
    } else if (reason == CacheExit.STALE) {
      endRepeat(task);
      task.space().cache.invalidate(target.pc, target.pc + 1);
    } else if (reason == CacheExit.ASSIST) {
      return assist(task, singleSteps.at(target), syscallSkipped);
    } else if (reason == CacheExit.UNFINISHED) {
      logUnfinished(task);
    } else if (reason == CacheExit.NEEDS_FULL) {
      fallback.request("it uses a segment register, or a rare string instruction");
      return Next.END_TURN;
    }
    return goOn(task, Next.ENTER);
  }

  /**
   * The failure for a thread that stopped where no translation leads. Outside our memory it has its
   * own registers, so it can go on from there unrecorded.
   */
  private static RecordingFailure strayed(Task task, Registers registers) {
    if (!Layout.overlaps(registers.pc(), registers.pc() + 1)) {
      task.setRegisters(registers);
    }
    return new RecordingFailure("the program left its translation, at " + hex(registers.pc()));
  }

  private Next goOn(Task task, Next how) {
    if (singleSteps.trapsAfter(this::lift)) {
      endRepeat(task);
      return Next.TRAP;
    }
    if (task.heldSignals.isEmpty() && !shared.isFull()) {
      return how;
    }
    if (task.heldSignals.isEmpty() && shared.get(Layout.REPEATING) != 0 && log.canGrow()) {
      log.allow(allowance);
      return how;
    }
    endRepeat(task);
    return Next.END_TURN;
  }

  private Next branchedIndirectly(Task task) {
    Registers registers = task.registers();
    if (context.cpu().isCanonical(registers.pc())) {
      return goOn(task, Next.LAND);
    }
    // The real branch would have faulted instead of being taken, so take it back.
    Block block = borrowing.takeBackBranch();
    Lifted branch = lift(block).getLast();
    borrowing.closePartly(block, block.instructionCount() - 1);
    registers.setPc(branch.pc());
    long pointer = registers.get(Register.RSP);
    if (branch.control() instanceof Control.Return popped) {
      registers.set(Register.RSP, pointer - popped.poppedBytes());
    } else if (branch.control() instanceof Control.IndirectCall) {
      registers.set(Register.RSP, pointer + Long.BYTES);
      List<Change> pushed = new ArrayList<>();
      task.space().memory.noteWritten(pointer, Long.BYTES, pushed);
      log.step(task, task.pc(), pushed);
    }
    return Next.FAULT;
  }

  private Next assist(Task task, CodeCache.PlacedBlock placed, boolean syscallSkipped) {
    Lifted instruction = Objects.requireNonNull(placed.translation().assisted());
    Block.Origin origin = placed.translation().block().origin();
    if (instruction.control() instanceof Control.Unsupported) {
      throw new RecordingFailure(
          "cannot record the instruction '%s' at %s"
              .formatted(Disassembler.text(instruction.decoded()), hex(task.pc())));
    } else if (!(instruction.control() instanceof Control.Syscall)) {
      complete(task, origin, instruction);
      return goOn(task, Next.ENTER);
    } else if (task.heldSignals.isEmpty()) {
      syscalls.enter(task, origin, instruction, syscallSkipped);
    }
    return Next.END_TURN;
  }

  private void complete(Task task, Block.Origin origin, Lifted instruction) {
    AssistedRun run = new AssistedRun(task, instruction, context.cpu());
    if (run.saves()) {
      log.addIfLight(run::saved);
    }
    log.append(
        run.record(
            context.translator(), origin, context.registers(), shared.get(Layout.FORMER_HEADER)));
    task.registers().setPc(instruction.nextPc());
  }

  private Next signalled(Task task) {
    Registers registers = ptrace.registers(task.tid);
    long stoppedAt = registers.pc();
    if (quick && stoppedAt == Routines.TRAPPED) {
      return left(task, registers, true);
    }
    SignalInfo signal = ptrace.signalInfo(task.tid);
    CodeCache cache = task.space().cache;
    if (entered == Routines.SINGLE_STEP) {
      return trapped(task, signal, stoppedAt != entered);
    } else if (signal.isSingleStep() && stoppedAt != entered) {
      singleSteps.swallow(cache, stoppedAt);
      quickPermits.interrupt();
      return Next.CARRY_ON;
    }
    CodeCache.PlacedBlock placed = signal.isFault() ? singleSteps.holding(cache, stoppedAt) : null;
    List<Lifted> block = placed == null ? List.of() : lift(placed.translation().block());
    List<Change> leftovers = new ArrayList<>();
    if (placed != null) {
      FaultMap.FaultSite place = placed.faultSite(stoppedAt);
      if (place.unlogged()) {
        rollBack(task, registers, placed, place);
        log.close();
        registers.setPc(block.get(place.completed()).nextPc());
        throw new RecordingFailure(
            "cannot record vector code that runs with alignment checking on");
      } else if (place.retryAt() != 0) {
        registers.setPc(placed.address() + place.retryAt());
        ptrace.setRegisters(task.tid, registers);
        return Next.CARRY_ON;
      }
      if (tornStore != null) {
        leftovers.addAll(tornStore.finish());
        tornStore = null;
      } else if (place.completed() < block.size()) {
        long[] slots = RegisterReader.general(registers);
        tornStore =
            TornStore.begin(task, block.get(place.completed()), slots, signal, context.cpu());
        if (tornStore != null) {
          return Next.CARRY_ON;
        }
      }
      rollBack(task, registers, placed, place);
    } else if (stoppedAt == entered && throttle.defers(task, signal)) {
      requeued = ptrace.traceesSurvive() ? signals.postpone(task, signal) : signal.number();
      return Next.CARRY_ON;
    } else if (stoppedAt == entered) {
      registers.setPc(task.pc());
      registers.set(Register.R11, task.registers().get(Register.R11));
      task.setRegisters(registers);
    } else if (signal.isFault()) {
      throw strayed(task, registers);
    } else {
      requeued = signals.postpone(task, signal);
      quickPermits.interrupt();
      return Next.CARRY_ON;
    }
    endRepeat(task);
    signals.unblock(task);
    if (signal.isFault() && signal.address() == stoppedAt) {
      signal.setAddress(task.pc());
    }
    if (placed != null) {
      leftovers.addAll(
          PartialEffects.of(context, task, placed, block, stoppedAt, signal.address()));
    }
    signals.deliver(task, signal, leftovers);
    return Next.END_TURN;
  }

  /**
   * Handles a signal at the {@code nop} that raises a single-step trap. Any other signal is held
   * until that trap has come.
   */
  private Next trapped(Task task, SignalInfo signal, boolean raised) {
    if (!raised) {
      signals.hold(task, signal);
      return Next.CARRY_ON;
    }
    task.inCache = false;
    signals.unblock(task);
    signal.setAddress(task.pc());
    signals.deliver(task, signal, List.of());
    return Next.END_TURN;
  }

  /** Brings the trace and the task to the instruction that faulted, or past one that trapped. */
  private void rollBack(
      Task task, Registers registers, CodeCache.PlacedBlock placed, FaultMap.FaultSite place) {
    Block block = placed.translation().block();
    borrowing.rollBack(registers, block, place);
    task.setRegisters(registers);
    Lifted assisted = placed.translation().assisted();
    if (assisted != null && place.completed() > 0) {
      complete(task, block.origin(), assisted);
    } else {
      borrowing.closePartly(block, place.completed());
    }
    long given = shared.get(Layout.REPEAT_GIVEN);
    if (given != 0) {
      shared.set(Layout.REPEAT_GIVEN, 0);
      long left = registers.get(Register.RCX);
      registers.set(Register.RCX, left + shared.get(Layout.REPEAT_KEPT));
      if (left != given) {
        logUnfinished(task);
      }
    }
  }

  /** In a light recording, makes what a {@code rep} instruction has done so far one execution. */
  private void logUnfinished(Task task) {
    long[] slots = RegisterReader.general(task.registers());
    log.addIfLight(() -> new Event.Unfinished(slots[Register.RCX], slots[Register.RFLAGS]));
    shared.count(1);
  }

  private List<Lifted> lift(Block block) {
    return context.translator().lift(block);
  }

  /** If a {@code rep} instruction is under way, makes what it has done one execution. */
  private void endRepeat(Task task) {
    if (shared.get(Layout.REPEATING) != 0) {
      shared.set(Layout.REPEATING, 0);
      CodeCache.PlacedBlock placed = singleSteps.at(task.space().cache.target(task.pc()));
      Block block = placed.translation().block();
      Lifted repeat = lift(block).getFirst();
      Registers registers = task.registers();
      if (repeat.decoded().getRflagsModified() != 0 && context.cpu().repeatSetsFlagsLast()) {
        long changed = registers.flags() ^ shared.get(Layout.FLAGS_BEFORE_REPEAT);
        registers.setFlags(registers.flags() ^ (changed & Flags.ARITHMETIC));
      }
      long[] slots = RegisterReader.general(registers);
      log.append(context.translator().endRepeat(block.origin(), repeat, slots));
    }
  }

  private static String hex(long address) {
    return "0x" + Long.toHexString(address);
  }
}
