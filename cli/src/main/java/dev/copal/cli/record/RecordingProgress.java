package dev.copal.cli.record;

import dev.copal.cli.output.SegmentProgress;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;
import java.util.function.Supplier;

/**
 * Shows a long recording's progress in the terminal's title, since the screen belongs to the guest.
 * It also says so when only processes that the program left behind keep the recording going.
 */
final class RecordingProgress implements AutoCloseable {
  private static final Duration INTERVAL = Duration.ofSeconds(2);
  private static final String SAVE_TITLE = "\033[22;2t";
  private static final String RESTORE_TITLE = "\033[23;2t";
  private static final long MILLION = 1_000_000;

  private final CountDownLatch over = new CountDownLatch(1);
  private final LongSupplier instructions;
  private final Supplier<List<Integer>> leftBehind;
  private long millionsShown;
  private boolean waitExplained;

  RecordingProgress(LongSupplier instructions, Supplier<List<Integer>> leftBehind) {
    this.instructions = instructions;
    this.leftBehind = leftBehind;
    if (SegmentProgress.errorIsTerminal()) {
      Thread.ofPlatform().daemon().start(this::follow);
    }
  }

  @Override
  public synchronized void close() {
    over.countDown();
    if (millionsShown > 0) {
      System.err.print(RESTORE_TITLE);
    }
  }

  private void follow() {
    String terminal = System.getenv().getOrDefault("TERM", "dumb");
    try {
      while (!over.await(INTERVAL.toMillis(), TimeUnit.MILLISECONDS)) {
        show(!terminal.equals("dumb") && !terminal.equals("linux"));
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private synchronized void show(boolean hasTitle) {
    long millions = instructions.getAsLong() / MILLION;
    if (over.getCount() > 0 && hasTitle && millions > millionsShown) {
      System.err.print(
          (millionsShown > 0 ? "" : SAVE_TITLE)
              + "\033]2;copal: "
              + millions
              + "M instructions\007");
      millionsShown = millions;
    }
    if (!waitExplained && !leftBehind.get().isEmpty()) {
      waitExplained = true;
      System.err.println(
          "copal: still recording the processes left behind, "
              + leftBehind.get()
              + "; Ctrl-C interrupts them");
    }
  }
}
