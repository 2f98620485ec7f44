package dev.copal.index.tables;

import dev.copal.base.Progress;
import dev.copal.index.scan.Pass;
import dev.copal.index.scan.Scan;
import dev.copal.index.scan.ScannedSegment;
import dev.copal.trace.model.TraceException;
import dev.copal.trace.replay.Replay;
import dev.copal.trace.store.Trace;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.function.Predicate;
import java.util.function.Supplier;

/** Builds an index from the stored segments. */
final class IndexBuild {
  /** A file that has been unfinished for this long was left by a writer that was killed. */
  private static final Duration ABANDONED = Duration.ofMinutes(10);

  private IndexBuild() {}

  static IndexCatalog inTrace(Trace trace, Progress progress) {
    Path directory = trace.directory().resolve(IndexCatalog.DIRECTORY);
    IndexCatalog catalog = build(trace, directory, progress);
    long limit = System.currentTimeMillis() - ABANDONED.toMillis();
    delete(
        directory,
        file -> file.getName().endsWith(IndexWriter.UNFINISHED) && file.lastModified() < limit);
    return catalog;
  }

  /** Builds in the trace if that can be written, else in a place that is removed at exit. */
  static IndexCatalog anywhere(Trace trace, Progress progress) {
    try {
      return inTrace(trace, progress);
    } catch (TraceException e) {
      if (!(e.getCause() instanceof IOException)) {
        throw e;
      }
      return build(trace, temporaryDirectory(), progress);
    }
  }

  private static IndexCatalog build(Trace trace, Path directory, Progress progress) {
    IndexWriter writer = new IndexWriter(directory);
    ThreadLocal<ReplaySummarizer> summarizers =
        ThreadLocal.withInitial(() -> new ReplaySummarizer(false));
    Pass<Summary> indexing =
        new Pass<>() {
          @Override
          public Supplier<Summary> map(ScannedSegment segment) {
            ReplaySummarizer summarizer = summarizers.get();
            segment.observe(Replay.Detail.MEMORY, summarizer::accept);
            return () -> summarizer.end(segment.decoded().timeline());
          }

          @Override
          public void fold(ScannedSegment segment, Summary summary) {
            writer.accept(segment.info(), summary);
          }
        };
    new Scan(trace, trace::segment).run(progress, indexing);
    return writer.complete();
  }

  private static Path temporaryDirectory() {
    try {
      Path directory = Files.createTempDirectory("copal-index-");
      Runnable remove =
          () -> {
            delete(directory, _ -> true);
            directory.toFile().delete();
          };
      Runtime.getRuntime().addShutdownHook(new Thread(remove));
      return directory;
    } catch (IOException e) {
      throw new TraceException("cannot make a temporary index: " + e.getMessage(), e);
    }
  }

  /** Tidies up as far as it can: what is left does no harm. */
  private static void delete(Path directory, Predicate<File> unwanted) {
    File[] files = directory.toFile().listFiles(unwanted::test);
    for (File file : files == null ? new File[0] : files) {
      file.delete();
    }
  }
}
