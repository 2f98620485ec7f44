package dev.copal.instrument;

import com.github.icedland.iced.x86.Instruction;
import com.github.icedland.iced.x86.MemorySize;
import com.github.icedland.iced.x86.Register;
import dev.copal.trace.replay.jit.Operand;
import dev.copal.x86.ir.Lifted;
import dev.copal.x86.ir.Reg;
import dev.copal.x86.ir.Statement;
import dev.copal.x86.ir.Value;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/**
 * How far a gather or scatter got before it faulted. The CPU clears each element's part of the mask
 * when that element is done, so translated code notes the mask first.
 */
final class GatherProgress {
  private GatherProgress() {}

  static int count(Lifted lifted) {
    int count = 0;
    for (Statement statement : lifted.statements()) {
      count += statement instanceof Statement.ElementAccess ? 1 : 0;
    }
    return count;
  }

  /** Emits the code that sets {@link Layout#ENABLED_ELEMENTS}. */
  static void noteMask(EmitContext context, Lifted lifted) {
    int value = context.value();
    context.code.encode(MaskedEmitter.readMask(mask(lifted), size(lifted), value, false));
    context.code.store(Operand.slot(Layout.ENABLED_ELEMENTS), value);
  }

  /** A bit for each element that was {@code enabled} and, in these registers, no longer is. */
  static long done(Lifted lifted, long enabled, long[] registers) {
    long left =
        switch (mask(lifted)) {
          case Statement.MaskRegister mask ->
              registers[Slots.of(new Reg(Reg.Bank.MASK, mask.register()), 0)];
          case Statement.SignBits mask -> signs(mask, size(lifted), registers);
        };
    return enabled & ~left & ((1L << count(lifted)) - 1);
  }

  /** The instruction with only some elements. It may not have zeroed its registers' upper parts. */
  static Lifted only(Lifted lifted, long elements) {
    List<Statement> statements = new ArrayList<>();
    int element = 0;
    for (Statement statement : lifted.statements()) {
      if (statement instanceof Statement.Put(Reg register, var lanes, var certainty)) {
        List<Value> results =
            IntStream.range(0, lanes.size())
                .<Value>mapToObj(lane -> new Value.Result(register, lane))
                .toList();
        statements.add(new Statement.Put(register, results, certainty));
      } else if (!(statement instanceof Statement.ElementAccess)
          || (elements >>> element++ & 1) != 0) {
        statements.add(statement);
      }
    }
    return lifted.with(statements, lifted.control());
  }

  private static long signs(Statement.SignBits mask, int elementSize, long[] registers) {
    long signs = 0;
    for (int element = 0; element < mask.size() / elementSize; element++) {
      int bit = (element + 1) * elementSize * Byte.SIZE - 1;
      long lane = registers[Slots.of(Reg.vector(mask.register()), bit / Long.SIZE)];
      signs |= (lane >>> (bit % Long.SIZE) & 1) << element;
    }
    return signs;
  }

  private static Statement.InRegister mask(Lifted lifted) {
    Instruction instruction = lifted.decoded();
    if (instruction.hasOpMask()) {
      int number = Register.getNumber(instruction.getOpMask());
      return new Statement.MaskRegister(number, count(lifted), false);
    }
    int vector = instruction.getOp2Register();
    return new Statement.SignBits(Register.getNumber(vector), Register.getSize(vector));
  }

  private static int size(Lifted lifted) {
    return MemorySize.getSize(lifted.decoded().getMemorySize());
  }
}
