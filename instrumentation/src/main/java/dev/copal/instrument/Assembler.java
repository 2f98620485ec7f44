package dev.copal.instrument;

import com.github.icedland.iced.x86.ICRegister;
import com.github.icedland.iced.x86.Instruction;
import com.github.icedland.iced.x86.MemoryOperand;
import com.github.icedland.iced.x86.Register;
import com.github.icedland.iced.x86.enc.Encoder;
import dev.copal.trace.replay.jit.CodeBuffer;
import dev.copal.trace.replay.jit.Operand;

/** A code buffer that takes any instruction, through iced-x86's encoder. */
public final class Assembler extends CodeBuffer {
  private final Encoder encoder = new Encoder(Long.SIZE, this::put);

  void encode(Instruction instruction) {
    encoder.encode(instruction, address());
  }

  /** The operand as iced-x86 takes it. It must have no segment and no narrow address. */
  static MemoryOperand iced(Operand operand) {
    int base = operand.base() == Operand.RIP ? Register.RIP : Register.RAX + operand.base();
    return new MemoryOperand(new ICRegister(base), operand.displacement(), 1);
  }

  static ICRegister iced(int general) {
    return new ICRegister(Register.RAX + general);
  }
}
