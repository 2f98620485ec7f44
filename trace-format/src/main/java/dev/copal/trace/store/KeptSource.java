package dev.copal.trace.store;

import dev.copal.base.ByteString;
import dev.copal.trace.store.arrow.Batch;
import dev.copal.trace.store.arrow.BatchBuilder;
import dev.copal.trace.store.arrow.Column;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.List;

/**
 * A source file that a trace has a copy of. Its paths are whatever the trace's author chose.
 *
 * @param file as the debug information names it
 * @param directory where it was compiled, or empty
 */
public record KeptSource(String file, String directory, ByteString text, Match match) {
  /** Whether this is the text that the program was built from. From worst to best. */
  public enum Match {
    DIFFERS,
    UNKNOWN,
    MATCHES
  }

  public static final String FILE = "sources.arrows";
  static final String UNFINISHED = FILE + ".new";

  private static final Column SOURCES = Column.bytes("sources");
  private static final int COMPRESSION_LEVEL = 3;

  /** Adds the file to a trace, whole or not at all. */
  public static void write(Path trace, List<KeptSource> sources) throws IOException {
    ByteWriter out = new ByteWriter();
    for (KeptSource source : sources) {
      out.text(source.file);
      out.text(source.directory);
      out.blob(source.text.toArray());
      out.text(source.match.name());
    }
    Path fresh = trace.resolve(UNFINISHED);
    try {
      Disk.write(
          fresh,
          BatchBuilder.schema(List.of(SOURCES)),
          new BatchBuilder(1, COMPRESSION_LEVEL).bytes(out.toArray()).build());
      Files.move(fresh, trace.resolve(FILE), StandardCopyOption.ATOMIC_MOVE);
    } finally {
      Files.deleteIfExists(fresh);
    }
  }

  /** None if the trace was recorded without them. */
  public static List<KeptSource> read(Path trace) {
    Path file = trace.resolve(FILE);
    if (!Files.exists(file, LinkOption.NOFOLLOW_LINKS)) {
      return List.of();
    }
    Batch row = Disk.onlyBatch(file);
    HeapLimit.forRecords().admitWhole(List.of(row));
    return row.decode(
        () -> {
          List<KeptSource> sources = new ArrayList<>();
          for (ByteReader in = new ByteReader(row.bytes(SOURCES)); in.hasMore(); ) {
            sources.add(
                new KeptSource(
                    in.text(), in.text(), ByteString.of(in.blob()), Match.valueOf(in.text())));
          }
          return List.copyOf(sources);
        });
  }
}
