package dev.copal.symbols.containers;

import dev.copal.symbols.values.ArrayShape;
import dev.copal.symbols.values.DataType.Builtin;
import dev.copal.symbols.values.Value;
import java.util.stream.Stream;

/** {@code std::vector} and {@code std::array}. */
final class StdVector {
  private StdVector() {}

  static Contents of(Value vector) {
    Value start = Innards.find(vector, "_M_start", "__begin_");
    if (String.valueOf(vector.definition().name()).startsWith("vector<bool,")) {
      return bits(vector, Innards.scalarIn(start).word());
    } else if (start.kind() != Value.Kind.POINTER) {
      throw new Innards.UnknownLayout();
    }
    long size = Innards.sizeOf(start.targetType(), vector);
    long bytes = Innards.word(vector, "_M_finish", "__end_") - start.word();
    Innards.require(bytes % size == 0);
    return Innards.array(vector, start.targetType(), start.word(), bytes / size);
  }

  static Contents array(Value array) {
    Value elements = Innards.find(array, "_M_elems", "__elems_");
    if (elements.kind() != Value.Kind.ARRAY
        || String.valueOf(array.definition().name()).matches(".*, 0(UL)?>")) {
      return Contents.Elements.linked(0, Stream::empty);
    }
    ArrayShape shape = ArrayShape.of(elements);
    return Contents.Elements.indexed(shape.length(), shape::element);
  }

  private static Contents bits(Value vector, long start) {
    long count;
    if (Innards.isLibcxx(vector)) {
      count = Innards.word(vector, "__size_");
    } else {
      Value finish = Innards.find(vector, "_M_finish");
      count =
          (Innards.word(finish, "_M_p") - start) * Byte.SIZE + Innards.word(finish, "_M_offset");
    }
    Innards.requireMapped(vector, start, Math.ceilDiv(Innards.count(count), Byte.SIZE), 1);
    return Contents.Elements.indexed(
        count, index -> vector.inMemory(Builtin.BOOL, start).withBits(index, 1));
  }
}
