package dev.copal.symbols.containers;

import dev.copal.symbols.values.Value;
import java.util.function.LongFunction;
import java.util.stream.LongStream;

/**
 * The unordered maps and sets. All their nodes form one list, and libc++ has the hash after the
 * link.
 */
final class StdHashTable {
  private final Value table;
  private final long links;
  private final long count;
  private final long first;

  private StdHashTable(Value table) {
    this.table = table;
    links = Innards.isLibcxx(table) ? 2L * Long.BYTES : Long.BYTES;
    count = Innards.count(Innards.word(table, "_M_element_count", "__p2_", "__size_"));
    first = Innards.word(table, "_M_before_begin", "__p1_", "__first_node_");
  }

  static Contents map(Value map) {
    var table = new StdHashTable(map);
    LongFunction<Contents.Entry> entry = Innards.entryAfter(table.links, map);
    return new Contents.Entries(table.count, () -> table.nodes().mapToObj(entry));
  }

  static Contents set(Value set) {
    var table = new StdHashTable(set);
    LongFunction<Value> element = Innards.elementAfter(table.links, set);
    return Contents.Elements.linked(table.count, () -> table.nodes().mapToObj(element));
  }

  private LongStream nodes() {
    return Nodes.inChain(table, first, 0, count);
  }
}
