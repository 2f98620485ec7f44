package dev.copal.system.oracle;

import static com.github.icedland.iced.x86.info.OpCodeOperandKind.*;

import com.github.icedland.iced.x86.Code;
import com.github.icedland.iced.x86.EncodingKind;
import com.github.icedland.iced.x86.Instruction;
import com.github.icedland.iced.x86.Mnemonic;
import com.github.icedland.iced.x86.OpKind;
import com.github.icedland.iced.x86.Register;
import com.github.icedland.iced.x86.dec.Decoder;
import com.github.icedland.iced.x86.dec.DecoderOptions;
import com.github.icedland.iced.x86.info.OpCodeInfo;

/** Draws operands and prefixes for an encoding. Branch targets and bare addresses come later. */
final class RandomInstruction {
  private static final int ATTEMPTS = 500;

  private final Dice dice;
  private final OpCodeInfo info;
  private final Instruction instruction = new Instruction();
  private final boolean shortAddresses;
  private final int vectorRegisters;

  private RandomInstruction(int code, Dice dice) {
    this.dice = dice;
    info = Code.toOpCode(code);
    shortAddresses = info.getAddressSize() == 0 ? dice.percent(12) : info.getAddressSize() == 32;
    vectorRegisters = info.getEncoding() == EncodingKind.EVEX ? 32 : 16;
    instruction.setCode(code);
    for (int operand = 0; operand < info.getOpCount(); operand++) {
      drawOperand(operand, info.getOpKind(operand));
    }
    drawPrefixes();
    drawDecorations();
  }

  /** Draws until the result is valid: {@code ah} cannot go with {@code r8b}, for example. */
  static Instruction draw(int code, Dice dice) {
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
      Instruction drawn = new RandomInstruction(code, dice).instruction;
      byte[] bytes = Image.encode(drawn, Image.CODE);
      if (bytes != null && isValid(bytes)) {
        return drawn;
      }
    }
    throw new IllegalStateException("cannot draw operands for " + Encodings.nameOf(code));
  }

  private static boolean isValid(byte[] bytes) {
    Instruction decoded = new Decoder(64, bytes, Image.CODE, DecoderOptions.NONE).decode();
    return !decoded.isInvalid() && decoded.getLength() == bytes.length;
  }

  private void drawOperand(int operand, int kind) {
    int register = registerFor(kind);
    if (register != Register.NONE && !(mayBeMemory(kind) && dice.percent(55))) {
      instruction.setOpKind(operand, OpKind.REGISTER);
      instruction.setOpRegister(operand, register);
      return;
    }
    switch (kind) {
      case IMM4_M2Z -> immediate(operand, OpKind.IMMEDIATE8, dice.below(16));
      case IMM8_CONST_1 -> immediate(operand, OpKind.IMMEDIATE8, 1);
      case IMM8 -> {
        boolean second = operand > 0 && (info.getOpKind(operand - 1) == IMM8 || isEnter());
        immediate(operand, second ? OpKind.IMMEDIATE8_2ND : OpKind.IMMEDIATE8, dice.shiftCount());
      }
      case IMM8SEX16 -> immediate(operand, OpKind.IMMEDIATE8TO16, (byte) dice.integer());
      case IMM8SEX32 -> immediate(operand, OpKind.IMMEDIATE8TO32, (byte) dice.integer());
      case IMM8SEX64 -> immediate(operand, OpKind.IMMEDIATE8TO64, (byte) dice.integer());
      case IMM16 ->
          immediate(operand, OpKind.IMMEDIATE16, isEnter() ? dice.below(300) : dice.integer());
      case IMM32 -> immediate(operand, OpKind.IMMEDIATE32, dice.integer());
      case IMM32SEX64 -> immediate(operand, OpKind.IMMEDIATE32TO64, dice.integer() << 32 >> 32);
      case IMM64 -> immediate(operand, OpKind.IMMEDIATE64, dice.integer());
      case SEG_RSI -> implied(operand, OpKind.MEMORY_SEG_ESI, OpKind.MEMORY_SEG_RSI);
      case SEG_RDI -> implied(operand, OpKind.MEMORY_SEG_EDI, OpKind.MEMORY_SEG_RDI);
      case ES_RDI -> implied(operand, OpKind.MEMORY_ESEDI, OpKind.MEMORY_ESRDI);
      case BR64_1, BR64_4 -> {
        instruction.setOpKind(operand, OpKind.NEAR_BRANCH64);
        instruction.setNearBranch64(Image.CODE);
      }
      default -> {
        instruction.setOpKind(operand, OpKind.MEMORY);
        drawAddress(kind);
      }
    }
  }

  private boolean isEnter() {
    return info.getMnemonic() == Mnemonic.ENTER;
  }

  private static boolean mayBeMemory(int kind) {
    return kind >= R8_OR_MEM && kind <= K_OR_MEM;
  }

  private int registerFor(int kind) {
    return switch (kind) {
      case R8_OR_MEM, R8_REG, R8_OPCODE -> Register.AL + dice.below(dice.percent(40) ? 8 : 20);
      case R16_OR_MEM, R16_REG, R16_REG_MEM, R16_RM, R16_OPCODE -> Register.AX + general();
      case R32_OR_MEM, R32_OR_MEM_MPX, R32_REG, R32_REG_MEM, R32_RM, R32_OPCODE, R32_VVVV ->
          Register.EAX + general();
      case R64_OR_MEM, R64_OR_MEM_MPX, R64_REG, R64_REG_MEM, R64_RM, R64_OPCODE, R64_VVVV ->
          Register.RAX + general();
      case MM_OR_MEM, MM_REG, MM_RM -> Register.MM0 + dice.below(8);
      case XMM_OR_MEM, XMM_REG, XMM_RM, XMM_VVVV, XMMP3_VVVV, XMM_IS4, XMM_IS5 ->
          Register.XMM0 + vector();
      case YMM_OR_MEM, YMM_REG, YMM_RM, YMM_VVVV, YMM_IS4, YMM_IS5 -> Register.YMM0 + vector();
      case ZMM_OR_MEM, ZMM_REG, ZMM_RM, ZMM_VVVV, ZMMP3_VVVV -> Register.ZMM0 + vector();
      case K_OR_MEM, K_REG, KP1_REG, K_RM, K_VVVV -> Register.K0 + dice.below(8);
      case BND_OR_MEM_MPX, BND_REG -> Register.BND0 + dice.below(4);
      case TMM_REG, TMM_RM, TMM_VVVV -> Register.TMM0 + dice.below(8);
      // Loading ss would hold back the trap that ends the step.
      case SEG_REG -> dice.oneOf(Register.ES, Register.CS, Register.DS, Register.FS, Register.GS);
      case FS -> Register.FS;
      case GS -> Register.GS;
      case AL -> Register.AL;
      case CL -> Register.CL;
      case AX -> Register.AX;
      case DX -> Register.DX;
      case EAX -> Register.EAX;
      case RAX -> Register.RAX;
      case ST0 -> Register.ST0;
      case STI_OPCODE -> Register.ST0 + dice.below(dice.percent(70) ? 3 : 8);
      default -> Register.NONE;
    };
  }

  /** Leans towards a few registers, so that operands coincide and results are used. */
  private int general() {
    return dice.below(dice.percent(35) ? 3 : 16);
  }

  private int vector() {
    return dice.below(dice.percent(25) ? 3 : vectorRegisters);
  }

  private void immediate(int operand, int kind, long value) {
    instruction.setOpKind(operand, kind);
    instruction.setImmediate(operand, value);
  }

  private void implied(int operand, int shortKind, int longKind) {
    instruction.setOpKind(operand, shortAddresses ? shortKind : longKind);
  }

  private void drawAddress(int kind) {
    int first = shortAddresses ? Register.EAX : Register.RAX;
    int fullDisplacement = shortAddresses ? 4 : 8;
    if (kind == SEG_RBX_AL) {
      instruction.setMemoryBase(shortAddresses ? Register.EBX : Register.RBX);
      instruction.setMemoryIndex(Register.AL);
      return;
    }
    int index =
        switch (kind) {
          case MEM_VSIB32X, MEM_VSIB64X -> Register.XMM0 + vector();
          case MEM_VSIB32Y, MEM_VSIB64Y -> Register.YMM0 + vector();
          case MEM_VSIB32Z, MEM_VSIB64Z -> Register.ZMM0 + vector();
          case MEM_OFFS -> Register.NONE;
          default -> dice.percent(45) ? first + general() : Register.NONE;
        };
    if (index != Register.NONE) {
      instruction.setMemoryIndex(index);
      instruction.setMemoryIndexScale(dice.oneOf(1, 2, 4, 8));
    }
    instruction.setMemoryDisplSize(fullDisplacement);
    if (kind == MEM_OFFS || dice.percent(10)) {
      return;
    }
    if (index == Register.NONE && dice.percent(20)) {
      instruction.setMemoryBase(shortAddresses ? Register.EIP : Register.RIP);
      return;
    }
    instruction.setMemoryBase(first + general());
    int size = dice.oneOf(0, 1, fullDisplacement);
    long displacement =
        size == 0 ? 0 : size == 1 ? dice.around(128) * dice.oneOf(1, 1, 64) : (int) dice.integer();
    instruction.setMemoryDisplSize(size);
    instruction.setMemoryDisplacement64(
        shortAddresses ? displacement & 0xffff_ffffL : displacement);
  }

  private void drawPrefixes() {
    if (dice.percent(15)) {
      instruction.setSegmentPrefix(
          dice.percent(75) ? dice.oneOf(Register.FS, Register.GS) : Register.ES + dice.below(4));
    }
    instruction.setLockPrefix(info.canUseLockPrefix() && dice.percent(30));
    if (instruction.isStringInstruction() && dice.percent(70)) {
      boolean whileUnequal = dice.percent(info.canUseRepnePrefix() ? 50 : 10);
      instruction.setRepnePrefix(whileUnequal);
      instruction.setRepPrefix(!whileUnequal);
    } else if (info.canUseBndPrefix() && dice.percent(10)) {
      instruction.setRepnePrefix(true);
    }
  }

  private void drawDecorations() {
    boolean memory = instruction.hasOpKind(OpKind.MEMORY);
    if (info.getRequireOpMaskRegister() || (info.canUseOpMaskRegister() && dice.percent(60))) {
      instruction.setOpMask(Register.K1 + dice.below(7));
      instruction.setZeroingMasking(info.canUseZeroingMasking() && dice.percent(40));
    }
    instruction.setBroadcast(memory && info.canBroadcast() && dice.percent(35));
    if (!memory && info.canUseRoundingControl()) {
      instruction.setRoundingControl(dice.below(5));
    }
    instruction.setSuppressAllExceptions(
        !memory && info.canSuppressAllExceptions() && dice.percent(30));
  }
}
