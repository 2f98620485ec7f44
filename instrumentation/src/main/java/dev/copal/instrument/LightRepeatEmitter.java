package dev.copal.instrument;

import static dev.copal.instrument.Assembler.iced;
import static dev.copal.trace.model.Register.RCX;

import com.github.icedland.iced.x86.Code;
import com.github.icedland.iced.x86.Instruction;
import dev.copal.trace.replay.jit.Operand;
import dev.copal.x86.ir.Lifted;
import java.util.ArrayList;
import java.util.List;

/**
 * Emits a {@code rep} instruction that logs nothing, and so needs no rounds. One execution does at
 * most {@link #MOST_ELEMENTS}, since all its effects have to fit a segment once it is expanded.
 */
final class LightRepeatEmitter {
  private static final int MOST_ELEMENTS = 1 << 20;
  private static final Operand GIVEN = Operand.slot(Layout.REPEAT_GIVEN);
  private static final Operand KEPT = Operand.slot(Layout.REPEAT_KEPT);

  private LightRepeatEmitter() {}

  static void emit(BlockEmitter block, Lifted repeat, Style style, int taken) {
    Assembler code = block.code;
    EmitContext context = new EmitContext(code, block.faults, taken);

    if (style.reruns) {
      code.copy(repeat.code());
    } else {
      int kept = context.value();
      shorten(context, kept);
      code.copy(repeat.code());
      code.storeConstant(GIVEN, 0);
      code.loadAddress(RCX, Operand.indexed(RCX, kept, 0, 0));
      List<Integer> finished = new ArrayList<>();
      if (repeat.decoded().getRflagsModified() != 0) {
        finished.add(
            code.jumpLaterIf(
                repeat.decoded().getRepnePrefix() ? Assembler.EQUAL : Assembler.NOT_EQUAL));
      }
      code.bytes(0xe3, 2, 0xeb, Assembler.JUMP_BYTES); // jrcxz to the jump; otherwise over it
      finished.add(code.jumpLater());
      context.fork().release();
      block.leave(CacheExit.UNFINISHED);
      finished.forEach(code::land);
    }
    block.counter.add(context, 1);
    block.jumpTo(repeat.nextPc());
  }

  /** Takes what is too much out of the count, and puts it in a register. */
  private static void shorten(EmitContext context, int kept) {
    Assembler code = context.code;
    context.saveFlags();
    code.move(kept, 0);
    code.encode(Instruction.create(Code.CMP_RM64_IMM32, iced(RCX), MOST_ELEMENTS));
    int fits = code.jumpLaterIf(Assembler.BELOW);
    code.loadAddress(kept, Operand.at(RCX, -MOST_ELEMENTS));
    code.move(RCX, MOST_ELEMENTS);
    code.land(fits);
    context.restoreFlags();
    code.store(KEPT, kept);
    code.store(GIVEN, RCX);
  }
}
