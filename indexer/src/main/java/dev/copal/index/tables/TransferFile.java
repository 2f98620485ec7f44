package dev.copal.index.tables;

import dev.copal.trace.model.SegmentInfo;
import dev.copal.trace.model.TraceException;
import dev.copal.trace.store.ByteWriter;
import dev.copal.trace.store.Trace;
import dev.copal.trace.store.TransferLog;
import dev.copal.trace.store.arrow.ArrowStream;
import dev.copal.trace.store.arrow.Batch;
import dev.copal.trace.store.arrow.BatchBuilder;
import dev.copal.trace.store.arrow.Column;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;

/**
 * The {@link TransferLog} of each segment, which only the recorder can make at no cost. It only
 * saves time: without it, the calls are found by a replay. A batch holds a segment's log, and the
 * last has the checksums of them all.
 */
public final class TransferFile {
  /** Another layout, or other rules for what is kept, take another name. */
  static final String FILE = "transfers-1.arrows";

  private static final Column PATHS = Column.bytes("paths");
  private static final Column TICKS = Column.bytes("ticks");
  private static final Column VALUES = Column.bytes("values");
  static final byte[] SCHEMA = BatchBuilder.schema(List.of(PATHS, TICKS, VALUES));
  private static final int COMPRESSION_LEVEL = 1;

  private final List<Batch> batches;

  private TransferFile(List<Batch> batches) {
    this.batches = batches;
  }

  /** Empty if the trace's index has none, or a damaged one, or that of other segments. */
  public static Optional<TransferFile> of(Trace trace) {
    Path directory = trace.directory().resolve(IndexCatalog.DIRECTORY);
    if (Files.isSymbolicLink(directory)) {
      return Optional.empty();
    }
    try {
      List<Batch> batches = ArrowStream.read(directory.resolve(FILE)).batches();
      long[] checksums = trace.segments().stream().mapToLong(SegmentInfo::checksum).toArray();
      return batches.size() == checksums.length + 1
              && batches.getLast().checksum() == BatchBuilder.checksumOf(seal(checksums))
          ? Optional.of(new TransferFile(batches))
          : Optional.empty();
    } catch (TraceException _) {
      return Optional.empty();
    }
  }

  public void read(int segment, TransferLog.Listener listener) {
    Batch batch = batches.get(segment);
    TransferLog.read(
        new TransferLog.Packed(batch.bytes(PATHS), batch.bytes(TICKS), batch.bytes(VALUES)),
        listener);
  }

  static byte[] pack(TransferLog.Packed log) {
    return new BatchBuilder(1, COMPRESSION_LEVEL)
        .bytes(log.paths())
        .bytes(log.ticks())
        .bytes(log.values())
        .build();
  }

  /** The last batch. */
  static byte[] seal(long[] segmentChecksums) {
    ByteWriter out = new ByteWriter();
    Arrays.stream(segmentChecksums).forEach(out::signed);
    return pack(new TransferLog.Packed(TableFile.ABSENT, TableFile.ABSENT, out.toArray()));
  }
}
