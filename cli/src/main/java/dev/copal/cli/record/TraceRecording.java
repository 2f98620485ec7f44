package dev.copal.cli.record;

import dev.copal.cli.CommandFailure;
import dev.copal.cli.Failures;
import dev.copal.cli.output.SegmentProgress;
import dev.copal.cli.output.StandardError;
import dev.copal.dbt.Recorder;
import dev.copal.dbt.Window;
import dev.copal.index.tables.Index;
import dev.copal.index.tables.IndexWriter;
import dev.copal.index.tables.Summarizer;
import dev.copal.index.tables.Summary;
import dev.copal.program.debuginfo.Debuginfod;
import dev.copal.trace.model.Change;
import dev.copal.trace.model.SegmentInfo;
import dev.copal.trace.model.TraceException;
import dev.copal.trace.replay.SegmentSummarizer;
import dev.copal.trace.store.Disk;
import dev.copal.trace.store.Trace;
import dev.copal.writer.SharedChunks;
import dev.copal.writer.TraceWriter;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Locale;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeUnit;
import java.util.function.BiConsumer;
import java.util.function.Supplier;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/** Wires a recorder to the writer of one window's trace, and of its index. */
final class TraceRecording {
  /** One guest thread cannot feed more. */
  private static final int MOST_WORKERS = 8;

  /** A program has loaded its libraries by then. */
  private static final long SECONDS_TO_START = 5;

  final Path directory;
  private final Recorder recorder;
  private final WindowSeries.Plan plan;
  private final WindowOptions options;
  private final TraceWriter<?> writer;
  private final Runnable finishIndex;
  private final LoadedPrograms programs;
  private Window.Fate fate = new Window.Fate.NeverOpened(0);
  private CompletableFuture<?> finishing = CompletableFuture.completedFuture(null);

  TraceRecording(
      Recorder recorder, Path directory, WindowSeries.Plan plan, @Nullable SharedChunks shared) {
    this.recorder = recorder;
    this.directory = directory;
    this.plan = plan;
    options = plan.options();
    programs = new LoadedPrograms(plan.indexed() && !options.dropsOldest());
    if (!plan.indexed()) {
      writer = newWriter(SegmentSummarizer::none, (_, _) -> {}, _ -> 0, shared);
      finishIndex = () -> {};
    } else if (options.dropsOldest()) {
      // Which segments stay is known only at the end, so until then their tables are just measured.
      writer = newWriter(Summarizer::new, (_, _) -> {}, Summary::mostBytes, shared);
      finishIndex = this::indexWhatWasKept;
    } else {
      IndexWriter index = IndexWriter.inTrace(directory);
      writer = newWriter(Summarizer::new, index, Summary::mostBytes, shared);
      finishIndex = index::finish;
    }
  }

  private <S> TraceWriter<S> newWriter(
      Supplier<SegmentSummarizer<S>> summarizers,
      BiConsumer<SegmentInfo, S> summaries,
      ToLongFunction<S> indexBytes,
      @Nullable SharedChunks shared) {
    int workers = Math.min(Runtime.getRuntime().availableProcessors(), MOST_WORKERS);
    return new TraceWriter<>(
        directory,
        recorder.setup(),
        workers,
        summarizers,
        summaries,
        programs.functions,
        options.bounds(indexBytes, plan.opened(), shared));
  }

  /**
   * Records the window. Its trace is then finished in the background, and announced after the one
   * before.
   */
  Window.Fate record(Window window, @Nullable TraceRecording before) {
    CompletableFuture<?> reminder =
        new CompletableFuture<>().completeOnTimeout(null, SECONDS_TO_START, TimeUnit.SECONDS);
    var _ = reminder.thenRun(options::tellIfStillUnknown);
    try (RecordingProgress _ = new RecordingProgress(writer::instructions, recorder::leftBehind)) {
      fate = recorder.record(writer, programs, window, StandardError::tell);
    } catch (RuntimeException failure) {
      writer.finish(String.valueOf(failure.getMessage()));
      throw failure;
    } finally {
      reminder.cancel(false);
    }
    if (hasOpened()) {
      finishing = CompletableFuture.runAsync(this::finish, TraceRecording::inNewThread);
      if (before != null) {
        finishing = finishing.runAfterBoth(before.finishing.exceptionally(_ -> null), () -> {});
      }
      finishing = finishing.thenRun(this::tellEnd);
    }
    return fate;
  }

  /** Says something once the trace has been announced. */
  void thenTell(String line) {
    finishing = finishing.thenRun(() -> StandardError.tell(line));
  }

  boolean hasOpened() {
    return !(fate instanceof Window.Fate.NeverOpened
        || (fate instanceof Window.Fate.Failed failed && !failed.opened()));
  }

  boolean hasFailed() {
    return writer.hasFailed() || fate instanceof Window.Fate.Failed;
  }

  /** For a window that never opened. */
  void discard() {
    writer.finish("");
    Trace.ENTRIES.forEach(entry -> delete(directory.resolve(entry)));
    directory.toFile().delete();
  }

  /** Waits until the trace is finished, and throws if it is cut short. */
  void conclude(Optional<Recorder.Outcome> outcome) {
    RuntimeException failure = null;
    try {
      finishing.join();
    } catch (CompletionException e) {
      failure = e.getCause() instanceof RuntimeException cause ? cause : e;
    }
    if (!(fate instanceof Window.Fate.StayedOpen) || writer.isClosed()) {
      outcome.ifPresent(
          end -> writer.noteExit(new Change.ProcessExit(end.exitCode(), end.signal())));
    }
    if (hasFailed()) {
      String cause = failure == null ? "" : " (" + failure.getMessage() + ")";
      throw new CommandFailure(
          "the trace in %s is cut short%s; %s"
              .formatted(directory, cause, WindowSeries.ending(outcome)));
    } else if (failure != null) {
      throw failure;
    }
    Optional<Debuginfod> servers = plan.debugServers();
    if (programs.sawSplitDwarf() || servers.isPresent()) {
      LateDebugFiles.addTo(directory, servers);
    }
  }

  private static void inNewThread(Runnable job) {
    Thread.ofPlatform().start(job);
  }

  private void finish() {
    try {
      String why =
          switch (fate) {
            case Window.Fate.StayedOpen _ -> plan.cutShort().get();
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
        CompletableFuture.runAsync(
            () -> plan.addition().accept(directory), TraceRecording::inNewThread);
    try {
      finishIndex.run();
    } finally {
      adding.join();
    }
  }

  private void tellEnd() {
    String closedBy = writer.closedBy();
    if (fate instanceof Window.Fate.Failed) {
      return;
    } else if (closedBy.isEmpty()) {
      options.tellIfNeverClosed();
    } else {
      StandardError.tell(
          String.format(
              Locale.ROOT,
              "recording stopped at %s, after %,d instructions%s",
              closedBy,
              writer.instructions(),
              options.mostWindows() > 1 ? ", which are in " + directory : ""));
    }
  }

  private void indexWhatWasKept() {
    try (SegmentProgress progress = new SegmentProgress("indexing")) {
      Index.rebuild(Trace.open(directory), progress);
    }
  }

  private static void delete(Path entry) {
    try {
      Disk.delete(entry);
    } catch (IOException _) {
      // What is left does no harm.
    }
  }
}
