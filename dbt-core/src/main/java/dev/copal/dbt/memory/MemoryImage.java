package dev.copal.dbt.memory;

import dev.copal.base.syscalls.ByteRange;
import dev.copal.dbt.guest.AddressSpace;
import dev.copal.trace.model.Change;
import dev.copal.trace.model.Mapping;
import dev.copal.trace.model.MemoryObject;
import dev.copal.trace.model.TraceSink;
import dev.copal.trace.store.Contents;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;

/** Stores the private pages of an address space that have been written, as they are now. */
public final class MemoryImage {
  private static final int CHUNK = Contents.LARGEST_CHUNK;

  private final TraceSink sink;
  private final AddressSpace space;
  private final int source;

  /**
   * Fresh arrays would outlive a collection in the sink's queue, and swell the heap by gigabytes.
   */
  private final Queue<byte[]> spareChunks = new ConcurrentLinkedQueue<>();

  /** The memory from {@code first} to {@code end}, which lie in one aligned chunk. */
  private byte[] chunk = new byte[CHUNK];

  private long first;
  private long end;
  private boolean unreadable;

  public MemoryImage(TraceSink sink, AddressSpace space, int source) {
    this.sink = sink;
    this.space = space;
    this.source = source;
  }

  public void store(List<Change> changes) {
    for (Mapping mapping : space.mappings.all()) {
      if (mapping.shared() || mapping.name().startsWith("[v")) {
        continue;
      }
      List<ByteRange> written = space.memory.privatePages(mapping.start(), mapping.end()).all();
      boolean anonymous = mapping.object() == MemoryObject.NONE;
      if (anonymous && !written.isEmpty()) {
        changes.add(new Change.Restored(mapping.start(), mapping.end(), source));
      }
      for (ByteRange range : written) {
        if (!anonymous) {
          changes.add(
              new Change.Restored(range.address(), range.address() + range.length(), source));
        }
        add(range.address(), range.address() + range.length());
      }
    }
    flush();
    if (unreadable && space.memory.hasPageMap()) {
      changes.add(
          new Change.Warning("some memory could not be read at the start, and shows as zeros"));
    }
  }

  private void add(long start, long limit) {
    for (long at = start; at < limit; at = end) {
      if ((at & -CHUNK) != (first & -CHUNK) || first == end) {
        flush();
        first = at;
        end = at;
      }
      int place = (int) (at - first);
      Arrays.fill(chunk, (int) (end - first), place, (byte) 0);
      int wanted = (int) (Math.min(limit, (at & -CHUNK) + CHUNK) - at);
      int count = space.memory.readPrivate(at, chunk, place, wanted);
      if (count < wanted) {
        unreadable = true;
        Arrays.fill(chunk, place + count, place + count + Mapping.PAGE_SIZE, (byte) 0);
        count += Mapping.PAGE_SIZE;
      }
      end = at + count;
    }
  }

  private void flush() {
    byte[] bytes = end - first == CHUNK ? chunk : Arrays.copyOf(chunk, (int) (end - first));
    if (ContentCopier.isZero(bytes)) {
      return;
    } else if (bytes.length < CHUNK) {
      sink.store(TraceSink.Holding.MEMORY, source, first, bytes);
      return;
    }
    sink.storeLent(source, first, bytes, () -> spareChunks.add(bytes));
    chunk = Objects.requireNonNullElseGet(spareChunks.poll(), () -> new byte[CHUNK]);
  }
}
