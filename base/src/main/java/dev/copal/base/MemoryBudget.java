package dev.copal.base;

import com.github.benmanes.caffeine.cache.Caffeine;
import java.util.Map;
import java.util.function.Supplier;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/**
 * The memory that a group of {@link Cache}s may fill between them. Whichever is used most gets most
 * of it. Thread-safe.
 */
public final class MemoryBudget {
  private static final long MOST_BYTES = 600_000_000;
  private static final int HEAP_SHARE = 3;

  /** Caffeine's weights are ints, so they count in these units. One also covers an entry's own. */
  private static final int BYTES_OF_A_UNIT = 256;

  private record Key(Cache<?, ?> owner, Object key) {}

  private record Entry(Object value, long bytes) {
    int weight() {
      return Math.clamp(1 + bytes / BYTES_OF_A_UNIT, 1, Integer.MAX_VALUE);
    }
  }

  /** Made late, so that a command which caches nothing does not load Caffeine. */
  private final Supplier<Map<Key, Entry>> entries;

  /** A budget that suits the heap. */
  public MemoryBudget() {
    this(Math.min(MOST_BYTES, Runtime.getRuntime().maxMemory() / HEAP_SHARE));
  }

  MemoryBudget(long bytes) {
    entries =
        new Lazy<>(
            () ->
                Caffeine.newBuilder()
                    .executor(Runnable::run)
                    .maximumWeight(bytes / BYTES_OF_A_UNIT)
                    .<Key, Entry>weigher((_, entry) -> entry.weight())
                    .build()
                    .asMap());
  }

  /** A new cache within this budget. {@code bytesOf} estimates the heap that a value takes. */
  public <K, V> Cache<K, V> newCache(ToLongFunction<V> bytesOf) {
    return new Cache<>(this, bytesOf);
  }

  @Nullable Object find(Cache<?, ?> owner, Object key) {
    Entry entry = entries.get().get(new Key(owner, key));
    return entry == null ? null : entry.value();
  }

  void keep(Cache<?, ?> owner, Object key, Object value, long bytes) {
    entries.get().put(new Key(owner, key), new Entry(value, bytes));
  }
}
