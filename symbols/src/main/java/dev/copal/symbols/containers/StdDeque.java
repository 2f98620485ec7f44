package dev.copal.symbols.containers;

import dev.copal.symbols.values.DataType;
import dev.copal.symbols.values.Value;

/** {@code std::deque}: a table of blocks, each of which holds as many elements. */
final class StdDeque {
  private static final int GNU_BLOCK_BYTES = 512;
  private static final int LLVM_BLOCK_BYTES = 4096;
  private static final int LLVM_FEWEST_IN_A_BLOCK = 16;

  private StdDeque() {}

  static Contents of(Value deque) {
    long size = Innards.sizeOf(Innards.argument(deque, 0), deque);
    if (Innards.isLibcxx(deque)) {
      return inBlocks(
          deque,
          Innards.word(Innards.find(deque, "__map_"), "__begin_"),
          Math.max(LLVM_FEWEST_IN_A_BLOCK, LLVM_BLOCK_BYTES / size),
          Innards.word(deque, "__start_"),
          Innards.word(deque, "__size_"));
    }
    Value start = Innards.find(deque, "_M_start");
    Value finish = Innards.find(deque, "_M_finish");
    long perBlock = Math.max(1, GNU_BLOCK_BYTES / size);
    long table = Innards.word(start, "_M_node");
    long skipped = offsetOf(start) / size;
    long blocks = (Innards.word(finish, "_M_node") - table) / Long.BYTES;
    return inBlocks(
        deque, table, perBlock, skipped, blocks * perBlock + offsetOf(finish) / size - skipped);
  }

  private static long offsetOf(Value iterator) {
    return Innards.word(iterator, "_M_cur") - Innards.word(iterator, "_M_first");
  }

  private static Contents inBlocks(
      Value deque, long table, long perBlock, long skipped, long count) {
    DataType element = Innards.argument(deque, 0);
    long size = Innards.sizeOf(element, deque);
    Innards.requireMapped(
        deque,
        table,
        Innards.count(count) == 0 ? 0 : Math.ceilDiv(Innards.count(skipped) + count, perBlock),
        Long.BYTES);
    return Contents.Elements.indexed(
        count,
        index -> {
          long block = Innards.wordAt(deque, table + (skipped + index) / perBlock * Long.BYTES);
          return deque.inMemory(element, block + (skipped + index) % perBlock * size);
        });
  }
}
