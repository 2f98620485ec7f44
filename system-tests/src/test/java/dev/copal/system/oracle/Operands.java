package dev.copal.system.oracle;

import com.github.icedland.iced.x86.Instruction;
import com.github.icedland.iced.x86.MemorySize;
import com.github.icedland.iced.x86.Mnemonic;
import com.github.icedland.iced.x86.OpKind;
import com.github.icedland.iced.x86.Register;
import com.github.icedland.iced.x86.VAGetRegisterValue;
import com.github.icedland.iced.x86.info.InstructionInfoFactory;
import com.github.icedland.iced.x86.info.OpAccess;
import com.github.icedland.iced.x86.info.UsedMemory;
import dev.copal.system.oracle.Tick.Access;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.LongStream;

/**
 * An instruction's memory operands by iced-x86's list. The CPU cannot show a read whose value makes
 * no difference, whether the trace omits it or invents it; this can.
 */
final class Operands {
  private Operands() {}

  static int sizeOf(int register) {
    return Register.getSize(register);
  }

  /** The trace's slot for the whole of a general register. */
  static int slotOf(int register) {
    return Register.getFullRegister(register) - Register.RAX;
  }

  static long addressOf(Instruction instruction, Tracee tracee) {
    return instruction.getVirtualAddress(0, 0, valuesOf(tracee));
  }

  /** Before an instruction runs: if its operands are plain, the rows must read just those. */
  static void checkReads(Instruction instruction, List<Access> rows, Tracee tracee) {
    if (listIsInexact(instruction)) {
      return;
    }
    Set<Long> required = new TreeSet<>();
    Set<Long> allowed = new TreeSet<>();
    for (UsedMemory used : new InstructionInfoFactory().getInfo(instruction).getUsedMemory()) {
      int size = MemorySize.getSize(used.getMemorySize() & 0xff);
      if (size == 0) {
        return;
      }
      Span span = new Span(used.getVirtualAddress(0, valuesOf(tracee)), size);
      switch (used.getAccess()) {
        case OpAccess.READ, OpAccess.READ_WRITE, OpAccess.READ_COND_WRITE -> {
          add(span, allowed);
          if (!isMasked(instruction)) {
            add(span, required);
          }
        }
        case OpAccess.COND_READ -> add(span, allowed);
        default -> {}
      }
    }
    Set<Long> read = new TreeSet<>();
    rows.stream().filter(row -> !row.write()).forEach(row -> add(row.span(), read));
    for (long address : required) {
      if (!read.contains(address)) {
        throw new Disagreement("an operand reads %#x, but the trace has no row", address);
      }
    }
    for (long address : read) {
      if (!allowed.contains(address)) {
        throw new Disagreement("the trace reads %#x, but no operand does", address);
      }
    }
  }

  private static boolean isMasked(Instruction instruction) {
    return switch (instruction.getMnemonic()) {
      case Mnemonic.VMASKMOVPS, Mnemonic.VMASKMOVPD, Mnemonic.VPMASKMOVD, Mnemonic.VPMASKMOVQ ->
          true;
      default -> instruction.hasOpMask();
    };
  }

  private static boolean listIsInexact(Instruction instruction) {
    return switch (instruction.getMnemonic()) {
      // The bit number moves the address.
      case Mnemonic.BT, Mnemonic.BTC, Mnemonic.BTR, Mnemonic.BTS ->
          instruction.getOp1Kind() == OpKind.REGISTER;
      // The list has these as reads, for the sake of their faults.
      case Mnemonic.CLFLUSH, Mnemonic.CLFLUSHOPT, Mnemonic.CLWB -> true;
      // These do nothing now that Linux has dropped MPX.
      case Mnemonic.BNDMOV, Mnemonic.BNDLDX, Mnemonic.BNDSTX -> true;
      // Most of the last 96 bytes are not read.
      case Mnemonic.FXRSTOR, Mnemonic.FXRSTOR64 -> true;
      default -> instruction.isVsib();
    };
  }

  private static void add(Span span, Set<Long> addresses) {
    LongStream.range(0, span.size()).forEach(i -> addresses.add(span.start() + i));
  }

  private static VAGetRegisterValue valuesOf(Tracee tracee) {
    return (register, _, _) -> {
      if (Register.isGPR(register)) {
        return tracee.get(slotOf(register)) & (-1L >>> (Long.SIZE - sizeOf(register) * Byte.SIZE));
      }
      return switch (register) {
        case Register.FS -> tracee.get(dev.copal.trace.model.Register.FS_BASE);
        case Register.GS -> tracee.get(dev.copal.trace.model.Register.GS_BASE);
        default -> 0L;
      };
    };
  }
}
