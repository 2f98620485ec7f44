package dev.copal.trace.store;

import dev.copal.trace.model.Block;
import dev.copal.trace.model.GuestThread;
import dev.copal.trace.model.SegmentInfo;
import dev.copal.trace.model.Timeline;
import dev.copal.trace.model.TraceException;
import dev.copal.trace.store.arrow.Batch;
import dev.copal.trace.store.arrow.BatchBuilder;
import dev.copal.trace.store.arrow.Column;
import java.util.ArrayList;
import java.util.List;

/**
 * The layout of the journal, which has a batch of one row for each segment. A segment is part of
 * the trace once its row is whole. The row defines the blocks that no earlier segment ran.
 */
public final class Journal {
  public static final String FILE = "journal.arrows";

  private static final Column START_TIME = Column.integers("start_time");
  private static final Column TICKS = Column.integers("ticks");
  private static final Column INSTRUCTIONS = Column.integers("instructions");
  private static final Column CHECKSUM = Column.integers("segment_checksum");
  private static final Column CHUNKS = Column.integers("chunks");
  private static final Column PIECES = Column.integers("pieces");
  public static final Column THREADS = Column.bytes("threads");

  /** For each block: its id and pc as differences, its code's length and its definition's. */
  public static final Column DIRECTORY = Column.bytes("block_directory");

  public static final Column BLOCKS = Column.bytes("blocks");
  public static final Column HISTORY = Column.bytes("history");
  static final Column SYSCALLS = Column.bytes("syscalls");
  public static final byte[] SCHEMA =
      BatchBuilder.schema(
          List.of(
              START_TIME,
              TICKS,
              INSTRUCTIONS,
              CHECKSUM,
              CHUNKS,
              PIECES,
              THREADS,
              DIRECTORY,
              BLOCKS,
              HISTORY,
              SYSCALLS));
  private static final int COMPRESSION_LEVEL = 3;
  private static final long LATEST_START = 1L << 62;

  /** Days of running. A light segment is cut after a second. */
  static final long MOST_LIGHT_TICKS = 1L << 50;

  private Journal() {}

  public static byte[] pack(
      SegmentInfo info, Stored stored, EncodedSegment segment, List<Block> newBlocks) {
    ByteWriter threads = new ByteWriter();
    info.threads().forEach(thread -> ChangeCodec.writeThread(threads, thread));
    ByteWriter directory = new ByteWriter();
    ByteWriter blocks = new ByteWriter();
    long id = 0;
    long pc = 0;
    for (Block block : newBlocks) {
      if (block.id() >= BlockTable.ID_LIMIT) {
        throw new TraceException("the program has run more different code than a trace can hold");
      }
      int start = blocks.size();
      block.write(blocks);
      directory.signed(block.id() - id);
      directory.signed(block.pc() - pc);
      directory.unsigned(block.endPc() - block.pc());
      directory.unsigned(blocks.size() - start);
      id = block.id();
      pc = block.endPc();
    }
    return new BatchBuilder(1, COMPRESSION_LEVEL)
        .integers(info.startTime())
        .integers(segment.ticks())
        .integers(segment.instructions())
        .integers(info.checksum())
        .integers(stored.chunks())
        .integers(stored.pieces())
        .bytes(threads.toArray())
        .bytes(directory.toArray())
        .bytes(blocks.toArray())
        .bytes(segment.history())
        .bytes(segment.syscalls())
        .build();
  }

  static Stored stored(Batch row) {
    return new Stored(row.integer(CHUNKS), row.integer(PIECES));
  }

  static SegmentInfo info(int number, Batch row, boolean light) {
    List<GuestThread> threads = new ArrayList<>();
    for (ByteReader in = new ByteReader(row.bytes(THREADS)); in.hasMore(); ) {
      threads.add(ChangeCodec.readThread(in));
    }
    long start = row.integer(START_TIME);
    long ticks = row.integer(TICKS);
    long instructions = row.integer(INSTRUCTIONS);
    if (start < 0
        || start > LATEST_START
        || instructions < 0
        || instructions > ticks
        || ticks >= (light ? MOST_LIGHT_TICKS : Timeline.MOST_TICKS)
        || threads.isEmpty()) {
      throw TraceException.damaged(row.file(), "segment " + number + " is impossible");
    }
    return new SegmentInfo(
        number,
        start,
        start + ticks,
        instructions,
        (int) row.integer(CHECKSUM),
        List.copyOf(threads));
  }
}
