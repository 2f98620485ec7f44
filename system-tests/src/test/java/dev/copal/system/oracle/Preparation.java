package dev.copal.system.oracle;

import static dev.copal.system.oracle.Image.SCRATCH;
import static dev.copal.system.oracle.Loader.at;
import static dev.copal.system.oracle.Loader.named;

import com.github.icedland.iced.x86.Code;
import com.github.icedland.iced.x86.ICRegister;
import com.github.icedland.iced.x86.Instruction;
import com.github.icedland.iced.x86.Mnemonic;
import com.github.icedland.iced.x86.OpKind;
import com.github.icedland.iced.x86.Register;
import java.util.Arrays;

/** Emits what some instructions need in order to do anything but fault, or to be harmless. */
final class Preparation {
  private static final int SCHED_YIELD = 24;
  private static final int USER_DATA_SELECTOR = 0x2b;

  /** The arithmetic flags, DF and ID; not TF or AC, which raise signals. */
  private static final int HARMLESS_FLAGS = 0x20_0cd5;

  /** x87, SSE, AVX and AVX-512: not the protection keys, which could lock the guest out. */
  private static final int REGISTER_COMPONENTS = 0xe7;

  private static final int PKRU_COMPONENT = 0x200;
  private static final int KEY_0_BITS = 3;
  private static final int SSE_MASKS = 0x1f80;
  private static final int X87_MASKS = 0x3f;

  private final Image image;
  private final Dice dice;
  private final Loader loader;
  private final Aim aim;

  Preparation(Image image, Dice dice, Loader loader, Aim aim) {
    this.image = image;
    this.dice = dice;
    this.loader = loader;
    this.aim = aim;
  }

  /** {@code target} is where the explicit memory operand, if there is one, will point. */
  void prepare(Instruction instruction, long target, long segmentBase) {
    boolean inMemory = instruction.hasOpKind(OpKind.MEMORY);
    boolean canStore = inMemory && SCRATCH.contains(target) && SCRATCH.contains(target + 600);
    if (instruction.isStringInstruction()) {
      prepareString(instruction, segmentBase);
      return;
    }
    switch (instruction.getMnemonic()) {
      case Mnemonic.SYSCALL -> loader.set(Register.RAX, SCHED_YIELD);
      case Mnemonic.CPUID -> {
        loader.set(Register.RAX, dice.oneOf(0, 1, 7, 0xb, 0xd, 0x8000_0001));
        loader.set(Register.RCX, dice.below(3));
      }
      case Mnemonic.XGETBV, Mnemonic.RDPKRU -> loader.set(Register.RCX, dice.oneOf(0, 0, 0, 5));
      case Mnemonic.WRPKRU -> {
        loader.set(Register.RAX, dice.bits() & ~KEY_0_BITS);
        loader.set(Register.RCX, 0);
        loader.set(Register.RDX, 0);
      }
      case Mnemonic.POPF, Mnemonic.POPFQ -> {
        long top = aim.inside(1);
        loader.store(top, (int) dice.bits() & HARMLESS_FLAGS);
        loader.set(Register.RSP, top);
      }
      case Mnemonic.ENTER, Mnemonic.LEAVE -> loader.set(Register.RBP, aim.anywhere(1));
      case Mnemonic.DIV, Mnemonic.IDIV -> {
        loader.set(Register.RAX, dice.percent(50) ? dice.below(256) : dice.integer());
        loader.set(Register.RDX, dice.oneOf(0, 0, 0, 1, -1));
      }
      case Mnemonic.BT, Mnemonic.BTC, Mnemonic.BTR, Mnemonic.BTS -> {
        if (inMemory && instruction.getOp1Kind() == OpKind.REGISTER) {
          int bits = Register.getSize(instruction.getOp1Register()) * Byte.SIZE;
          long ignored = bits == Long.SIZE ? 0 : dice.integer() << bits;
          loader.set(instruction.getOp1Register(), ignored + dice.around(3000));
        }
      }
      case Mnemonic.CMPXCHG, Mnemonic.CMPXCHG8B, Mnemonic.CMPXCHG16B -> {
        if (canStore && dice.percent(50)) {
          int half = instruction.getMnemonic() == Mnemonic.CMPXCHG8B ? 4 : 8;
          image.add(Instruction.create(Code.MOV_R64_RM64, named(Register.RAX), at(target)));
          image.add(Instruction.create(Code.MOV_R64_RM64, named(Register.RDX), at(target + half)));
        }
      }
      case Mnemonic.MASKMOVQ, Mnemonic.MASKMOVDQU, Mnemonic.VMASKMOVDQU -> {
        boolean half = instruction.getOp0Kind() == OpKind.MEMORY_SEG_EDI;
        aim.point(half ? Register.EDI : Register.RDI, aim.inside(1) - segmentBase);
      }
      case Mnemonic.CLZERO -> loader.set(Register.RAX, aim.anywhere(1) - segmentBase);
      case Mnemonic.MOVDIR64B -> aim.point(instruction.getOp0Register(), aim.anywhere(64));
      case Mnemonic.LDMXCSR, Mnemonic.VLDMXCSR ->
          storeIf(canStore, target, dice.below(1 << 16) | (dice.percent(70) ? SSE_MASKS : 0));
      case Mnemonic.FLDCW ->
          storeIf(canStore, target, dice.below(1 << 16) | (dice.percent(70) ? X87_MASKS : 0));
      case Mnemonic.LFS, Mnemonic.LGS -> {
        int offset = Vendor.selectorOffset(Register.getSize(instruction.getOp0Register()));
        storeIf(canStore, target + offset, selector());
      }
      case Mnemonic.FXRSTOR, Mnemonic.FXRSTOR64 -> {
        if (canStore) {
          image.add(Instruction.create(Code.FXSAVE64_M512BYTE, at(target)));
          disturbVectors();
        }
      }
      case Mnemonic.XRSTOR, Mnemonic.XRSTOR64 -> {
        if (canStore) {
          saveState(target);
        }
        request(components(REGISTER_COMPONENTS));
      }
      case Mnemonic.XSAVE,
          Mnemonic.XSAVE64,
          Mnemonic.XSAVEC,
          Mnemonic.XSAVEC64,
          Mnemonic.XSAVEOPT,
          Mnemonic.XSAVEOPT64 -> {
        useEveryVectorComponent();
        request(components(REGISTER_COMPONENTS | PKRU_COMPONENT));
      }
      default -> prepareOthers(instruction, canStore, target);
    }
  }

  private void prepareOthers(Instruction instruction, boolean canStore, long target) {
    int last = instruction.getOpCount() - 1;
    if (instruction.isLoop() || instruction.isLoopcc() || instruction.isJcxShort()) {
      loader.set(Register.RCX, ((long) dice.below(2) << 32) + dice.below(3));
    } else if (last > 0 && instruction.getOpRegister(last) == Register.CL && dice.percent(70)) {
      loader.set(Register.RCX, (dice.bits() << Byte.SIZE) | dice.shiftCount());
    } else if (last >= 0 && Register.isSegmentRegister(instruction.getOp0Register())) {
      if (instruction.getMnemonic() == Mnemonic.POP) {
        long top = aim.inside(1);
        loader.store(top, selector());
        loader.set(Register.RSP, top);
      } else if (last == 1 && instruction.getOp1Kind() == OpKind.REGISTER) {
        loader.set(instruction.getOp1Register(), selector());
      } else {
        storeIf(canStore, target, selector());
      }
    }
  }

  private int selector() {
    return dice.oneOf(0, USER_DATA_SELECTOR, USER_DATA_SELECTOR, 0x1234);
  }

  private void prepareString(Instruction instruction, long segmentBase) {
    boolean half =
        instruction.hasOpKind(OpKind.MEMORY_SEG_ESI) || instruction.hasOpKind(OpKind.MEMORY_ESEDI);
    long source = dice.percent(12) ? SCRATCH.end() - dice.below(40) : aim.anywhere(1);
    long destination = dice.percent(40) ? source + dice.around(10) : aim.anywhere(1);
    aim.point(half ? Register.ESI : Register.RSI, source - segmentBase);
    aim.point(half ? Register.EDI : Register.RDI, destination);
    aim.point(half ? Register.ECX : Register.RCX, dice.below(dice.oneOf(2, 4, 20, 20, 150)));
    if (dice.percent(60)) {
      image.add(Instruction.create(dice.oneOf(Code.CLD, Code.STD)));
    }
  }

  private void saveState(long area) {
    for (int i = 0; i < 8; i++) {
      loader.store(area + XsaveArea.HEADER + (long) i * Long.BYTES, 0);
    }
    loader.store(area + XsaveArea.MXCSR, SSE_MASKS);
    useEveryVectorComponent();
    request(components(REGISTER_COMPONENTS));
    image.add(Instruction.create(dice.oneOf(Code.XSAVE64_MEM, Code.XSAVEC64_MEM), at(area)));
    disturbVectors();
  }

  /** While a component's registers are all zero, xsave may or may not say that it is in use. */
  private void useEveryVectorComponent() {
    byte[] ones = new byte[64];
    Arrays.fill(ones, (byte) -1);
    loader.setVector(Register.ZMM7, ones);
    if (XsaveArea.vectorBytes() == 64) {
      loader.setVector(Register.ZMM23, ones);
      ICRegister mask = new ICRegister(Register.K7);
      image.add(Instruction.create(Code.VEX_KXNORW_KR_KR_KR, mask, mask, mask));
    }
  }

  private void disturbVectors() {
    loader.scramble(Register.ZMM0 + dice.below(32));
    loader.scramble(Register.K0 + dice.below(8));
    image.add(Instruction.create(Code.FLDPI));
  }

  private int components(int all) {
    return dice.percent(40) ? all : (int) dice.bits() & all;
  }

  private void request(int components) {
    loader.set(Register.RAX, components);
    loader.set(Register.RDX, 0);
  }

  private void storeIf(boolean canStore, long address, int value) {
    if (canStore) {
      loader.store(address, value);
    }
  }
}
