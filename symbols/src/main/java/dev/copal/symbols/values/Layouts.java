package dev.copal.symbols.values;

import dev.copal.symbols.dwarf.At;
import dev.copal.symbols.dwarf.Die;
import dev.copal.symbols.dwarf.expression.EvaluationContext;

/** What DWARF leaves to the ABI about how a type lies in memory. */
public final class Layouts {
  private static final int MAX_DEPTH = 32;
  private static final int LARGEST_NATURAL = 16;

  private Layouts() {}

  /** The first offset from one on at which a value of a type can start. */
  public static long aligned(long offset, DataType type, EvaluationContext frame) {
    long alignment = alignmentOf(at(type, frame), 0);
    return Math.ceilDiv(offset, alignment) * alignment;
  }

  /**
   * A value at address 0, so that its members' addresses are their offsets. It must not be read.
   */
  static Value at(DataType type, EvaluationContext frame) {
    return new Value(type, frame.memory(0), frame, null);
  }

  private static long alignmentOf(Value value, int depth) {
    Die die = value.type().underlying();
    long stated = die != null ? die.number(At.ALIGNMENT, 0) : 0;
    long size = Math.max(1, value.size());
    if (stated > 0 || depth > MAX_DEPTH) {
      return Math.max(1, stated);
    }
    return switch (value.kind()) {
      case ARRAY ->
          value.type().has(At.GNU_VECTOR)
              ? size
              : alignmentOf(ArrayShape.of(value).first(), depth + 1);
      case COMPLEX -> Math.max(1, size / 2);
      case STRUCTURE -> ofStructure(value, size, depth);
      case INTEGER, REAL ->
          Math.min(
              Long.lowestOneBit(value.type().sizeIn(value.frame()) | LARGEST_NATURAL),
              LARGEST_NATURAL);
      default -> Long.BYTES;
    };
  }

  /** Packing shows only in a size or an offset that a member's alignment does not divide. */
  private static long ofStructure(Value structure, long size, int depth) {
    if (structure.type().has(At.DECLARATION)
        && structure.type().entryName().startsWith("basic_string<")) {
      return Long.BYTES;
    }
    long alignment = 1;
    long most = Long.lowestOneBit(size);
    for (Member member : Member.of(at(structure.type(), structure.frame()))) {
      long own = alignmentOf(member.value(), depth + 1);
      long offset = member.value().bitField() != null ? 0 : member.value().address().orElse(0);
      alignment = Math.max(alignment, own);
      most = offset % own == 0 ? most : Math.min(most, Long.lowestOneBit(offset));
    }
    return Math.min(alignment, most);
  }
}
