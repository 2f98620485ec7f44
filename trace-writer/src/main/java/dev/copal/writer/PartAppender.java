package dev.copal.writer;

import dev.copal.trace.model.Block;
import dev.copal.trace.model.SegmentInfo;
import dev.copal.trace.store.Disk;
import dev.copal.trace.store.EncodedSegment;
import dev.copal.trace.store.Journal;
import dev.copal.trace.store.Stored;
import dev.copal.trace.store.Trace;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Comparator;
import java.util.List;

/**
 * Writes a directory of segments with their journal, which defines every block that they run. A
 * trace is one such part, or has several so that it can drop the oldest.
 */
final class PartAppender implements AutoCloseable {
  /** Its two directories, and the last blocks of its journal and its pieces. */
  static final long OVERHEAD = 4L * Disk.BLOCK;

  final Path directory;
  int segments;

  /** On disk, with the index that its segments will need. */
  long bytes = OVERHEAD;

  private final OutputStream journal;
  private final BitSet definedBlocks = new BitSet();

  PartAppender(Path directory) throws IOException {
    this.directory = directory;
    Files.createDirectories(directory.resolve(Trace.SEGMENTS));
    journal = Disk.create(directory.resolve(Journal.FILE), Journal.SCHEMA);
  }

  /** The journal's row for the next segment. */
  byte[] row(SegmentInfo info, Stored stored, EncodedSegment segment) {
    List<Block> newBlocks = new ArrayList<>();
    for (Block block : segment.blocks()) {
      if (!definedBlocks.get(block.id())) {
        newBlocks.add(block);
      }
    }
    newBlocks.sort(Comparator.comparingInt(Block::id));
    return Journal.pack(info, stored, segment, newBlocks);
  }

  static long spaceFor(EncodedSegment segment, byte[] row) {
    return Disk.spaceFor(segment.schema().length + segment.batch().length) + row.length;
  }

  void append(EncodedSegment segment, byte[] row) throws IOException {
    Path file = Trace.segmentFile(directory, segments);
    try {
      Disk.write(file, segment.schema(), segment.batch());
      journal.write(row);
    } catch (IOException e) {
      file.toFile().delete();
      throw e;
    }
    segments++;
    for (Block block : segment.blocks()) {
      definedBlocks.set(block.id());
    }
  }

  @Override
  public void close() throws IOException {
    journal.close();
  }
}
