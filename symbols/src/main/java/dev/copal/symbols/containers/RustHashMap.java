package dev.copal.symbols.containers;

import dev.copal.symbols.values.DataType;
import dev.copal.symbols.values.Value;
import java.util.stream.LongStream;

/**
 * Rust's {@code HashMap}: a control byte for each bucket, and the buckets just below those, in
 * reverse order.
 */
final class RustHashMap {
  private static final int VACANT = 0x80;

  private RustHashMap() {}

  static Contents.Entries of(Value map) {
    Value table = Innards.find(map, "table");
    DataType pair = Innards.argument(table, 0);
    long size = Innards.sizeOf(pair, map);
    long control = Innards.word(table, "ctrl");
    long buckets = Innards.word(table, "bucket_mask") + 1;
    long count = Innards.count(Innards.word(table, "items"));
    Innards.require(Long.bitCount(buckets) == 1 && count <= buckets);
    Innards.requireMapped(map, control, count == 0 ? 0 : buckets, 1);
    return new Contents.Entries(
        count,
        () ->
            LongStream.range(0, count == 0 ? 0 : buckets)
                .filter(bucket -> map.frame().memory(control + bucket).unsigned(1) < VACANT)
                .mapToObj(bucket -> map.inMemory(pair, control - (bucket + 1) * size))
                .map(
                    entry ->
                        new Contents.Entry(Innards.find(entry, "__0"), Innards.find(entry, "__1")))
                .limit(count));
  }
}
