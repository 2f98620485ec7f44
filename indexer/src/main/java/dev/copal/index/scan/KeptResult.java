package dev.copal.index.scan;

import dev.copal.trace.model.SegmentInfo;
import dev.copal.trace.store.ByteWriter;
import dev.copal.trace.store.Trace;
import dev.copal.trace.store.arrow.ArrowStream;
import dev.copal.trace.store.arrow.Batch;
import dev.copal.trace.store.arrow.BatchBuilder;
import dev.copal.trace.store.arrow.Column;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.util.Arrays;
import java.util.List;
import java.util.UUID;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Keeps what a scan found in a file of the trace's index, so that only the first command pays for
 * it. The file only ever saves time: if it is missing, damaged or stale, the scan runs again.
 */
public final class KeptResult {
  private static final Column SEGMENTS = Column.bytes("segment_checksums");
  private static final Column RESULT = Column.bytes("result");
  private static final int COMPRESSION_LEVEL = 3;

  private final Trace trace;
  private final Path file;

  /**
   * The name ends in a version, which must change with the layout or with the rules of the pass.
   */
  public KeptResult(Trace trace, String name) {
    this.trace = trace;
    file = trace.directory().resolve(Trace.INDEX).resolve(name + ".arrows");
  }

  /** The kept result, or else a new one, which is then kept if the trace can be written. */
  public <T> T get(Supplier<T> make, Function<T, byte[]> pack, Function<byte[], T> unpack) {
    T result = load(unpack);
    if (result == null) {
      result = make.get();
      store(pack.apply(result));
    }
    return result;
  }

  private <T> @Nullable T load(Function<byte[], T> unpack) {
    if (Files.isSymbolicLink(file.resolveSibling(""))) {
      return null;
    }
    try {
      Batch batch = ArrowStream.read(file).batches().getFirst();
      return Arrays.equals(batch.bytes(SEGMENTS), checksums())
          ? unpack.apply(batch.bytes(RESULT))
          : null;
    } catch (RuntimeException unusable) {
      return null;
    }
  }

  private void store(byte[] result) {
    Path directory = file.resolveSibling("");
    Path fresh = file.resolveSibling(UUID.randomUUID() + ".unfinished");
    try {
      // A link could lead outside the trace.
      if (!Files.isDirectory(directory, LinkOption.NOFOLLOW_LINKS)) {
        Files.createDirectory(directory);
      }
      try (OutputStream out = Files.newOutputStream(fresh, StandardOpenOption.CREATE_NEW)) {
        out.write(BatchBuilder.schema(List.of(SEGMENTS, RESULT)));
        out.write(new BatchBuilder(1, COMPRESSION_LEVEL).bytes(checksums()).bytes(result).build());
      }
      Files.move(fresh, file, StandardCopyOption.ATOMIC_MOVE);
    } catch (IOException readOnlyOrFull) {
      fresh.toFile().delete();
    }
  }

  private byte[] checksums() {
    ByteWriter out = new ByteWriter();
    for (SegmentInfo segment : trace.segments()) {
      out.signed(segment.checksum());
    }
    // Results hold names, which a new debug file changes.
    out.text(trace.addedDebugFiles().fingerprint());
    return out.toArray();
  }
}
