package dev.copal.instrument;

import com.github.icedland.iced.x86.Instruction;
import com.github.icedland.iced.x86.Mnemonic;
import com.github.icedland.iced.x86.OpKind;
import com.github.icedland.iced.x86.Register;
import dev.copal.x86.RepeatLifter;
import dev.copal.x86.ir.Address;
import dev.copal.x86.ir.Control;
import dev.copal.x86.ir.Lifted;
import dev.copal.x86.ir.Reg;
import dev.copal.x86.ir.Statement;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The instructions whose results do not follow from the guest's registers and memory. A light
 * recording keeps an entry for each run of one, and running it again takes the results from there.
 */
public final class Inputs {
  /** What an entry holds, padded to whole words. */
  public sealed interface Entry {
    int bytes();

    default int words() {
      return Math.ceilDiv(bytes(), Long.BYTES);
    }
  }

  /** What the instruction reads. The vDSO reads pages that the kernel keeps changing. */
  public record Loaded(Address address, int bytes) implements Entry {}

  /** What it writes, such as the x87 unit's pointers, which no checkpoint has. */
  public record Stored(Address address, int bytes) implements Entry {}

  /** A word for each of these slots, as it leaves them: general registers, and then the flags. */
  public record Produced(List<Integer> slots) implements Entry {
    @Override
    public int bytes() {
      return slots.size() * Long.BYTES;
    }
  }

  private Inputs() {}

  /** Null for an instruction that has no inputs. */
  public static @Nullable Entry of(Lifted lifted, boolean inVdso) {
    Instruction instruction = lifted.decoded();
    if (!(lifted.control() instanceof Control.Next)) {
      return null;
    } else if (asksTheMachine(instruction) || readsSegment(instruction)) {
      return results(lifted);
    }
    return inVdso ? loadOf(lifted) : null;
  }

  /** Whether running it again would need what a trace does not have, such as a descriptor table. */
  public static boolean needFullRecording(Instruction instruction) {
    int mnemonic = instruction.getMnemonic();
    return mnemonic == Mnemonic.LFS
        || mnemonic == Mnemonic.LGS
        || mnemonic == Mnemonic.LSS
        || (instruction.isStringInstruction() && instruction.isPrivileged())
        || (isSegment(instruction, 0) && !readsSegment(instruction))
        || ((instruction.getRepPrefix() || instruction.getRepnePrefix())
            && RepeatLifter.isNarrow(instruction));
  }

  private static boolean asksTheMachine(Instruction instruction) {
    return switch (instruction.getMnemonic()) {
      case Mnemonic.RDTSC,
          Mnemonic.RDTSCP,
          Mnemonic.RDRAND,
          Mnemonic.RDSEED,
          Mnemonic.RDPID,
          Mnemonic.RDPMC,
          Mnemonic.RDPRU,
          Mnemonic.RDPKRU,
          Mnemonic.CPUID,
          Mnemonic.XGETBV,
          Mnemonic.LSL,
          Mnemonic.LAR,
          Mnemonic.VERR,
          Mnemonic.VERW,
          Mnemonic.SMSW,
          Mnemonic.STR,
          Mnemonic.SGDT,
          Mnemonic.SIDT,
          Mnemonic.SLDT,
          Mnemonic.UMWAIT,
          Mnemonic.TPAUSE,
          Mnemonic.IN,
          Mnemonic.FXSAVE,
          Mnemonic.FXSAVE64,
          Mnemonic.FNSTENV,
          Mnemonic.FNSAVE ->
          true;
      default -> false;
    };
  }

  private static boolean readsSegment(Instruction instruction) {
    return isSegment(instruction, instruction.getMnemonic() == Mnemonic.PUSH ? 0 : 1);
  }

  private static boolean isSegment(Instruction instruction, int operand) {
    return operand < instruction.getOpCount()
        && instruction.getOpKind(operand) == OpKind.REGISTER
        && Register.isSegmentRegister(instruction.getOpRegister(operand));
  }

  private static @Nullable Entry results(Lifted lifted) {
    List<Integer> slots = new ArrayList<>();
    Stored stored = null;
    for (Statement statement : lifted.statements()) {
      if (statement instanceof Statement.Store store) {
        stored =
            stored == null
                ? new Stored(store.address(), store.size())
                : new Stored(stored.address(), stored.bytes() + store.size());
      } else if (statement instanceof Statement.Put put
          && put.register().bank() == Reg.Bank.GENERAL) {
        slots.add(Slots.of(put.register(), 0));
      }
    }
    if (lifted.decoded().getRflagsModified() != 0) {
      slots.add(Slots.of(Reg.FLAGS, 0));
    }
    return stored != null ? stored : slots.isEmpty() ? null : new Produced(slots);
  }

  private static @Nullable Entry loadOf(Lifted lifted) {
    List<Statement> statements = lifted.statements();
    if (!lifted.decoded().hasOpKind(OpKind.MEMORY)
        || statements.stream().anyMatch(Statement.Store.class::isInstance)) {
      return null;
    }
    for (Statement statement : statements) {
      if (statement instanceof Statement.Load load
          && !Reg.RSP.equals(load.address().base())
          && !Reg.RBP.equals(load.address().base())) {
        return new Loaded(load.address(), load.size());
      }
    }
    return null;
  }
}
