package dev.copal.symbols.containers;

import dev.copal.symbols.values.DataType;
import dev.copal.symbols.values.Value;

/** Rust's {@code Vec}, {@code String} and {@code VecDeque}. */
final class RustVec {
  private RustVec() {}

  static Contents of(Value vector) {
    return Innards.array(
        vector, Innards.argument(vector, 0), start(vector), Innards.word(vector, "len"));
  }

  static Contents string(Value string) {
    return Innards.text(string, start(string), Innards.word(string, "len"), 1);
  }

  static Contents deque(Value deque) {
    DataType element = Innards.argument(deque, 0);
    long size = Innards.sizeOf(element, deque);
    long start = start(deque);
    long head = Innards.word(deque, "head");
    long count = Innards.count(Innards.word(deque, "len"));
    long capacity = size == 0 ? Long.MAX_VALUE : Innards.word(deque, "cap");
    Innards.require(count <= capacity);
    return Contents.Elements.indexed(
        count, index -> deque.inMemory(element, start + (head + index) % capacity * size));
  }

  private static long start(Value vector) {
    return Innards.word(vector, "ptr");
  }
}
