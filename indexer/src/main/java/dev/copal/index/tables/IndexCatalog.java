package dev.copal.index.tables;

import dev.copal.trace.model.SegmentInfo;
import dev.copal.trace.model.TraceException;
import dev.copal.trace.store.Trace;
import dev.copal.trace.store.arrow.ArrowStream;
import dev.copal.trace.store.arrow.Batch;
import dev.copal.trace.store.arrow.BatchBuilder;
import dev.copal.trace.store.arrow.Column;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * The file that makes an index whole, written last. It has a row for each segment: the checksum of
 * the segment that was indexed, and the digests of its tables and of its group's.
 */
final class IndexCatalog {
  static final String DIRECTORY = Trace.INDEX;

  /** Another layout of the tables takes another name, so that it is rebuilt and not misread. */
  static final String FILE = "catalog-2.arrows";

  private static final Column CHECKSUM = Column.integers("segment_checksum");
  private static final Column TABLES = Column.integers("tables_digest");
  private static final Column GROUP = Column.integers("group_digest");
  static final byte[] SCHEMA = BatchBuilder.schema(List.of(CHECKSUM, TABLES, GROUP));

  private final Path directory;
  private final long[] tables;
  private final long[] groups;

  IndexCatalog(Path directory, long[] tables, long[] groups) {
    this.directory = directory;
    this.tables = tables;
    this.groups = groups;
  }

  byte[] pack(long[] checksums) {
    return new BatchBuilder(tables.length, 1)
        .integers(checksums)
        .integers(tables)
        .integers(groups)
        .build();
  }

  /** The catalog in a directory, or null if it has none for this trace. Damage throws. */
  static @Nullable IndexCatalog read(Path directory, Trace trace) {
    Path file = directory.resolve(FILE);
    if (Files.isSymbolicLink(directory) || !Files.exists(file)) {
      return null;
    }
    ArrowStream stream = ArrowStream.read(file);
    if (!stream.whole() || stream.batches().size() != 1) {
      throw TraceException.damaged(file, "it is cut short");
    }
    Batch batch = stream.batches().getFirst();
    long[] checksums = trace.segments().stream().mapToLong(SegmentInfo::checksum).toArray();
    return Arrays.equals(checksums, batch.integers(CHECKSUM))
        ? new IndexCatalog(directory, batch.integers(TABLES), batch.integers(GROUP))
        : null;
  }

  static String segmentName(int segment) {
    return String.format(Locale.ROOT, "%08d.arrows", segment);
  }

  /** The name has the last segment, since a trace that is still growing has a short last group. */
  static String groupName(int lastSegment) {
    return "group-to-" + segmentName(lastSegment);
  }

  TableFile readSegment(int segment) {
    return TableFile.read(directory.resolve(segmentName(segment)), tables[segment]);
  }

  TableFile readGroup(int group) {
    int last = Math.min((group + 1) * GroupTally.SEGMENTS, tables.length) - 1;
    return TableFile.read(directory.resolve(groupName(last)), groups[last]);
  }
}
