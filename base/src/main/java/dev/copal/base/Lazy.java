package dev.copal.base;

import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A value that one thread computes on first use. A thread that waits for another to compute it can
 * be cancelled. If the computing thread fails or is cancelled, the next one starts again.
 *
 * @param <T> the value
 */
public final class Lazy<T> implements Supplier<T> {
  private final Supplier<T> source;
  private final Lock computing = new ReentrantLock();
  private volatile @Nullable T value;

  public Lazy(Supplier<T> source) {
    this.source = source;
  }

  @Override
  public T get() {
    T known = value;
    return known != null ? known : compute();
  }

  private T compute() {
    if (!computing.tryLock()) {
      Cancellation.await(computing::tryLock);
    }
    try {
      T known = value;
      if (known == null) {
        known = source.get();
        value = known;
      }
      return known;
    } finally {
      computing.unlock();
    }
  }
}
