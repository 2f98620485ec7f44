package dev.copal.dbt.launch;

import dev.copal.base.linux.Signals;
import dev.copal.dbt.linux.Stop;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Tells a run that the user ended, by Ctrl-C or a signal to the recorder, from one that ended by
 * itself. A program that handles the signal and exits in its own way has run its course.
 * Thread-safe.
 */
public final class Interruption {
  static final List<Integer> SIGNALS = List.of(Signals.HUP, Signals.INT, Signals.TERM);

  /** Shells and JVMs clean up after signal N, and then exit with this + N. */
  private static final int KILLED = 128;

  /** A signal to the whole group can end the guest before our handler has run. */
  private static final Duration TO_HEAR = Duration.ofSeconds(1);

  /** Completes with the signal, once the first process has died of one that we also got. */
  final CompletableFuture<Integer> fatal = new CompletableFuture<>();

  private long heard;
  private boolean firstEnded;
  private int suspect;
  private @Nullable String why;

  /** The signal of an interrupt that would explain a process's end, or 0. */
  public static int suspect(int exitCode, int fatalSignal) {
    int signal = fatalSignal != 0 ? fatalSignal : exitCode - KILLED;
    return SIGNALS.contains(signal) ? signal : 0;
  }

  synchronized void heard(int signal) {
    heard |= Signals.bit(signal);
    if (signal == suspect) {
      fatal.complete(signal);
    } else if (firstEnded && signal != Signals.HUP) {
      because(describe(signal) + " after the first process had ended");
    }
  }

  synchronized void firstEnded(Stop end) {
    if (!firstEnded) {
      firstEnded = true;
      suspect = suspect(end.exitCode(), end.fatalSignal());
      if (suspect != 0 && (heard & Signals.bit(suspect)) != 0) {
        fatal.complete(suspect);
      }
    }
  }

  synchronized void because(String reason) {
    why = why == null ? reason : why;
  }

  /** Once the run is over: what cut it short, or empty. */
  String why(boolean listening) {
    int signal = listening && isSuspected() ? awaitFatal() : 0;
    synchronized (this) {
      return signal != 0 ? describe(signal) : why == null ? "" : why;
    }
  }

  private synchronized boolean isSuspected() {
    return suspect != 0;
  }

  private int awaitFatal() {
    return fatal.copy().completeOnTimeout(0, TO_HEAR.toMillis(), TimeUnit.MILLISECONDS).join();
  }

  private static String describe(int signal) {
    return "the run was interrupted by " + Signals.name(signal);
  }
}
