package dev.copal.symbols.values;

import dev.copal.symbols.dwarf.At;
import dev.copal.symbols.dwarf.Attribute;
import dev.copal.symbols.dwarf.Die;
import dev.copal.symbols.dwarf.expression.EvaluationContext;
import dev.copal.symbols.dwarf.expression.Unavailable;
import dev.copal.symbols.types.Dimension;
import dev.copal.symbols.types.Types;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The outermost dimension of an array, and where its elements are.
 *
 * @param first the element with the lowest index, which is an array if there are more dimensions
 * @param stride in bytes
 */
public record ArrayShape(Value first, Dimension dimension, long stride) {
  /** Throws {@link Unavailable} for a Fortran array that has no storage. */
  public static ArrayShape of(Value array) {
    if (array.type() instanceof DataType.ArrayOf(DataType element, Dimension dimension)) {
      return new ArrayShape(
          array.other(element, array.location()),
          dimension,
          dimension.stride().orElseGet(() -> element.sizeIn(array.frame())));
    }
    Die die = array.definition();
    EvaluationContext frame = array.frame().about(array.location());
    require(die.own(At.ALLOCATED), frame, "not allocated");
    require(die.own(At.ASSOCIATED), frame, "not associated");
    Attribute data = die.own(At.DATA_LOCATION);
    List<Dimension> dimensions = Dimension.all(die, frame);
    DataType type = DataType.of(die.type());
    for (Dimension dimension : dimensions.reversed()) {
      type = new DataType.ArrayOf(type, dimension);
    }
    return of(
        array.other(
            dimensions.isEmpty() ? new DataType.ArrayOf(type, Types.UNKNOWN) : type,
            data == null ? array.location() : frame.memory(frame.bound(data))));
  }

  /** Or {@link Types#UNKNOWN}. */
  public long length() {
    return dimension.length();
  }

  /** Counted from 0, whatever the language does. */
  public Value element(long position) {
    return first.other(first.type(), first.location().plus(position * stride));
  }

  private static void require(@Nullable Attribute flag, EvaluationContext frame, String otherwise) {
    if (flag != null && frame.bound(flag) == 0) {
      throw Unavailable.because(otherwise);
    }
  }
}
