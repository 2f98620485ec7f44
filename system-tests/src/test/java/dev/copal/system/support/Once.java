package dev.copal.system.support;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;

/** Makes one value per key, without holding up threads that ask for other keys. */
final class Once<T> {
  private final Map<Object, Object> locks = new ConcurrentHashMap<>();
  private final Map<Object, T> values = new ConcurrentHashMap<>();

  T get(Object key, Supplier<T> make) {
    Object lock = locks.computeIfAbsent(key, _ -> new Object());
    synchronized (lock) {
      T value = values.get(key);
      if (value == null) {
        value = make.get();
        values.put(key, value);
      }
      return value;
    }
  }
}
