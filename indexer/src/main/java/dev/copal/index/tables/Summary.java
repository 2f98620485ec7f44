package dev.copal.index.tables;

import dev.copal.trace.store.Disk;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A segment's tables: compressed for its file, and plain for merging into its group. */
public final class Summary {
  /** Some of the pages of one process and address space. {@code times} may be left out. */
  @SuppressWarnings("ArrayRecordComponent") // Bulk data, never compared or changed.
  record Part(Scope owner, BlockColumn blocks, Footprint footprint, byte[] times) {}

  final boolean keepsAllTimes;
  final List<byte[]> batches = new ArrayList<>();
  final List<Part> parts = new ArrayList<>();

  /** Its batch of the {@link TransferFile}, if it has one. */
  final byte @Nullable [] transfers;

  Summary(boolean keepsAllTimes, byte @Nullable [] transfers) {
    this.keepsAllTimes = keepsAllTimes;
    this.transfers = transfers;
  }

  /** The most disk space that it takes in an index: its own file, and as much of its group's. */
  public long mostBytes() {
    long bytes = TableFile.SCHEMA.length + batches.stream().mapToLong(batch -> batch.length).sum();
    return Disk.spaceFor(bytes) + bytes + (transfers == null ? 0 : transfers.length);
  }

  void add(Part part) {
    parts.add(part);
    batches.add(TableFile.pack(part, false));
  }
}
