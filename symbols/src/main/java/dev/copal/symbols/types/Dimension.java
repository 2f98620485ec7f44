package dev.copal.symbols.types;

import dev.copal.symbols.dwarf.At;
import dev.copal.symbols.dwarf.Attribute;
import dev.copal.symbols.dwarf.Die;
import dev.copal.symbols.dwarf.Tag;
import dev.copal.symbols.dwarf.expression.EvaluationContext;
import dev.copal.symbols.dwarf.expression.Unavailable;
import java.util.List;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/**
 * One dimension of an array.
 *
 * @param first the index of its first element
 * @param length or {@link Types#UNKNOWN}
 * @param stride the bytes from one element to the next, if they do not simply follow each other
 */
public record Dimension(long first, long length, OptionalLong stride) {
  private static final int COLUMN_MAJOR = 1;

  /** Those of an array, the one that varies most slowly in memory first. */
  public static List<Dimension> all(Die array, @Nullable EvaluationContext frame) {
    List<Dimension> declared =
        array.children(Tag.SUBRANGE_TYPE).stream().map(range -> of(range, frame)).toList();
    return isColumnMajor(array) ? declared.reversed() : declared;
  }

  public static boolean isColumnMajor(Die array) {
    return array.number(At.ORDERING, array.unit().isFortran() ? COLUMN_MAJOR : 0) == COLUMN_MAJOR;
  }

  String inFortran() {
    return length == Types.UNKNOWN ? ":" : (first == 1 ? "" : first + ":") + (first + length - 1);
  }

  private static Dimension of(Die range, @Nullable EvaluationContext frame) {
    Attribute lower = range.inherited(At.LOWER_BOUND);
    Attribute count = range.inherited(At.COUNT);
    Attribute stride = range.inherited(At.BYTE_STRIDE);
    long first = range.unit().isFortran() ? 1 : 0;
    try {
      first = lower == null ? first : number(lower, frame);
      long length =
          count != null
              ? Math.max(Types.UNKNOWN, number(count, frame))
              : Math.max(0, number(range.inherited(At.UPPER_BOUND), frame) - first + 1);
      return new Dimension(
          first,
          length,
          stride == null ? OptionalLong.empty() : OptionalLong.of(number(stride, frame)));
    } catch (Unavailable e) {
      return new Dimension(first, Types.UNKNOWN, OptionalLong.empty());
    }
  }

  private static long number(@Nullable Attribute attribute, @Nullable EvaluationContext frame) {
    if (attribute != null && attribute.isConstant()) {
      return attribute.number();
    } else if (attribute == null || frame == null) {
      throw Unavailable.optimizedOut();
    }
    return frame.bound(attribute);
  }
}
