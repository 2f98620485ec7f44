package dev.copal.index.tables;

import dev.copal.trace.model.TraceException;
import dev.copal.trace.store.arrow.ArrowStream;
import dev.copal.trace.store.arrow.Batch;
import dev.copal.trace.store.arrow.BatchBuilder;
import dev.copal.trace.store.arrow.Column;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/**
 * The tables of a segment or of a group. Each batch is one row: a {@link Chunk} of the pages of one
 * process and address space, so that a look-up decompresses little. The first chunk of each has its
 * blocks too.
 */
record TableFile(List<Chunk> chunks, long weight) {
  private static final Column PID = Column.integers("pid");
  private static final Column SPACE = Column.integers("space");
  private static final Column FIRST_PAGE = Column.integers("first_page");
  private static final Column LAST_PAGE = Column.integers("last_page");
  private static final Column BLOCK_IDS = Column.bytes("block_ids");
  private static final Column BLOCK_RUNS = Column.bytes("block_runs");
  private static final Column PAGES = Column.bytes("pages");
  private static final Column SHAPES = Column.bytes("mask_shapes");
  private static final Column LINES = Column.bytes("lines");
  private static final Column BYTES = Column.bytes("bytes");

  /**
   * Of a segment, unless it is scattered. For each page and use: a count and, unless 0, the first
   * tick and the span.
   */
  private static final Column TIMES = Column.bytes("page_times");

  /** Of a group. For each page: the segments that read it and those that wrote it. */
  private static final Column SEGMENTS = Column.bytes("page_segments");

  static final byte[] SCHEMA =
      BatchBuilder.schema(
          List.of(
              PID,
              SPACE,
              FIRST_PAGE,
              LAST_PAGE,
              BLOCK_IDS,
              BLOCK_RUNS,
              PAGES,
              SHAPES,
              LINES,
              BYTES,
              TIMES,
              SEGMENTS));
  static final byte[] ABSENT = {};
  private static final int COMPRESSION_LEVEL = 1;

  /** Page numbers are addresses shifted right with their sign. */
  record Chunk(Scope owner, long firstPage, long lastPage, Batch batch) {
    Footprint footprint(boolean group) {
      return batch.decode(
          () ->
              Footprint.unpack(
                  new Footprint.Packed(
                      batch.bytes(PAGES),
                      batch.bytes(SHAPES),
                      batch.bytes(LINES),
                      batch.bytes(BYTES),
                      batch.bytes(SEGMENTS)),
                  group));
    }

    BlockColumn blocks() {
      return batch.decode(
          () -> BlockColumn.unpack(batch.bytes(BLOCK_IDS), batch.bytes(BLOCK_RUNS)));
    }

    boolean hasTimes() {
      return lastPage < firstPage || batch.size(TIMES) > 0;
    }

    List<PageEffect> pageEffects(long startTime) {
      return batch.decode(
          () ->
              PageTally.effects(
                  owner, Footprint.unpackPages(batch.bytes(PAGES)), batch.bytes(TIMES), startTime));
    }
  }

  static byte[] pack(Summary.Part part, boolean group) {
    Footprint footprint = part.footprint();
    Footprint.Packed packed = footprint.pack(group);
    return new BatchBuilder(1, COMPRESSION_LEVEL)
        .integers(part.owner().pid())
        .integers(part.owner().space())
        .integers(footprint.size == 0 ? 0 : footprint.pages[0])
        .integers(footprint.size == 0 ? -1 : footprint.pages[footprint.size - 1])
        .bytes(part.blocks().packIds())
        .bytes(part.blocks().packRuns())
        .bytes(packed.pages())
        .bytes(packed.shapes())
        .bytes(packed.lines())
        .bytes(packed.bytes())
        .bytes(part.times())
        .bytes(packed.segments())
        .build();
  }

  /** What the catalog keeps of a file: its batches' checksums, folded from 0 by this. */
  static long fold(long digest, int checksum) {
    return (digest + 1) * 0x100000001b3L + Integer.toUnsignedLong(checksum);
  }

  static TableFile read(Path file, long expectedDigest) {
    ArrowStream stream = ArrowStream.read(file);
    List<Chunk> chunks = new ArrayList<>();
    long digest = 0;
    for (Batch batch : stream.batches()) {
      digest = fold(digest, batch.checksum());
      chunks.add(
          new Chunk(
              new Scope((int) batch.integer(PID), (int) batch.integer(SPACE)),
              batch.integer(FIRST_PAGE),
              batch.integer(LAST_PAGE),
              batch));
    }
    if (!stream.whole() || digest != expectedDigest) {
      throw TraceException.damaged(file, "it is not the file that the index's catalog lists");
    }
    return new TableFile(chunks, file.toFile().length());
  }
}
