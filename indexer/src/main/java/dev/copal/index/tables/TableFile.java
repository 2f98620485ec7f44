package dev.copal.index.tables;

import dev.copal.trace.model.TraceException;
import dev.copal.trace.store.ByteReader;
import dev.copal.trace.store.arrow.ArrowStream;
import dev.copal.trace.store.arrow.Batch;
import dev.copal.trace.store.arrow.BatchBuilder;
import dev.copal.trace.store.arrow.Column;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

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
  private static final Column BYTES = Column.bytes("written_bytes");

  /** Of a segment. For each page and use: a count and, unless 0, the first tick and the span. */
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
              BYTES,
              TIMES,
              SEGMENTS));
  static final byte[] ABSENT = {};
  private static final int COMPRESSION_LEVEL = 1;

  /** Page numbers are addresses shifted right with their sign. */
  record Chunk(Scope owner, long firstPage, long lastPage, Batch batch) {
    Footprint footprint() {
      return batch.decode(
          () -> Footprint.unpack(batch.bytes(PAGES), batch.bytes(BYTES), batch.bytes(SEGMENTS)));
    }

    BlockColumn blocks() {
      return batch.decode(
          () -> BlockColumn.unpack(batch.bytes(BLOCK_IDS), batch.bytes(BLOCK_RUNS)));
    }

    void pageEffects(long startTime, Consumer<PageEffect> out) {
      batch.decode(() -> unpackEffects(startTime)).forEach(out);
    }

    private List<PageEffect> unpackEffects(long startTime) {
      List<PageEffect> effects = new ArrayList<>();
      ByteReader times = new ByteReader(batch.bytes(TIMES));
      Use[] uses = Use.values();
      for (long page : Footprint.unpackPages(batch.bytes(PAGES))) {
        for (Use use : uses) {
          long count = times.unsigned();
          if (count != 0) {
            long first = startTime + times.unsigned();
            long last = first + times.unsigned();
            long address = page << Masks.PAGE_BITS;
            effects.add(
                new PageEffect(owner.pid(), owner.space(), address, use, first, last, count));
          }
        }
      }
      return effects;
    }
  }

  static byte[] pack(
      Scope owner, BlockColumn blocks, Footprint footprint, byte[] times, byte[] segments) {
    long[] pages = footprint.pages;
    return new BatchBuilder(1, COMPRESSION_LEVEL)
        .integers(owner.pid())
        .integers(owner.space())
        .integers(pages.length == 0 ? 0 : pages[0])
        .integers(pages.length == 0 ? -1 : pages[pages.length - 1])
        .bytes(blocks.packIds())
        .bytes(blocks.packRuns())
        .bytes(footprint.packPages())
        .bytes(footprint.packBytes(segments.length > 0))
        .bytes(times)
        .bytes(segments)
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
