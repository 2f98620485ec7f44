package dev.copal.trace.store;

import dev.copal.trace.model.TraceException;
import dev.copal.trace.store.arrow.Batch;
import dev.copal.trace.store.arrow.Column;
import java.util.List;

/**
 * Adds up the sizes of columns that are about to be held in memory, and refuses them before they
 * are unpacked if they would fill the heap. A few kilobytes can unpack to gigabytes. A real run
 * that maps memory in a loop packs almost as well, so the limit goes by the heap, which can be
 * raised, and not by the file's size.
 */
final class HeapLimit {
  /** The shortest change takes 6 bytes, and about 80 as objects. */
  private static final int GROWTH_OF_RECORDS = 16;

  /** A block is a copy of its definition. */
  private static final int GROWTH_OF_BYTES = 2;

  private final int growth;
  private long bytes;

  private HeapLimit(int growth) {
    this.growth = growth;
  }

  static HeapLimit forRecords() {
    return new HeapLimit(GROWTH_OF_RECORDS);
  }

  static HeapLimit forBytes() {
    return new HeapLimit(GROWTH_OF_BYTES);
  }

  void admit(List<Batch> batches, Column... columns) {
    for (Batch batch : batches) {
      for (Column column : columns) {
        add(batch, batch.size(column));
      }
    }
  }

  void admitWhole(List<Batch> batches) {
    batches.forEach(batch -> add(batch, batch.size()));
  }

  private void add(Batch batch, long more) {
    bytes += more;
    long heap = Runtime.getRuntime().maxMemory();
    if (bytes > heap / growth) {
      throw new TraceException(
          "%s unpacks to more than a heap of %s MB can hold (COPAL_JAVA_OPTS=-Xmx... raises the limit)"
              .formatted(batch.file(), heap >> 20));
    }
  }
}
