package dev.copal.symbols.containers;

import dev.copal.symbols.dwarf.expression.Location;
import dev.copal.symbols.values.Value;
import java.util.function.LongFunction;
import java.util.function.Supplier;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What a container holds. Elements are read as they are asked for, and then may turn out to be
 * {@link Unavailable}.
 */
public sealed interface Contents {
  /** A string of some characters, each of {@code unitSize} bytes. */
  record Text(Location start, long length, int unitSize) implements Contents {}

  /** The elements of a sequence or a set. {@code from} gives those from a position on. */
  record Elements(long count, LongFunction<Stream<Value>> from) implements Contents {
    /** Of a container in which each can be found by itself. */
    public static Elements indexed(long count, LongFunction<Value> element) {
      return new Elements(count, first -> LongStream.range(first, count).mapToObj(element));
    }

    static Elements linked(long count, Supplier<Stream<Value>> all) {
      return new Elements(count, first -> all.get().skip(first));
    }
  }

  record Entries(long count, Supplier<Stream<Entry>> all) implements Contents {
    Elements keys() {
      return Elements.linked(count, () -> all.get().map(Entry::key));
    }
  }

  record Entry(Value key, Value value) {}

  /** A smart pointer, as a plain one. */
  record Owned(Value pointer) implements Contents {}

  /** At most one value, such as an optional's. {@code label} goes before it, or stands for none. */
  record Held(String label, @Nullable Value value) implements Contents {}

  /** The variant of a Rust enum, with the structure of its fields. */
  record Variant(String name, Value fields) implements Contents {}
}
