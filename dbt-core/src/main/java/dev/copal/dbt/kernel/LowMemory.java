package dev.copal.dbt.kernel;

import dev.copal.base.syscalls.ByteRange;
import dev.copal.base.syscalls.PendingCall;
import dev.copal.base.syscalls.WrittenRanges;
import dev.copal.dbt.guest.Task;
import dev.copal.trace.model.Mapping;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * Finds what a 32-bit system call wrote. Its pointers reach only the first 4 GB, of which a 64-bit
 * program has little or nothing, so that memory is compared before and after.
 */
final class LowMemory {
  static final PendingCall UNKNOWN = (_, _) -> new WrittenRanges(List.of(), false);

  private static final long END = 1L << Integer.SIZE;
  private static final long MOST_BYTES = 64 << 20;

  private LowMemory() {}

  /** The writes stay unknown if another thread could change that memory meanwhile. */
  static PendingCall before(Task task) {
    List<Mapping> writable =
        task.space().mappings.within(0, END).stream()
            .filter(each -> each.allows(Mapping.WRITE))
            .toList();
    long bytes = writable.stream().mapToLong(each -> each.end() - each.start()).sum();
    if (bytes > MOST_BYTES
        || (bytes > 0 && task.space().isShared())
        || writable.stream().anyMatch(Mapping::shared)) {
      return UNKNOWN;
    }
    Map<Long, byte[]> copies = new TreeMap<>();
    for (Mapping each : writable) {
      copies.put(
          each.start(), task.space().memory.read(each.start(), (int) (each.end() - each.start())));
    }
    return (_, memory) -> {
      List<ByteRange> changed = new ArrayList<>();
      copies.forEach(
          (start, copy) -> addDifferences(start, copy, memory.read(start, copy.length), changed));
      return new WrittenRanges(changed, true);
    };
  }

  private static void addDifferences(
      long start, byte[] before, byte[] after, List<ByteRange> changed) {
    int length = Math.min(before.length, after.length);
    for (int at = 0; at < length; at++) {
      int from = at;
      while (at < length && before[at] != after[at]) {
        at++;
      }
      if (at > from) {
        changed.add(new ByteRange(start + from, at - from));
      }
    }
  }
}
