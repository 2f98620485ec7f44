package dev.copal.cli.record;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/** After Ctrl-C, SIGTERM or SIGHUP, keeps the JVM from exiting until this is closed. */
public final class ShutdownGuard implements AutoCloseable {
  private static final CompletableFuture<Integer> STATUS = new CompletableFuture<>();

  private final CompletableFuture<Boolean> interrupted = new CompletableFuture<>();
  private final CompletableFuture<Boolean> closed = new CompletableFuture<>();

  private volatile boolean keepsStatus;

  public ShutdownGuard() {
    Runtime.getRuntime().addShutdownHook(new Thread(this::hold));
  }

  /** Runs an action at the signal, on another thread, or at once if that has come. */
  public void whenInterrupted(Runnable action) {
    var _ = interrupted.thenRun(action);
  }

  /**
   * For a command that such a signal ends as planned: the JVM waits for {@link #exit}, where it
   * would exit with 128 + the signal's number.
   */
  void keepStatus() {
    keepsStatus = true;
  }

  public static void exit(int status) {
    STATUS.complete(status);
    System.exit(status);
  }

  public boolean isInterrupted() {
    return interrupted.isDone();
  }

  boolean isInterruptedWithin(Duration wait) {
    return interrupted.copy().completeOnTimeout(false, wait.toNanos(), TimeUnit.NANOSECONDS).join();
  }

  @Override
  public void close() {
    closed.complete(true);
  }

  private void hold() {
    interrupted.complete(true);
    closed.join();
    if (keepsStatus) {
      Runtime.getRuntime().halt(STATUS.join());
    }
  }
}
