package dev.copal.symbols.print;

import dev.copal.symbols.containers.Containers;
import dev.copal.symbols.dwarf.At;
import dev.copal.symbols.dwarf.Tag;
import dev.copal.symbols.values.ArrayShape;
import dev.copal.symbols.values.Member;
import dev.copal.symbols.values.Value;
import java.util.ArrayList;
import java.util.List;

/**
 * A part of an object that is shown whole: a scalar, a string, a union or a container.
 *
 * @param path as in {@code items[2].price}; empty for the object itself
 */
public record Leaf(String path, Value value) {
  private static final int MAX_DEPTH = 32;

  /** Those that overlap some addresses. The object must be in memory, and is not read. */
  public static List<Leaf> within(Value object, long start, long end) {
    List<Leaf> leaves = new ArrayList<>();
    new Leaf("", object).collect(start, end, 0, leaves);
    return leaves;
  }

  private void collect(long start, long end, int depth, List<Leaf> out) {
    long address = value.address().orElse(end);
    if (address >= end || address + value.size() <= start) {
      return;
    }
    ArrayShape shape =
        depth < MAX_DEPTH && value.kind() == Value.Kind.ARRAY ? ArrayShape.of(value) : null;
    if (shape != null && shape.stride() > 0 && !shape.first().type().isChar()) {
      long last = Math.min(shape.length(), Math.ceilDiv(end - address, shape.stride()));
      for (long i = Math.max(0, (start - address) / shape.stride()); i < last; i++) {
        new Leaf(path + "[" + (shape.dimension().first() + i) + "]", shape.element(i))
            .collect(start, end, depth + 1, out);
      }
    } else if (depth < MAX_DEPTH && value.kind() == Value.Kind.STRUCTURE && isPlainStructure()) {
      for (Member member : Member.of(value)) {
        String name = member.name();
        // The array inside a std::array has no name that a user knows.
        new Leaf(
                name == null || name.equals("_M_elems") || name.equals("__elems_")
                    ? path
                    : path.isEmpty() ? name : path + "." + name,
                member.value())
            .collect(start, end, depth + 1, out);
      }
    } else {
      out.add(this);
    }
  }

  private boolean isPlainStructure() {
    return !Containers.isOpaque(value)
        && value.definition().tag() != Tag.UNION_TYPE
        && !value.definition().has(At.DECLARATION);
  }
}
