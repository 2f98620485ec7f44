package dev.copal.dbt.sandbox;

import static dev.copal.base.linux.Mman.MAP_ANONYMOUS;
import static dev.copal.base.linux.Mman.MAP_FIXED;
import static dev.copal.base.linux.Mman.MAP_PRIVATE;
import static dev.copal.base.linux.Mman.MAP_SHARED;

import dev.copal.base.linux.Errno;
import dev.copal.base.syscalls.ByteRange;
import dev.copal.base.syscalls.GuestReader;
import dev.copal.base.syscalls.Syscall;
import dev.copal.dbt.RecordingFailure;
import dev.copal.dbt.guest.Injector;
import dev.copal.dbt.guest.RangeSet;
import dev.copal.dbt.guest.Task;
import dev.copal.dbt.linux.Libc;
import dev.copal.dbt.linux.Proc;
import dev.copal.instrument.Layout;
import dev.copal.trace.model.Change;
import dev.copal.trace.model.Mapping;
import dev.copal.trace.model.MappingTable;
import dev.copal.trace.model.MemoryObject;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * An address space of a trace, and the confined process that has its memory. Nothing in it is
 * executable, since only translations run.
 *
 * <p>A space that starts in the middle of a full trace is filled as it is touched: until then its
 * pages allow no access.
 */
final class SandboxSpace {
  private static final int MAP_NORESERVE = 0x4000;
  private static final int MREMAP_MAYMOVE_FIXED = 0x3;
  private static final int NO_ACCESS = 0;

  /** Finding what memory held costs much the same for a page as for this. */
  private static final int FILLED_AT_ONCE = 1 << 16;

  final Task task;

  /** The thread whose registers the process has. */
  @Nullable SandboxThread resident;

  private final SandboxMemory all;
  private final RangeSet unfilled = new RangeSet();

  /** What the unfilled pages hold. */
  private GuestReader past = (_, length) -> new byte[length];

  SandboxSpace(Task task, SandboxMemory all) {
    this.task = task;
    this.all = all;
  }

  SandboxSpace fork(Task child) {
    SandboxSpace copy = new SandboxSpace(child, all);
    copy.unfilled.addAll(unfilled);
    copy.past = past;
    return copy;
  }

  MappingTable mappings() {
    return task.space().mappings;
  }

  /** Maps pages that are to be read from {@code reader} when they are first wanted. */
  void mapUnfilled(List<Mapping> found, GuestReader reader) {
    past = reader;
    for (Mapping mapping : found) {
      refuseOurs(mapping.start(), mapping.end());
      map(mapping.shared() ? mapping : mapping.showing(MemoryObject.NONE), NO_ACCESS);
      mappings().apply(new Change.Mapped(mapping));
      all.noteAccess(mapping);
      if (!all.isUnknown(mapping)) {
        unfilled.add(mapping.start(), mapping.end());
      }
    }
  }

  /** Follows a change of mappings, and ignores any other. */
  void apply(Change change) {
    all.staleCode.before(task, change);
    switch (change) {
      case Change.Mapped(Mapping mapping) -> mapAfresh(mapping);
      case Change.Unmapped(long start, long end) ->
          mappings().within(start, end).forEach(part -> unmap(part.start(), part.end()));
      case Change.Protected(long start, long end, int protection) ->
          mappings().within(start, end).forEach(part -> protect(part.withProtection(protection)));
      case Change.Moved(long start, long end, long to) -> move(start, end, to);
      case Change.Discarded(long start, long end) ->
          mappings().within(start, end).stream()
              .filter(part -> !part.shared())
              .forEach(this::mapAfresh);
      case Change.Copied(long start, long end) ->
          privateParts(start, end).forEach(part -> rewrite(part, this::read));
      case Change.Restored(long start, long end, int source) ->
          privateParts(start, end).forEach(part -> restore(part, source));
      default -> {}
    }
    mappings().apply(change);
  }

  /** As many of the bytes as are mapped. */
  byte[] read(long address, int length) {
    fill(address, address + length);
    return isOurs(address, address + length)
        ? new byte[0]
        : task.space().memory.read(address, length);
  }

  /** Writes whatever the protection, as the kernel may have. */
  void write(long address, byte[] bytes) {
    long end = address + bytes.length;
    refuseOurs(address, end);
    fill(address, end);
    for (Mapping part : mappings().within(address, end)) {
      put(
          part,
          Arrays.copyOfRange(bytes, (int) (part.start() - address), (int) (part.end() - address)));
      if (part.allows(Mapping.EXECUTE)) {
        all.staleCode.drop(task, part.start(), part.end());
      }
    }
  }

  /** Makes a range have its contents. Returns whether it lacked any. */
  boolean fill(long start, long end) {
    if (unfilled.isEmpty() || unfilled.within(start, end).isEmpty()) {
      return false;
    }
    long last = (end + FILLED_AT_ONCE - 1) & -FILLED_AT_ONCE;
    for (ByteRange range : unfilled.within(start & -FILLED_AT_ONCE, last)) {
      unfilled.remove(range.address(), range.end());
      for (Mapping part : mappings().within(range.address(), range.end())) {
        all.lackingParts(part).forEach(lacking -> rewrite(lacking, past));
        protect(part);
      }
    }
    return true;
  }

  /** Lets code be fetched where the kernel allowed that although no call had asked for it. */
  boolean allowFetching(long pc) {
    Mapping mapping = mappings().at(pc);
    if (mapping != null) {
      int protection = accessOf(mapping) | Mapping.EXECUTE;
      call(Syscall.MPROTECT, mapping.start(), mapping.end() - mapping.start(), protection);
    }
    return mapping != null;
  }

  private List<Mapping> privateParts(long start, long end) {
    return mappings().within(start, end).stream().filter(part -> !part.shared()).toList();
  }

  private void restore(Mapping part, int source) {
    var contents = all.objects.contents();
    if (part.object() == MemoryObject.NONE) {
      contents.forEachPiece(source, part.start(), part.end(), task.space().memory::write);
      return;
    }
    rewrite(
        part,
        (address, length) -> {
          byte[] bytes = new byte[length];
          contents.read(source, address, bytes, 0, length);
          return bytes;
        });
  }

  private void rewrite(Mapping part, GuestReader source) {
    for (long at = part.start(); at < part.end(); at += FILLED_AT_ONCE) {
      Mapping piece = part.clip(at, at + FILLED_AT_ONCE);
      put(piece, source.read(at, (int) (piece.end() - at)));
    }
  }

  private void put(Mapping part, byte[] bytes) {
    if (part.shared() && !all.isUnknown(part)) {
      all.objects.write(part, bytes);
    } else {
      task.space().memory.write(part.start(), bytes);
    }
  }

  private void mapAfresh(Mapping mapping) {
    refuseOurs(mapping.start(), mapping.end());
    all.beforeMapping(mapping);
    unfilled.remove(mapping.start(), mapping.end());
    map(mapping, accessOf(mapping));
    all.noteAccess(mapping);
  }

  private void map(Mapping mapping, int protection) {
    boolean blank = mapping.object() == MemoryObject.NONE || all.isUnknown(mapping);
    int kind = blank ? MAP_PRIVATE | MAP_ANONYMOUS : mapping.shared() ? MAP_SHARED : MAP_PRIVATE;
    call(
        Syscall.MMAP,
        mapping.start(),
        mapping.end() - mapping.start(),
        protection,
        kind | MAP_FIXED | MAP_NORESERVE,
        blank ? -1 : all.objects.number,
        blank ? 0 : all.objects.offsetOf(mapping));
  }

  private void unmap(long start, long end) {
    unfilled.remove(start, end);
    call(Syscall.MUNMAP, start, end - start);
  }

  private void protect(Mapping part) {
    for (ByteRange filled : unfilled.missing(part.start(), part.end())) {
      call(Syscall.MPROTECT, filled.address(), filled.length(), accessOf(part));
    }
    all.noteAccess(part);
  }

  private void move(long start, long end, long to) {
    refuseOurs(start, end);
    refuseOurs(to, to + end - start);
    fill(start, end);
    unmap(to, to + end - start);
    // Before Linux 6.17 a call moves only one of the kernel's areas, and a mapping may be several.
    for (Proc.Region area : Proc.maps(task.tid)) {
      long from = Math.max(start, area.start());
      long length = Math.min(end, area.end()) - from;
      if (length > 0) {
        call(Syscall.MREMAP, from, length, length, MREMAP_MAYMOVE_FIXED, from - start + to);
      }
    }
  }

  /** Memory whose contents are not known is never accessible, so that nothing reads zeros there. */
  private int accessOf(Mapping mapping) {
    return all.isUnknown(mapping) || mapping.protection() == NO_ACCESS
        ? NO_ACCESS
        : Mapping.READ | (mapping.protection() & Mapping.WRITE);
  }

  private void call(int number, long... arguments) {
    try (Injector injector = all.processes.injector(task)) {
      long result = injector.call(number, arguments);
      if (Errno.isError(result)) {
        throw new RecordingFailure(
            "cannot give the program its memory at 0x%x: %s"
                .formatted(arguments[0], Libc.describe(result)));
      }
    }
  }

  private static boolean isOurs(long start, long end) {
    return start > end || Layout.overlaps(start, end);
  }

  private static void refuseOurs(long start, long end) {
    if (isOurs(start, end)) {
      throw new RecordingFailure(
          "the trace has memory at 0x%x, where no recorded program can".formatted(start));
    }
  }
}
