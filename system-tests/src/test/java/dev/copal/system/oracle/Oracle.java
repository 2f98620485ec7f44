package dev.copal.system.oracle;

import static dev.copal.system.oracle.ClaimedRegisters.TRAP_FLAG;

import com.github.icedland.iced.x86.Instruction;
import com.github.icedland.iced.x86.Mnemonic;
import dev.copal.system.oracle.Tick.Access;
import dev.copal.system.oracle.Tick.Executed;
import dev.copal.system.oracle.Tick.Kernel;
import dev.copal.system.oracle.Tracee.Ended;
import dev.copal.system.oracle.Tracee.Signalled;
import dev.copal.system.oracle.Tracee.Stop;
import dev.copal.trace.model.Change;
import dev.copal.trace.model.Register;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;

/**
 * Single-steps a program of one thread beside its trace, and throws a {@link Disagreement} at the
 * first tick after which any register or any byte of memory differs.
 */
final class Oracle {
  /** What was compared. {@code encodings} are iced-x86's codes of the instructions. */
  record Tally(long instructions, long signals, BitSet encodings) {}

  private static final int RT_SIGRETURN = 15;
  private static final int SAVED_RFLAGS = 176;
  private static final int SAVED_ERROR_CODE = 192;
  private static final int SAVED_TRAP_NUMBER = 200;
  private static final int SAVED_CR2 = 216;
  private static final int SAVED_FPSTATE = 224;
  private static final int PAGE_FAULT = 14;
  private static final int CONTEXT_TICKS = 6;

  private final Tracee tracee;
  private final List<Tick> ticks;
  private final ClaimedRegisters registers = new ClaimedRegisters();
  private final ClaimedMemory memory;
  private final Span randomBytes;
  private final BitSet encodings = new BitSet();
  private long instructions;
  private long signals;
  private int next;
  private boolean ended;

  /** A signal that the last instruction raised after it had done some or all of its work. */
  private int raised;

  private Oracle(Tracee tracee, List<Tick> ticks) {
    this.tracee = tracee;
    this.ticks = ticks;
    memory = new ClaimedMemory(tracee);
    randomBytes = Inputs.randomBytes(tracee);
  }

  static Tally check(Subject subject, List<Tick> ticks) {
    try (Tracee tracee = new Tracee(subject.program(), subject.environment())) {
      Oracle oracle = new Oracle(tracee, ticks);
      try {
        oracle.run();
      } catch (Disagreement e) {
        throw new Disagreement("%s\nafter the last of:\n%s", e.getMessage(), oracle.context());
      }
      return new Tally(oracle.instructions, oracle.signals, oracle.encodings);
    }
  }

  private void run() {
    take();
    registers.compareWith(tracee);
    while (!ended) {
      Tick tick = take();
      switch (tick) {
        case Executed executed -> execute(executed);
        case Kernel kernel -> deliverSignal(kernel);
      }
    }
    if (next < ticks.size()) {
      throw new Disagreement("the trace goes on after the process has ended");
    }
  }

  private Tick take() {
    if (next == ticks.size()) {
      throw new Disagreement("the trace ends before the process does");
    }
    Tick tick = ticks.get(next++);
    registers.apply(tick);
    return tick;
  }

  private void execute(Executed tick) {
    if (raised != 0) {
      throw new Disagreement("signal %d is not in the trace", raised);
    }
    expectPc(tick);
    Instruction instruction = decode(tick);
    if (instruction.getLength() != tick.code().length
        || !Arrays.equals(tick.code(), tracee.read(tick.pc(), tick.code().length))) {
      throw new Disagreement("the trace has other code than the process");
    }
    instructions++;
    encodings.set(instruction.getCode());
    Operands.checkReads(instruction, tick.accesses(), tracee);
    if (instruction.getMnemonic() == Mnemonic.SYSCALL) {
      systemCall(tick);
      return;
    }
    List<Inputs.Bits> inputs = Inputs.registersOf(instruction, tracee);
    boolean stores = tick.accesses().stream().anyMatch(Access::write);
    X87Pointers saved = stores ? X87Pointers.of(instruction, tracee) : null;
    memory.beforeInstruction(tick.accesses(), randomBytes);
    step(instruction);
    inputs.forEach(bits -> copyInput(bits, tick));
    registers.compareWith(tracee);
    memory.afterInstruction(tick.accesses(), saved == null ? List.of() : saved.excused(tracee));
  }

  /** Runs the whole of one instruction, and removes the marks that stepping leaves. */
  private void step(Instruction instruction) {
    boolean resumable = instruction.isStringInstruction() || instruction.isVsib();
    Stop stop = resumable ? stepToEnd() : tracee.step(0);
    boolean partDone = resumable || tracee.rip() == instruction.getNextIP();
    if (!stop.equals(Tracee.STEPPED)) {
      if (!(partDone && stop instanceof Signalled(int signal))) {
        throw new Disagreement("the CPU did not complete the instruction: %s", stop);
      }
      raised = signal;
      return;
    }
    switch (instruction.getMnemonic()) {
      case Mnemonic.INT3, Mnemonic.INT1, Mnemonic.INT -> raised = Linux.SIGTRAP;
      case Mnemonic.PUSHF, Mnemonic.PUSHFQ -> clearTrapFlagAt(tracee.get(Register.RSP));
      // Where the kernel emulates these it forgets to trap, so guests follow them with a nop.
      case Mnemonic.SGDT, Mnemonic.SIDT, Mnemonic.SLDT, Mnemonic.SMSW, Mnemonic.STR ->
          tracee.setRip(instruction.getNextIP());
      default -> {}
    }
  }

  /** The CPU may stop after each element of a string instruction or a gather. */
  private Stop stepToEnd() {
    long start = tracee.rip();
    Stop stop = tracee.step(0);
    while (stop.equals(Tracee.STEPPED) && tracee.rip() == start) {
      stop = tracee.step(0);
    }
    return stop;
  }

  private void copyInput(Inputs.Bits bits, Executed tick) {
    int slot = bits.slot();
    if (bits.fresh() && tick.registers().stream().noneMatch(row -> row.slot() == slot)) {
      throw new Disagreement("%s has no row", Register.at(slot).name());
    }
    tracee.set(slot, (tracee.get(slot) & ~bits.mask()) | (registers.get(slot) & bits.mask()));
  }

  private void systemCall(Executed call) {
    long number = tracee.get(Register.RAX);
    long flags = tracee.get(Register.RFLAGS) & ~TRAP_FLAG;
    if (registers.get(Register.RCX) != call.pc() + call.code().length
        || (registers.get(Register.R11) | 2) != (flags | 2)
        || !call.accesses().isEmpty()) {
      throw new Disagreement("syscall should set rcx and r11, and touch no memory");
    }
    if (!(take() instanceof Kernel result)) {
      throw new Disagreement("the system call does not return");
    }
    if (Inputs.isRefused(number)) {
      tracee.set(Register.RAX, -1);
    }
    memory.beforeKernel();
    Stop stop = tracee.step(0);
    if (stop instanceof Ended end) {
      expectEnd(result, end);
      return;
    }
    if (number != RT_SIGRETURN) {
      tracee.set(Register.R11, tracee.get(Register.R11) & ~TRAP_FLAG);
    }
    if (Inputs.resultVaries(number)) {
      tracee.set(Register.RAX, registers.get(Register.RAX));
    }
    List<Span> writes = writesOf(result).stream().map(Access::span).toList();
    compareAfter(result, Inputs.memoryVaries(number) ? writes : List.of());
  }

  /** What a faulting instruction did all the same may be a step of its own, before the signal's. */
  private void deliverSignal(Kernel first) {
    Stop stop = raised != 0 ? new Signalled(raised) : stepToFault(first);
    memory.beforeKernel();
    raised = 0;
    Kernel tick = first;
    if (find(first, Change.Signal.class).isEmpty()) {
      compareAfter(first, List.of());
      tick = take() instanceof Kernel second ? second : first;
    }
    Change.Signal signal =
        find(tick, Change.Signal.class)
            .orElseThrow(() -> new Disagreement("the kernel acts for no reason"));
    if (!stop.equals(new Signalled(signal.number()))) {
      throw new Disagreement("the trace has %s, but the process %s", signal.name(), stop);
    }
    signals++;
    if (tracee.step(signal.number()) instanceof Ended end) {
      expectEnd(take() instanceof Kernel last ? last : tick, end);
      return;
    }
    if (signal.handler() != tracee.rip()) {
      throw new Disagreement("the handler is at %#x, not %#x", tracee.rip(), signal.handler());
    }
    long context = tracee.get(Register.RDX);
    clearTrapFlagAt(context + SAVED_RFLAGS);
    // After other faults cr2 is stale, at first with whatever the parent process left there.
    boolean pageFault = wordAt(context + SAVED_TRAP_NUMBER) == PAGE_FAULT;
    Span staleAddress = pageFault ? Span.NONE : new Span(context + SAVED_CR2, Long.BYTES);
    List<Span> excused = X87Pointers.inXsaveArea(wordAt(context + SAVED_FPSTATE)).excused(tracee);
    excused.add(staleAddress);
    if (pageFault) {
      allowPagedIn(tick, context + SAVED_ERROR_CODE);
    }
    compareAfter(tick, excused);
  }

  /**
   * The lowest bit of a page fault's code says whether the page was in memory. Translated code
   * loads before it updates, and so pages it in, as the kernel may at any time.
   */
  private void allowPagedIn(Kernel tick, long codeAt) {
    byte[] present = {(byte) (wordAt(codeAt) | 1)};
    find(tick, Change.MemoryWrite.class)
        .filter(frame -> frame.bytes()[(int) (codeAt - frame.address())] == present[0])
        .ifPresent(_ -> tracee.write(codeAt, present, 0, 1));
  }

  /** A gather or scatter that is not an execution must have done no element, so it gets none. */
  private Stop stepToFault(Kernel tick) {
    expectPc(tick);
    if (!instructionAt(tick.pc()).isVsib()) {
      memory.beforeKernel();
      return stepToEnd();
    }
    memory.beforeInstruction(List.of(), Span.NONE);
    Stop stop = stepToEnd();
    memory.afterInstruction(List.of(), List.of());
    return stop;
  }

  private long wordAt(long address) {
    return Image.little(Long.BYTES).put(tracee.read(address, Long.BYTES)).getLong(0);
  }

  private void compareAfter(Kernel tick, List<Span> excused) {
    List<Span> remapped = new ArrayList<>();
    for (Change change : tick.changes()) {
      switch (change) {
        case Change.Mapped(var mapping) ->
            remapped.add(Span.between(mapping.start(), mapping.end()));
        case Change.Unmapped(long start, long end) -> remapped.add(Span.between(start, end));
        case Change.Discarded(long start, long end) -> remapped.add(Span.between(start, end));
        case Change.Protected(long start, long end, int protection) when protection == 0 ->
            remapped.add(Span.between(start, end));
        default -> {}
      }
    }
    registers.compareWith(tracee);
    memory.afterKernel(writesOf(tick), remapped, excused);
  }

  private void expectEnd(Kernel tick, Ended end) {
    Optional<Change.ProcessExit> exit = find(tick, Change.ProcessExit.class);
    if (exit.isEmpty()
        || exit.get().signal() != end.signal()
        || (end.signal() == 0 && exit.get().exitCode() != end.exitCode())) {
      throw new Disagreement("the trace has %s, but the process %s", exit, end);
    }
    ended = true;
  }

  private void expectPc(Tick tick) {
    if (tick.pc() != tracee.rip()) {
      throw new Disagreement("rip is %#x in the trace but %#x on the CPU", tick.pc(), tracee.rip());
    }
  }

  private void clearTrapFlagAt(long flags) {
    byte[] second = tracee.read(flags + 1, 1);
    second[0] = (byte) (second[0] & ~(TRAP_FLAG >> Byte.SIZE));
    tracee.write(flags + 1, second, 0, 1);
  }

  private static List<Access> writesOf(Kernel tick) {
    List<Access> writes = new ArrayList<>();
    for (Change change : tick.changes()) {
      if (change instanceof Change.MemoryWrite(long address, byte[] bytes)) {
        writes.add(new Access(address, bytes, true));
      }
    }
    return writes;
  }

  private static <T> Optional<T> find(Kernel tick, Class<T> kind) {
    return tick.changes().stream().filter(kind::isInstance).map(kind::cast).findFirst();
  }

  static Instruction decode(Executed tick) {
    return Vendor.decode(tick.code(), tick.pc());
  }

  private String context() {
    StringBuilder text = new StringBuilder();
    for (Tick tick : ticks.subList(Math.max(0, next - CONTEXT_TICKS), next)) {
      text.append("  time %d at %#x: %s\n".formatted(tick.time(), tick.pc(), describe(tick)));
    }
    return text.toString();
  }

  private String describe(Tick tick) {
    if (tick instanceof Executed executed) {
      StringBuilder text = new StringBuilder(decode(executed).toString());
      text.append(" (").append(HexFormat.of().formatHex(executed.code())).append(')');
      for (Access row : executed.accesses().stream().limit(CONTEXT_TICKS).toList()) {
        String verb = row.write() ? "writes" : "reads";
        text.append(" %s %d at %#x".formatted(verb, row.bytes().length, row.address()));
      }
      return text.toString();
    }
    return find((Kernel) tick, Change.Signal.class)
        .map(signal -> signal.name() + " in " + instructionAt(tick.pc()))
        .orElse("the kernel, before " + instructionAt(tick.pc()));
  }

  private Instruction instructionAt(long pc) {
    return Vendor.decode(tracee.read(pc, 15), pc);
  }
}
