package dev.copal.cli.record;

import dev.copal.base.linux.Signals;
import dev.copal.cli.output.SegmentProgress;
import dev.copal.dbt.Launch;
import dev.copal.dbt.Recorder;
import dev.copal.dbt.RecordingFailure;
import dev.copal.trace.store.Manifest;
import java.io.FileDescriptor;
import java.io.FileInputStream;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.OptionalLong;
import java.util.Timer;
import java.util.TimerTask;
import org.jspecify.annotations.Nullable;

/** Records one program again and again, each time with the next seed, and watches the clock. */
final class Hunt implements AutoCloseable {
  /**
   * One run.
   *
   * @param failure how it failed, as a verb phrase; null if it passed
   * @param killed whether we ended it
   */
  record HuntedRun(long seed, @Nullable String failure, boolean killed) {}

  private static final Duration POLL_INTERVAL = Duration.ofMillis(50);
  private static final Duration PROGRESS_EVERY = Duration.ofSeconds(3);

  /** The longest that a signal to the whole group may take to reach us, after it ended a run. */
  private static final Duration TO_HEAR = Duration.ofSeconds(1);

  /**
   * Any run may have ended by handling that signal. The wait for it is this part of a run's time.
   */
  private static final int LISTENING_SHARE = 32;

  private static final String INTERRUPTED = "the hunt was interrupted";
  private static final String TIMED_OUT = "the run timed out";

  private final Launch launch;
  private final long firstSeed;
  private final boolean light;
  private final @Nullable Duration timeout;
  private final Timer clock = new Timer("hunt-clock", true);
  private final ShutdownGuard guard;
  private final boolean showsProgress = SegmentProgress.errorIsTerminal();

  /** Standard input if it is a file, which each run then reads from the same place. */
  private final @Nullable FileChannel input;

  private final long inputStart;
  private @Nullable Recorder current;
  private int tried;
  private long runStarted;
  private long lastShown = System.nanoTime();
  private String cutShort = "";

  Hunt(Launch launch, long firstSeed, @Nullable Duration timeout, boolean light)
      throws IOException {
    this.light = light;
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
    clock.schedule(watching, POLL_INTERVAL.toMillis(), POLL_INTERVAL.toMillis());
    guard = new ShutdownGuard();
  }

  synchronized int tried() {
    return tried;
  }

  boolean isInterrupted() {
    return guard.isInterrupted();
  }

  /** Records the next run into an empty directory. Null if an interrupt kept it from starting. */
  @Nullable HuntedRun run(Path directory) throws IOException {
    if (input != null) {
      input.position(inputStart);
    }
    long seed = firstSeed + tried();
    try (Recorder recorder =
        new Recorder(launch, new Recorder.Manner(OptionalLong.of(seed), light))) {
      begin(recorder);
      return judge(
          seed,
          WindowSeries.record(
              recorder,
              directory,
              WindowSeries.Plan.plain(new WindowOptions(), false, () -> settle(recorder))));
    } catch (RecordingFailure failure) {
      if (!Manifest.existsIn(directory) && guard.isInterruptedWithin(TO_HEAR.dividedBy(4))) {
        return null;
      }
      throw failure;
    } finally {
      end();
    }
  }

  @Override
  public void close() {
    clock.cancel();
    guard.close();
  }

  private synchronized void begin(Recorder recorder) {
    current = recorder;
    tried++;
    runStarted = System.nanoTime();
  }

  private synchronized void end() {
    current = null;
  }

  /** Decides what cut a run short, if anything, once for both its trace and its report. */
  private String settle(Recorder recorder) {
    Duration wait =
        recorder.outcome().orElseThrow().looksInterrupted()
            ? TO_HEAR
            : Collections.min(List.of(TO_HEAR, running().dividedBy(LISTENING_SHARE)));
    end();
    String why = recorder.interruption();
    String settled = why.isEmpty() && guard.isInterruptedWithin(wait) ? INTERRUPTED : why;
    synchronized (this) {
      cutShort = settled;
    }
    return settled;
  }

  private synchronized Duration running() {
    return Duration.ofNanos(System.nanoTime() - runStarted);
  }

  private synchronized HuntedRun judge(long seed, Recorder.Outcome outcome) {
    if (!cutShort.isEmpty()) {
      return new HuntedRun(
          seed, cutShort.equals(TIMED_OUT) ? "timed out" : "was interrupted", true);
    } else if (outcome.signal() != 0) {
      return new HuntedRun(seed, "was killed by " + Signals.name(outcome.signal()), false);
    }
    int status = outcome.exitCode();
    return new HuntedRun(seed, status == 0 ? null : "exited with status " + status, false);
  }

  private synchronized void watch() {
    long now = System.nanoTime();
    Duration running = running();
    if (current == null) {
      return;
    } else if (guard.isInterrupted()) {
      current.kill(INTERRUPTED);
    } else if (timeout != null && current.runningTime().compareTo(timeout) > 0) {
      current.kill(TIMED_OUT);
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
}
