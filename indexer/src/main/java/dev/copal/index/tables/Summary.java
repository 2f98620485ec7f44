package dev.copal.index.tables;

import dev.copal.trace.store.Disk;
import java.util.ArrayList;
import java.util.List;

/** A segment's tables: compressed for its file, and plain for merging into its group. */
public final class Summary {
  record Part(Scope owner, BlockColumn blocks, Footprint footprint) {}

  final List<byte[]> batches = new ArrayList<>();
  final List<Part> parts = new ArrayList<>();

  Summary() {}

  /** The most disk space that it takes in an index: its own file, and as much of its group's. */
  public long mostBytes() {
    long bytes = TableFile.SCHEMA.length + batches.stream().mapToLong(batch -> batch.length).sum();
    return Disk.spaceFor(bytes) + bytes;
  }

  void add(Scope owner, BlockColumn blocks, Footprint footprint, byte[] times) {
    parts.add(new Part(owner, blocks, footprint));
    batches.add(TableFile.pack(owner, blocks, footprint, times, TableFile.ABSENT));
  }
}
