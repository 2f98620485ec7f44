package dev.copal.symbols.containers;

import dev.copal.symbols.dwarf.Die;
import dev.copal.symbols.dwarf.Tag;
import dev.copal.symbols.dwarf.expression.FrameState;
import dev.copal.symbols.dwarf.expression.Unavailable;
import dev.copal.symbols.values.DataType;
import dev.copal.symbols.values.Layouts;
import dev.copal.symbols.values.Member;
import dev.copal.symbols.values.Value;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.function.LongFunction;

/**
 * Finds a container's private members. Libraries wrap them in layers that change with each version,
 * so it looks through those.
 */
final class Innards {
  private static final int MOST_SEARCHED = 200;
  private static final long LARGEST_OBJECT = 1L << 47;

  /** The type lacks something that was expected of it, so it is shown as a plain structure. */
  static final class UnknownLayout extends RuntimeException {
    private static final long serialVersionUID = 1;

    UnknownLayout() {
      super(null, null, false, false);
    }
  }

  private Innards() {}

  /** The least deeply nested member that has one of some names. */
  static Value find(Value container, String... names) {
    List<String> wanted = List.of(names);
    Deque<Value> open = new ArrayDeque<>(List.of(container));
    for (int searched = 0; !open.isEmpty() && searched < MOST_SEARCHED; searched++) {
      Value next = open.remove();
      for (Member member :
          next.kind() == Value.Kind.STRUCTURE ? Member.flattened(next) : List.<Member>of()) {
        if (wanted.contains(member.name())) {
          return member.value();
        } else if (member.value().kind() == Value.Kind.STRUCTURE) {
          open.add(member.value());
        }
      }
    }
    throw new UnknownLayout();
  }

  /** The first number or pointer in such a member. */
  static long word(Value container, String... names) {
    return scalarIn(find(container, names)).word();
  }

  /** The value itself, or the first number or pointer that it wraps. */
  static Value scalarIn(Value wrapper) {
    Deque<Value> open = new ArrayDeque<>(List.of(wrapper));
    for (int searched = 0; !open.isEmpty() && searched < MOST_SEARCHED; searched++) {
      Value next = open.pop();
      if (next.kind() == Value.Kind.INTEGER || next.kind() == Value.Kind.POINTER) {
        return next;
      } else if (next.kind() == Value.Kind.STRUCTURE) {
        Member.of(next).reversed().forEach(member -> open.push(member.value()));
      }
    }
    throw new UnknownLayout();
  }

  /** One of a template's type arguments. */
  static DataType argument(Value container, int position) {
    List<Die> arguments = container.definition().children(Tag.TEMPLATE_TYPE_PARAMETER);
    if (position >= arguments.size()) {
      throw new UnknownLayout();
    }
    return DataType.of(arguments.get(position).type());
  }

  static boolean isLibcxx(Value container) {
    Die type = container.type().underlying();
    Die scope = type == null ? null : type.parent();
    return scope != null && String.valueOf(scope.name()).matches("__(ndk)?1");
  }

  static long wordAt(Value near, long address) {
    return near.frame().memory(address).unsigned(Long.BYTES);
  }

  /** The size of an element, which must be known. */
  static long sizeOf(DataType element, Value container) {
    long size = element.sizeIn(container.frame());
    if (size == 0 && !container.isIn(unit -> unit.isRust() || unit.isGo())) {
      throw new UnknownLayout();
    }
    return size;
  }

  /** Elements that follow each other in memory. */
  static Contents.Elements array(Value container, DataType element, long start, long count) {
    long size = sizeOf(element, container);
    requireMapped(container, start, count, size);
    return Contents.Elements.indexed(
        count, index -> container.inMemory(element, start + index * size));
  }

  static Contents.Text text(Value container, long start, long length, int unitSize) {
    requireMapped(container, start, length, unitSize);
    return new Contents.Text(container.frame().memory(start), length, unitSize);
  }

  /** A container is corrupt if the storage that it claims does not exist. */
  static void requireMapped(Value container, long start, long count, long size) {
    FrameState state = container.frame().state();
    require(count >= 0 && count < LARGEST_OBJECT / Math.max(1, size));
    require(
        count * size == 0
            || (state.memory(start, 1) != null
                && state.memory(start + count * size - 1, 1) != null));
  }

  static long count(long claimed) {
    require(claimed >= 0 && claimed < LARGEST_OBJECT);
    return claimed;
  }

  static void require(boolean consistent) {
    if (!consistent) {
      throw Unavailable.corrupt();
    }
  }

  /** What a node of a C++ map holds after its links: a key, and a value after that. */
  static LongFunction<Contents.Entry> entryAfter(long links, Value map) {
    DataType key = argument(map, 0);
    DataType value = argument(map, 1);
    long keyAt = Layouts.aligned(Layouts.aligned(links, key, map.frame()), value, map.frame());
    long valueAt = Layouts.aligned(keyAt + sizeOf(key, map), value, map.frame());
    return node ->
        new Contents.Entry(map.inMemory(key, node + keyAt), map.inMemory(value, node + valueAt));
  }

  /** What a node of a C++ list or set holds after its links. */
  static LongFunction<Value> elementAfter(long links, Value container) {
    DataType element = argument(container, 0);
    long offset = Layouts.aligned(links, element, container.frame());
    return node -> container.inMemory(element, node + offset);
  }
}
