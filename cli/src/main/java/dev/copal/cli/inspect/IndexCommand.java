package dev.copal.cli.inspect;

import dev.copal.cli.TraceLocation;
import dev.copal.cli.output.SegmentProgress;
import dev.copal.index.tables.Index;
import dev.copal.trace.store.Trace;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

/** {@code copal index}. */
@Command(name = "index", description = "Builds or rebuilds a trace's index.")
public final class IndexCommand implements Runnable {
  @Parameters(
      arity = "0..1",
      paramLabel = "DIR",
      description = "The trace (default: the newest here).")
  private @Nullable Path directory;

  @Override
  public void run() {
    try (SegmentProgress progress = new SegmentProgress("indexing")) {
      Index.rebuild(Trace.open(TraceLocation.resolve(directory)), progress);
    }
  }
}
