package dev.copal.instrument;

import static dev.copal.trace.replay.jit.CodeBuffer.ABOVE;
import static dev.copal.trace.replay.jit.CodeBuffer.EQUAL;
import static dev.copal.trace.replay.jit.CodeBuffer.NOT_EQUAL;

import com.github.icedland.iced.x86.Code;
import com.github.icedland.iced.x86.CpuidFeature;
import com.github.icedland.iced.x86.Instruction;
import com.github.icedland.iced.x86.Mnemonic;
import dev.copal.trace.replay.jit.Operand;
import dev.copal.x86.ir.Address;
import dev.copal.x86.ir.Lifted;
import org.jspecify.annotations.Nullable;

/**
 * The x87 unit remembers its last instruction's address, opcode and operand address, for exception
 * handlers. Those are the translation's, so after each x87 instruction this code puts the guest's
 * own in their place: it edits an {@code fxsave} image and restores it.
 *
 * <p>Intel's CPUs may update the opcode and the operand address only on an exception, so a field is
 * replaced only if it is ours. AMD's save zeros unless an exception is pending, and then all are.
 */
final class X87Pointers {
  private static final Operand IMAGE = Operand.slot(Layout.SCRATCH);
  private static final Operand OPCODE = IMAGE.plus(6);
  private static final Operand INSTRUCTION = IMAGE.plus(8);
  private static final Operand DATA = IMAGE.plus(16);

  /** Every x87 instruction has one of the bytes D8 to DF after its prefixes. */
  private static final int ESCAPE = 0xd8;

  private static final int ESCAPE_MASK = 0xf8;

  private final EmitContext context;
  private final Assembler code;

  X87Pointers(EmitContext context) {
    this.context = context;
    this.code = context.code;
  }

  /** True for x87 instructions other than those that only control the unit. */
  static boolean areSetBy(Instruction instruction) {
    return switch (instruction.getMnemonic()) {
      case Mnemonic.FNINIT,
          Mnemonic.FNCLEX,
          Mnemonic.FLDCW,
          Mnemonic.FNSTCW,
          Mnemonic.FNSTSW,
          Mnemonic.FLDENV,
          Mnemonic.FNSTENV,
          Mnemonic.FRSTOR,
          Mnemonic.FNSAVE,
          Mnemonic.FNENI,
          Mnemonic.FNDISI,
          Mnemonic.FNSETPM ->
          false;
      default -> {
        for (int feature : instruction.getCpuidFeatures()) {
          if (feature == CpuidFeature.FPU
              || feature == CpuidFeature.FPU287
              || feature == CpuidFeature.FPU387) {
            yield true;
          }
        }
        yield false;
      }
    };
  }

  /**
   * To follow an {@code fxsave} into {@link Layout#SCRATCH}.
   *
   * @param emitted the bytes that ran in the instruction's place
   * @param operand its memory operand, if it has one
   */
  void correct(Lifted instruction, byte[] emitted, @Nullable Address operand) {
    int value = context.value();
    int address = context.address();
    if (operand != null) {
      code.loadAddress(address, context.operand(operand, address).in(0));
    }
    context.saveFlags();
    code.load(value, INSTRUCTION);
    compare(value, 0);
    int hidden = code.jumpLaterIf(EQUAL);
    int untouched = jumpUnlessOurs(INSTRUCTION);
    if (operand != null) {
      int guests = jumpUnlessOurs(DATA);
      code.store(DATA, address);
      code.land(guests);
    }
    code.load(value, OPCODE, Short.BYTES);
    compare(value, opcode(emitted));
    int earlierOpcode = code.jumpLaterIf(NOT_EQUAL);
    int ourOpcode = code.jumpLater();

    code.land(hidden);
    if (operand != null) {
      code.store(DATA, address);
    }
    code.land(ourOpcode);
    code.move(value, opcode(instruction.code()));
    code.store(OPCODE, value, Short.BYTES);
    code.land(earlierOpcode);
    code.move(value, instruction.pc());
    code.store(INSTRUCTION, value);
    code.encode(Instruction.create(Code.FXRSTOR64_M512BYTE, Assembler.iced(IMAGE)));
    code.land(untouched);
    context.restoreFlags();
  }

  /** Jumps unless a field holds an address in the recorder's memory. */
  private int jumpUnlessOurs(Operand field) {
    int value = context.value();
    code.move(value, -Layout.DATA);
    code.encode(
        Instruction.create(Code.ADD_R64_RM64, Assembler.iced(value), Assembler.iced(field)));
    compare(value, (int) (Layout.END - Layout.DATA - 1));
    return code.jumpLaterIf(ABOVE);
  }

  private void compare(int register, int constant) {
    code.encode(Instruction.create(Code.CMP_RM64_IMM32, Assembler.iced(register), constant));
  }

  /** As the unit keeps it: the low three bits of the escape byte, and the byte after that. */
  private static int opcode(byte[] instruction) {
    int at = 0;
    while ((instruction[at] & ESCAPE_MASK) != ESCAPE) {
      at++;
    }
    return (Byte.toUnsignedInt(instruction[at]) - ESCAPE) << Byte.SIZE
        | Byte.toUnsignedInt(instruction[at + 1]);
  }
}
