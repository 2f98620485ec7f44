package dev.copal.debugger.dap;

import dev.copal.base.Cancellation;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.function.Supplier;

/**
 * The one thread that answers an editor's requests, in order, and the means to cut its work short.
 */
final class Worker implements AutoCloseable {
  private static final long LISTENER_POLL_NANOS = 50_000;

  private final ExecutorService thread =
      Executors.newSingleThreadExecutor(Thread.ofPlatform().daemon().factory());
  private final Cancellation cancellation = new Cancellation();

  /** Guarded by this, so that a late pause cannot end the work of the next request. */
  private boolean pausable;

  <T> CompletableFuture<T> answer(Supplier<T> reply) {
    return CompletableFuture.supplyAsync(reply, thread);
  }

  CompletableFuture<Void> perform(Runnable action) {
    return CompletableFuture.runAsync(action, thread);
  }

  /**
   * For a request whose work goes on after its reply. The action completes the reply, which is then
   * sent before any later event. If it throws before that, the reply is an error.
   */
  <T> CompletableFuture<T> answerEarly(Consumer<CompletableFuture<T>> action) {
    CompletableFuture<T> reply = new CompletableFuture<>();
    thread.execute(
        () -> {
          // Only once the library waits for a reply does completing it send it on this thread.
          while (reply.getNumberOfDependents() == 0) {
            LockSupport.parkNanos(LISTENER_POLL_NANOS);
          }
          try {
            action.accept(reply);
          } catch (RuntimeException e) {
            reply.completeExceptionally(e);
          }
        });
    return reply;
  }

  /** Does work, on the worker's thread, that {@link #pause} ends with a CancellationException. */
  <T> T pausably(Supplier<T> work) {
    setPausable(true);
    try {
      return cancellation.governs(work::get);
    } finally {
      setPausable(false);
    }
  }

  synchronized void pause() {
    cancellation.setRequested(pausable);
  }

  boolean isPaused() {
    return cancellation.isRequested();
  }

  private synchronized void setPausable(boolean now) {
    pausable = now;
    cancellation.setRequested(false);
  }

  @Override
  public void close() {
    pause();
    thread.shutdownNow();
  }
}
