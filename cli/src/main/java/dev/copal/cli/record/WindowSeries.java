package dev.copal.cli.record;

import dev.copal.base.linux.Signals;
import dev.copal.cli.CommandFailure;
import dev.copal.cli.Failures;
import dev.copal.cli.output.StandardError;
import dev.copal.dbt.Recorder;
import dev.copal.dbt.RecordingFailure;
import dev.copal.dbt.Window;
import dev.copal.program.debuginfo.Debuginfod;
import dev.copal.trace.model.TraceException;
import dev.copal.writer.SharedChunks;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Records the windows of one guest, each into a trace of its own, and then sees the guest out. */
public final class WindowSeries {
  private static final int CANNOT_RUN = 126;
  private static final int NOT_FOUND = 127;

  /** Finishing a trace takes threads and memory, so the guest waits if more are unfinished. */
  private static final int MOST_UNFINISHED = 2;

  /**
   * What to record, and what to do with each trace.
   *
   * @param force whether the windows after the first may replace traces
   * @param opened what opened a window that no option did; empty for the program's start
   * @param cutShort is asked as the guest ends what stopped it early
   * @param addition gets a trace once it is written, while its index is finished
   */
  record Plan(
      WindowOptions options,
      boolean indexed,
      boolean force,
      String opened,
      Supplier<String> cutShort,
      Consumer<Path> addition,
      Optional<Debuginfod> debugServers) {
    static Plan plain(WindowOptions options, boolean indexed, Supplier<String> cutShort) {
      return new Plan(options, indexed, false, "", cutShort, _ -> {}, Optional.empty());
    }
  }

  /** How the first process ended, unless it runs on, and how many traces there are. */
  record Result(Optional<Recorder.Outcome> outcome, long windows) {}

  /** A window that has been recorded, and its hold on its directory unless it is the first. */
  private record Recorded(TraceRecording recording, @Nullable TraceDirectory directory) {}

  private final Recorder recorder;
  private final Path first;
  private final Plan plan;
  private final Window window;
  private final @Nullable SharedChunks shared;
  private final Deque<Recorded> unfinished = new ArrayDeque<>();
  private long windows;

  /** What went wrong between two windows. */
  private @Nullable String trouble;

  WindowSeries(Recorder recorder, Path first, Plan plan) {
    this.recorder = recorder;
    this.first = first;
    this.plan = plan;
    window = plan.options().window();
    shared = plan.options().mostWindows() > 1 ? new SharedChunks() : null;
  }

  /** Records a program that the recorder has launched, and returns when that has ended. */
  public static Recorder.Outcome record(
      Recorder recorder, Path directory, boolean indexed, WindowOptions options) {
    return record(recorder, directory, Plan.plain(options, indexed, recorder::interruption));
  }

  static Recorder.Outcome record(Recorder recorder, Path directory, Plan plan) {
    return new WindowSeries(recorder, directory, plan).record().outcome().orElseThrow();
  }

  /** Fails if a later window's directory may not be used, without changing anything. */
  static void checkLater(Path first, WindowOptions options, boolean force) throws IOException {
    for (long number = 2; number <= options.mostWindows(); number++) {
      if (!Files.exists(directoryOf(first, number), LinkOption.NOFOLLOW_LINKS)) {
        return;
      }
      TraceDirectory.check(directoryOf(first, number), force);
    }
  }

  static CommandFailure explain(RecordingFailure failure) {
    String message = String.valueOf(failure.getMessage());
    return switch (failure.kind()) {
      case NOT_FOUND -> new CommandFailure(NOT_FOUND, message);
      case CANNOT_RUN -> new CommandFailure(CANNOT_RUN, message);
      case RECORDER -> new CommandFailure(message);
    };
  }

  static String ending(Optional<Recorder.Outcome> outcome) {
    return outcome
        .map(
            end ->
                end.signal() == 0
                    ? "the program exited with status " + end.exitCode()
                    : "the program was killed by " + Signals.name(end.signal()))
        .orElse("the program runs on");
  }

  Result record() {
    TraceRecording latest = new TraceRecording(recorder, first, plan, shared);
    Window.Fate fate = tellIfFailed(latest.record(window, null));
    if (!latest.hasOpened()) {
      return neverOpened(latest, fate);
    }
    unfinished.add(new Recorded(latest, null));
    try {
      for (windows = 1; windows < plan.options().mostWindows() && recordAnother(); windows++) {
        while (unfinished.size() > MOST_UNFINISHED) {
          conclude(unfinished.remove(), Optional.empty());
        }
      }
    } catch (IOException | CommandFailure | TraceException failure) {
      trouble = Failures.describe(failure);
    } finally {
      recorder.letGo();
    }
    if (windows > 1 && windows == plan.options().mostWindows()) {
      unfinished
          .getLast()
          .recording()
          .thenTell("that is %d windows, so no more open (see --windows)".formatted(windows));
    }
    // The traces are ready as soon as can be, while this thread sees the guest out.
    Optional<Recorder.Outcome> outcome = recorder.outcome();
    while (!unfinished.isEmpty()) {
      conclude(unfinished.remove(), outcome);
    }
    if (trouble != null) {
      throw new CommandFailure(
          "%s, so there are only %d windows; %s".formatted(trouble, windows, ending(outcome)));
    }
    return new Result(outcome, windows);
  }

  private boolean recordAnother() throws IOException {
    if (!recorder.canGoOn() || unfinished.getLast().recording().hasFailed()) {
      return false;
    }
    Optional<Window.Fate> missed = recorder.awaitWindow(window, StandardError::tell);
    if (missed.isPresent()) {
      noteTrouble(missed.get());
      return false;
    }
    TraceDirectory directory = TraceDirectory.create(directoryOf(first, windows + 1), plan.force());
    TraceRecording recording = new TraceRecording(recorder, directory.path(), plan, shared);
    Window.Fate fate = tellIfFailed(recording.record(window, unfinished.getLast().recording()));
    if (recording.hasOpened()) {
      unfinished.add(new Recorded(recording, directory));
      return true;
    }
    noteTrouble(fate);
    recording.discard();
    directory.close();
    return false;
  }

  private void noteTrouble(Window.Fate fate) {
    if (fate instanceof Window.Fate.Failed failed) {
      trouble = Failures.describe(failed.cause());
    }
  }

  private static void conclude(Recorded recorded, Optional<Recorder.Outcome> outcome) {
    try (var _ = recorded.directory()) {
      recorded.recording().conclude(outcome);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static Window.Fate tellIfFailed(Window.Fate fate) {
    if (fate instanceof Window.Fate.Failed(Throwable cause, boolean opened)) {
      StandardError.tell(
          Failures.describe(cause)
              + (opened ? "; recording has stopped" : "; nothing is recorded")
              + ", and the program runs on");
      if (System.getenv("COPAL_DEBUG") != null) {
        cause.printStackTrace();
      }
    }
    return fate;
  }

  private Result neverOpened(TraceRecording recording, Window.Fate fate) {
    recorder.letGo();
    recording.discard();
    Optional<Recorder.Outcome> outcome = recorder.outcome();
    String why =
        fate instanceof Window.Fate.NeverOpened(long calls)
            ? plan.options().whyNeverOpened(calls)
            : Failures.describe(((Window.Fate.Failed) fate).cause());
    if (fate instanceof Window.Fate.NeverOpened && plan.options().isQuietAsHoped()) {
      StandardError.tell(why + ", so there is no trace");
      return new Result(outcome, 0);
    }
    throw new CommandFailure(
        "the window never opened, so there is no trace: %s; %s".formatted(why, ending(outcome)));
  }

  private static Path directoryOf(Path first, long number) {
    Path plain =
        first.endsWith(".") || first.endsWith("..") ? first.toAbsolutePath().normalize() : first;
    return plain.resolveSibling(plain.getFileName() + "." + number);
  }
}
