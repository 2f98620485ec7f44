package dev.copal.x86;

import com.github.icedland.iced.x86.Instruction;
import com.github.icedland.iced.x86.OpKind;
import com.github.icedland.iced.x86.Register;
import com.github.icedland.iced.x86.dec.Decoder;
import java.util.List;
import java.util.Locale;

/**
 * What an analysis may want to know of an instruction, so that none has to read its text.
 *
 * @param name its mnemonic in lower case, for showing
 * @param repeats whether it is a string instruction with a {@code rep} prefix
 * @param firstOperand how its first operand is addressed
 */
public record InstructionFacts(
    InstructionKind kind, String name, boolean locked, boolean repeats, Addressing firstOperand) {
  /** For a tick that no instruction took. */
  public static final InstructionFacts NONE =
      new InstructionFacts(InstructionKind.OTHER, "", false, false, Addressing.NO_MEMORY);

  /** The base of an operand in memory. */
  public enum Addressing {
    NO_MEMORY,
    BY_RSP,
    BY_RBP,
    OTHER
  }

  /** Of the first instruction in some code. */
  public static InstructionFacts of(byte[] code) {
    Instruction instruction = new Decoder(Long.SIZE, code).decode();
    String mnemonic = Disassembler.mnemonic(instruction);
    boolean string = instruction.isStringInstruction();
    return new InstructionFacts(
        string ? InstructionKind.OTHER : InstructionKind.of(mnemonic),
        mnemonic.toLowerCase(Locale.ROOT),
        instruction.getLockPrefix(),
        string && (instruction.getRepePrefix() || instruction.getRepnePrefix()),
        addressing(instruction));
  }

  public boolean is(InstructionKind... kinds) {
    return List.of(kinds).contains(kind);
  }

  private static Addressing addressing(Instruction instruction) {
    if (instruction.getOpCount() == 0 || instruction.getOpKind(0) < OpKind.MEMORY_SEG_SI) {
      return Addressing.NO_MEMORY;
    }
    return switch (instruction.getMemoryBase()) {
      case Register.RSP -> Addressing.BY_RSP;
      case Register.RBP -> Addressing.BY_RBP;
      default -> Addressing.OTHER;
    };
  }
}
