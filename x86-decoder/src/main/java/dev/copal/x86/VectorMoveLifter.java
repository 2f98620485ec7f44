package dev.copal.x86;

import com.github.icedland.iced.x86.EncodingKind;
import com.github.icedland.iced.x86.Instruction;
import com.github.icedland.iced.x86.Mnemonic;
import com.github.icedland.iced.x86.Register;
import dev.copal.x86.ir.Reg;
import dev.copal.x86.ir.Statement;
import dev.copal.x86.ir.Value;
import java.util.ArrayList;
import java.util.List;

/** Spells out the unmasked vector instructions that only copy: memcpy and its kin. */
final class VectorMoveLifter {
  private static final int XMM_LANES = 2;
  private static final int LEGACY_REGISTERS = 16;

  private final IrBuilder out;
  private final Instruction instruction;

  private VectorMoveLifter(IrBuilder out) {
    this.out = out;
    this.instruction = out.instruction;
  }

  /** Returns false, having added nothing, if the instruction is not one of these. */
  static boolean lift(IrBuilder out) {
    for (int i = 0; i < out.instruction.getOpCount(); i++) {
      if (out.isRegister(i) && Register.isMM(out.instruction.getOpRegister(i))) {
        return false;
      }
    }
    return !out.instruction.hasOpMask() && new VectorMoveLifter(out).lift();
  }

  private boolean lift() {
    switch (instruction.getMnemonic()) {
      case Mnemonic.MOVAPS,
          Mnemonic.MOVAPD,
          Mnemonic.MOVUPS,
          Mnemonic.MOVUPD,
          Mnemonic.MOVDQA,
          Mnemonic.MOVDQU,
          Mnemonic.LDDQU,
          Mnemonic.MOVNTDQ,
          Mnemonic.MOVNTPS,
          Mnemonic.MOVNTPD,
          Mnemonic.VMOVAPS,
          Mnemonic.VMOVAPD,
          Mnemonic.VMOVUPS,
          Mnemonic.VMOVUPD,
          Mnemonic.VMOVDQA,
          Mnemonic.VMOVDQU,
          Mnemonic.VMOVDQA32,
          Mnemonic.VMOVDQA64,
          Mnemonic.VMOVDQU8,
          Mnemonic.VMOVDQU16,
          Mnemonic.VMOVDQU32,
          Mnemonic.VMOVDQU64,
          Mnemonic.VLDDQU,
          Mnemonic.VMOVNTDQ,
          Mnemonic.VMOVNTPS,
          Mnemonic.VMOVNTPD ->
          copy(out.bits(0) / Byte.SIZE);
      case Mnemonic.MOVQ, Mnemonic.VMOVQ -> copy(Long.BYTES);
      case Mnemonic.MOVD, Mnemonic.VMOVD -> copy(Integer.BYTES);
      case Mnemonic.MOVSD, Mnemonic.VMOVSD, Mnemonic.MOVSS, Mnemonic.VMOVSS -> {
        if (!out.isMemory(0) && !out.isMemory(1)) {
          return false;
        }
        copy(out.memorySize());
      }
      case Mnemonic.MOVHPS, Mnemonic.MOVHPD, Mnemonic.MOVLHPS -> highHalf();
      case Mnemonic.PUNPCKLQDQ -> {
        if (out.isMemory(1)) {
          return false;
        }
        highHalf();
      }
      case Mnemonic.VZEROUPPER -> zeroUpper();
      default -> {
        return false;
      }
    }
    return true;
  }

  /** Copies the low bytes of operand 1 to operand 0, and zeroes the rest of a register. */
  private void copy(int size) {
    boolean toVector = isVector(0);
    List<Value> lanes = new ArrayList<>();
    if (out.isMemory(1)) {
      lanes.addAll(out.load(out.memory(), size, vector(0)));
    } else {
      Reg source = isVector(1) ? vector(1) : out.register(1);
      for (int done = 0; done < size; done += Long.BYTES) {
        lanes.add(source.lane(lanes.size()).truncate(size * Byte.SIZE));
      }
    }
    if (toVector) {
      int written = instruction.getEncoding() == EncodingKind.LEGACY ? XMM_LANES : out.vectorLanes;
      put(vector(0), lanes, written, Statement.Certainty.WRITTEN);
    } else if (out.isMemory(0)) {
      out.add(new Statement.Store(out.memory(), size, lanes));
    } else {
      out.write(0, lanes.getFirst());
    }
  }

  private void highHalf() {
    if (out.isMemory(0)) {
      out.store(out.memory(), Long.BYTES, vector(1).lane(1));
      return;
    }
    Value high =
        out.isMemory(1) ? out.load(out.memory(), Long.BYTES, null).getFirst() : vector(1).lane(0);
    put(vector(0), List.of(vector(0).lane(0), high), XMM_LANES, Statement.Certainty.WRITTEN);
  }

  private void zeroUpper() {
    for (int number = 0; number < LEGACY_REGISTERS; number++) {
      Reg register = Reg.vector(number);
      List<Value> kept = List.of(register.lane(0), register.lane(1));
      put(register, kept, out.vectorLanes, Statement.Certainty.IF_CHANGED);
    }
  }

  private void put(Reg register, List<Value> low, int lanes, Statement.Certainty certainty) {
    List<Value> all = new ArrayList<>(low);
    while (all.size() < lanes) {
      all.add(Value.Constant.ZERO);
    }
    out.add(new Statement.Put(register, all, certainty));
  }

  private boolean isVector(int operand) {
    return out.isRegister(operand) && Register.isVectorRegister(instruction.getOpRegister(operand));
  }

  private Reg vector(int operand) {
    return IrBuilder.vector(instruction.getOpRegister(operand));
  }
}
