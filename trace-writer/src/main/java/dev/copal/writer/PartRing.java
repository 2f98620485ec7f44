package dev.copal.writer;

import dev.copal.trace.store.Disk;
import dev.copal.trace.store.Piece;
import dev.copal.trace.store.Trace;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Supplier;

/**
 * Keeps a trace within a size. Each part after the first has an {@code Opening}, so the trace can
 * start there. Room is made before each write by dropping the oldest part, which the manifest
 * disowns before any of its files goes.
 */
final class PartRing implements AutoCloseable {
  /** Makes the manifest say where the trace now starts. */
  interface Disowner {
    void startAt(int part) throws IOException;
  }

  private record Held(Piece piece, ChunkFiles.Chunk chunk) {}

  /** The history that fits beside the memory is cut into this many parts. */
  private static final int PARTS = 4;

  private final Path trace;
  private final long size;
  private final Disowner manifest;
  private final ChunkFiles chunks;
  private final Deque<PartAppender> parts = new ArrayDeque<>();
  private final Map<Integer, Integer> pieceCounts = new TreeMap<>();

  /** The last part's pieces, of which the first {@code listed} are in its file. */
  private List<Held> held = new ArrayList<>();

  private int listed;
  private OutputStream pieces;
  private int first;
  private boolean inOpening;

  /** Of the latest opening: all its memory on disk, and the share that no earlier part had. */
  private long memoryBytes;

  private long changedBytes;
  private long limit;
  private long endOfPart;

  PartRing(Path trace, long size, Disowner manifest) throws IOException {
    this.trace = trace;
    this.size = size;
    this.manifest = manifest;
    chunks = new ChunkFiles(trace);
    pieces = addPart();
    plan();
  }

  PartAppender current() {
    return parts.getLast();
  }

  long bytes() {
    return chunks.bytes + parts.stream().mapToLong(part -> part.bytes).sum();
  }

  int segments() {
    return parts.stream().mapToInt(part -> part.segments).sum();
  }

  int pieces() {
    return pieceCounts.values().stream().mapToInt(Integer::intValue).sum();
  }

  int piecesOfLastPart() {
    return held.size();
  }

  boolean wantsOpening() {
    return current().segments > 0 && current().bytes >= endOfPart;
  }

  /** For any thread. */
  boolean has(ChunkFiles.Key key) {
    return chunks.find(key) != null;
  }

  void beginOpening(Set<Integer> unchangedObjects) throws IOException {
    List<Held> earlier = held;
    if (current().segments > 0) {
      makeRoom(PartAppender.OVERHEAD);
      close();
      pieces = addPart();
      held = new ArrayList<>();
      listed = 0;
    } else {
      earlier = List.of();
    }
    inOpening = true;
    memoryBytes = 0;
    changedBytes = 0;
    for (Held each : earlier) {
      if (unchangedObjects.contains(each.piece().object())) {
        hold(each.piece().object(), each.piece().offset(), each.chunk());
      }
    }
  }

  void endOpening() throws IOException {
    inOpening = false;
    listPieces();
    plan();
  }

  void add(int object, long offset, ChunkFiles.Key key, Supplier<byte[]> packed)
      throws IOException {
    ChunkFiles.Chunk chunk = chunks.find(key);
    if (chunk == null) {
      byte[] batch = packed.get();
      makeRoom(ChunkFiles.spaceFor(key, batch));
      chunk = chunks.add(key, batch);
      if (inOpening) {
        changedBytes += chunk.bytes;
      } else {
        endOfPart -= chunk.bytes;
      }
    }
    hold(object, offset, chunk);
  }

  /** Must come before a segment that needs them. */
  void listPieces() throws IOException {
    if (listed < held.size()) {
      byte[] batch = Piece.pack(held.stream().skip(listed).map(Held::piece).toList());
      makeRoom(batch.length);
      pieces.write(batch);
      current().bytes += batch.length;
      pieceCounts.put(lastNumber(), held.size());
      listed = held.size();
    }
  }

  /** A part can only go once the next has a segment. */
  void makeRoom(long wanted) throws IOException {
    while (bytes() + wanted > limit && parts.size() > (current().segments > 0 ? 1 : 2)) {
      manifest.startAt(first + 1);
      pieceCounts.remove(first++);
      Disk.delete(parts.removeFirst().directory);
      chunks.keepFrom(first);
    }
  }

  /** Forgets a last part that never got a segment. */
  void trim() throws IOException {
    if (current().segments == 0 && parts.size() > 1) {
      pieceCounts.remove(lastNumber());
      Disk.delete(parts.removeLast().directory);
    }
  }

  @Override
  public void close() throws IOException {
    current().close();
    pieces.close();
  }

  /**
   * Leaves room for the next opening to change as much as this one. If memory alone nearly fills
   * the size, that cannot be met, and the limit is raised so that there is still some history.
   */
  private void plan() {
    long least = Math.max(size / PARTS, memoryBytes / (2 * PARTS));
    long room = Math.max(size - memoryBytes - changedBytes, least);
    limit = memoryBytes + size / PARTS > size ? memoryBytes + changedBytes + room : size;
    endOfPart = current().bytes + room / PARTS;
  }

  private void hold(int object, long offset, ChunkFiles.Chunk chunk) {
    if (inOpening && (chunk.lastPart != lastNumber() || lastNumber() == 0)) {
      memoryBytes += chunk.bytes;
    }
    chunk.lastPart = lastNumber();
    held.add(new Held(new Piece(object, offset, chunk.number, chunk.checksum, inOpening), chunk));
  }

  private int lastNumber() {
    return first + parts.size() - 1;
  }

  private OutputStream addPart() throws IOException {
    parts.add(new PartAppender(Trace.partDirectory(trace, first + parts.size())));
    return Disk.create(current().directory.resolve(Piece.FILE), Piece.SCHEMA);
  }
}
