package dev.copal.system.oracle;

import com.github.icedland.iced.x86.Code;
import com.github.icedland.iced.x86.ICRegister;
import com.github.icedland.iced.x86.Instruction;
import com.github.icedland.iced.x86.MemoryOperand;
import com.github.icedland.iced.x86.Register;

/** Emits code that gives registers and memory chosen values, and leaves the flags alone. */
final class Loader {
  private final Image image;
  private final Dice dice;

  Loader(Image image, Dice dice) {
    this.image = image;
    this.dice = dice;
  }

  static ICRegister named(int register) {
    return new ICRegister(register);
  }

  static MemoryOperand at(long address) {
    return new MemoryOperand(address, 8);
  }

  static MemoryOperand at(int base, long displacement) {
    return new MemoryOperand(named(base), displacement, 8);
  }

  /** Sets all of a general register: to a constant, a sum or a loaded value, as the IR sees it. */
  void set(int register, long value) {
    int full = Register.getFullRegister(register);
    if (dice.percent(50)) {
      image.add(Instruction.create(Code.MOV_R64_RM64, named(full), at(image.constant(value))));
      return;
    }
    int rest = dice.percent(20) ? dice.around(1000) : 0;
    image.add(Instruction.create(Code.MOV_R64_IMM64, named(full), value - rest));
    if (rest != 0) {
      image.add(Instruction.create(Code.LEA_R64_M, named(full), at(full, rest)));
    }
  }

  /** Stores a sign-extended value in 8 bytes. */
  void store(long address, int value) {
    image.add(Instruction.create(Code.MOV_RM64_IMM32, at(address), value));
  }

  /** Gives any kind of register a random value, if this CPU has the register. */
  void scramble(int register) {
    if (Register.isGPR(register)) {
      set(register, dice.integer());
    } else if (Register.isVectorRegister(register)) {
      setVector(register, dice.data(64));
    } else if (Register.isMM(register)) {
      load(Code.MOVQ_MM_MMM64, register, dice.data(8));
    } else if (Register.isK(register) && XsaveArea.vectorBytes() == 64) {
      load(Code.VEX_KMOVQ_KR_KM64, register, dice.data(8));
    }
  }

  void setVector(int register, byte[] bytes) {
    int number = Register.getNumber(register);
    if (XsaveArea.vectorBytes() == 64) {
      load(Code.EVEX_VMOVDQU64_ZMM_K1Z_ZMMM512, Register.ZMM0 + number, bytes);
    } else if (XsaveArea.vectorBytes() == 32) {
      load(Code.VEX_VMOVDQU_YMM_YMMM256, Register.YMM0 + number % 16, bytes);
    } else {
      load(Code.MOVDQU_XMM_XMMM128, Register.XMM0 + number % 16, bytes);
    }
  }

  /** Empties the x87 stack and pushes a few numbers. */
  void refillX87() {
    image.add(Instruction.create(Code.FNINIT));
    for (int i = 2 + dice.below(4); i > 0; i--) {
      int code = dice.oneOf(Code.FLD_M64FP, Code.FLD_M32FP, Code.FILD_M16INT);
      image.add(Instruction.create(code, at(image.constant(dice.data(8)))));
    }
  }

  /** Ends the block, so that what was set is not known to the next one. */
  void endBlock() {
    image.add(Instruction.createBranch(Code.JMP_REL8_64, image.here() + 2));
  }

  private void load(int code, int register, byte[] bytes) {
    image.add(Instruction.create(code, named(register), at(image.constant(bytes))));
  }
}
