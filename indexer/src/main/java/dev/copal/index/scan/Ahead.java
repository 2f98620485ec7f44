package dev.copal.index.scan;

import dev.copal.base.Cancellation;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.IntFunction;

/**
 * Gives the results of numbered jobs in order, while other threads work a few jobs ahead.
 *
 * @param <T> a job's result
 */
final class Ahead<T> implements AutoCloseable {
  private static final int MOST_THREADS = 16;

  private final int threads = Math.min(Runtime.getRuntime().availableProcessors(), MOST_THREADS);
  private final ExecutorService workers =
      Executors.newFixedThreadPool(
          threads, Thread.ofPlatform().name("copal-scan-", 0).daemon().factory());
  private final Queue<CompletableFuture<T>> started = new ArrayDeque<>();
  private final IntFunction<T> job;
  private final int count;
  private int next;

  Ahead(int count, IntFunction<T> job) {
    this.count = count;
    this.job = job;
  }

  /** The next job's result. Throws what that job threw. */
  T next() {
    Cancellation.check();
    while (next < count && started.size() <= threads) {
      int number = next++;
      started.add(CompletableFuture.supplyAsync(() -> job.apply(number), workers));
    }
    try {
      return started.remove().join();
    } catch (CompletionException e) {
      throw switch (e.getCause()) {
        case RuntimeException unchecked -> unchecked;
        case Error error -> throw error;
        case null, default -> e;
      };
    }
  }

  @Override
  public void close() {
    workers.shutdownNow();
  }
}
