package dev.copal.writer;

import dev.copal.trace.store.Disk;
import dev.copal.trace.store.Piece;
import dev.copal.trace.store.arrow.BatchBuilder;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Iterator;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.zip.CRC32;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/**
 * The files that {@link Piece}s refer to. Equal bytes are stored once, while any part needs them.
 */
final class ChunkFiles {
  /** Two CRCs with different polynomials. Only memory counts towards a trace's size. */
  record Key(long digest, int length, boolean counted) {
    static Key of(byte[] bytes, boolean counted) {
      CRC32C high = new CRC32C();
      CRC32 low = new CRC32();
      high.update(bytes);
      low.update(bytes);
      return new Key(high.getValue() << Integer.SIZE | low.getValue(), bytes.length, counted);
    }
  }

  /** One file. {@code bytes} is what it adds to the trace's size. */
  static final class Chunk {
    final long number;
    final int checksum;
    final long bytes;
    int lastPart;

    private Chunk(long number, int checksum, long bytes) {
      this.number = number;
      this.checksum = checksum;
      this.bytes = bytes;
    }
  }

  long bytes;

  private final Path trace;
  private final Map<Key, Chunk> stored = new ConcurrentHashMap<>();
  private long written;

  ChunkFiles(Path trace) throws IOException {
    this.trace = trace;
    Files.createDirectory(trace.resolve(Piece.CHUNKS));
  }

  /** For any thread. */
  @Nullable Chunk find(Key key) {
    return stored.get(key);
  }

  static long spaceFor(Key key, byte[] batch) {
    return key.counted() ? Disk.spaceFor(Piece.CHUNK_SCHEMA.length + batch.length) : 0;
  }

  Chunk add(Key key, byte[] batch) throws IOException {
    Chunk chunk = new Chunk(written++, BatchBuilder.checksumOf(batch), spaceFor(key, batch));
    Disk.write(Piece.chunkFile(trace, chunk.number), Piece.CHUNK_SCHEMA, batch);
    stored.put(key, chunk);
    bytes += chunk.bytes;
    return chunk;
  }

  /** Deletes those that no part from this one on refers to. */
  void keepFrom(int firstPart) throws IOException {
    for (Iterator<Chunk> chunks = stored.values().iterator(); chunks.hasNext(); ) {
      Chunk chunk = chunks.next();
      if (chunk.lastPart < firstPart) {
        chunks.remove();
        bytes -= chunk.bytes;
        Files.delete(Piece.chunkFile(trace, chunk.number));
      }
    }
  }
}
