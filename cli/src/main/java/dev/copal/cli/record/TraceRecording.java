package dev.copal.cli.record;

import dev.copal.base.linux.Signals;
import dev.copal.cli.CommandFailure;
import dev.copal.cli.Failures;
import dev.copal.cli.output.SegmentProgress;
import dev.copal.cli.output.StandardError;
import dev.copal.dbt.Recorder;
import dev.copal.dbt.RecordingFailure;
import dev.copal.dbt.Window;
import dev.copal.index.tables.Index;
import dev.copal.index.tables.IndexWriter;
import dev.copal.index.tables.Summarizer;
import dev.copal.index.tables.Summary;
import dev.copal.trace.model.Change;
import dev.copal.trace.model.SegmentInfo;
import dev.copal.trace.model.TraceException;
import dev.copal.trace.replay.SegmentSummarizer;
import dev.copal.trace.store.Disk;
import dev.copal.trace.store.Trace;
import dev.copal.writer.TraceWriter;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Locale;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeUnit;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.function.ToLongFunction;

/** Wires a recorder to the writer of a trace and of its index. */
public final class TraceRecording {
  private static final int CANNOT_RUN = 126;
  private static final int NOT_FOUND = 127;

  /** One guest thread cannot feed more. */
  private static final int MOST_WORKERS = 8;

  /** A program has loaded its libraries by then. */
  private static final long SECONDS_TO_START = 5;

  private final Recorder recorder;
  private final Path directory;
  private final WindowOptions options;
  private final TraceWriter<?> writer;
  private final Runnable finishIndex;
  private final LoadedPrograms programs;

  private TraceRecording(
      Recorder recorder, Path directory, boolean indexed, WindowOptions options) {
    this.recorder = recorder;
    this.directory = directory;
    this.options = options;
    programs = new LoadedPrograms(indexed && !options.dropsOldest());
    if (!indexed) {
      writer = newWriter(SegmentSummarizer::none, (_, _) -> {}, _ -> 0);
      finishIndex = () -> {};
    } else if (options.dropsOldest()) {
      // Which segments stay is known only at the end, so until then their tables are just measured.
      writer = newWriter(Summarizer::new, (_, _) -> {}, Summary::mostBytes);
      finishIndex = this::indexWhatWasKept;
    } else {
      IndexWriter index = IndexWriter.inTrace(directory);
      writer = newWriter(Summarizer::new, index, Summary::mostBytes);
      finishIndex = index::finish;
    }
  }

  private <S> TraceWriter<S> newWriter(
      Supplier<SegmentSummarizer<S>> summarizers,
      BiConsumer<SegmentInfo, S> summaries,
      ToLongFunction<S> indexBytes) {
    int workers = Math.min(Runtime.getRuntime().availableProcessors(), MOST_WORKERS);
    return new TraceWriter<>(
        directory,
        recorder.setup(),
        workers,
        summarizers,
        summaries,
        programs.functions,
        options.bounds(indexBytes));
  }

  /** Records a whole run into an empty directory. */
  public static Recorder.Outcome record(Recorder recorder, Path directory, boolean indexed) {
    return record(recorder, directory, indexed, new WindowOptions());
  }

  /** Likewise, with no index. {@code cutShort} is asked as the guest ends what stopped it early. */
  static Recorder.Outcome record(Recorder recorder, Path directory, Supplier<String> cutShort) {
    return new TraceRecording(recorder, directory, false, new WindowOptions())
        .record(cutShort, _ -> {});
  }

  /** Records a part of a run, and returns when the guest has ended. */
  public static Recorder.Outcome record(
      Recorder recorder, Path directory, boolean indexed, WindowOptions options) {
    return record(recorder, directory, indexed, options, _ -> {});
  }

  /** Likewise. {@code addition} gets the trace once it is written, while the index is finished. */
  static Recorder.Outcome record(
      Recorder recorder,
      Path directory,
      boolean indexed,
      WindowOptions options,
      Consumer<Path> addition) {
    return new TraceRecording(recorder, directory, indexed, options)
        .record(recorder::interruption, addition);
  }

  static CommandFailure explain(RecordingFailure failure) {
    String message = String.valueOf(failure.getMessage());
    return switch (failure.kind()) {
      case NOT_FOUND -> new CommandFailure(NOT_FOUND, message);
      case CANNOT_RUN -> new CommandFailure(CANNOT_RUN, message);
      case RECORDER -> new CommandFailure(message);
    };
  }

  private Recorder.Outcome record(Supplier<String> cutShort, Consumer<Path> addition) {
    Window.Fate fate = recordWindow();
    if (fate instanceof Window.Fate.NeverOpened(long calls)) {
      throw neverOpened(options.whyNeverOpened(calls));
    } else if (fate instanceof Window.Fate.Failed(Throwable cause, boolean opened)) {
      String why = Failures.describe(cause);
      StandardError.tell(
          why
              + (opened ? "; recording has stopped" : "; nothing is recorded")
              + ", and the program runs on");
      if (System.getenv("COPAL_DEBUG") != null) {
        cause.printStackTrace();
      }
      if (!opened) {
        throw neverOpened(why);
      }
    }
    // The trace is ready as soon as can be, while this thread sees the guest out.
    CompletableFuture<Void> finishing =
        CompletableFuture.runAsync(
            () -> finish(fate, cutShort, addition), TraceRecording::inNewThread);
    Recorder.Outcome outcome = recorder.outcome();
    RuntimeException failure = null;
    try {
      finishing.join();
    } catch (CompletionException e) {
      failure = e.getCause() instanceof RuntimeException cause ? cause : e;
    }
    if (!(fate instanceof Window.Fate.StayedOpen) || writer.isClosed()) {
      writer.noteExit(new Change.ProcessExit(outcome.exitCode(), outcome.signal()));
    }
    if (writer.hasFailed() || fate instanceof Window.Fate.Failed) {
      String cause = failure == null ? "" : " (" + failure.getMessage() + ")";
      throw new CommandFailure(
          "the trace in " + directory + " is cut short" + cause + "; " + ending(outcome));
    } else if (failure != null) {
      throw failure;
    }
    if (programs.sawSplitDwarf()) {
      LateDebugFiles.addTo(directory, Optional.empty());
    }
    return outcome;
  }

  private Window.Fate recordWindow() {
    CompletableFuture<?> reminder =
        new CompletableFuture<>().completeOnTimeout(null, SECONDS_TO_START, TimeUnit.SECONDS);
    var _ = reminder.thenRun(options::tellIfStillUnknown);
    try (RecordingProgress _ = new RecordingProgress(writer::instructions, recorder::leftBehind)) {
      return recorder.record(writer, programs, options.window(), StandardError::tell);
    } catch (RuntimeException failure) {
      writer.finish(String.valueOf(failure.getMessage()));
      throw failure;
    } finally {
      reminder.cancel(false);
    }
  }

  private static void inNewThread(Runnable job) {
    Thread.ofPlatform().start(job);
  }

  private void finish(Window.Fate fate, Supplier<String> cutShort, Consumer<Path> addition) {
    try {
      String why =
          switch (fate) {
            case Window.Fate.StayedOpen _ -> cutShort.get();
            case Window.Fate.Failed failed -> Failures.describe(failed.cause());
            default -> "";
          };
      writer.finish(why, options.closedBy(fate));
    } catch (TraceException failure) {
      // Without its catalog it is of no use, and the disk may be full.
      delete(directory.resolve(Trace.INDEX));
      throw failure;
    }
    CompletableFuture<Void> adding =
        CompletableFuture.runAsync(() -> addition.accept(directory), TraceRecording::inNewThread);
    try {
      finishIndex.run();
    } finally {
      adding.join();
    }
    String closedBy = writer.closedBy();
    if (fate instanceof Window.Fate.Failed) {
      return;
    } else if (closedBy.isEmpty()) {
      options.tellIfNeverClosed();
    } else {
      StandardError.tell(
          String.format(
              Locale.ROOT,
              "recording stopped at %s, after %,d instructions",
              closedBy,
              writer.instructions()));
    }
  }

  private void indexWhatWasKept() {
    try (SegmentProgress progress = new SegmentProgress("indexing")) {
      Index.rebuild(Trace.open(directory), progress);
    }
  }

  private CommandFailure neverOpened(String why) {
    writer.finish("");
    Trace.ENTRIES.forEach(entry -> delete(directory.resolve(entry)));
    directory.toFile().delete();
    return new CommandFailure(
        "the window never opened, so there is no trace: %s; %s"
            .formatted(why, ending(recorder.outcome())));
  }

  private static String ending(Recorder.Outcome outcome) {
    return outcome.signal() == 0
        ? "the program exited with status " + outcome.exitCode()
        : "the program was killed by " + Signals.name(outcome.signal());
  }

  private static void delete(Path entry) {
    try {
      Disk.delete(entry);
    } catch (IOException _) {
      // What is left does no harm.
    }
  }
}
