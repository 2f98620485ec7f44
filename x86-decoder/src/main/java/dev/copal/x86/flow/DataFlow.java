package dev.copal.x86.flow;

import static dev.copal.x86.flow.ByteSource.Produced.COMPUTED;
import static dev.copal.x86.flow.ByteSource.Produced.CONSTANT;
import static dev.copal.x86.flow.ByteSource.Produced.ZERO_EXTENSION;

import com.github.icedland.iced.x86.info.UsedRegister;
import dev.copal.x86.OperandInfo;
import dev.copal.x86.flow.ByteSource.Untouched;
import dev.copal.x86.ir.Reg;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The data flow of one executed instruction. For one thread.
 *
 * <p>After {@code movzx eax, byte ptr [rdi]}, for example, byte 0 of {@code rax} is a {@link
 * ByteSource.Copy} of the byte at {@code rdi}, and bytes 1 to 7 are its zero extension.
 */
public final class DataFlow {
  /**
   * Bytes that the instruction reads.
   *
   * @param name a register's name as the instruction has it, such as {@code eax}; null for memory
   * @param forAddress whether they only serve to find an operand in memory
   */
  public record Read(Span span, @Nullable String name, boolean forAddress) {}

  /**
   * A read or write of memory, with the registers that make its address. For a string instruction,
   * a gather or a scatter, it is the first element.
   */
  public record MemoryAccess(
      long address,
      int size,
      boolean writes,
      @Nullable Read base,
      @Nullable Read index,
      int scale) {}

  private final Execution execution;
  private final IrFlow ir;
  private @Nullable SaveArea saveArea;

  DataFlow(Execution execution) {
    this.execution = execution;
    ir = new IrFlow(execution.decoded.lifted, execution.before, execution.after);
  }

  /**
   * Where a byte came from. It may be any byte of a register, but a byte of memory must be one that
   * the instruction wrote.
   */
  public ByteSource sourceOf(Location location) {
    return sourceOf(location, _ -> false);
  }

  /**
   * Where a byte came from, as part of a wider value. A shift or a mask counts as a copy only if it
   * moves that whole value intact. So after {@code shr eax, 8}, {@code ax} is a copy of bytes 1 and
   * 2, but every byte of {@code eax} is computed: the first is a field being unpacked, the second
   * is a division.
   *
   * @param sameValue says which other written bytes belong to the value
   */
  public ByteSource sourceOf(Location location, Predicate<Location> sameValue) {
    Reg register = location.register();
    if (register != null && !holdsData(register)) {
      return controlRegister(register, location);
    } else if (execution.instruction.isStringInstruction()
        && (register == null || ir.writes(register))) {
      ByteSource source = StringRules.sourceOf(execution, location);
      return source != null ? source : computed(location);
    }
    ByteSource source = ir.sourceOf(location, sameValue);
    if (source == null) {
      return leftToCpu(location);
    }
    // The IR folds the zeros above a 32-bit immediate into the constant.
    return source == CONSTANT && execution.isUpperHalf(0, location) ? ZERO_EXTENSION : source;
  }

  /** Where a byte of the next instruction's address came from. */
  public ByteSource sourceOfNextPc(int index) {
    return ir.sourceOfTarget(index);
  }

  /** What the instruction read: registers, then memory, then the flags. */
  public List<Read> inputs() {
    return Inputs.of(execution);
  }

  /** The accesses that the instruction makes or, if it faults, attempts. Needs no later state. */
  public List<MemoryAccess> memoryAccesses() {
    return Inputs.memoryAccesses(execution);
  }

  /** The operands that are in memory or in a tracked register, in order. Needs no later state. */
  public List<Span> operands() {
    List<Span> operands = new ArrayList<>();
    for (int operand = 0; operand < execution.operandCount(); operand++) {
      if (execution.hasSpan(operand)) {
        operands.add(execution.span(operand));
      }
    }
    return operands;
  }

  private static boolean holdsData(Reg register) {
    return switch (register.bank()) {
      case GENERAL, MASK, X87, VECTOR -> true;
      case FLAGS, FS_BASE, GS_BASE, MXCSR, X87_CONTROL, X87_STATUS, X87_TAGS -> false;
    };
  }

  /**
   * Flags and control words are not followed further. Nearly every floating-point instruction may
   * write the floating-point ones, so these count as written only when they change.
   */
  private ByteSource controlRegister(Reg register, Location location) {
    boolean written =
        switch (register.bank()) {
          case FLAGS, FS_BASE, GS_BASE -> ir.writes(register);
          default -> execution.before.value(register) != execution.after.value(register);
        };
    return written ? COMPUTED : new Untouched(location);
  }

  /** Applies the byte rules, for a result that the IR does not spell out. */
  private ByteSource leftToCpu(Location location) {
    if (SaveArea.isUsedBy(execution)) {
      saveArea = saveArea != null ? saveArea : SaveArea.of(execution);
      return location.inMemory() ? saveArea.saved(location.offset()) : saveArea.restored(location);
    }
    ByteSource source = X87Rules.sourceOf(execution, location);
    source = source != null ? source : IntegerRules.sourceOf(execution, location);
    source = source != null ? source : VectorRules.sourceOf(execution, location);
    return source != null ? source : computed(location);
  }

  /**
   * The default: a byte is computed, unless the instruction writes only another part of its
   * register.
   */
  private ByteSource computed(Location location) {
    if (location.inMemory()) {
      return COMPUTED;
    }
    boolean writesOtherPart = false;
    for (UsedRegister used : execution.decoded.uses().registers()) {
      Span span = Execution.spanOf(used.getRegister());
      if (span != null
          && OperandInfo.writes(used.getAccess())
          && span.sharesStorageWith(location)) {
        if (span.indexOf(location) >= 0) {
          return COMPUTED;
        }
        writesOtherPart = true;
      }
    }
    return writesOtherPart ? new Untouched(location) : COMPUTED;
  }
}
