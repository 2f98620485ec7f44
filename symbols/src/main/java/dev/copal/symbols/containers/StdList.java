package dev.copal.symbols.containers;

import dev.copal.symbols.values.Value;
import java.util.function.LongFunction;

/** {@code std::list}. A node starts with its two links, of which libc++ has the next one second. */
final class StdList {
  private StdList() {}

  static Contents of(Value list) {
    long count = Innards.count(Innards.word(list, "_M_size", "__size_alloc_", "__size_"));
    long first = Innards.word(list, "_M_next", "__next_");
    int nextAt = Innards.isLibcxx(list) ? Long.BYTES : 0;
    LongFunction<Value> element = Innards.elementAfter(2L * Long.BYTES, list);
    return Contents.Elements.linked(
        count, () -> Nodes.inChain(list, first, nextAt, count).mapToObj(element));
  }
}
