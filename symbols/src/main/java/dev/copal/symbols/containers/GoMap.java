package dev.copal.symbols.containers;

import dev.copal.base.Cancellation;
import dev.copal.symbols.dwarf.expression.Unavailable;
import dev.copal.symbols.values.ArrayShape;
import dev.copal.symbols.values.Value;
import java.util.HashSet;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A map of Go before 1.24: chains of buckets of eight cells. While it grows, some entries are still
 * in its old buckets.
 */
final class GoMap {
  private static final int CELLS = 8;

  /** A lower byte of hash marks a cell that is empty, or has been moved. */
  private static final int LOWEST_HASH = 5;

  private static final int GROWS_TO_SAME_SIZE = 8;
  private static final int LARGEST_POWER = 40;

  private final Value header;
  private final Set<Long> seen = new HashSet<>();

  private GoMap(Value header) {
    this.header = header;
  }

  /** Null for any other pointer. */
  static @Nullable Contents of(Value pointer) {
    Value header = pointer.target();
    if (!header.type().entryName().startsWith("hash<")) {
      return null;
    } else if (pointer.word() == 0) {
      return new Contents.Entries(0, Stream::empty);
    }
    long count = Innards.count(Innards.word(header, "count"));
    long power = Innards.word(header, "B");
    Innards.require(power < LARGEST_POWER);
    long older =
        (1L << power) / ((Innards.word(header, "flags") & GROWS_TO_SAME_SIZE) != 0 ? 1 : 2);
    return new Contents.Entries(
        count,
        () -> {
          var map = new GoMap(header);
          return Stream.concat(map.in("oldbuckets", older), map.in("buckets", 1L << power))
              .limit(count);
        });
  }

  private Stream<Contents.Entry> in(String table, long buckets) {
    Value start = Innards.find(header, table);
    return start.word() == 0
        ? Stream.empty()
        : Innards.array(header, start.targetType(), start.word(), buckets)
            .from()
            .apply(0)
            .flatMap(
                first ->
                    Stream.iterate(
                        first, this::exists, bucket -> Innards.find(bucket, "overflow").target()))
            .flatMap(GoMap::cellsOf);
  }

  private boolean exists(Value bucket) {
    Cancellation.check();
    long address = bucket.address().orElseThrow(Unavailable::corrupt);
    Innards.require(address == 0 || seen.add(address));
    return address != 0;
  }

  private static Stream<Contents.Entry> cellsOf(Value bucket) {
    ArrayShape hashes = ArrayShape.of(Innards.find(bucket, "tophash"));
    ArrayShape keys = ArrayShape.of(Innards.find(bucket, "keys"));
    ArrayShape values = ArrayShape.of(Innards.find(bucket, "values", "elems"));
    return IntStream.range(0, CELLS)
        .filter(cell -> hashes.element(cell).word() >= LOWEST_HASH)
        .mapToObj(cell -> new Contents.Entry(keys.element(cell), values.element(cell)));
  }
}
