package dev.copal.index.tables;

import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * What a pass over a trace finds, made on first use. A thread that waits for another's pass can be
 * cancelled; if the one that makes it is, the next starts again.
 *
 * @param <T> its result
 */
public final class Pass<T> implements Supplier<T> {
  private final Supplier<T> make;
  private final Lock making = new ReentrantLock();
  private volatile @Nullable T result;

  public Pass(Supplier<T> make) {
    this.make = make;
  }

  @Override
  public T get() {
    T known = result;
    if (known != null) {
      return known;
    }
    Cancellation.await(making::tryLock);
    try {
      T made = result != null ? result : make.get();
      result = made;
      return made;
    } finally {
      making.unlock();
    }
  }
}
