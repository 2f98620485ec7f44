package dev.copal.x86;

import static dev.copal.x86.ir.Statement.Certainty.IF_CHANGED;
import static dev.copal.x86.ir.Statement.Certainty.WRITTEN;

import com.github.icedland.iced.x86.Code;
import com.github.icedland.iced.x86.CpuidFeature;
import com.github.icedland.iced.x86.EncodingKind;
import com.github.icedland.iced.x86.Instruction;
import com.github.icedland.iced.x86.Mnemonic;
import com.github.icedland.iced.x86.Register;
import com.github.icedland.iced.x86.info.UsedMemory;
import com.github.icedland.iced.x86.info.UsedRegister;
import dev.copal.x86.ir.Address;
import dev.copal.x86.ir.Reg;
import dev.copal.x86.ir.Statement;
import dev.copal.x86.ir.Value;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.Set;

/**
 * Lifts any instruction opaquely: the IR says which registers and memory it reads and writes, but
 * not how the results are computed. The lists come from iced-x86, corrected where it is silent or
 * wrong.
 */
final class OpaqueLifter {
  /** Vector instructions that cannot raise a floating-point exception, and so leave MXCSR alone. */
  private static final Mnemonics EXACT =
      new Mnemonics(
          "V?(P|MOV|AND|OR|XOR|SHUF|UNPCK|BLEND|INSERT|EXTRACT|AES|SHA|GF2P8|MASKMOV|LDDQU).*",
          "V(BROADCAST|ZERO|TEST|GATHER|SCATTER|ALIGN|COMPRESS|EXPAND).*");

  /** From memory to a general or MMX register, these name no vector register. */
  private static final Mnemonics CONVERSIONS = new Mnemonics("V?CVT.*");

  /** The bytes of its 512 that fxsave writes and fxrstor uses. */
  private static final int FXSAVE_BYTES = 416;

  private static final int CACHE_LINE = 64;
  private static final int XMM_LANES = 2;
  private static final long RESUME_FLAG = 1 << 16;

  private final IrBuilder out;
  private final Instruction instruction;

  private OpaqueLifter(IrBuilder out) {
    this.out = out;
    this.instruction = out.instruction;
  }

  static void lift(IrBuilder out) {
    OpaqueLifter lifter = new OpaqueLifter(out);
    lifter.memory(false);
    lifter.memory(true);
    lifter.registers();
  }

  /** Registers and flags only. */
  static void liftRegisters(IrBuilder out) {
    new OpaqueLifter(out).registers();
  }

  private void memory(boolean write) {
    switch (instruction.getMnemonic()) {
      case Mnemonic.CLFLUSH,
          Mnemonic.CLFLUSHOPT,
          Mnemonic.CLWB,
          Mnemonic.CLDEMOTE,
          Mnemonic.MONITOR,
          Mnemonic.MONITORX,
          Mnemonic.UMONITOR -> {}
      case Mnemonic.CLZERO -> {
        if (write) {
          zeroLine();
        }
      }
      default -> {
        for (UsedMemory used : out.info.getUsedMemory()) {
          if (write ? OperandInfo.writes(used.getAccess()) : OperandInfo.reads(used.getAccess())) {
            access(write, used);
          }
        }
      }
    }
  }

  private void access(boolean write, UsedMemory used) {
    Address address = IrBuilder.address(used);
    int size = OperandInfo.size(used);
    switch (instruction.getMnemonic()) {
      case Mnemonic.FXSAVE, Mnemonic.FXSAVE64, Mnemonic.FXRSTOR, Mnemonic.FXRSTOR64 ->
          out.opaqueAccess(write, address, FXSAVE_BYTES);
      case Mnemonic.BT, Mnemonic.BTS, Mnemonic.BTR, Mnemonic.BTC ->
          out.opaqueAccess(write, out.isRegister(1) ? bitWord(address) : address, size);
      default -> {
        if (!MaskedLifter.lift(out, write, address)) {
          out.opaqueAccess(write, address, size);
        }
      }
    }
  }

  private Address bitWord(Address operand) {
    Address.Scaled index = operand.index() instanceof Address.Scaled scaled ? scaled : null;
    return new Address(
        operand.segment(),
        operand.base(),
        new Address.BitOffset(index, out.register(1), out.bits(1)),
        operand.displacement(),
        operand.bits());
  }

  private void zeroLine() {
    boolean narrow = instruction.getCode() == Code.CLZEROD;
    Value target = Reg.RAX.value().truncate(narrow ? Integer.SIZE : Long.SIZE);
    Reg segment = IrBuilder.segment(instruction.getSegmentPrefix());
    if (segment != null) {
      target = target.apply(Value.Operator.ADD, segment.value());
    }
    Address.Index start = new Address.Computed(target.apply(Value.Operator.AND, -CACHE_LINE));
    Address line = new Address(null, null, start, 0, Long.SIZE);
    out.add(
        new Statement.Store(
            line,
            CACHE_LINE,
            Collections.<Value>nCopies(CACHE_LINE / Long.BYTES, Value.Constant.ZERO)));
  }

  private void registers() {
    Set<Reg> written = new LinkedHashSet<>();
    boolean x87 = isX87();
    boolean vectors = false;
    for (UsedRegister used : out.info.getUsedRegisters()) {
      int register = used.getRegister();
      x87 |= Register.isST(register) || Register.isMM(register);
      vectors |= Register.isVectorRegister(register);
      Reg whole = OperandInfo.writes(used.getAccess()) ? OperandInfo.fullRegister(register) : null;
      if (whole != null && whole.bank() != Reg.Bank.X87) {
        written.add(whole);
      }
    }
    written.forEach(this::result);
    switch (instruction.getMnemonic()) {
      case Mnemonic.WRFSBASE -> result(Reg.FS_BASE);
      case Mnemonic.WRGSBASE -> result(Reg.GS_BASE);
      case Mnemonic.LDMXCSR, Mnemonic.VLDMXCSR -> result(Reg.MXCSR);
      case Mnemonic.FXRSTOR, Mnemonic.FXRSTOR64 -> restored(16, XMM_LANES);
      case Mnemonic.XRSTOR, Mnemonic.XRSTOR64 ->
          restored(out.vectorLanes == 8 ? 32 : 16, out.vectorLanes);
      default -> {
        if (x87) {
          x87State();
        }
        if (vectors ? !EXACT.has(instruction) : CONVERSIONS.has(instruction)) {
          out.putResult(Reg.MXCSR, 1, 1, IF_CHANGED);
        }
      }
    }
    if (instruction.getMnemonic() == Mnemonic.POPFQ || instruction.getMnemonic() == Mnemonic.POPF) {
      out.flagsFromCpu(~RESUME_FLAG);
    } else {
      out.modifiedFlagsFromCpu();
    }
  }

  private void result(Reg register) {
    if (register.bank() != Reg.Bank.VECTOR) {
      out.putResult(register, 1, 1, WRITTEN);
    } else if (instruction.getEncoding() == EncodingKind.LEGACY) {
      out.putResult(register, XMM_LANES, XMM_LANES, WRITTEN);
    } else {
      out.putResult(register, operandLanes(register), out.vectorLanes, WRITTEN);
    }
  }

  /** How much of a vector register the instruction names; it zeroes the rest. */
  private int operandLanes(Reg register) {
    int size = 0;
    for (int i = 0; i < instruction.getOpCount(); i++) {
      int operand = out.isRegister(i) ? instruction.getOpRegister(i) : Register.NONE;
      if (Register.isVectorRegister(operand) && IrBuilder.vector(operand).equals(register)) {
        size = Math.max(size, Register.getSize(operand));
      }
    }
    return size == 0 ? out.vectorLanes : Math.min(size / Long.BYTES, out.vectorLanes);
  }

  private void restored(int vectors, int lanes) {
    x87State();
    out.putResult(Reg.MXCSR, 1, 1, IF_CHANGED);
    for (int number = 0; number < vectors; number++) {
      out.putResult(Reg.vector(number), lanes, lanes, IF_CHANGED);
    }
    for (int number = 0; vectors == 32 && number < 8; number++) {
      out.putResult(new Reg(Reg.Bank.MASK, number), 1, 1, IF_CHANGED);
    }
  }

  private boolean isX87() {
    for (int feature : instruction.getCpuidFeatures()) {
      if (feature == CpuidFeature.FPU
          || feature == CpuidFeature.FPU287
          || feature == CpuidFeature.FPU387
          || feature == CpuidFeature.MMX
          || feature == CpuidFeature.D3NOW) {
        return true;
      }
    }
    return switch (instruction.getMnemonic()) {
      case Mnemonic.WAIT, Mnemonic.CVTPI2PS, Mnemonic.CVTPI2PD -> true;
      default -> false;
    };
  }

  /** A push or a pop renames all eight registers, so any of them may change. */
  private void x87State() {
    int certain = instruction.getFpuStackIncrementInfo().increment < 0 ? 0 : -1;
    if (instruction.getOpCount() > 0
        && out.isRegister(0)
        && Register.isMM(instruction.getOp0Register())) {
      certain = Register.getNumber(instruction.getOp0Register());
    }
    for (int number = 0; number < 8; number++) {
      out.putResult(new Reg(Reg.Bank.X87, number), 2, 2, number == certain ? WRITTEN : IF_CHANGED);
    }
    out.putResult(new Reg(Reg.Bank.X87_CONTROL, 0), 1, 1, IF_CHANGED);
    out.putResult(Reg.X87_STATUS, 1, 1, IF_CHANGED);
    out.putResult(Reg.X87_TAGS, 1, 1, IF_CHANGED);
  }
}
