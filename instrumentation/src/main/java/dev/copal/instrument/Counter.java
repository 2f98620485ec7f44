package dev.copal.instrument;

import static dev.copal.trace.model.Register.R11;
import static dev.copal.trace.model.Register.RCX;

import dev.copal.trace.replay.jit.Operand;

/**
 * Emits the code that counts a block's instructions. The count rises towards {@link
 * Layout#COUNT_LIMIT}, so its byte 3 becomes zero when it gets there, as the log pointer's does.
 */
final class Counter {
  private static final Operand SLOT = Operand.slot(Layout.COUNT);
  private static final Operand GUEST_R11 = Operand.slot(Layout.spill(R11));
  private static final int ZERO_EXTEND_BYTE = 0x0fb6;
  private static final int TEST = 0x85;

  /**
   * The opcode of arithmetic with a constant byte, and the extension that makes it a comparison.
   */
  private static final int COMPARE_WITH_BYTE = 0x83;

  private static final int COMPARE = 7;

  private final Assembler code;
  private final FaultMap faults;
  private final Style style;
  private boolean lent;

  Counter(Assembler code, FaultMap faults, Style style) {
    this.code = code;
    this.faults = faults;
    this.style = style;
    faults.hold(style.countsInRegister() ? 1 << R11 : 0);
  }

  /** Makes rcx zero if the count, with so many more, has reached its limit. */
  static void test(Assembler code, Style style, int more) {
    if (!style.countsInRegister()) {
      code.load(RCX, SLOT);
    }
    code.loadAddress(RCX, Operand.at(style.countsInRegister() ? R11 : RCX, more));
    code.bytes(0x0f, 0xc9); // bswap ecx
    code.withRegisters(ZERO_EXTEND_BYTE, false, RCX, RCX);
  }

  /** The same state, for another path through the code. */
  Counter fork() {
    Counter copy = new Counter(code, new FaultMap(), style);
    copy.lent = lent;
    return copy;
  }

  /** Clears the sign flag if the count has reached its limit. */
  void testSign() {
    if (lent) {
      code.withOperand(COMPARE_WITH_BYTE, false, COMPARE, SLOT, 1);
      code.put(0);
    } else {
      code.withRegisters(TEST, false, R11, R11);
    }
  }

  /** Gives the guest its r11, if the instructions that follow use that. */
  void lendIfUsed(int usedRegisters) {
    if (style.countsInRegister() && (usedRegisters >>> R11 & 1) != 0) {
      code.store(SLOT, R11);
      code.load(R11, GUEST_R11);
      faults.hold(0);
      faults.mark(code.offset(), 0, 0);
      lent = true;
    }
  }

  void takeBack() {
    if (lent) {
      code.store(GUEST_R11, R11);
      code.load(R11, SLOT);
      faults.hold(1 << R11);
      lent = false;
    }
  }

  /** Counts instructions that have run, and gives back the registers that they borrowed. */
  void add(EmitContext context, int instructions) {
    if (style == Style.EXPANDING) {
      code.load(context.value(), SLOT);
      code.loadAddress(context.value(), Operand.at(context.value(), instructions));
      code.store(SLOT, context.value());
    }
    context.release();
    if (style.countsInRegister()) {
      takeBack();
      code.loadAddress(R11, Operand.at(R11, instructions));
      context.mark();
    }
  }
}
