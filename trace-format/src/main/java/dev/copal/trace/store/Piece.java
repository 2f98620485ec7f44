package dev.copal.trace.store;

import dev.copal.trace.model.TraceException;
import dev.copal.trace.store.arrow.Batch;
import dev.copal.trace.store.arrow.BatchBuilder;
import dev.copal.trace.store.arrow.Column;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;

/**
 * A row for some contents, whose bytes are in a file of their own, so that parts or windows can
 * share what has not changed between them.
 *
 * @param chunk the number of that file
 * @param checksum of its batch
 * @param ofOpening whether it counts only when its part is the trace's first
 */
public record Piece(int object, long offset, long chunk, int checksum, boolean ofOpening) {
  public static final String FILE = "pieces.arrows";
  public static final String CHUNKS = "chunks";

  private static final Column OBJECT = Column.integers("object");
  private static final Column OFFSET = Column.integers("offset");
  private static final Column CHUNK = Column.integers("chunk");
  private static final Column CHECKSUM = Column.integers("chunk_checksum");
  private static final Column OF_OPENING = Column.integers("of_opening");
  public static final byte[] SCHEMA =
      BatchBuilder.schema(List.of(OBJECT, OFFSET, CHUNK, CHECKSUM, OF_OPENING));

  private static final Column BYTES = Column.bytes("bytes");
  public static final byte[] CHUNK_SCHEMA = BatchBuilder.schema(List.of(BYTES));

  private static final int COMPRESSION_LEVEL = 1;

  public static Path chunkFile(Path trace, long chunk) {
    return trace.resolve(CHUNKS).resolve(Trace.numbered(chunk) + ".arrows");
  }

  public static byte[] packChunk(byte[] bytes) {
    return new BatchBuilder(1, COMPRESSION_LEVEL).bytes(bytes).build();
  }

  public static byte[] pack(List<Piece> pieces) {
    return new BatchBuilder(pieces.size(), COMPRESSION_LEVEL)
        .integers(pieces.stream().mapToLong(Piece::object).toArray())
        .integers(pieces.stream().mapToLong(Piece::offset).toArray())
        .integers(pieces.stream().mapToLong(Piece::chunk).toArray())
        .integers(pieces.stream().mapToLong(Piece::checksum).toArray())
        .integers(pieces.stream().mapToLong(piece -> piece.ofOpening ? 1 : 0).toArray())
        .build();
  }

  static List<Piece> unpack(Batch batch) {
    long[] objects = batch.integers(OBJECT);
    long[] offsets = batch.integers(OFFSET);
    long[] chunks = batch.integers(CHUNK);
    long[] checksums = batch.integers(CHECKSUM);
    long[] flags = batch.integers(OF_OPENING);
    return IntStream.range(0, objects.length)
        .mapToObj(
            i ->
                new Piece(
                    (int) objects[i], offsets[i], chunks[i], (int) checksums[i], flags[i] != 0))
        .toList();
  }

  byte[] read(Path trace) {
    Path file = chunkFile(trace, chunk);
    Batch batch = Disk.onlyBatch(file);
    if (batch.checksum() != checksum) {
      throw TraceException.damaged(file, "it is not the chunk that its part lists");
    }
    return batch.bytes(BYTES, Contents.LARGEST_CHUNK);
  }
}
