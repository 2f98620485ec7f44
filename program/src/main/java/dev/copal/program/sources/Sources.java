package dev.copal.program.sources;

import dev.copal.base.Lazy;
import dev.copal.program.names.SourcePlace;
import dev.copal.trace.model.TraceException;
import dev.copal.trace.store.KeptSource;
import dev.copal.trace.store.Manifest;
import dev.copal.trace.store.Trace;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The source files that a trace has copies of. They are read when first asked for. Thread-safe. */
public final class Sources {
  private final Trace trace;
  private final Supplier<List<KeptSource>> kept;

  public Sources(Trace trace) {
    this.trace = trace;
    kept = new Lazy<>(() -> KeptSource.read(trace.directory()));
  }

  public List<KeptSource> kept() {
    return kept.get();
  }

  public Optional<KeptSource> kept(String file) {
    return kept().stream().filter(source -> source.file().equals(file)).findFirst();
  }

  /** Whether this machine has the same text at the same path. */
  public static boolean isOnDisk(KeptSource source) {
    return DiskSource.read(source.file()) instanceof DiskSource.Found found
        && found.text().equals(source.text());
  }

  /** For a file that was not kept: whether it has changed since the trace was written. */
  public boolean isNewerThanTrace(DiskSource.Found file) {
    Path manifest = trace.directory().resolve(Manifest.FILE);
    try {
      return file.modified().isAfter(Files.getLastModifiedTime(manifest).toInstant());
    } catch (IOException e) {
      throw TraceException.unreadable(manifest, e);
    }
  }

  /** The text of a line, if the trace has its file as it was compiled. */
  public @Nullable String lineAt(SourcePlace place) {
    String file = place.file();
    return file == null || place.line() < 1
        ? null
        : kept(file)
            .filter(source -> source.match() != KeptSource.Match.DIFFERS)
            .flatMap(source -> source.text().toString().lines().skip(place.line() - 1L).findFirst())
            .orElse(null);
  }
}
