package dev.copal.trace.store;

import dev.copal.base.Cache;
import dev.copal.base.MemoryBudget;
import dev.copal.trace.model.MemoryObject;
import dev.copal.trace.model.TraceException;
import dev.copal.trace.store.arrow.Batch;
import dev.copal.trace.store.arrow.BatchBuilder;
import dev.copal.trace.store.arrow.Column;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import java.util.function.Supplier;

/**
 * What {@link MemoryObject}s held when they were first mapped or when the trace starts, and the
 * memory of its {@link Opening}, in chunks. Thread-safe.
 */
public final class Contents {
  public static final int LARGEST_CHUNK = 1 << 20;

  public static final String FILE = "contents.arrows";
  private static final Column OBJECT = Column.integers("object");
  private static final Column OFFSET = Column.integers("offset");
  private static final Column BYTES = Column.bytes("bytes");
  public static final byte[] SCHEMA = BatchBuilder.schema(List.of(OBJECT, OFFSET, BYTES));
  private static final int COMPRESSION_LEVEL = 1;
  private final Map<Integer, NavigableMap<Long, Supplier<byte[]>>> chunks = new HashMap<>();
  private final Cache<Supplier<byte[]>, byte[]> cache;

  /** A piece replaces a batch with the same object and offset. */
  Contents(List<Batch> batches, List<Piece> pieces, Path trace, MemoryBudget budget) {
    cache = budget.newCache(chunk -> chunk.length);
    for (Batch batch : batches) {
      chunksOf((int) batch.integer(OBJECT))
          .put(batch.integer(OFFSET), () -> batch.bytes(BYTES, LARGEST_CHUNK));
    }
    for (Piece piece : pieces) {
      chunksOf(piece.object()).put(piece.offset(), () -> piece.read(trace));
    }
  }

  /** Reads every chunk, and so throws if one is damaged. */
  public void check() {
    chunks
        .values()
        .forEach(
            stored ->
                stored
                    .values()
                    .forEach(
                        chunk -> {
                          var _ = chunk.get();
                        }));
  }

  /** A chunk as {@code TraceAppender#appendChunk} takes it. */
  public static byte[] pack(int object, long offset, byte[] bytes) {
    return new BatchBuilder(1, COMPRESSION_LEVEL)
        .integers(object)
        .integers(offset)
        .bytes(bytes)
        .build();
  }

  /** Fills part of an array from an object, with zeros where nothing is stored. */
  public void read(int object, long offset, byte[] into, int at, int length) {
    Arrays.fill(into, at, at + length, (byte) 0);
    var stored = chunks.get(object);
    if (stored == null) {
      return;
    }
    Long first = stored.floorKey(offset);
    for (var chunk : stored.subMap(first == null ? offset : first, offset + length).entrySet()) {
      byte[] bytes = decompress(chunk.getValue());
      long from = Math.max(offset, chunk.getKey());
      long to = Math.min(offset + length, chunk.getKey() + bytes.length);
      if (from < to) {
        int skipped = (int) (from - chunk.getKey());
        System.arraycopy(bytes, skipped, into, at + (int) (from - offset), (int) (to - from));
      }
    }
  }

  /** Gives what is stored of a range of an object, a chunk at a time and with its offset. */
  public void forEachPiece(int object, long start, long end, BiConsumer<Long, byte[]> action) {
    var stored = chunks.getOrDefault(object, new TreeMap<>());
    Long first = stored.floorKey(start);
    for (var chunk :
        stored.subMap(first == null ? start : first, Math.max(start, end)).entrySet()) {
      long offset = chunk.getKey();
      byte[] bytes = decompress(chunk.getValue());
      int from = Math.clamp(start - offset, 0, bytes.length);
      int to = Math.clamp(end - offset, from, bytes.length);
      if (from < to) {
        action.accept(offset + from, Arrays.copyOfRange(bytes, from, to));
      }
    }
  }

  /** All of an ELF or debug file, outside the heap. */
  public MemorySegment whole(MemoryObject object) {
    var stored = chunks.getOrDefault(object.id(), new TreeMap<>());
    if (object.size() < 0 || object.size() > (long) stored.size() * LARGEST_CHUNK) {
      throw new TraceException("the trace does not hold all of " + object.path());
    }
    MemorySegment whole = Arena.ofAuto().allocate(object.size(), Long.BYTES);
    for (var chunk : stored.subMap(0L, object.size()).entrySet()) {
      byte[] bytes = chunk.getValue().get();
      int length = (int) Math.min(bytes.length, object.size() - chunk.getKey());
      MemorySegment.copy(bytes, 0, whole, ValueLayout.JAVA_BYTE, chunk.getKey(), length);
    }
    return whole;
  }

  private NavigableMap<Long, Supplier<byte[]>> chunksOf(int object) {
    return chunks.computeIfAbsent(object, _ -> new TreeMap<>());
  }

  private byte[] decompress(Supplier<byte[]> chunk) {
    return cache.get(chunk, Supplier::get);
  }
}
