package dev.copal.instrument;

import com.github.icedland.iced.x86.Code;
import com.github.icedland.iced.x86.Instruction;
import com.github.icedland.iced.x86.Mnemonic;
import com.github.icedland.iced.x86.OpKind;
import com.github.icedland.iced.x86.Register;
import dev.copal.trace.replay.jit.Operand;
import dev.copal.x86.ir.Address;
import dev.copal.x86.ir.Lifted;
import dev.copal.x86.ir.Statement;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Emits one guest instruction with its captures around it. Until the instruction itself has run,
 * nothing of the guest's has changed; after it, nothing can fault.
 */
final class InstructionEmitter {
  private final EmitContext context;
  private final Assembler code;
  private final Lifted lifted;
  private final List<Capture> captures;

  /** Where in the translation the instruction itself starts and ends. */
  private int start;

  private int end;

  InstructionEmitter(EmitContext context, Lifted lifted, List<Capture> captures) {
    this.context = context;
    this.code = context.code;
    this.lifted = lifted;
    this.captures = captures;
  }

  /** {@code reencode} if its decoded form is no longer what its bytes say. */
  void emit(boolean reencode) {
    before();
    Capture.MemoryBefore staged = stageable();
    if (staged != null) {
      onCopy(staged);
    } else {
      logLoads();
      original(reencode);
    }
    after();
  }

  /** Logs what is known only before the instruction, but for what it loads. */
  void before() {
    for (Capture capture : captures) {
      switch (capture) {
        case Capture.ConditionBefore c -> code.storeCondition(c.condition(), context.log(c.word()));
        case Capture.Masked c -> MaskedEmitter.before(context, c, lifted.decoded());
        case Capture.MemoryAfter c -> {
          code.loadAddress(context.value(), context.operand(c.address(), context.value()));
          code.store(context.log(c.word()), context.value());
        }
        case Capture.MemoryBefore _, Capture.RegisterAfter _ -> {}
      }
    }
    if (GatherProgress.count(lifted) > 0) {
      GatherProgress.noteMask(context, lifted);
    }
  }

  /** Runs the instruction on memory of ours in place of its operand, and logs that as its load. */
  void onOperand(Operand ours) {
    for (Capture capture : captures) {
      if (capture instanceof Capture.MemoryBefore load) {
        context.copy(ours, context.log(load.word()), load.size());
      }
    }
    code.loadAddress(context.value(), ours);
    encode(withOperand(Operand.at(context.value(), 0), Register.NONE));
  }

  int pushedBytes() {
    return -lifted.decoded().getStackPointerIncrement();
  }

  /** Copies memory to the log. Up to 8 bytes stay in {@link EmitContext#value} too. */
  static void load(EmitContext context, Capture.MemoryBefore capture) {
    Operand from = context.operand(capture.address(), scratchFor(context, capture));
    context.copy(from, context.log(capture.word()), capture.size());
  }

  /** The register for a load's address: a load in several pieces needs one of its own. */
  private static int scratchFor(EmitContext context, Capture.MemoryBefore capture) {
    boolean single = Integer.bitCount(capture.size()) == 1 && capture.size() <= Long.BYTES;
    return single ? context.value() : context.address();
  }

  /**
   * The load of an operand that is only read. The instruction can then read our copy, so the log
   * has the very value that it used, even if the kernel or another process changes the original.
   */
  private Capture.@Nullable MemoryBefore stageable() {
    Capture.MemoryBefore only = null;
    for (Capture capture : captures) {
      if (capture instanceof Capture.MemoryBefore load) {
        if (only != null) {
          return null;
        }
        only = load;
      }
    }
    if (only == null || !hasMovableOperand()) {
      return null;
    }
    if (only.size() > Long.BYTES && only.address().segment() != null) {
      return null; // Whether it is aligned depends on the segment's base.
    }
    Address.Index index = only.address().index();
    boolean stores = lifted.statements().stream().anyMatch(Statement.Store.class::isInstance);
    return (index == null || index instanceof Address.Scaled)
            && (!stores || lifted.decoded().getMnemonic() == Mnemonic.PUSH)
        ? only
        : null;
  }

  private boolean hasMovableOperand() {
    return switch (lifted.decoded().getCode()) {
      case Code.MOV_AL_MOFFS8, Code.MOV_AX_MOFFS16, Code.MOV_EAX_MOFFS32, Code.MOV_RAX_MOFFS64 ->
          false;
      default -> lifted.decoded().hasOpKind(OpKind.MEMORY);
    };
  }

  /**
   * Runs the instruction on a copy of its operand. If copying faults, the original runs instead,
   * since it may have a fault that comes first: misalignment, or a pending x87 exception.
   */
  private void onCopy(Capture.MemoryBefore capture) {
    context.value();
    scratchFor(context, capture);
    int loading = context.mark();
    load(context, capture);
    EmitContext atFault = context.fork();
    context.mark();
    encode(withOperand(stage(capture), Register.NONE));
    long next = code.address();
    context.later(
        () -> {
          context.faults.retry(loading, code.offset());
          atFault.mark();
          new InstructionEmitter(atFault, lifted, List.of()).original(false);
          code.jump(next);
        });
  }

  /** Returns where the copy is. A wide one is as misaligned as the original, to fault alike. */
  private Operand stage(Capture.MemoryBefore capture) {
    Operand logged = context.log(capture.word());
    if (capture.size() <= Long.BYTES) {
      return logged;
    }
    int copy = context.address();
    code.loadAddress(copy, context.operand(capture.address(), copy));
    context.lowByte(copy, copy);
    code.loadAddress(context.value(), Operand.slot(Layout.SCRATCH));
    code.loadAddress(copy, Operand.indexed(copy, context.value(), 0, 0));
    context.copy(logged, Operand.at(copy, 0), capture.size());
    return Operand.at(copy, 0);
  }

  /** Reads what the instruction is about to read. If that faults, the instruction will too. */
  void logLoads() {
    int loading = -1;
    for (Capture capture : captures) {
      if (capture instanceof Capture.MemoryBefore load) {
        if (loading < 0) {
          context.value();
          context.address();
          loading = context.mark();
        }
        load(context, load);
      }
    }
    if (loading >= 0) {
      context.faults.retry(loading, code.offset());
      context.mark();
    }
  }

  void original(boolean reencode) {
    Instruction instruction = lifted.decoded();
    if (instruction.isIPRelativeMemoryOperand() && instruction.getCode() == Code.LEA_R64_M) {
      code.move(instruction.getOp0Register() - Register.RAX, instruction.ipRelativeMemoryAddress());
    } else if (instruction.getMemoryBase() == Register.RIP
        && instruction.ipRelativeMemoryAddress() == (int) instruction.ipRelativeMemoryAddress()) {
      Instruction absolute = instruction.copy();
      absolute.setMemoryBase(Register.NONE);
      absolute.setMemoryDisplSize(Long.BYTES);
      encode(absolute);
    } else if (instruction.isIPRelativeMemoryOperand()) {
      code.move(context.value(), instruction.ipRelativeMemoryAddress());
      Instruction moved =
          withOperand(Operand.at(context.value(), 0), instruction.getSegmentPrefix());
      if (instruction.getMemoryBase() == Register.EIP) {
        // The size of the address is also that of the destination of movdir64b and enqcmd.
        moved.setMemoryBase(Register.EAX + context.value());
      }
      encode(moved);
    } else if (reencode) {
      encode(instruction);
    } else {
      start = code.offset();
      code.copy(lifted.code());
      end = code.offset();
    }
  }

  private void encode(Instruction instruction) {
    start = code.offset();
    code.encode(instruction);
    end = code.offset();
  }

  private Instruction withOperand(Operand operand, int segment) {
    Instruction changed = lifted.decoded().copy();
    changed.setSegmentPrefix(segment);
    changed.setMemoryBase(Register.RAX + operand.base());
    changed.setMemoryIndex(Register.NONE);
    changed.setMemoryIndexScale(1);
    changed.setMemoryDisplacement64(operand.displacement());
    changed.setMemoryDisplSize(1);
    return changed;
  }

  /** Logs what the instruction has left behind. */
  void after() {
    boolean x87 = X87Pointers.areSetBy(lifted.decoded());
    if (captures.isEmpty() && !x87) {
      return;
    }
    context.startLogging();
    RegisterEmitter registers = new RegisterEmitter(context, lifted.decoded());
    for (int i = 0; i < captures.size(); ) {
      switch (captures.get(i)) {
        case Capture.RegisterAfter _ -> i += registers.emit(captures, i) - 1;
        case Capture.Masked c -> MaskedEmitter.after(context, c);
        case Capture.MemoryAfter c -> {
          code.load(context.address(), context.log(c.word()));
          Operand written = Operand.at(context.address(), 0).in(EmitContext.segment(c.address()));
          context.copy(written, context.log(c.word()), c.size());
        }
        case Capture.ConditionBefore _, Capture.MemoryBefore _ -> {}
      }
      i++;
    }
    if (x87) {
      registers.saveX87();
      byte[] emitted = Arrays.copyOfRange(code.toArray(), start, end);
      new X87Pointers(context).correct(lifted, emitted, memoryOperand());
    }
  }

  private @Nullable Address memoryOperand() {
    for (Statement statement : lifted.statements()) {
      if (statement instanceof Statement.Load load) {
        return load.address();
      } else if (statement instanceof Statement.Store store) {
        return store.address();
      }
    }
    return null;
  }
}
