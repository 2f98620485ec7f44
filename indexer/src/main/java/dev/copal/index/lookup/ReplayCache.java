package dev.copal.index.lookup;

import dev.copal.base.Cache;
import dev.copal.base.MemoryBudget;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/**
 * Keeps what replays found in segments. The first questions about one get a part, which is quicker
 * to make and far smaller; if it goes on being the wrong part, the whole is made. Thread-safe.
 *
 * @param <V> a part or the whole, which must not change
 */
public final class ReplayCache<V> {
  private static final int PARTS_BEFORE_WHOLE = 3;

  private final Cache<Integer, V> kept;
  private final Map<Integer, Integer> partsMade = new ConcurrentHashMap<>();

  public ReplayCache(MemoryBudget budget, ToLongFunction<V> bytesOf) {
    kept = budget.newCache(bytesOf);
  }

  public @Nullable V find(int key) {
    return kept.find(key);
  }

  public V get(int key, Predicate<V> suffices, Supplier<V> part, Supplier<V> whole) {
    return kept.get(
        key,
        suffices,
        _ -> {
          if (partsMade.merge(key, 1, Integer::sum) <= PARTS_BEFORE_WHOLE) {
            return part.get();
          }
          partsMade.remove(key);
          return whole.get();
        });
  }
}
