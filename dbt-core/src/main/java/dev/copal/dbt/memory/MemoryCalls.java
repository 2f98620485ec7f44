package dev.copal.dbt.memory;

import dev.copal.dbt.RecordingFailure;
import dev.copal.dbt.guest.AddressSpace;
import dev.copal.dbt.guest.Call;
import dev.copal.dbt.guest.CodeCache;
import dev.copal.dbt.guest.Injector;
import dev.copal.dbt.guest.Task;
import dev.copal.dbt.linux.Descriptor;
import dev.copal.dbt.linux.Errno;
import dev.copal.dbt.linux.FileStatus;
import dev.copal.dbt.linux.Limits;
import dev.copal.dbt.linux.Proc;
import dev.copal.dbt.linux.Registers;
import dev.copal.dbt.linux.SharedMemory;
import dev.copal.dbt.machinery.Machinery;
import dev.copal.dbt.syscalls.Syscall;
import dev.copal.instrument.Layout;
import dev.copal.trace.Change;
import dev.copal.trace.Mapping;
import dev.copal.trace.MemoryObject;
import dev.copal.trace.Register;
import java.util.List;

/** Follows the calls that change an address space, and drops translations that they outdate. */
public final class MemoryCalls {
  private static final int PROTECTIONS = Mapping.READ | Mapping.WRITE | Mapping.EXECUTE;
  private static final int PROT_GROWSDOWN = 0x100_0000;
  private static final int MAP_SHARED = 0x1;
  private static final int MAP_FIXED = 0x10;
  private static final int MAP_ANONYMOUS = 0x20;
  private static final int MREMAP_DONTUNMAP = 4;
  private static final int MADV_DONTNEED = 4;
  private static final int MADV_FREE = 8;
  private static final int MADV_REMOVE = 9;
  private static final int MADV_DONTFORK = 10;
  private static final int MADV_DOFORK = 11;
  private static final int MADV_WIPEONFORK = 18;
  private static final int MADV_KEEPONFORK = 19;
  private static final int MADV_DONTNEED_LOCKED = 24;
  private static final int MADV_GUARD_INSTALL = 102;

  private static final long END_OF_USER_MEMORY = (1L << 47) - Mapping.PAGE_SIZE;

  /** How far an unlimited stack is taken to reach. */
  private static final long LARGEST_STACK = 1L << 36;

  private final Machinery machinery;
  private final ObjectStore objects;
  private final IndirectWrites indirectWrites;

  public MemoryCalls(Machinery machinery, ObjectStore objects) {
    this.machinery = machinery;
    this.objects = objects;
    this.indirectWrites = new IndirectWrites(machinery, objects);
  }

  public static boolean changesMappings(Call call) {
    return switch (call.number) {
      case Syscall.MMAP,
          Syscall.MUNMAP,
          Syscall.MPROTECT,
          Syscall.PKEY_MPROTECT,
          Syscall.MREMAP,
          Syscall.MADVISE,
          Syscall.BRK,
          Syscall.SHMAT,
          Syscall.SHMDT,
          Syscall.ARCH_PRCTL ->
          true;
      default -> false;
    };
  }

  /** At a call's entry. */
  public void prepare(Task task, Call call, Registers real) {
    long start = call.arguments[0];
    long end = start + pages(call.arguments[1]);
    boolean replaces =
        call.number == Syscall.MUNMAP
            || call.number == Syscall.MPROTECT
            || (call.number == Syscall.MMAP && (call.arguments[3] & MAP_FIXED) != 0);
    if (replaces
        && start < Layout.END
        && end > Layout.DATA
        && start >= 0
        && end <= END_OF_USER_MEMORY) {
      throw new RecordingFailure(
          "the program wants the addresses from 0x%x, which hold the recorder's memory"
              .formatted(Layout.DATA));
    }
    // The kernel would zero these pages at some later time of its own. Now is such a time.
    if (call.number == Syscall.MADVISE
        && call.intArgument(2) == MADV_FREE
        && task.space().mappings.within(start, end).stream()
            .allMatch(m -> m.object() == MemoryObject.NONE)) {
      real.set(Register.RDX, MADV_DONTNEED);
    }
  }

  /** Adds what a call did to mappings and to mapped files. */
  public void returned(Task task, Call call, long result, List<Change> changes) {
    long start = call.arguments[0];
    long end = start + pages(call.arguments[1]);
    boolean protects = call.number == Syscall.MPROTECT || call.number == Syscall.PKEY_MPROTECT;
    if (call.number == Syscall.MADVISE && (result == 0 || result == Errno.ENOMEM)) {
      advised(task, start, end, call.intArgument(2), changes);
    } else if (call.number == Syscall.MADVISE && result == Errno.EINVAL) {
      discardedPartly(task, start, end, call.intArgument(2), changes);
    } else if (protects && (result == Errno.ENOMEM || result == Errno.EACCES)) {
      partlyProtected(task, start, end, changes);
    } else if (protects && result == 0) {
      long first =
          (call.arguments[2] & PROT_GROWSDOWN) != 0
              ? Math.min(start, task.space().stackBottom)
              : start;
      changes.add(new Change.Protected(first, end, call.intArgument(2) & PROTECTIONS));
    } else if (!Errno.isError(result)) {
      succeeded(task, call, result, changes);
    }
    follow(task, changes);
  }

  /** Applies changes to the address space of a stopped thread. */
  public void follow(Task task, List<Change> changes) {
    AddressSpace space = task.space();
    for (Change change : changes) {
      switch (change) {
        case Change.Mapped(Mapping m) ->
            replaced(task, m.start(), m.end(), m.allows(Mapping.EXECUTE));
        case Change.Unmapped(long start, long end) -> replaced(task, start, end, false);
        case Change.Moved(long start, long end, long to) -> {
          boolean code = hasCode(space, start, end);
          replaced(task, to, to + end - start, code);
          space.notInherited.copy(start, end, to);
          space.wipedInChild.copy(start, end, to);
          replaced(task, start, end, false);
        }
        case Change.Discarded(long start, long end) -> outdate(task, start, end, false);
        case Change.Protected(long start, long end, int protection) ->
            outdate(task, start, end, (protection & Mapping.EXECUTE) != 0);
        default -> {}
      }
      space.mappings.apply(change);
      if (change instanceof Change.Mapped(Mapping mapping)) {
        machinery.changeableCode().note(mapping);
      } else if (change instanceof Change.Protected range) {
        space.mappings.within(range.start(), range.end()).forEach(machinery.changeableCode()::note);
      }
    }
  }

  /** The stack grows unannounced, so the trace has it mapped as far as its limit lets it grow. */
  static void extendStack(Task task, List<Change> changes) {
    AddressSpace space = task.space();
    long limit = Limits.soft(task.process.pid, Limits.STACK);
    long bottom =
        space.stackTop - pages(limit < 0 ? LARGEST_STACK : Math.min(limit, LARGEST_STACK));
    List<Mapping> inTheWay = space.mappings.within(bottom, space.stackBottom);
    bottom = inTheWay.isEmpty() ? bottom : inTheWay.getLast().end();
    Mapping stack = space.mappings.at(space.stackBottom);
    if (bottom < space.stackBottom && stack != null) {
      changes.add(
          new Change.Mapped(
              anonymous(bottom, space.stackBottom, stack.protection(), stack.name())));
      space.stackBottom = bottom;
    }
  }

  private void succeeded(Task task, Call call, long result, List<Change> changes) {
    long start = call.arguments[0];
    switch (call.number) {
      case Syscall.MMAP -> mapped(task, call, result, changes);
      case Syscall.MUNMAP ->
          changes.add(new Change.Unmapped(start, start + pages(call.arguments[1])));
      case Syscall.MREMAP -> remapped(task, call, result, changes);
      case Syscall.BRK -> movedHeapEnd(task.space(), result, changes);
      case Syscall.SHMAT -> attached(task, call.intArgument(0), result, changes);
      case Syscall.SHMDT -> detached(task.space(), start, changes);
      case Syscall.SETRLIMIT, Syscall.PRLIMIT64 -> extendStack(task, changes);
      case Syscall.REMAP_FILE_PAGES, Syscall.PROCESS_MADVISE, Syscall.MAP_SHADOW_STACK ->
          call.writesKnown = false;
      default -> indirectWrites.returned(task, call, result, changes);
    }
  }

  private void mapped(Task task, Call call, long start, List<Change> changes) {
    long length = pages(call.arguments[1]);
    int protection = call.intArgument(2) & PROTECTIONS;
    boolean shared = (call.arguments[3] & MAP_SHARED) != 0;
    String path = Proc.path(task.tid, "fd/" + call.intArgument(4));
    boolean ofFile = (call.arguments[3] & MAP_ANONYMOUS) == 0;
    FileStatus status = ofFile ? FileStatus.of(path) : null;
    String name = "";
    long offset = 0;
    int object = MemoryObject.NONE;
    if (ofFile && (status == null || !status.isZeroDevice())) {
      name = Descriptor.readable(Descriptor.readLink(path));
      offset = call.arguments[5];
      object = objects.file(task, path, name, start, offset, length, changes);
    } else if (shared) {
      object = objects.fresh(name, MemoryObject.Kind.PRIVATE_TO_TRACE, changes);
    }
    changes.add(
        new Change.Mapped(
            new Mapping(start, start + length, protection, shared, object, offset, name)));
  }

  private void remapped(Task task, Call call, long to, List<Change> changes) {
    long from = call.arguments[0];
    long oldLength = pages(call.arguments[1]);
    long newLength = pages(call.arguments[2]);
    long kept = Math.min(oldLength, newLength);
    Mapping last = task.space().mappings.at(from + Math.max(0, kept - 1));
    if (newLength < oldLength) {
      changes.add(new Change.Unmapped(from + newLength, from + oldLength));
    }
    if (to != from && kept > 0) {
      changes.add(new Change.Moved(from, from + kept, to));
      if ((call.arguments[3] & MREMAP_DONTUNMAP) != 0) {
        task.space()
            .mappings
            .within(from, from + kept)
            .forEach(m -> changes.add(new Change.Mapped(m)));
      }
    }
    if (newLength > kept && last != null) {
      long offset = last.offsetOf(from + kept);
      objects.extend(task, last.object(), to + kept, offset, newLength - kept);
      changes.add(
          new Change.Mapped(
              new Mapping(
                  to + kept,
                  to + newLength,
                  last.protection(),
                  last.shared(),
                  last.object(),
                  offset,
                  last.name())));
    }
  }

  private static void movedHeapEnd(AddressSpace space, long heapEnd, List<Change> changes) {
    long before = pages(space.heapEnd);
    long now = pages(heapEnd);
    if (now > before) {
      changes.add(
          new Change.Mapped(anonymous(before, now, Mapping.READ | Mapping.WRITE, "[heap]")));
    } else if (now < before) {
      changes.add(new Change.Unmapped(now, before));
    }
    space.heapEnd = heapEnd;
  }

  private void attached(Task task, int segmentId, long start, List<Change> changes) {
    for (Proc.Region region : Proc.maps(task.tid)) {
      if (region.start() == start) {
        int object = objects.systemV(segmentId, region.name(), changes);
        objects.extend(task, object, start, 0, region.end() - start);
        changes.add(
            new Change.Mapped(
                new Mapping(
                    start, region.end(), region.protection(), true, object, 0, region.name())));
      }
    }
  }

  private static void detached(AddressSpace space, long start, List<Change> changes) {
    for (Mapping part : space.mappings.within(start, Long.MAX_VALUE)) {
      if (part.name().startsWith("/SYSV") && part.offset() == part.start() - start) {
        changes.add(new Change.Unmapped(part.start(), part.end()));
      }
    }
  }

  private static void advised(Task task, long start, long end, int advice, List<Change> changes) {
    AddressSpace space = task.space();
    switch (advice) {
      case MADV_DONTNEED, MADV_DONTNEED_LOCKED, MADV_FREE, MADV_GUARD_INSTALL ->
          changes.add(new Change.Discarded(start, end));
      case MADV_REMOVE -> {
        for (Mapping part : space.mappings.within(start, end)) {
          changes.add(
              new Change.ObjectWrite(
                  part.object(), part.offset(), part.offsetOf(part.end()), MemoryObject.NONE));
        }
      }
      case MADV_DONTFORK -> space.notInherited.add(start, end);
      case MADV_DOFORK -> space.notInherited.remove(start, end);
      case MADV_WIPEONFORK -> space.wipedInChild.add(start, end);
      case MADV_KEEPONFORK -> space.wipedInChild.remove(start, end);
      default -> {}
    }
  }

  /** Discarding fails at the first locked mapping, by when those before it are done. */
  private static void discardedPartly(
      Task task, long start, long end, int advice, List<Change> changes) {
    if ((advice == MADV_DONTNEED || advice == MADV_FREE) && start == pages(start)) {
      Proc.lockedRegions(task.tid).stream()
          .filter(region -> region.end() > start && region.start() < end)
          .limit(1)
          .filter(region -> region.start() > start)
          .forEach(region -> changes.add(new Change.Discarded(start, region.start())));
    }
  }

  /** A failed mprotect may have got part of the way. */
  private static void partlyProtected(Task task, long start, long end, List<Change> changes) {
    for (Proc.Region region : Proc.maps(task.tid)) {
      if (region.start() >= 0 && region.start() < end && region.end() > start) {
        changes.add(
            new Change.Protected(
                Math.max(start, region.start()), Math.min(end, region.end()), region.protection()));
      }
    }
  }

  private void replaced(Task task, long start, long end, boolean withCode) {
    outdate(task, start, end, withCode);
    task.space().notInherited.remove(start, end);
    task.space().wipedInChild.remove(start, end);
  }

  /** A cache that is shared since a fork stops being right for both, so this side starts afresh. */
  private void outdate(Task task, long start, long end, boolean withCode) {
    AddressSpace space = task.space();
    if (!space.cache.isShared()) {
      space.cache.invalidate(start, end);
    } else if (withCode || hasCode(space, start, end)) {
      CodeCache own = new CodeCache(machinery.tuning().cacheBytes());
      try (Injector injector = machinery.injector(task)) {
        int flags = SharedMemory.READ_ONLY | SharedMemory.EXECUTABLE | SharedMemory.REPLACE;
        injector.attach(own.shared, Layout.CODE, flags);
      }
      space.cache.release();
      space.cache = own;
    }
  }

  private static boolean hasCode(AddressSpace space, long start, long end) {
    return space.mappings.within(start, end).stream().anyMatch(m -> m.allows(Mapping.EXECUTE));
  }

  private static Mapping anonymous(long start, long end, int protection, String name) {
    return new Mapping(start, end, protection, false, MemoryObject.NONE, 0, name);
  }

  /** Rounds up to whole pages. */
  public static long pages(long bytes) {
    return (bytes + Mapping.PAGE_SIZE - 1) & -Mapping.PAGE_SIZE;
  }
}
