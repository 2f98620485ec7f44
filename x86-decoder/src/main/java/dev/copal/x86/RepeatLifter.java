package dev.copal.x86;

import com.github.icedland.iced.x86.Instruction;
import com.github.icedland.iced.x86.Mnemonic;
import com.github.icedland.iced.x86.OpKind;
import com.github.icedland.iced.x86.info.OpAccess;
import com.github.icedland.iced.x86.info.UsedRegister;
import dev.copal.x86.ir.Address;
import dev.copal.x86.ir.Control;
import dev.copal.x86.ir.Reg;
import dev.copal.x86.ir.Statement;
import dev.copal.x86.ir.Value;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/**
 * Lifts string instructions that have a {@code rep} prefix. One execution is split into any number
 * of rounds, each of which does one or more elements, and a last part. The last part stands for the
 * instruction as a whole: it sets the flags and reports the registers that the rounds changed.
 */
public final class RepeatLifter {
  private RepeatLifter() {}

  /** Whether it counts in ecx rather than rcx. */
  public static boolean isNarrow(Instruction instruction) {
    for (int i = 0; i < instruction.getOpCount(); i++) {
      int kind = instruction.getOpKind(i);
      if (kind == OpKind.MEMORY_SEG_ESI || kind == OpKind.MEMORY_ESEDI) {
        return true;
      }
    }
    return false;
  }

  /** Whether it is a plain {@code movs} or {@code stos}, of which a round can do many elements. */
  public static boolean hasBulkRounds(Instruction instruction) {
    boolean stores = instruction.getOp0Kind() == OpKind.MEMORY_ESRDI;
    return stores
        && instruction.getRflagsModified() == 0
        && !instruction.isPrivileged()
        && IrBuilder.segment(instruction.getSegmentPrefix()) == null;
  }

  public static boolean copies(Instruction instruction) {
    return switch (instruction.getMnemonic()) {
      case Mnemonic.MOVSB, Mnemonic.MOVSW, Mnemonic.MOVSD, Mnemonic.MOVSQ -> true;
      default -> false;
    };
  }

  /**
   * The multiplier that repeats an element through 64 bits: {@code 0x0001000100010001} for an
   * element of 2 bytes.
   */
  public static long spreader(int elementSize) {
    return Long.divideUnsigned(-1L, -1L >>> (Long.SIZE - elementSize * Byte.SIZE));
  }

  static Control lastPart(IrBuilder out) {
    Set<Reg> changed = new LinkedHashSet<>();
    for (UsedRegister used : out.info.getUsedRegisters()) {
      if (used.getAccess() != OpAccess.READ && used.getAccess() != OpAccess.COND_READ) {
        changed.add(IrBuilder.general(used.getRegister()));
      }
    }
    // CPUs differ in which upper halves they clear when the count is 32 bits of zero.
    boolean narrow = isNarrow(out.instruction);
    changed.forEach(each -> out.put(each, narrow ? new Value.Result(each, 0) : each.value()));
    out.modifiedFlagsFromCpu();
    return new Control.Repeat();
  }

  /** One element, in either direction. {@code out} is of the instruction without its prefix. */
  static void round(IrBuilder out) {
    OpaqueLifter.lift(out);
    out.statements.removeIf(Statement.MergeFlags.class::isInstance);
    Value left = Reg.RCX.value().apply(Value.Operator.ADD, -1);
    out.put(Reg.RCX, isNarrow(out.instruction) ? left.truncate(Integer.SIZE) : left);
  }

  /**
   * A round that does a multiple of 8 bytes at ascending addresses. It is valid only if it reads no
   * byte that it has itself written.
   */
  static void bulkRound(IrBuilder out, int size) {
    int elementSize = out.memorySize();
    List<Value> lanes;
    if (copies(out.instruction)) {
      lanes = out.load(Address.at(Reg.RSI, 0), size, null);
      advance(out, Reg.RSI, size);
    } else {
      Value element = Reg.RAX.value().truncate(elementSize * Byte.SIZE);
      Value pattern = out.let(element.apply(Value.Operator.MULTIPLY, spreader(elementSize)));
      lanes = Collections.nCopies(size / Long.BYTES, pattern);
    }
    out.add(new Statement.Store(Address.at(Reg.RDI, 0), size, lanes));
    advance(out, Reg.RDI, size);
    advance(out, Reg.RCX, -size / elementSize);
  }

  private static void advance(IrBuilder out, Reg register, long distance) {
    out.put(register, register.value().apply(Value.Operator.ADD, distance));
  }
}
