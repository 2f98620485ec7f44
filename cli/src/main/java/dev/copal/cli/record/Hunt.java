package dev.copal.cli.record;

import dev.copal.cli.output.SegmentProgress;
import dev.copal.dbt.Launch;
import dev.copal.dbt.Recorder;
import dev.copal.dbt.linux.Signals;
import java.io.FileDescriptor;
import java.io.FileInputStream;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.OptionalLong;
import java.util.Timer;
import java.util.TimerTask;
import java.util.concurrent.CountDownLatch;
import org.jspecify.annotations.Nullable;

/** Records one program again and again, each time with the next seed, and watches the clock. */
final class Hunt implements AutoCloseable {
  /**
   * One run.
   *
   * @param failure how it failed, as a verb phrase; null if it passed
   * @param killed whether we ended it
   */
  record Run(long seed, @Nullable String failure, boolean killed) {}

  private static final Duration TICK = Duration.ofMillis(50);
  private static final Duration PROGRESS_EVERY = Duration.ofSeconds(3);

  private final Launch launch;
  private final long firstSeed;
  private final @Nullable Duration timeout;
  private final Timer clock = new Timer("hunt-clock", true);
  private final CountDownLatch closed = new CountDownLatch(1);
  private final boolean showsProgress = SegmentProgress.errorIsTerminal();

  /** Standard input if it is a file, which each run then reads from the same place. */
  private final @Nullable FileChannel input;

  private final long inputStart;
  private @Nullable Recorder current;
  private int tried;
  private long runStarted;
  private long lastShown = System.nanoTime();
  private boolean timedOut;
  private boolean interrupted;

  Hunt(Launch launch, long firstSeed, @Nullable Duration timeout) throws IOException {
    this.launch = launch;
    this.firstSeed = firstSeed;
    this.timeout = timeout;
    boolean isFile =
        launch.descriptors().contains(0) && Files.isRegularFile(Path.of("/proc/self/fd/0"));
    input = isFile ? new FileInputStream(FileDescriptor.in).getChannel() : null;
    inputStart = input == null ? 0 : input.position();
    TimerTask watching =
        new TimerTask() {
          @Override
          public void run() {
            watch();
          }
        };
    clock.schedule(watching, TICK.toMillis(), TICK.toMillis());
    Runtime.getRuntime().addShutdownHook(new Thread(this::interrupt));
  }

  synchronized int tried() {
    return tried;
  }

  synchronized boolean isInterrupted() {
    return interrupted;
  }

  /** Records the next run into an empty directory. */
  Run run(Path directory) throws IOException {
    if (input != null) {
      input.position(inputStart);
    }
    long seed = firstSeed + tried();
    try (Recorder recorder = new Recorder(launch, OptionalLong.of(seed))) {
      begin(recorder);
      return judge(seed, TraceRecording.record(recorder, directory, false));
    } finally {
      end();
    }
  }

  @Override
  public void close() {
    clock.cancel();
    closed.countDown();
  }

  private synchronized void begin(Recorder recorder) {
    current = recorder;
    tried++;
    timedOut = false;
    runStarted = System.nanoTime();
  }

  private synchronized void end() {
    current = null;
  }

  private synchronized Run judge(long seed, Recorder.Outcome outcome) {
    if (interrupted) {
      return new Run(seed, "was interrupted", true);
    } else if (timedOut) {
      return new Run(seed, "timed out", true);
    } else if (outcome.signal() != 0) {
      return new Run(seed, "was killed by " + Signals.name(outcome.signal()), false);
    }
    int status = outcome.exitCode();
    return new Run(seed, status == 0 ? null : "exited with status " + status, false);
  }

  private synchronized void watch() {
    long now = System.nanoTime();
    Duration running = Duration.ofNanos(now - runStarted);
    if (current == null) {
      return;
    } else if (interrupted || (timeout != null && running.compareTo(timeout) > 0)) {
      timedOut =
          current.kill(interrupted ? "the hunt was interrupted" : "the run timed out") || timedOut;
    } else if (showsProgress && now - lastShown > PROGRESS_EVERY.toNanos()) {
      lastShown = now;
      System.err.println(
          "copal: run "
              + tried
              + (running.compareTo(PROGRESS_EVERY) > 0
                  ? " has taken " + running.toSeconds() + " s; Ctrl-C keeps its trace"
                  : ""));
    }
  }

  /** After Ctrl-C or SIGTERM, holds the JVM until the current run, which may hang, is kept. */
  private void interrupt() {
    synchronized (this) {
      interrupted = true;
    }
    try {
      closed.await();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }
}
