package dev.copal.x86;

import static dev.copal.x86.ir.Value.Operator.MULTIPLY;
import static dev.copal.x86.ir.Value.Operator.SHIFT_RIGHT;

import com.github.icedland.iced.x86.Instruction;
import com.github.icedland.iced.x86.MemorySize;
import com.github.icedland.iced.x86.Mnemonic;
import com.github.icedland.iced.x86.Register;
import com.github.icedland.iced.x86.info.OpCodeInfo;
import dev.copal.x86.ir.Address;
import dev.copal.x86.ir.Reg;
import dev.copal.x86.ir.Statement;
import dev.copal.x86.ir.Value;

/**
 * The memory accesses that touch only some elements: masked moves, gathers and scatters, and x87
 * stores, which an exception can cancel.
 */
final class MaskedLifter {
  /** Under a mask these still read their whole operand: the manual's "NF" exception classes. */
  private static final Mnemonics READ_EVERYTHING =
      new Mnemonics(
          "VPERM.*",
          "VP?SHUF(?!BITQMB).*",
          "VP?UNPCK.*",
          "VPACK.*",
          "VP?ALIGN.*",
          "VINSERT.*",
          "VPCONFLICT.*",
          "VDBPSADBW",
          "VPMADDWD",
          "VPMADDUBSW",
          "VPMULTISHIFTQB",
          "VGF2P8AFFINE.*",
          "VMOVDDUP",
          "VMOVS[HL]DUP",
          "VCVTNE2PS2BF16",
          "V4FN?MADD[PS]S",
          "VP4DPWSSDS?");

  private static final Mnemonics SHIFTS = new Mnemonics("VPS(LL|RL|RA)[WDQ]");
  private static final Mnemonics BROADCASTS = new Mnemonics("VP?BROADCAST.*");
  private static final Mnemonics COMPLEX_SCALARS = new Mnemonics("VFC?M(ADD|UL)CSH");
  private static final Mnemonics PACKING = new Mnemonics("VP?(COMPRESS|EXPAND).*");

  private MaskedLifter() {}

  /** Adds the access if the instruction masks it, and says whether it did. */
  static boolean lift(IrBuilder out, boolean write, Address address) {
    Instruction instruction = out.instruction;
    if (instruction.isVsib()) {
      elements(out, write);
      return true;
    }
    switch (instruction.getMnemonic()) {
      case Mnemonic.MASKMOVQ, Mnemonic.MASKMOVDQU, Mnemonic.VMASKMOVDQU ->
          bySigns(out, write, address, 2, Byte.BYTES);
      case Mnemonic.VMASKMOVPS, Mnemonic.VPMASKMOVD ->
          bySigns(out, write, address, 1, Integer.BYTES);
      case Mnemonic.VMASKMOVPD, Mnemonic.VPMASKMOVQ -> bySigns(out, write, address, 1, Long.BYTES);
      case Mnemonic.FST,
          Mnemonic.FSTP,
          Mnemonic.FIST,
          Mnemonic.FISTP,
          Mnemonic.FISTTP,
          Mnemonic.FBSTP -> {
        int size = out.memorySize();
        Statement.Mask mask = new Statement.NoX87Exception();
        out.add(new Statement.MaskedAccess(write, address, size, Integer.lowestOneBit(size), mask));
      }
      default -> {
        if (!instruction.hasOpMask() || (!write && readsEverything(out))) {
          return false;
        }
        byMaskRegister(out, write, address);
      }
    }
    return true;
  }

  private static boolean readsEverything(IrBuilder out) {
    boolean countInMemory = SHIFTS.has(out.instruction) && out.isMemory(2);
    return countInMemory || READ_EVERYTHING.has(out.instruction);
  }

  private static void bySigns(
      IrBuilder out, boolean write, Address address, int maskOperand, int elementSize) {
    int register = out.instruction.getOpRegister(maskOperand);
    int size = Register.getSize(register);
    Statement.Mask mask = new Statement.SignBits(Register.getNumber(register), size);
    out.add(new Statement.MaskedAccess(write, address, size, elementSize, mask));
  }

  private static void byMaskRegister(IrBuilder out, boolean write, Address address) {
    Instruction instruction = out.instruction;
    OpCodeInfo opcode = instruction.getOpCode();
    int elementSize =
        opcode.canBroadcast()
            ? MemorySize.getSize(opcode.getBroadcastMemorySize())
            : MemorySize.getElementSize(opcode.getMemorySize());
    if (COMPLEX_SCALARS.has(instruction)) {
      // One bit of the mask governs both parts of the number.
      elementSize = out.memorySize();
    }
    int covered =
        BROADCASTS.has(instruction)
            ? Register.getSize(instruction.getOp0Register())
            : MemorySize.getSize(opcode.getMemorySize());
    Statement.Mask mask =
        new Statement.MaskRegister(
            Register.getNumber(instruction.getOpMask()),
            covered / elementSize,
            PACKING.has(instruction));
    out.add(new Statement.MaskedAccess(write, address, out.memorySize(), elementSize, mask));
  }

  /** A gather's values are in its destination afterwards; a scatter's are in its source. */
  private static void elements(IrBuilder out, boolean write) {
    Instruction instruction = out.instruction;
    int size = out.memorySize();
    int indexSize = instruction.isVsib64() ? Long.BYTES : Integer.BYTES;
    int data = instruction.getOpRegister(write ? 1 : 0);
    int indexes = instruction.getMemoryIndex();
    int count = Math.min(Register.getSize(data) / size, Register.getSize(indexes) / indexSize);
    Address operand = out.memory();
    for (int i = 0; i < count; i++) {
      Value offset =
          element(IrBuilder.vector(indexes), i, indexSize, false)
              .signExtend(indexSize * Byte.SIZE)
              .apply(MULTIPLY, instruction.getMemoryIndexScale());
      Address address =
          new Address(
              operand.segment(),
              operand.base(),
              new Address.Computed(offset),
              operand.displacement(),
              operand.bits());
      Value enabled =
          instruction.hasOpMask()
              ? new Reg(Reg.Bank.MASK, Register.getNumber(instruction.getOpMask()))
                  .value()
                  .apply(SHIFT_RIGHT, i)
              : element(IrBuilder.vector(instruction.getOp2Register()), i, size, false)
                  .apply(SHIFT_RIGHT, (long) size * Byte.SIZE - 1);
      Value value = element(IrBuilder.vector(data), i, size, !write);
      out.add(new Statement.ElementAccess(write, address, size, enabled, value));
    }
  }

  private static Value element(Reg register, int index, int size, boolean afterwards) {
    int lane = index * size / Long.BYTES;
    Value whole = afterwards ? new Value.Result(register, lane) : register.lane(lane);
    int shift = index * size % Long.BYTES * Byte.SIZE;
    return shift == 0 ? whole : whole.apply(SHIFT_RIGHT, shift);
  }
}
