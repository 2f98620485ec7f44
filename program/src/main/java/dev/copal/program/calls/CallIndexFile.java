package dev.copal.program.calls;

import dev.copal.trace.model.Block;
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
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/** Keeps a {@link CallIndex} beside the trace's other index files. It only ever saves time. */
final class CallIndexFile {
  /** A change to the layout or to the rules for frames needs a new number. */
  private static final String NAME = "index/calls-3.arrows";

  private static final Column SEGMENTS = Column.bytes("segment_checksums");
  private static final Column FRAMES = Column.bytes("frames");
  private static final int COMPRESSION_LEVEL = 3;

  private final Trace trace;
  private final Path file;

  CallIndexFile(Trace trace) {
    this.trace = trace;
    file = trace.directory().resolve(NAME);
  }

  /** Null if it is missing, damaged or made from other segments. */
  @Nullable CallIndex load(IntFunction<Block> blocks) {
    if (Files.isSymbolicLink(file.resolveSibling(""))) {
      return null;
    }
    try {
      Batch batch = ArrowStream.read(file).batches().getFirst();
      return Arrays.equals(batch.bytes(SEGMENTS), checksums())
          ? CallIndexCodec.unpack(batch.bytes(FRAMES), blocks)
          : null;
    } catch (RuntimeException unusable) {
      return null;
    }
  }

  void store(CallIndex index) {
    Path directory = file.resolveSibling("");
    Path fresh = file.resolveSibling(UUID.randomUUID() + ".unfinished");
    try {
      // A link could lead outside the trace.
      if (!Files.isDirectory(directory, LinkOption.NOFOLLOW_LINKS)) {
        Files.createDirectory(directory);
      }
      try (OutputStream out = Files.newOutputStream(fresh, StandardOpenOption.CREATE_NEW)) {
        out.write(BatchBuilder.schema(List.of(SEGMENTS, FRAMES)));
        out.write(
            new BatchBuilder(1, COMPRESSION_LEVEL)
                .bytes(checksums())
                .bytes(CallIndexCodec.pack(index))
                .build());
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
    return out.toArray();
  }
}
