package dev.copal.instrument;

import dev.copal.trace.model.Register;
import dev.copal.trace.replay.jit.Operand;
import dev.copal.x86.ir.Address;
import java.util.List;

/**
 * Emits an instruction that has {@link Inputs}. Its entry passes through {@link Layout#SCRATCH}: on
 * its way to the log in a light recording, and from the tracer when a trace runs again.
 */
final class InputEmitter {
  private static final Operand ENTRY = Operand.slot(Layout.SCRATCH);
  private static final Operand COUNT_SPILL = Operand.slot(Layout.spill(Register.RCX));

  private final EmitContext context;
  private final Assembler code;
  private final Inputs.Entry entry;
  private final InstructionEmitter instruction;

  InputEmitter(EmitContext context, Inputs.Entry entry, InstructionEmitter instruction) {
    this.context = context;
    this.code = context.code;
    this.entry = entry;
    this.instruction = instruction;
  }

  /** Leaves the cache if the log is full or, in a rerun, if no entry is left. */
  static void leaveUnlessReady(BlockEmitter block, Style style) {
    Assembler code = block.code;
    code.store(COUNT_SPILL, Register.RCX);
    if (style.reruns) {
      Operand other = Operand.slot(Layout.spill(Register.RAX));
      code.store(other, Register.RAX);
      code.load(Register.RCX, Operand.slot(Layout.INPUT_POINTER));
      code.load(Register.RAX, Operand.slot(Layout.INPUT_END));
      code.loadAddress(Register.RCX, Operand.indexed(Register.RCX, Register.RAX, 0, 0));
      code.load(Register.RAX, other);
    } else {
      BlockEmitter.testLog(code);
    }
    block.leaveIfCountIsZero(style.reruns ? CacheExit.NEEDS_INPUT : CacheExit.CONTINUE);
  }

  void keep() {
    switch (entry) {
      case Inputs.Loaded(Address address, int bytes) -> {
        context.copy(context.operand(address, context.address()), ENTRY, bytes);
        instruction.onOperand(ENTRY);
      }
      case Inputs.Stored(Address address, int bytes) -> {
        instruction.emit(false);
        context.copy(written(address), ENTRY, bytes);
      }
      case Inputs.Produced(List<Integer> slots) -> {
        instruction.emit(false);
        for (int i = 0; i < slots.size(); i++) {
          if (slots.get(i) == Register.RFLAGS) {
            context.storeFlags(word(i));
          } else {
            code.store(word(i), slots.get(i));
          }
        }
      }
    }
    Operand next = claim(Layout.LOG_POINTER);
    context.copy(ENTRY, next, entry.words() * Long.BYTES);
    advance(Layout.LOG_POINTER, next);
  }

  void feed() {
    Operand next = claim(Layout.INPUT_POINTER);
    context.copy(next, ENTRY, entry.words() * Long.BYTES);
    advance(Layout.INPUT_POINTER, next);
    instruction.before();
    switch (entry) {
      case Inputs.Loaded _ -> instruction.onOperand(ENTRY);
      case Inputs.Stored(Address address, int bytes) -> {
        instruction.original(false);
        context.copy(ENTRY, written(address), bytes);
      }
      case Inputs.Produced(List<Integer> slots) -> {
        instruction.logLoads();
        for (int i = 0; i < slots.size(); i++) {
          if (slots.get(i) == Register.RFLAGS) {
            code.load(context.value(), word(i));
            context.saveFlags();
            code.store(Operand.at(Register.RSP, 0), context.value());
            context.restoreFlags();
          } else {
            code.load(slots.get(i), word(i));
          }
        }
      }
    }
    instruction.after();
  }

  /** Where the instruction has stored, although a push has moved the stack pointer since. */
  private Operand written(Address address) {
    return context.operand(address.plus(instruction.pushedBytes()), context.address());
  }

  private Operand claim(long pointer) {
    code.load(context.address(), Operand.slot(pointer));
    return Operand.at(context.address(), 0);
  }

  private void advance(long pointer, Operand next) {
    code.loadAddress(context.address(), next.plus(entry.words() * Long.BYTES));
    code.store(Operand.slot(pointer), context.address());
  }

  private static Operand word(int index) {
    return ENTRY.plus(index * Long.BYTES);
  }
}
