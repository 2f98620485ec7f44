package dev.copal.dbt.memory;

import static dev.copal.base.linux.Mman.MAP_ANONYMOUS;
import static dev.copal.base.linux.Mman.MAP_FIXED;
import static dev.copal.base.linux.Mman.MAP_SHARED;
import static dev.copal.base.linux.Mman.MAP_TYPE;
import static dev.copal.base.linux.Mman.MREMAP_FIXED;
import static dev.copal.trace.model.Mapping.pages;

import dev.copal.base.ByteString;
import dev.copal.base.linux.Errno;
import dev.copal.base.syscalls.ByteRange;
import dev.copal.base.syscalls.Syscall;
import dev.copal.dbt.guest.AddressSpace;
import dev.copal.dbt.guest.GuestSyscall;
import dev.copal.dbt.guest.PageNotes;
import dev.copal.dbt.guest.RangeSet;
import dev.copal.dbt.guest.Task;
import dev.copal.dbt.linux.Descriptor;
import dev.copal.dbt.linux.FileStatus;
import dev.copal.dbt.linux.FileSystemKind;
import dev.copal.dbt.linux.MemoryAreas.Area;
import dev.copal.dbt.linux.Proc;
import dev.copal.trace.model.Change;
import dev.copal.trace.model.Mapping;
import dev.copal.trace.model.MemoryObject;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Says how one call has changed the mappings. Mostly its arguments tell. Where the kernel has a say
 * of its own, as in rounding to huge pages or in failing half-way, we read its list.
 */
final class MappingCalls {
  private static final int PROTECTIONS = Mapping.READ | Mapping.WRITE | Mapping.EXECUTE;
  private static final int PROT_GROWSDOWN = 0x100_0000;
  private static final int MAP_DROPPABLE = 0x8;
  private static final int MAP_GROWSDOWN = 0x100;
  private static final int MAP_HUGETLB = 0x4_0000;
  private static final int MREMAP_DONTUNMAP = 4;
  private static final int READ_IMPLIES_EXEC = 0x40_0000;
  private static final int QUERY_PERSONALITY = -1;
  private static final int PR_SET_MM = 35;
  private static final int PR_SET_MM_BRK = 7;
  private static final int PR_SET_MM_MAP = 14;
  private static final int MM_MAP_BRK_AT = 40;

  private final ObjectStore objects;
  private final Task task;
  private final AddressSpace space;
  private final GuestSyscall call;
  private final List<Change> changes;
  private @Nullable List<Area> areas;

  MappingCalls(ObjectStore objects, Task task, GuestSyscall call, List<Change> changes) {
    this.objects = objects;
    this.task = task;
    this.space = task.space();
    this.call = call;
    this.changes = changes;
  }

  /** Does nothing for a call that does not concern mappings. */
  void returned(long result) {
    if (Errno.isError(result)) {
      failed();
    } else {
      succeeded(result);
    }
    if (areas != null || changes.stream().anyMatch(this::touchesUnusual)) {
      space.notes.learn(areas());
    }
  }

  private void succeeded(long result) {
    long start = call.arguments[0];
    long end = start + pages(call.arguments[1]);
    switch (call.number) {
      case Syscall.MMAP -> mapped(result);
      case Syscall.MUNMAP -> changes.add(new Change.Unmapped(start, end));
      case Syscall.MPROTECT, Syscall.PKEY_MPROTECT -> {
        boolean growsDown = (call.arguments[2] & PROT_GROWSDOWN) != 0;
        changes.add(
            new Change.Protected(
                growsDown ? Stacks.bottomOf(space, start) : start,
                end,
                granted(start, call.intArgument(2))));
      }
      case Syscall.MREMAP -> remapped(result);
      case Syscall.REMAP_FILE_PAGES -> rearranged();
      case Syscall.BRK -> movedHeapEnd(result);
      case Syscall.SHMAT -> adopt(result);
      case Syscall.SHMDT -> detached(start);
      // The id of an asynchronous I/O context is the address of its ring.
      case Syscall.IO_SETUP -> adopt(space.memory.readLong(call.arguments[1]));
      case Syscall.IO_DESTROY -> {
        Mapping ring = space.mappings.at(start);
        unmapWhatIsGone(start, ring == null ? start : ring.end());
      }
      case Syscall.PERSONALITY ->
          space.notes.readImpliesExecute |=
              (int) start != QUERY_PERSONALITY && (start & READ_IMPLIES_EXEC) != 0;
      case Syscall.PRCTL -> redefinedHeap();
      default -> {}
    }
  }

  /** Follows a call that failed half-way. These calls do not undo what they had done by then. */
  private void failed() {
    long start = call.arguments[0];
    long end = start + pages(call.arguments[1]);
    switch (call.number) {
      case Syscall.MPROTECT, Syscall.PKEY_MPROTECT -> partlyProtected(start, end);
      case Syscall.MMAP -> {
        if ((call.arguments[3] & MAP_FIXED) != 0) {
          // With huge pages, more than the length that was asked for may be gone.
          unmapWhatIsGone(start, Long.MAX_VALUE);
        }
      }
      case Syscall.MREMAP -> {
        if ((call.arguments[3] & MREMAP_FIXED) != 0) {
          partlyMoved(start, end, call.arguments[4]);
        }
      }
      default -> {}
    }
  }

  private void mapped(long start) {
    long flags = call.arguments[3];
    boolean shared = (flags & MAP_SHARED) != 0;
    ByteString path = Proc.path(task.tid, "fd/" + call.intArgument(4));
    boolean ofFile = (flags & MAP_ANONYMOUS) == 0;
    FileStatus status = ofFile ? FileStatus.of(path) : null;
    long end = start + pages(call.arguments[1]);
    if ((flags & MAP_HUGETLB) != 0
        || (flags & MAP_TYPE) == MAP_DROPPABLE
        || (ofFile && (status == null || FileSystemKind.of(path) == FileSystemKind.HUGE_PAGES))) {
      space.notes.learn(areas());
      end = start + roundUp(call.arguments[1], space.notes.pageSizeAt(start));
    }
    int protection = granted(start, call.intArgument(2));
    Mapping mapping = new Mapping(start, end, protection, shared, MemoryObject.NONE, 0, "");
    Area area = ofFile && status == null ? areaAt(start) : null;
    if (area != null) {
      // A process that is not dumpable hides its descriptors.
      mapping = new AreaObjects(objects, task).mappingOf(area, changes).clip(start, end);
      objects.extend(space, mapping, changes);
    } else if (ofFile && (status == null || !status.isZeroDevice())) {
      String name = Descriptor.readLink(path).decode();
      Mapping place =
          new Mapping(start, end, protection, shared, MemoryObject.NONE, call.arguments[5], name);
      mapping = place.showing(objects.file(task, path, place, changes));
    } else if (shared) {
      mapping = mapping.showing(objects.fresh("", MemoryObject.Kind.PRIVATE_TO_TRACE, changes));
    }
    // A driver can keep its mappings from children, as perf does.
    space.notes.differsInChild |= objects.isUnknown(mapping.object());
    space.notes.growing.remove(start, end);
    changes.add(new Change.Mapped(mapping));
    if ((flags & MAP_GROWSDOWN) != 0) {
      Stacks.extendOther(task, mapping, changes);
    }
  }

  private void remapped(long to) {
    long from = call.arguments[0];
    long pageSize = space.notes.pageSizeAt(from);
    if (space.notes.isUnusual(from, from + 1)) {
      space.notes.learn(areas());
    }
    long oldLength = roundUp(call.arguments[1], pageSize);
    long newLength = roundUp(call.arguments[2], pageSize);
    long kept = Math.min(oldLength, newLength);
    if (newLength < oldLength) {
      changes.add(new Change.Unmapped(from + newLength, from + oldLength));
    }
    if (to != from) {
      // Opposite a hole in the source, the destination keeps what it had.
      RangeSet source = new RangeSet();
      List<Mapping> parts = space.mappings.within(from, from + kept);
      parts.forEach(part -> source.add(part.start(), part.end()));
      for (ByteRange run : source.all()) {
        changes.add(new Change.Moved(run.address(), run.end(), run.address() - from + to));
      }
      if ((call.arguments[3] & MREMAP_DONTUNMAP) != 0) {
        for (Mapping part : parts) {
          objects.extendUsed(space, part, changes);
          changes.add(new Change.Mapped(part));
        }
      }
    }
    Mapping last = space.mappings.at(from + Math.max(0, kept - 1));
    if (newLength > kept && last != null) {
      addPart(last, to + kept, to + newLength, last.offsetOf(from + kept));
    }
  }

  /** Of several mappings that were to move, those that are gone from the source have arrived. */
  private void partlyMoved(long start, long end, long to) {
    RangeSet arrived = new RangeSet();
    RangeSet present = present();
    for (Mapping part : space.mappings.within(start, end)) {
      for (ByteRange gone : present.missing(part.start(), part.end())) {
        long target = gone.address() - start + to;
        if (call.arguments[1] == call.arguments[2]
            && present.missing(target, target + gone.length()).isEmpty()) {
          changes.add(new Change.Moved(gone.address(), gone.end(), target));
          arrived.add(target, target + gone.length());
        } else {
          changes.add(new Change.Unmapped(gone.address(), gone.end()));
        }
      }
    }
    arrived
        .missing(to, to + pages(call.arguments[2]))
        .forEach(rest -> unmapWhatIsGone(rest.address(), rest.end()));
    // With this flag the source stays mapped, and does not tell.
    call.writesKnown &=
        (call.arguments[3] & MREMAP_DONTUNMAP) == 0 || space.mappings.within(start, end).size() < 2;
  }

  /** remap_file_pages maps another part of the same object. It rounds its range down. */
  private void rearranged() {
    long start = call.arguments[0] & -Mapping.PAGE_SIZE;
    Mapping was = space.mappings.at(start);
    if (was != null) {
      long end = start + (call.arguments[1] & -Mapping.PAGE_SIZE);
      addPart(was, start, end, call.arguments[3] * Mapping.PAGE_SIZE);
    }
  }

  private void addPart(Mapping like, long start, long end, long offset) {
    Mapping part =
        new Mapping(
            start, end, like.protection(), like.shared(), like.object(), offset, like.name());
    objects.extend(space, part, changes);
    changes.add(new Change.Mapped(part));
  }

  private void movedHeapEnd(long heapEnd) {
    long before = pages(space.heapEnd);
    long now = pages(heapEnd);
    if (now > before) {
      int protection = granted(before, Mapping.READ | Mapping.WRITE);
      changes.add(
          new Change.Mapped(
              new Mapping(before, now, protection, false, MemoryObject.NONE, 0, "[heap]")));
    } else if (now < before) {
      changes.add(new Change.Unmapped(now, before));
    }
    space.heapEnd = heapEnd;
  }

  /**
   * Follows {@code PR_SET_MM}. It maps nothing, but can move the break, from which the next {@code
   * brk} maps or unmaps.
   */
  private void redefinedHeap() {
    if (call.intArgument(0) == PR_SET_MM && call.intArgument(1) == PR_SET_MM_BRK) {
      space.heapEnd = call.arguments[2];
    } else if (call.intArgument(0) == PR_SET_MM && call.intArgument(1) == PR_SET_MM_MAP) {
      space.heapEnd = space.memory.readLong(call.arguments[2] + MM_MAP_BRK_AT);
    }
  }

  /** Takes in the mapping that the kernel has made at an address. */
  private void adopt(long start) {
    Area area = areaAt(start);
    if (area != null) {
      Mapping mapping = new AreaObjects(objects, task).mappingOf(area, changes);
      objects.extend(space, mapping, changes);
      changes.add(new Change.Mapped(mapping));
    }
  }

  /**
   * Follows {@code shmdt}. The kernel takes the first shared memory object that has a piece where
   * {@code shmat} would have put it from this address, and unmaps all such pieces of it.
   */
  private void detached(long start) {
    List<Mapping> parts =
        space.mappings.within(start, Long.MAX_VALUE).stream()
            .filter(
                part -> AreaObjects.isSystemV(part.name()) && part.offset() == part.start() - start)
            .toList();
    for (Mapping part : parts) {
      if (part.object() == parts.getFirst().object()) {
        changes.add(new Change.Unmapped(part.start(), part.end()));
      }
    }
  }

  private void partlyProtected(long start, long end) {
    for (Mapping part :
        start == pages(start) ? space.mappings.within(start, end) : List.<Mapping>of()) {
      for (Area area : areas()) {
        long from = Math.max(part.start(), area.start());
        long to = Math.min(part.end(), area.end());
        if (from < to && area.region().protection() != part.protection()) {
          changes.add(new Change.Protected(from, to, area.region().protection()));
        }
      }
    }
  }

  private void unmapWhatIsGone(long start, long end) {
    RangeSet present = present();
    for (Mapping part : space.mappings.within(start, end)) {
      for (ByteRange gone : present.missing(part.start(), part.end())) {
        changes.add(new Change.Unmapped(gone.address(), gone.end()));
      }
    }
  }

  /** What the kernel has mapped, and the room for stacks. Everything, if it does not say. */
  private RangeSet present() {
    RangeSet present = new RangeSet();
    present.addAll(space.notes.growing);
    areas().forEach(area -> present.add(area.start(), area.end()));
    if (areas().isEmpty()) {
      present.add(0, Long.MAX_VALUE);
    }
    return present;
  }

  private int granted(long address, int asked) {
    Area area = space.notes.readImpliesExecute ? areaAt(address) : null;
    return (asked & PROTECTIONS)
        | (area == null ? 0 : area.region().protection() & Mapping.EXECUTE);
  }

  private @Nullable Area areaAt(long address) {
    return areas().stream().filter(area -> area.region().contains(address)).findAny().orElse(null);
  }

  private List<Area> areas() {
    if (areas == null) {
      areas = space.memory.areas();
      call.writesKnown &= !areas.isEmpty();
    }
    return areas;
  }

  private boolean touchesUnusual(Change change) {
    PageNotes notes = space.notes;
    return switch (change) {
      case Change.Mapped(Mapping mapping) -> notes.isUnusual(mapping.start(), mapping.end());
      case Change.Unmapped(long start, long end) -> notes.isUnusual(start, end);
      case Change.Moved(long start, long end, long to) ->
          notes.isUnusual(start, end) || notes.isUnusual(to, to + end - start);
      default -> false;
    };
  }

  private static long roundUp(long length, long pageSize) {
    return (length + pageSize - 1) & -pageSize;
  }
}
