package dev.copal.dbt.sandbox;

import dev.copal.base.linux.Signals;
import dev.copal.dbt.Halt;
import dev.copal.dbt.RecordingFailure;
import dev.copal.dbt.context.EffectiveAddress;
import dev.copal.dbt.context.RegisterReader;
import dev.copal.dbt.context.RegisterWriter;
import dev.copal.dbt.context.XsaveArea;
import dev.copal.dbt.guest.CodeCache;
import dev.copal.dbt.guest.SharedLog;
import dev.copal.dbt.guest.Task;
import dev.copal.dbt.linux.HostCpu;
import dev.copal.dbt.linux.Ptrace;
import dev.copal.dbt.linux.Registers;
import dev.copal.dbt.linux.SignalInfo;
import dev.copal.dbt.linux.Stop;
import dev.copal.dbt.run.AssistedRun;
import dev.copal.dbt.run.Borrowing;
import dev.copal.dbt.run.CodeLoader;
import dev.copal.dbt.run.PartialEffects;
import dev.copal.dbt.run.SingleSteps;
import dev.copal.instrument.CacheExit;
import dev.copal.instrument.FaultMap;
import dev.copal.instrument.Layout;
import dev.copal.instrument.Routines;
import dev.copal.instrument.Translator;
import dev.copal.trace.model.Block;
import dev.copal.trace.model.Change;
import dev.copal.trace.model.Event;
import dev.copal.trace.model.Mapping;
import dev.copal.trace.model.RawSegment;
import dev.copal.trace.model.Register;
import dev.copal.x86.Disassembler;
import dev.copal.x86.ir.Control;
import dev.copal.x86.ir.Lifted;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Runs the threads of a sandbox, each for an exact number of instructions. Their code is not
 * trusted, and can write to the memory that it shares with us, so all that is read there is
 * checked.
 */
public final class Executor {
  private static final int LOG_BYTES = Layout.LOG_BYTES / 2;
  private static final int SEGV_MAPERR = 1;
  private static final int SEGV_ACCERR = 2;

  /** As much code as one translation reads. */
  private static final int FETCHED_BYTES = 512;

  /** How far a segment may grow to keep one {@code rep} instruction whole. */
  private static final int LARGEST_SEGMENT_BYTES = 48 << 20;

  private static final Halt PAUSED = new Halt.Paused();

  private final SandboxMemory memory;
  private final Ptrace ptrace;
  private final SharedLog shared;
  private final HostCpu cpu;
  private final Translator translator;
  private final Borrowing borrowing;
  private final RegisterReader reader;
  private final RegisterWriter writer;
  private CodeLoader loader;

  /** Where the effects of the run under way go, if anywhere. */
  private @Nullable RawSegment log;

  private long instructions;

  public Executor(SandboxMemory memory, Translator translator, HostCpu cpu) {
    this.memory = memory;
    this.translator = translator;
    this.cpu = cpu;
    ptrace = memory.processes.ptrace;
    shared = memory.processes.shared;
    borrowing = new Borrowing(shared, translator);
    reader = new RegisterReader(ptrace, cpu);
    writer = new RegisterWriter(ptrace, cpu);
    loader = new CodeLoader(translator, memory.changeableCode, true);
    feed(new long[0]);
  }

  /** For memory that is filled as it is touched, where code that has not run may be missing. */
  public void translateOnlyWhatRuns() {
    loader = new CodeLoader(translator, memory.changeableCode, false);
  }

  /** How many have run in all. */
  public long instructions() {
    return instructions;
  }

  public void feed(long[] inputs) {
    if (inputs.length > Layout.CALL_BYTES / Long.BYTES) {
      throw new RecordingFailure("the trace has more inputs at once than a recorder writes");
    }
    for (int i = 0; i < inputs.length; i++) {
      shared.set(Layout.CALLS + (long) i * Long.BYTES, inputs[i]);
    }
    shared.set(Layout.INPUT_POINTER, Layout.CALLS);
    shared.set(Layout.INPUT_END, -(Layout.CALLS + (long) inputs.length * Long.BYTES));
  }

  public long[] registers(SandboxThread thread) {
    SandboxSpace space = memory.space(thread.space);
    if (thread.equals(space.resident)) {
      saveExtended(space, thread);
    }
    return thread.slots.clone();
  }

  public void setRegisters(SandboxThread thread, long[] slots) {
    SandboxSpace space = memory.space(thread.space);
    space.resident = thread.equals(space.resident) ? null : space.resident;
    System.arraycopy(slots, 0, thread.slots, 0, Register.SLOTS);
    thread.known = true;
  }

  public void setRegister(SandboxThread thread, int slot, long value) {
    if (slot <= Register.RFLAGS) {
      thread.slots[slot] = value;
    } else {
      long[] slots = registers(thread);
      slots[slot] = value;
      setRegisters(thread, slots);
    }
  }

  /** See {@link SandboxSpace#allowFetching}. */
  public boolean allowFetching(SandboxThread thread) {
    return memory.space(thread.space).allowFetching(thread.pc);
  }

  public Halt run(
      SandboxThread thread, int most, Set<Long> breakpoints, @Nullable RawSegment into) {
    SandboxSpace space = moveIn(thread, into);
    shared.allowInstructions(most);
    shared.set(Layout.REPEATING, 0);
    shared.allow(LOG_BYTES);
    Halt halt = null;
    for (boolean first = true; halt == null; first = false) {
      halt = runOnce(space, breakpoints, first);
    }
    drain();
    long ran = shared.takeInstructions(shared.get(Layout.COUNT));
    if (ran > most) {
      throw SharedLog.overwritten();
    }
    instructions += ran;
    moveOut(thread, space.task);
    return halt;
  }

  /**
   * Takes a thread past the instruction that makes a system call, or past an {@code xsave} that is
   * to write what it did when it was recorded.
   */
  public boolean pass(
      SandboxThread thread, List<Change.MemoryWrite> writes, @Nullable RawSegment into) {
    SandboxSpace space = moveIn(thread, into);
    CodeCache.PlacedBlock placed = fresh(space);
    Lifted instruction = placed == null ? null : placed.translation().assisted();
    if (placed == null || instruction == null) {
      return false;
    }
    Registers registers = space.task.registers();
    if (instruction.control() instanceof Control.Syscall syscall && !syscall.i386()) {
      registers.set(Register.RCX, instruction.nextPc());
      registers.set(Register.R11, thread.slots[Register.RFLAGS]);
    } else if (instruction.control() instanceof Control.StateTransfer transfer) {
      long header = EffectiveAddress.of(transfer.area(), thread.slots) + XsaveArea.HEADER_AT;
      space.fill(header, header + Long.BYTES);
      shared.set(Layout.FORMER_HEADER, space.task.space().memory.readLong(header));
      writes.forEach(write -> space.write(write.address(), write.bytes()));
    }
    complete(space.task, placed, instruction);
    instructions++;
    moveOut(thread, space.task);
    return true;
  }

  /** Runs the part of an instruction that an {@link Event.Unfinished} stands for. */
  public boolean runUnfinished(
      SandboxThread thread, Event.Unfinished part, @Nullable RawSegment into) {
    CodeCache.PlacedBlock placed = fresh(moveIn(thread, into));
    if (placed == null) {
      return false;
    }
    Block block = placed.translation().block();
    Lifted instruction = translator.lift(block).getFirst();
    long before = instructions;
    if (!(instruction.control() instanceof Control.Repeat)) {
      return run(thread, 1, Set.of(), into) instanceof Halt.Fault && instructions > before;
    }
    thread.slots[Register.RCX] -= part.count();
    run(thread, 1, Set.of(), into);
    boolean asRecorded = thread.pc == instruction.nextPc() && thread.slots[Register.RCX] == 0;
    thread.pc = instruction.pc();
    thread.slots[Register.RCX] = part.count();
    thread.slots[Register.RFLAGS] = part.flags();
    if (asRecorded && into != null) {
      into.words -= block.logWords();
      into.add(translator.endRepeat(block.origin(), instruction, thread.slots));
    }
    return asRecorded;
  }

  /** Enters the cache once. Returns null if the thread is to go on. */
  private @Nullable Halt runOnce(SandboxSpace space, Set<Long> breakpoints, boolean first) {
    Task task = space.task;
    long left = Layout.COUNT_LIMIT - shared.get(Layout.COUNT);
    if (left <= 0) {
      return PAUSED;
    } else if (!first && breakpoints.contains(task.pc())) {
      return new Halt.AtBreakpoint();
    } else if (SingleSteps.areWanted(task.registers())) {
      return new Halt.Unsupported("it has set the trap flag");
    } else if (shared.isFull() && pausesForLog(task)) {
      return PAUSED;
    }
    space.fill(task.pc(), task.pc() + FETCHED_BYTES);
    breakpoints.forEach(task.space().cache::watch);
    CodeCache.PlacedBlock placed =
        loader.load(task, !first && borrowing.reason() == CacheExit.NOT_FOUND);
    if (placed != null && placed.translation().block().instructionCount() > left) {
      placed = loader.loadSteps(task, (int) left);
    }
    if (placed == null) {
      boolean mapped = space.mappings().at(task.pc()) != null;
      return new Halt.Fault(Signals.SEGV, mapped ? SEGV_ACCERR : SEGV_MAPERR, task.pc());
    }
    Registers real = task.registers().copy();
    borrowing.enter(real);
    real.setPc(placed.entry());
    ptrace.setRegisters(task.tid, real);
    return await(space, placed);
  }

  /** A {@code rep} instruction is kept whole if it can be. */
  private boolean pausesForLog(Task task) {
    drain();
    shared.allow(LOG_BYTES);
    boolean repeating = shared.get(Layout.REPEATING) != 0;
    if (repeating && log != null && log.bytes() < LARGEST_SEGMENT_BYTES) {
      return false;
    }
    endRepeat(task);
    return true;
  }

  private @Nullable Halt await(SandboxSpace space, CodeCache.PlacedBlock entered) {
    Task task = space.task;
    while (true) {
      ptrace.resume(task.tid, Ptrace.Resume.TO_SKIPPED_SYSCALL, 0);
      Stop stop = memory.processes.tasks.await(task);
      Registers registers = ptrace.registers(task.tid);
      if (stop.reason() == Stop.Reason.SYSCALL && registers.pc() == Routines.LEFT) {
        return left(task, registers, entered);
      } else if (stop.reason() == Stop.Reason.SYSCALL && registers.pc() != entered.entry()) {
        throw SharedLog.overwritten();
      }
      // Any other signal is the terminal's or a stranger's, and not part of the run.
      SignalInfo signal = stop.reason() == Stop.Reason.SIGNAL ? ptrace.signalInfo(task.tid) : null;
      if (signal == null || !signal.isFault() || signal.isSingleStep()) {
        continue;
      }
      if (space.fill(signal.address(), signal.address() + 1)) {
        // Filling makes system calls in the thread, which leave its registers changed.
        ptrace.setRegisters(task.tid, registers);
      } else {
        Halt fault = faulted(task, registers, entered, signal);
        if (fault != null) {
          return fault;
        }
      }
    }
  }

  private @Nullable Halt left(Task task, Registers registers, CodeCache.PlacedBlock entered) {
    CodeCache.Target target = borrowing.left(registers, task.space().cache);
    task.setRegisters(registers);
    if (target == null) {
      return null;
    } else if (borrowing.reason() == CacheExit.NEEDS_INPUT) {
      return new Halt.NeedsInput();
    } else if (borrowing.reason() == CacheExit.STALE) {
      task.space().cache.invalidate(target.pc, target.pc + 1);
    } else if (borrowing.reason() == CacheExit.ASSIST) {
      CodeCache.PlacedBlock placed = target.equals(entered.target()) ? entered : target.placed;
      Lifted instruction = placed == null ? null : placed.translation().assisted();
      if (placed == null || instruction == null) {
        throw SharedLog.overwritten();
      } else if (instruction.control() instanceof Control.Syscall(boolean i386)) {
        return new Halt.AtSyscall(i386);
      } else if (instruction.control() instanceof Control.Unsupported) {
        return new Halt.Unsupported("it runs '" + Disassembler.text(instruction.decoded()) + "'");
      }
      complete(task, placed, instruction);
      shared.count(1);
    }
    return null;
  }

  /** Null if the fault was in a load of ours, and the guest's own instruction is to be tried. */
  private @Nullable Halt faulted(
      Task task, Registers registers, CodeCache.PlacedBlock entered, SignalInfo signal) {
    long stoppedAt = registers.pc();
    CodeCache.PlacedBlock placed =
        entered.contains(stoppedAt) ? entered : task.space().cache.holding(stoppedAt);
    if (placed == null) {
      throw SharedLog.overwritten();
    }
    FaultMap.FaultSite site = placed.faultSite(stoppedAt);
    if (site.retryAt() != 0) {
      registers.setPc(placed.address() + site.retryAt());
      ptrace.setRegisters(task.tid, registers);
      return null;
    }
    Block block = placed.translation().block();
    borrowing.rollBack(registers, block, site);
    task.setRegisters(registers);
    Lifted assisted = placed.translation().assisted();
    if (assisted != null && site.completed() > 0) {
      complete(task, placed, assisted);
      shared.count(1);
    } else {
      borrowing.closePartly(block, site.completed());
      endRepeat(task);
      endGather(task, placed, stoppedAt);
    }
    long address = signal.address() == stoppedAt ? task.pc() : signal.address();
    return new Halt.Fault(signal.number(), signal.code(), address);
  }

  private void complete(Task task, CodeCache.PlacedBlock placed, Lifted instruction) {
    if (log != null) {
      Block.Origin origin = placed.translation().block().origin();
      long formerHeader = shared.get(Layout.FORMER_HEADER);
      append(
          new AssistedRun(task, instruction, cpu).record(translator, origin, reader, formerHeader));
    }
    task.registers().setPc(instruction.nextPc());
  }

  private void endRepeat(Task task) {
    CodeCache.PlacedBlock placed = task.space().cache.target(task.pc()).placed;
    if (shared.get(Layout.REPEATING) != 0 && placed != null) {
      shared.set(Layout.REPEATING, 0);
      Block block = placed.translation().block();
      long[] slots = RegisterReader.general(task.registers());
      append(translator.endRepeat(block.origin(), translator.lift(block).getFirst(), slots));
      shared.count(1);
    }
  }

  private void endGather(Task task, CodeCache.PlacedBlock placed, long stoppedAt) {
    long[] record =
        PartialEffects.elementsDone(
            translator, shared, () -> reader.all(task), placed, task.pc(), stoppedAt);
    if (record != null) {
      append(record);
      shared.count(1);
    }
  }

  private void append(long[] record) {
    drain();
    if (log != null) {
      log.add(record);
    }
  }

  private void drain() {
    if (log != null) {
      shared.drainTo(log);
    }
  }

  /** The translation of what is at a thread's pc now, whatever the cache has. */
  private CodeCache.@Nullable PlacedBlock fresh(SandboxSpace space) {
    Task task = space.task;
    space.fill(task.pc(), task.pc() + FETCHED_BYTES);
    Mapping mapping = space.mappings().at(task.pc());
    return mapping == null || memory.changeableCode.includes(mapping)
        ? loader.loadSteps(task, 1)
        : loader.load(task, false);
  }

  /** Gives a space's process the registers of a thread. */
  private SandboxSpace moveIn(SandboxThread thread, @Nullable RawSegment into) {
    SandboxSpace space = memory.space(thread.space);
    Task task = space.task;
    log = into;
    task.space().cache.adopt(translator.style());
    SandboxThread former = space.resident;
    if (former != null && !former.equals(thread)) {
      saveExtended(space, former);
    }
    RegisterWriter.setGeneral(task.registers(), thread.slots);
    task.registers().setPc(thread.pc);
    if (!thread.equals(former)) {
      if (!ptrace.setAllRegisters(task.tid, task.registers())
          || !writer.setExtended(task.tid, thread.slots)) {
        throw new RecordingFailure("the kernel refuses the registers that the trace has");
      }
      space.resident = thread;
    }
    return space;
  }

  private static void moveOut(SandboxThread thread, Task task) {
    thread.pc = task.pc();
    long[] general = RegisterReader.general(task.registers());
    System.arraycopy(general, 0, thread.slots, 0, Register.MXCSR);
  }

  private void saveExtended(SandboxSpace space, SandboxThread thread) {
    long[] all = reader.all(space.task);
    System.arraycopy(
        all, Register.MXCSR, thread.slots, Register.MXCSR, Register.SLOTS - Register.MXCSR);
  }
}
