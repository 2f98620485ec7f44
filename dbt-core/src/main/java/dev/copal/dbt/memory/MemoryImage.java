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

/** Stores the private pages of an address space that have been written, as they are now. */
public final class MemoryImage {
  private static final int CHUNK = Contents.LARGEST_CHUNK;

  private final TraceSink sink;
  private final AddressSpace space;
  private final int source;

  /** The aligned chunk that is being filled, and the part of it that has been. */
  private final byte[] chunk = new byte[CHUNK];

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
      }
      end = Math.min(limit, (at & -CHUNK) + CHUNK);
      byte[] bytes = space.memory.read(at, (int) (end - at));
      if (at + bytes.length < end) {
        unreadable = true;
        end = at + bytes.length + Mapping.PAGE_SIZE;
      }
      System.arraycopy(bytes, 0, chunk, (int) at & (CHUNK - 1), bytes.length);
    }
  }

  private void flush() {
    int from = (int) first & (CHUNK - 1);
    int to = from + (int) (end - first);
    byte[] bytes = Arrays.copyOfRange(chunk, from, to);
    if (!ContentCopier.isZero(bytes)) {
      sink.store(TraceSink.Holding.MEMORY, source, first, bytes);
      Arrays.fill(chunk, from, to, (byte) 0);
    }
    first = end;
  }
}
