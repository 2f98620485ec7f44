package dev.copal.x86.flow;

import static dev.copal.x86.flow.ByteSource.Produced.COMPUTED_OR_KEPT;
import static dev.copal.x86.flow.ByteSource.Produced.CONSTANT;
import static dev.copal.x86.flow.ByteSource.Produced.ZERO_EXTENSION;

import dev.copal.x86.flow.ByteSource.Untouched;
import dev.copal.x86.ir.Reg;
import org.jspecify.annotations.Nullable;

/**
 * Byte rules that all vector and mask instructions share: what happens above the result, above a
 * scalar, and to elements that a mask disables. {@link ShuffleRules} has the enabled elements.
 */
final class VectorRules {
  private VectorRules() {}

  /** Null if the byte is computed, or the instruction is not one of these. */
  static @Nullable ByteSource sourceOf(Execution execution, Location location) {
    VectorMnemonic mnemonic = VectorMnemonic.of(execution);
    VectorOperation operation = mnemonic.operation();
    if (operation == VectorOperation.ZERO_ALL) {
      return CONSTANT;
    } else if (execution.instruction.isVsib()) {
      return GatherRules.sourceOf(execution, location);
    }
    int index = execution.indexIn(0, location);
    if (index < 0) {
      // A VEX or EVEX instruction zeroes the rest of its destination's register.
      return !execution.isLegacy()
              && location.isIn(Reg.Bank.VECTOR)
              && execution.isInRegisterOf(0, location)
          ? ZERO_EXTENSION
          : null;
    }
    boolean inVector = location.inMemory() || location.isIn(Reg.Bank.VECTOR);
    int element = mnemonic.elementSize();
    if (mnemonic.isScalar() && inVector && index >= element) {
      return aboveScalar(execution, mnemonic, location, index);
    }
    boolean narrows =
        operation == VectorOperation.TRUNCATE || operation == VectorOperation.SATURATE;
    if (narrows && index / element >= execution.size(1) / mnemonic.sourceElementSize()) {
      return ZERO_EXTENSION;
    }
    // A blend and a compress use their mask to choose elements, not to disable them.
    if (execution.instruction.hasOpMask()
        && inVector
        && operation != VectorOperation.BLEND_BY_MASK
        && operation != VectorOperation.COMPRESS) {
      if (element == 0 || mnemonic.isConversion()) {
        return COMPUTED_OR_KEPT;
      } else if ((execution.mask() >>> (index / element) & 1) == 0) {
        return disabled(execution, location);
      }
    }
    return new ShuffleRules(execution, mnemonic, index).source();
  }

  /** A byte of an element that the mask disables. */
  static ByteSource disabled(Execution execution, Location location) {
    return execution.instruction.getZeroingMasking() ? CONSTANT : new Untouched(location);
  }

  private static ByteSource aboveScalar(
      Execution execution, VectorMnemonic mnemonic, Location location, int index) {
    if (mnemonic.operation() == VectorOperation.MOVE_SCALAR && execution.isMemory(1)) {
      return ZERO_EXTENSION;
    }
    return execution.isLegacy() || mnemonic.isFused()
        ? new Untouched(location)
        : execution.copy(1, index);
  }
}
