package dev.copal.cli.rerun;

import dev.copal.cli.CommandFailure;
import dev.copal.cli.Failures;
import dev.copal.cli.output.SegmentProgress;
import dev.copal.cli.record.TraceDirectory;
import dev.copal.index.tables.Index;
import dev.copal.index.tables.IndexWriter;
import dev.copal.index.tables.Summarizer;
import dev.copal.trace.model.Extent;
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
    if (output != null && Files.exists(output) && Files.isSameFile(output, source)) {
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
    try (TraceDirectory created = TraceDirectory.create(output, force, true)) {
      Path directory = created.path();
      IndexWriter index = noIndex || copies ? null : IndexWriter.inTrace(directory);
      Setup setup = source.manifest().setup().inFull();
      TraceWriter<?> writer =
          index == null
              ? writer(directory, setup, extent, SegmentSummarizer::none, (_, _) -> {})
              : writer(directory, setup, extent, Summarizer::new, index);
      try {
        Close close = author.write(writer);
        writer.finish(close.cutShort(), close.closedBy());
      } catch (RuntimeException failure) {
        discard(writer, directory);
        throw failure;
      }
      source.copyAdditionsTo(directory);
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
      BiConsumer<SegmentInfo, S> summaries) {
    return new TraceWriter<>(
        directory,
        setup,
        Runtime.getRuntime().availableProcessors(),
        summarizers,
        summaries,
        null,
        new Bounds<>(extent, 0, _ -> 0, _ -> {}, null));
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
