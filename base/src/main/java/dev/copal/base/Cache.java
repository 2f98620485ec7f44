package dev.copal.base;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/**
 * Keeps values within a {@link MemoryBudget}. Thread-safe: of two threads that miss the same key at
 * once, one waits for the other, and can be cancelled meanwhile.
 *
 * @param <K> the key
 * @param <V> the value, which must not change
 */
public final class Cache<K, V> {
  private final MemoryBudget budget;
  private final ToLongFunction<V> bytesOf;
  private final Map<K, CountDownLatch> computing = new ConcurrentHashMap<>();

  /** Caffeine may turn a newcomer away, but the next question is most likely about this one. */
  private volatile Map.@Nullable Entry<K, V> newest;

  Cache(MemoryBudget budget, ToLongFunction<V> bytesOf) {
    this.budget = budget;
    this.bytesOf = bytesOf;
  }

  @SuppressWarnings("unchecked") // Only this cache puts values under its own keys.
  public @Nullable V find(K key) {
    V kept = (V) budget.find(this, key);
    Map.Entry<K, V> last = newest;
    return kept == null && last != null && last.getKey().equals(key) ? last.getValue() : kept;
  }

  public V get(K key, Function<K, V> compute) {
    return get(key, _ -> true, compute);
  }

  /** Likewise, but replaces a value that does not suffice. */
  public V get(K key, Predicate<V> suffices, Function<K, V> compute) {
    while (true) {
      V value = find(key);
      if (value != null && suffices.test(value)) {
        return value;
      }
      CountDownLatch done = new CountDownLatch(1);
      CountDownLatch other = computing.putIfAbsent(key, done);
      if (other != null) {
        Cancellation.await(other::await);
        continue;
      }
      try {
        value = compute.apply(key);
        newest = Map.entry(key, value);
        budget.keep(this, key, value, bytesOf.applyAsLong(value));
        return value;
      } finally {
        computing.remove(key, done);
        done.countDown();
      }
    }
  }
}
