package dev.copal.writer;

import dev.copal.trace.model.Change;
import dev.copal.trace.model.Extent;
import dev.copal.trace.model.SegmentInfo;
import dev.copal.trace.model.Setup;
import dev.copal.trace.model.Timed;
import dev.copal.trace.model.TraceSink;
import dev.copal.trace.store.Contents;
import dev.copal.trace.store.Disk;
import dev.copal.trace.store.EncodedSegment;
import dev.copal.trace.store.Manifest;
import dev.copal.trace.store.Opening;
import dev.copal.trace.store.Piece;
import dev.copal.trace.store.Stored;
import dev.copal.trace.store.arrow.BatchBuilder;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Writes a trace's files, in an order that leaves it readable up to its last whole segment wherever
 * writing stops. For one thread at a time.
 */
public final class TraceAppender {
  /** A write whose costly part is done. */
  public interface Prepared {
    void append() throws IOException;
  }

  /** The manifest and its spare, three directories, and the ends of three files of the index. */
  private static final long OVERHEAD = 8L * Disk.BLOCK;

  /** More than any disk, but small enough for sums not to overflow. */
  private static final long UNLIMITED = 1L << 60;

  private final Path directory;
  private final Setup setup;
  private final OutputStream contents;
  private final @Nullable PartRing ring;
  private final @Nullable LinkedContents linked;
  private PartAppender part;
  private Extent extent;
  private String cutShort = Manifest.NOT_CLOSED;
  private boolean torn;
  private int segments;
  private int chunks;
  private long time;
  private long instructions;

  /** Starts a trace of a whole run in an empty directory. */
  public TraceAppender(Path directory, Setup setup) throws IOException {
    this(directory, setup, Extent.WHOLE);
  }

  public TraceAppender(Path directory, Setup setup, Extent extent) throws IOException {
    this(directory, setup, extent, null);
  }

  /** With {@code shared}, its contents take no space where an earlier window has the same. */
  TraceAppender(Path directory, Setup setup, Extent extent, @Nullable SharedChunks shared)
      throws IOException {
    this.directory = directory;
    this.setup = setup;
    this.extent = extent;
    try {
      manifest(Manifest.STILL_OPEN, Manifest.STILL_OPEN).write(directory);
    } catch (IOException e) {
      // Else the directory would be neither empty nor a trace, and nothing could replace it.
      directory.resolve(Manifest.SPARE).toFile().delete();
      throw e;
    }
    Manifest.reserve(directory);
    contents = Disk.create(directory.resolve(Contents.FILE), Contents.SCHEMA);
    long size = extent.keepLast() == 0 ? UNLIMITED : extent.keepLast() - OVERHEAD;
    ring = manifest(0, 0).hasParts() ? new PartRing(directory, size, this::startAt) : null;
    linked = ring == null && shared != null ? new LinkedContents(directory, shared) : null;
    part = ring == null ? new PartAppender(directory) : ring.current();
  }

  /** Adds what {@link Contents#pack} made, before any segment that needs it. */
  public void appendChunk(byte[] chunk) throws IOException {
    contents.write(chunk);
    chunks++;
  }

  /** Compresses contents, unless the trace has them. For any thread. */
  public Prepared prepare(TraceSink.Holding holding, int object, long offset, byte[] bytes) {
    boolean counted = holding == TraceSink.Holding.MEMORY;
    if (linked != null) {
      LinkedContents.Addition addition = linked.prepare(object, offset, bytes);
      return () -> {
        long space = addition.add();
        part.bytes += counted ? space : 0;
      };
    }
    PartRing parts = ring;
    if (parts == null || holding == TraceSink.Holding.PROGRAM) {
      byte[] chunk = Contents.pack(object, offset, bytes);
      return () -> {
        appendChunk(chunk);
        part.bytes += counted ? chunk.length : 0;
      };
    }
    ChunkFiles.Key key = ChunkFiles.Key.of(bytes, counted);
    byte[] packed = parts.has(key) ? null : Piece.packChunk(bytes);
    return () ->
        parts.add(object, offset, key, () -> packed != null ? packed : Piece.packChunk(bytes));
  }

  boolean hasParts() {
    return ring != null;
  }

  /** Leaves out the start of a run, whose state an opening then has to give. */
  void skipTo(long startTime, long instructionsBefore) {
    time = startTime;
    instructions = instructionsBefore;
  }

  /** Whether the next part is due. */
  public boolean wantsOpening() {
    return ring != null && ring.wantsOpening();
  }

  /** See {@link TraceSink#beginOpening}. */
  public void beginOpening(Set<Integer> unchangedObjects) throws IOException {
    if (ring != null) {
      ring.beginOpening(unchangedObjects);
      part = ring.current();
    }
  }

  /** Time 0 is left for the state of a recording that starts late, as it is for the first exec. */
  public void endOpening(List<Timed> state) throws IOException {
    time = Math.max(time, 1);
    byte[] batch = new Opening(instructions, state).pack(time);
    long space = Disk.spaceFor(Opening.SCHEMA.length + batch.length);
    makeRoom(space);
    Disk.write(part.directory.resolve(Opening.FILE), Opening.SCHEMA, batch);
    part.bytes += space;
    if (ring != null) {
      ring.endOpening();
    }
  }

  public SegmentInfo append(EncodedSegment segment) throws IOException {
    return append(segment, 0);
  }

  /** Adds a segment, and counts the space that its index will take. */
  public SegmentInfo append(EncodedSegment segment, long indexBytes) throws IOException {
    if (linked != null) {
      linked.listPieces();
    }
    SegmentInfo info = next(segment);
    byte[] row = row(segment);
    long space = PartAppender.spaceFor(segment, row) + indexBytes;
    if (ring != null) {
      ring.listPieces();
    }
    makeRoom(space);
    part.append(segment, row);
    part.bytes += space;
    makeRoom(0);
    segments++;
    time = info.endTime();
    instructions += info.instructions();
    return info;
  }

  /** The disk space taken, and set aside for the index. Copies of mapped files do not count. */
  public long bytes() {
    return OVERHEAD + (ring != null ? ring.bytes() : part.bytes);
  }

  /** What a segment would add to {@link #bytes}, but for its index. */
  public long spaceFor(EncodedSegment segment) {
    return PartAppender.spaceFor(segment, row(segment));
  }

  /** Notes that the recording ends as asked, while the program runs on. */
  public void closedBy(String why) {
    extent = extent.closedBy(why);
  }

  /**
   * Ends the trace after a failed write. Its files may end in a torn batch, so the manifest does
   * not vouch for their lengths.
   */
  public void abandon(String why) throws IOException {
    torn = true;
    close(why);
  }

  /**
   * Ends the trace.
   *
   * @param why what ended it before the program had run its course, or empty
   */
  public void close(String why) throws IOException {
    cutShort = why;
    contents.close();
    part.close();
    if (linked != null) {
      linked.close();
    }
    if (ring != null) {
      ring.close();
      ring.trim();
    }
    closedManifest().write(directory);
  }

  /** Adds to a closed trace how the program ended afterwards. */
  public void noteExit(Change.ProcessExit exit) throws IOException {
    extent = extent.withExit(exit);
    closedManifest().write(directory);
  }

  private Manifest closedManifest() {
    if (torn) {
      return manifest(Manifest.STILL_OPEN, Manifest.STILL_OPEN);
    }
    return ring == null
        ? manifest(segments, chunks + linkedPieces())
        : manifest(ring.segments(), chunks + ring.pieces());
  }

  private int linkedPieces() {
    return linked == null ? 0 : linked.pieces();
  }

  private byte[] row(EncodedSegment segment) {
    Stored stored = new Stored(chunks, ring == null ? linkedPieces() : ring.piecesOfLastPart());
    return part.row(next(segment), stored, segment);
  }

  private SegmentInfo next(EncodedSegment segment) {
    return new SegmentInfo(
        segments,
        time,
        time + segment.ticks(),
        segment.instructions(),
        BatchBuilder.checksumOf(segment.batch()),
        segment.threads());
  }

  private void makeRoom(long wanted) throws IOException {
    if (ring != null) {
      ring.makeRoom(wanted);
    }
  }

  /** Uses up the spare block, and takes the one that the old manifest frees. */
  private void startAt(int firstPart) throws IOException {
    extent = extent.fromPart(firstPart);
    manifest(Manifest.STILL_OPEN, Manifest.STILL_OPEN).write(directory);
    Manifest.reserve(directory);
  }

  private Manifest manifest(int segmentCount, int chunkCount) {
    return new Manifest(Manifest.FORMAT_VERSION, setup, segmentCount, chunkCount, cutShort, extent);
  }
}
