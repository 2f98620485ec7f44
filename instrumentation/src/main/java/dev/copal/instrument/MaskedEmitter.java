package dev.copal.instrument;

import static dev.copal.instrument.Assembler.iced;
import static dev.copal.trace.model.Register.RSP;

import com.github.icedland.iced.x86.Code;
import com.github.icedland.iced.x86.EncodingKind;
import com.github.icedland.iced.x86.ICRegister;
import com.github.icedland.iced.x86.Instruction;
import com.github.icedland.iced.x86.Register;
import dev.copal.trace.replay.jit.Operand;
import dev.copal.x86.ir.Statement;

/**
 * Emits the code that logs a masked access. The mask and the address are noted first. Once the
 * instruction has got past the enabled elements without a fault, a loop copies just those.
 */
final class MaskedEmitter {
  /** Invalid operation, overflow and underflow. */
  private static final int X87_CANCELLING_EXCEPTIONS = 0x19;

  private MaskedEmitter() {}

  static void before(EmitContext context, Capture.Masked capture, Instruction instruction) {
    Assembler code = context.code;
    Statement.MaskedAccess access = capture.access();
    int value = context.value();
    code.loadAddress(value, context.operand(access.address(), value));
    code.store(context.log(capture.word() + 1), value);
    if (access.mask() instanceof Statement.InRegister mask) {
      boolean legacy = instruction.getEncoding() == EncodingKind.LEGACY;
      code.encode(readMask(mask, access.elementSize(), value, legacy));
      code.store(context.log(capture.word()), value);
    }
  }

  static void after(EmitContext context, Capture.Masked capture) {
    Assembler code = context.code;
    Statement.MaskedAccess access = capture.access();
    int mask = context.value();
    int address = context.address();
    int index = unborrowed(context, 0);
    int element = unborrowed(context, index + 1);
    Operand data = context.log(capture.word() + 1);
    code.load(mask, context.log(capture.word()));
    code.load(address, data);
    for (int done = 0; done < access.size(); done += Long.BYTES) {
      code.storeConstant(data.plus(done), 0);
    }
    context.saveFlags();
    code.push(index);
    code.push(element);
    int elements = access.size() / access.elementSize();
    if (access.mask() instanceof Statement.MaskRegister register) {
      toElements(code, register, elements, mask, index);
      code.store(context.log(capture.word()), mask);
    } else if (access.mask() instanceof Statement.NoX87Exception) {
      allUnlessX87Exception(code, elements, mask, index);
      code.store(context.log(capture.word()), mask);
    }
    int shift = Integer.numberOfTrailingZeros(access.elementSize());
    long loop = code.address();
    code.encode(Instruction.create(Code.BSF_R64_RM64, iced(index), iced(mask)));
    int done = code.jumpLaterIf(Assembler.EQUAL);
    code.encode(Instruction.create(Code.BTR_RM64_R64, iced(mask), iced(index)));
    Operand source =
        Operand.indexed(address, index, shift, 0).in(EmitContext.segment(access.address()));
    code.load(element, source, access.elementSize());
    code.store(
        Operand.indexed(data.base(), index, shift, data.displacement()),
        element,
        access.elementSize());
    code.jump(loop);
    code.land(done);
    code.pop(element);
    code.pop(index);
    context.restoreFlags();
  }

  static Instruction readMask(
      Statement.InRegister source, int elementSize, int into, boolean legacy) {
    return switch (source) {
      case Statement.MaskRegister mask ->
          Instruction.create(
              Code.VEX_KMOVQ_R64_KR, iced(into), new ICRegister(Register.K0 + mask.register()));
      case Statement.SignBits mask -> {
        boolean wide = mask.size() == 32;
        int opcode =
            switch (elementSize) {
              case Long.BYTES -> wide ? Code.VEX_VMOVMSKPD_R64_YMM : Code.VEX_VMOVMSKPD_R64_XMM;
              case Integer.BYTES -> wide ? Code.VEX_VMOVMSKPS_R64_YMM : Code.VEX_VMOVMSKPS_R64_XMM;
              default ->
                  mask.size() == Long.BYTES
                      ? Code.PMOVMSKB_R64_MM
                      : legacy ? Code.PMOVMSKB_R64_XMM : Code.VEX_VPMOVMSKB_R64_XMM;
            };
        int bank = wide ? Register.YMM0 : mask.size() == Long.BYTES ? Register.MM0 : Register.XMM0;
        yield Instruction.create(opcode, iced(into), new ICRegister(bank + mask.register()));
      }
    };
  }

  /** Turns a mask register's bits into one for each element of the access. */
  private static void toElements(
      Assembler code, Statement.MaskRegister register, int elements, int mask, int scratch) {
    keepLow(code, mask, register.bits());
    if (register.packed()) {
      code.move(scratch, -1);
      code.encode(
          Instruction.create(Code.VEX_PEXT_R64_R64_RM64, iced(mask), iced(scratch), iced(mask)));
    }
    for (int half = register.bits() / 2; half >= elements; half /= 2) {
      code.loadAddress(scratch, Operand.at(mask, 0));
      code.encode(Instruction.create(Code.SHR_RM64_IMM8, iced(scratch), half));
      code.encode(Instruction.create(Code.OR_RM64_R64, iced(mask), iced(scratch)));
    }
    keepLow(code, mask, elements);
  }

  /** An exception that is pending now is this store's: an earlier one would have made it fault. */
  private static void allUnlessX87Exception(Assembler code, int elements, int mask, int scratch) {
    Operand word = Operand.slot(Layout.SCRATCH);
    code.encode(Instruction.create(Code.FNSTSW_M2BYTE, iced(word)));
    code.load(mask, word, Short.BYTES);
    code.encode(Instruction.create(Code.FNSTCW_M2BYTE, iced(word)));
    code.load(scratch, word, Short.BYTES);
    code.encode(Instruction.create(Code.NOT_RM64, iced(scratch)));
    code.encode(Instruction.create(Code.AND_RM64_R64, iced(mask), iced(scratch)));
    code.encode(Instruction.create(Code.AND_RM64_IMM8, iced(mask), X87_CANCELLING_EXCEPTIONS));
    code.encode(Instruction.create(Code.CMP_RM64_IMM8, iced(mask), 1));
    code.encode(Instruction.create(Code.SBB_RM64_R64, iced(mask), iced(mask)));
    keepLow(code, mask, elements);
  }

  private static void keepLow(Assembler code, int register, int bits) {
    code.encode(Instruction.create(Code.SHL_RM64_IMM8, iced(register), Long.SIZE - bits));
    code.encode(Instruction.create(Code.SHR_RM64_IMM8, iced(register), Long.SIZE - bits));
  }

  private static int unborrowed(EmitContext context, int from) {
    int register = from;
    while (register == RSP || context.isBorrowed(register)) {
      register++;
    }
    return register;
  }
}
