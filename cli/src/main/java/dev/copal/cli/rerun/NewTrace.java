package dev.copal.cli.rerun;

import dev.copal.base.Cancellation;
import dev.copal.base.Progress;
import dev.copal.cli.CommandFailure;
import dev.copal.cli.Failures;
import dev.copal.cli.output.SegmentProgress;
import dev.copal.cli.record.ShutdownGuard;
import dev.copal.cli.record.TraceDirectory;
import dev.copal.index.Recording;
import dev.copal.index.lookup.memory.AddressSpaces;
import dev.copal.index.tables.Index;
import dev.copal.index.tables.IndexWriter;
import dev.copal.index.tables.Summarizer;
import dev.copal.program.calls.LoadedFunctions;
import dev.copal.program.heap.Allocator;
import dev.copal.trace.model.Extent;
import dev.copal.trace.model.FunctionMap;
import dev.copal.trace.model.MemoryObject;
import dev.copal.trace.model.SegmentInfo;
import dev.copal.trace.model.Setup;
import dev.copal.trace.model.TraceException;
import dev.copal.trace.replay.SegmentSummarizer;
import dev.copal.trace.store.Trace;
import dev.copal.writer.Bounds;
import dev.copal.writer.TraceWriter;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.function.BiConsumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The trace that a command makes by running another again. It is either whole or not there. */
final class NewTrace {
  /** See {@link TraceWriter#finish(String, String)}. */
  record Close(String cutShort, String closedBy) {
    /** As that of a trace that it reaches the end of. */
    static Close like(Trace trace) {
      return new Close(trace.manifest().cutShort(), trace.manifest().extent().closed());
    }
  }

  /** Writes the segments. */
  interface Author {
    Close write(TraceWriter<?> writer);
  }

  @Option(
      names = {"-o", "--output"},
      paramLabel = "OUT",
      description = "Where the new trace goes (default: the next copal-trace-N here).")
  private @Nullable Path output;

  @Option(names = "--force", description = "Replace the trace that is in OUT.")
  private boolean force;

  @Option(names = "--no-index", description = "Leave the index to the first command that needs it.")
  private boolean noIndex;

  NewTrace() {}

  /** For a command that has options of its own for these. */
  NewTrace(Path output, boolean force) {
    this.output = output;
    this.force = force;
  }

  /** The extent of a new trace that starts where another does. */
  static Extent startingLike(Trace trace) {
    Extent extent = trace.manifest().extent();
    return new Extent(
        extent.firstPart() == 0 ? extent.opened() : "time " + trace.startTime() + " of the run", 0);
  }

  /** Refuses what is wrong before any work is done. */
  void check(Path source) throws IOException {
    if (output != null
        && Files.exists(output)
        && Files.exists(source)
        && Files.isSameFile(output, source)) {
      throw new CommandFailure(
          Failures.USAGE, "the new trace cannot replace the one it is made of");
    } else if (output != null) {
      TraceDirectory.check(output, force);
    }
  }

  /**
   * Writes it, and returns where.
   *
   * @param copies whether some segments are copied, so that the index has to be built afterwards
   */
  Path write(Trace source, Extent extent, boolean copies, Author author) throws IOException {
    try (ShutdownGuard guard = new ShutdownGuard();
        TraceDirectory created = TraceDirectory.create(output, force, true)) {
      Path directory = created.path();
      Cancellation interrupt = new Cancellation();
      guard.whenInterrupted(() -> interrupt.setRequested(true));
      IndexWriter index = noIndex || copies ? null : IndexWriter.inTrace(directory);
      Setup setup = source.manifest().setup().inFull();
      TraceWriter<?> writer =
          index == null
              ? writer(directory, setup, extent, SegmentSummarizer::none, (_, _) -> {}, null)
              : writer(directory, setup, extent, Summarizer::new, index, functionsOf(source));
      try {
        Close close = interrupt.governs(() -> author.write(writer));
        writer.finish(close.cutShort(), close.closedBy());
      } catch (RuntimeException failure) {
        discard(writer, directory);
        throw interrupt.isRequested()
            ? new CommandFailure("interrupted, so there is no new trace")
            : failure;
      }
      source.copyAdditionsTo(directory);
      // The trace is whole, and needs no index.
      guard.close();
      if (index != null) {
        index.finish();
      } else if (!noIndex) {
        try (SegmentProgress progress = new SegmentProgress("indexing")) {
          Index.rebuild(Trace.open(directory), progress);
        }
      }
      return directory;
    }
  }

  private static <S> TraceWriter<S> writer(
      Path directory,
      Setup setup,
      Extent extent,
      Supplier<SegmentSummarizer<S>> summarizers,
      BiConsumer<SegmentInfo, S> summaries,
      @Nullable FunctionMap functions) {
    return new TraceWriter<>(
        directory,
        setup,
        Runtime.getRuntime().availableProcessors(),
        summarizers,
        summaries,
        functions,
        new Bounds<>(extent, 0, _ -> 0, _ -> {}, null));
  }

  /** With these the writer notes calls, as the recorder's does, and the first stack is quick. */
  private static FunctionMap functionsOf(Trace source) {
    LoadedFunctions functions = new LoadedFunctions(Allocator::isNamed);
    AddressSpaces spaces = Recording.of(source, Progress.NONE).spaces();
    for (MemoryObject object : spaces.objects()) {
      if (object.kind() == MemoryObject.Kind.ELF) {
        MemoryObject debug = spaces.object(object.debugObject());
        functions.add(
            object.id(),
            source.contents().whole(object),
            debug == null ? null : source.contents().whole(debug));
      }
    }
    return functions;
  }

  private static void discard(TraceWriter<?> writer, Path directory) throws IOException {
    try {
      writer.finish("");
    } catch (TraceException _) {
      // The first failure is the one to report.
    }
    TraceDirectory.deleteTrace(directory);
    directory.toFile().delete();
  }
}
