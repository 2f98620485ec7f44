package dev.copal.index.tables;

import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the most recently used values, within a size. Thread-safe; of two threads that miss the
 * same key at once, one waits for the other.
 *
 * @param <K> the key
 * @param <V> the value, which must not change
 */
public final class Cache<K, V> {
  private static final long ENTRY_BYTES = 256;

  /** What the sizes of a recording's caches add up to. All shrink to fit a third of the heap. */
  private static final long MEGABYTES_OF_ALL = 1000;

  private final LinkedHashMap<K, V> values = new LinkedHashMap<>(16, 0.75f, true);
  private final Map<K, CountDownLatch> computing = new ConcurrentHashMap<>();
  private final ToLongFunction<V> bytesOf;
  private final long capacity;
  private long used;

  public Cache(int megabytes, ToLongFunction<V> bytesOf) {
    long unit = Math.min(1_000_000, Runtime.getRuntime().maxMemory() / 3 / MEGABYTES_OF_ALL);
    this.capacity = unit * megabytes;
    this.bytesOf = bytesOf;
  }

  public synchronized @Nullable V find(K key) {
    return values.get(key);
  }

  public V get(K key, Function<K, V> compute) {
    return get(key, _ -> true, compute);
  }

  /** Replaces a value that does not suffice. */
  V get(K key, Predicate<V> suffices, Function<K, V> compute) {
    while (true) {
      V value = find(key);
      if (value != null && suffices.test(value)) {
        return value;
      }
      CountDownLatch turn = new CountDownLatch(1);
      CountDownLatch other = computing.putIfAbsent(key, turn);
      if (other != null) {
        Cancellation.await(other::await);
        continue;
      }
      try {
        return keep(key, compute.apply(key));
      } finally {
        computing.remove(key, turn);
        turn.countDown();
      }
    }
  }

  private synchronized V keep(K key, V value) {
    V replaced = values.put(key, value);
    used += weigh(value) - (replaced == null ? 0 : weigh(replaced));
    while (used > capacity && values.size() > 1) {
      used -= weigh(values.pollFirstEntry().getValue());
    }
    return value;
  }

  private long weigh(V value) {
    return ENTRY_BYTES + bytesOf.applyAsLong(value);
  }
}
