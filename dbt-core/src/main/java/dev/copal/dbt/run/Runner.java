package dev.copal.dbt.run;

import dev.copal.dbt.RecordingFailure;
import dev.copal.dbt.context.EffectiveAddress;
import dev.copal.dbt.context.RecorderContext;
import dev.copal.dbt.context.RegisterReader;
import dev.copal.dbt.context.TraceLog;
import dev.copal.dbt.context.XsaveArea;
import dev.copal.dbt.guest.CodeCache;
import dev.copal.dbt.guest.GuestMemory;
import dev.copal.dbt.guest.SharedLog;
import dev.copal.dbt.guest.Task;
import dev.copal.dbt.kernel.SignalDelivery;
import dev.copal.dbt.kernel.SignalThrottle;
import dev.copal.dbt.kernel.SyscallHandler;
import dev.copal.dbt.linux.Ptrace;
import dev.copal.dbt.linux.Registers;
import dev.copal.dbt.linux.SignalInfo;
import dev.copal.dbt.linux.Stop;
import dev.copal.dbt.turns.Turns;
import dev.copal.instrument.FaultMap;
import dev.copal.instrument.GuestCode;
import dev.copal.instrument.Layout;
import dev.copal.instrument.Leave;
import dev.copal.instrument.Routines;
import dev.copal.trace.model.Block;
import dev.copal.trace.model.Change;
import dev.copal.trace.model.Flags;
import dev.copal.trace.model.Register;
import dev.copal.x86.Disassembler;
import dev.copal.x86.Lifter;
import dev.copal.x86.ir.Control;
import dev.copal.x86.ir.Lifted;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.LongUnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Runs one thread's translated code for a slice: until the log is full, or the thread makes a
 * system call or gets a signal. A slice ends between two instructions, with the guest's registers
 * in the {@link Task} and every record closed.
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
    END_SLICE
  }

  private final RecorderContext machinery;
  private final Ptrace ptrace;
  private final SharedLog shared;
  private final TraceLog log;
  private final Turns turns;
  private final CodeLoader loader;
  private final SignalDelivery signals;
  private final SyscallHandler syscalls;

  private final SignalThrottle throttle;
  private final SingleSteps steps = new SingleSteps();
  private int allowance;

  /** A signal to hand back to the kernel as the thread goes on, or 0. */
  private int requeued;

  /** Where the thread was last set going. There, its registers are all the guest's. */
  private long entered;

  /** Set while an instruction that has faulted runs again. */
  private @Nullable TornStore tornStore;

  Runner(RecorderContext machinery, Turns turns, SignalDelivery signals, SyscallHandler syscalls) {
    this.machinery = machinery;
    this.ptrace = machinery.ptrace();
    this.shared = machinery.shared();
    this.log = machinery.log();
    this.loader = new CodeLoader(machinery, turns);
    this.turns = turns;
    this.signals = signals;
    this.throttle = signals.throttle();
    this.syscalls = syscalls;
  }

  void run(Task task, int logBytes) {
    allowance = logBytes;
    tornStore = null;
    requeued = 0;
    shared.set(Layout.REPEATING, 0);
    log.allow(logBytes);
    Next next = Next.ENTER;
    boolean skipsSyscall = false;
    for (boolean first = true; next != Next.END_SLICE; first = false) {
      if ((next == Next.ENTER || next == Next.LAND) && machinery.until().stops(task)) {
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
      machinery.clock().start();
      ptrace.resume(
          task.tid,
          skipsSyscall ? Ptrace.Resume.TO_SKIPPED_SYSCALL : Ptrace.Resume.TO_SYSCALL,
          requeued);
      requeued = 0;
      Stop stop = machinery.tasks().await(task);
      next =
          switch (stop.kind()) {
            case SYSCALL -> left(task, skipsSyscall);
            case SIGNAL -> signalled(task);
            case GROUP_STOP -> {
              // This comes before the thread's first instruction: a group stop starts when we
              // deliver a signal, and we deliver none while a thread runs.
              task.inCache = false;
              endRepeat(task);
              signals.stop(task, stop);
              yield Next.END_SLICE;
            }
            default -> Next.CARRY_ON;
          };
    }
  }

  /** Sets a thread to go on, unless it is preempted here. It never is before it has run. */
  private boolean enter(Task task, Next how, boolean first) {
    Registers real = task.registers().copy();
    if (how == Next.FAULT) {
      entered = Routines.PROTECTION_FAULT;
    } else if (how == Next.TRAP) {
      entered = Routines.SINGLE_STEP;
      real.setFlags(real.flags() | Flags.TRAP);
    } else {
      boolean stepping = SingleSteps.areWanted(real);
      CodeCache.Placed placed =
          stepping ? loader.loadStep(task) : loader.load(task, how == Next.LAND);
      steps.begin(stepping ? placed : null);
      // Whether an instruction is a pause point is decided as it is translated.
      if (!first && placed != null && shared.get(Layout.REPEATING) == 0 && turns.preempts(task)) {
        return false;
      }
      // With nothing to run there, the CPU itself raises the right fault.
      entered = placed == null ? task.pc() : placed.entry();
    }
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
    machinery.until().ran();
    registers.set(Register.RAX, registers.syscallNumber());
    registers.set(Register.RCX, shared.get(Layout.spill(Register.RCX)));
    registers.set(Register.R11, shared.get(Layout.spill(Register.R11)));
    int code = (int) shared.get(Layout.LEAVE_CODE);
    boolean indirect = Leave.reason(code) == Leave.NOT_FOUND;
    CodeCache.Target target = indirect ? null : task.space().cache.numbered(Leave.number(code));
    registers.setPc(target == null ? shared.get(Layout.BRANCH_TARGET) : target.pc);
    task.setRegisters(registers);
    signals.unblock(task);
    steps.left(task.space().cache);
    if (target == null) {
      return branchedIndirectly(task);
    } else if (Leave.reason(code) == Leave.STALE) {
      endRepeat(task);
      task.space().cache.invalidate(target.pc, target.pc + 1);
    } else if (Leave.reason(code) == Leave.ASSIST) {
      return assist(task, steps.at(target), syscallSkipped);
    }
    return goOn(task, Next.ENTER);
  }

  /** Outside our memory a thread has its own registers, so it can go on from there unrecorded. */
  private static RecordingFailure strayed(Task task, Registers registers) {
    if (!Layout.overlaps(registers.pc(), registers.pc() + 1)) {
      task.setRegisters(registers);
    }
    return new RecordingFailure("the program left its translation, at " + hex(registers.pc()));
  }

  private Next goOn(Task task, Next how) {
    if (steps.trapsAfter(this::lift)) {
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
    return Next.END_SLICE;
  }

  private Next branchedIndirectly(Task task) {
    Registers registers = task.registers();
    if (machinery.cpu().isCanonical(registers.pc())) {
      return goOn(task, Next.LAND);
    }
    // The real branch would have faulted instead of being taken, so take it back.
    Block block = shared.reopenLast(machinery.translator().blocks());
    Lifted branch = lift(block).getLast();
    closePartly(task, block, block.instructionCount() - 1);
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

  private Next assist(Task task, CodeCache.Placed placed, boolean syscallSkipped) {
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
    return Next.END_SLICE;
  }

  /** Logs an assisted instruction that has run. */
  private void complete(Task task, Block.Origin origin, Lifted instruction) {
    long[] slots = RegisterReader.general(task.registers());
    List<Lifter.StateAccess> accesses = List.of();
    LongUnaryOperator now = _ -> 0;
    if (instruction.control() instanceof Control.StateTransfer transfer) {
      GuestMemory memory = task.space().memory;
      long address = EffectiveAddress.of(transfer.area(), slots);
      ByteBuffer header = memory.padded(address + XsaveArea.HEADER_AT, XsaveArea.HEADER_BYTES);
      accesses = XsaveArea.accesses(instruction, slots, header, machinery.cpu());
      now = XsaveArea.contents(memory, address, accesses);
      slots = transfer.saves() ? slots : machinery.registers().all(task);
    }
    boolean saved = instruction.control() instanceof Control.StateTransfer state && state.saves();
    LongUnaryOperator read = saved ? _ -> shared.get(Layout.FORMER_HEADER) : now;
    log.append(machinery.translator().complete(origin, instruction, accesses, slots, read, now));
    task.registers().setPc(instruction.nextPc());
  }

  private Next signalled(Task task) {
    Registers registers = ptrace.registers(task.tid);
    SignalInfo signal = ptrace.signalInfo(task.tid);
    long stoppedAt = registers.pc();
    CodeCache cache = task.space().cache;
    if (entered == Routines.SINGLE_STEP) {
      return trapped(task, signal, stoppedAt != entered);
    } else if (signal.isSingleStep() && stoppedAt != entered) {
      steps.swallow(cache, stoppedAt);
      return Next.CARRY_ON;
    }
    CodeCache.Placed placed = signal.isFault() ? steps.holding(cache, stoppedAt) : null;
    List<Lifted> block = placed == null ? List.of() : lift(placed.translation().block());
    List<Change> leftovers = new ArrayList<>();
    if (placed != null) {
      FaultMap.Place place = placed.translation().faults().at((int) (stoppedAt - placed.address()));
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
            TornStore.begin(task, block.get(place.completed()), slots, signal, machinery.cpu());
        if (tornStore != null) {
          return Next.CARRY_ON;
        }
      }
      rollBack(task, registers, placed, place);
    } else if (stoppedAt == entered && throttle.defers(task, signal)) {
      requeued = signal.number();
      return Next.CARRY_ON;
    } else if (stoppedAt == entered) {
      registers.setPc(task.pc());
      task.setRegisters(registers);
    } else if (signal.isFault()) {
      throw strayed(task, registers);
    } else {
      signals.hold(task, signal);
      return Next.CARRY_ON;
    }
    endRepeat(task);
    signals.unblock(task);
    if (signal.isFault() && signal.address() == stoppedAt) {
      signal.setAddress(task.pc());
    }
    if (placed != null) {
      leftovers.addAll(
          PartialEffects.of(machinery, task, placed, block, stoppedAt, signal.address()));
    }
    signals.deliver(task, signal, leftovers);
    return Next.END_SLICE;
  }

  /** At the {@code nop} that raises a single step's trap. Any other signal waits for that one. */
  private Next trapped(Task task, SignalInfo signal, boolean raised) {
    if (!raised) {
      signals.hold(task, signal);
      return Next.CARRY_ON;
    }
    task.inCache = false;
    signals.unblock(task);
    signal.setAddress(task.pc());
    signals.deliver(task, signal, List.of());
    return Next.END_SLICE;
  }

  /** Brings the trace and the task to the instruction that faulted, or past one that trapped. */
  private void rollBack(
      Task task, Registers registers, CodeCache.Placed placed, FaultMap.Place place) {
    for (int left = place.spilled(); left != 0; left &= left - 1) {
      int register = Integer.numberOfTrailingZeros(left);
      registers.set(register, shared.get(Layout.spill(register)));
    }
    Block block = placed.translation().block();
    registers.setPc(block.pcOf(place.completed()));
    task.setRegisters(registers);
    Lifted assisted = placed.translation().assisted();
    if (assisted != null && place.completed() > 0) {
      complete(task, block.origin(), assisted);
    } else {
      closePartly(task, block, place.completed());
    }
  }

  private void closePartly(Task task, Block block, int completed) {
    if (completed > 0) {
      shared.closeAs(machinery.translator().prefix(block, completed));
    }
    task.registers().setPc(block.pcOf(completed));
  }

  private List<Lifted> lift(Block block) {
    return machinery.translator().lift(new GuestCode(block.origin(), block.code(), 0, false));
  }

  /** If a {@code rep} instruction is under way, makes what it has done one execution. */
  private void endRepeat(Task task) {
    if (shared.get(Layout.REPEATING) != 0) {
      shared.set(Layout.REPEATING, 0);
      CodeCache.Placed placed = steps.at(task.space().cache.target(task.pc()));
      Block block = placed.translation().block();
      Lifted repeat = lift(block).getFirst();
      Registers registers = task.registers();
      if (repeat.decoded().getRflagsModified() != 0 && machinery.cpu().repeatSetsFlagsLast()) {
        long changed = registers.flags() ^ shared.get(Layout.FLAGS_BEFORE_REPEAT);
        registers.setFlags(registers.flags() ^ (changed & Flags.ARITHMETIC));
      }
      long[] slots = RegisterReader.general(registers);
      log.append(machinery.translator().endRepeat(block.origin(), repeat, slots));
    }
  }

  private static String hex(long address) {
    return "0x" + Long.toHexString(address);
  }
}
