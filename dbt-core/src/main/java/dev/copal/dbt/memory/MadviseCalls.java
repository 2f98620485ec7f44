package dev.copal.dbt.memory;

import static dev.copal.base.linux.Mman.MADV_DONTNEED;

import dev.copal.base.linux.Errno;
import dev.copal.base.syscalls.ByteRange;
import dev.copal.base.syscalls.Syscall;
import dev.copal.dbt.guest.AddressSpace;
import dev.copal.dbt.guest.GuestMemory;
import dev.copal.dbt.guest.GuestSyscall;
import dev.copal.dbt.guest.Task;
import dev.copal.dbt.linux.MemoryAreas.Area;
import dev.copal.dbt.linux.MemoryAreas.Flag;
import dev.copal.dbt.linux.Registers;
import dev.copal.trace.model.Change;
import dev.copal.trace.model.Mapping;
import dev.copal.trace.model.MemoryObject;
import dev.copal.trace.model.Register;
import java.util.List;

/** Follows {@code madvise} and {@code process_madvise}, where they change contents. */
final class MadviseCalls {
  private static final int MADV_FREE = 8;
  private static final int MADV_REMOVE = 9;
  private static final int MADV_DONTFORK = 10;
  private static final int MADV_WIPEONFORK = 18;
  private static final int MADV_DONTNEED_LOCKED = 24;
  private static final int MADV_GUARD_INSTALL = 102;
  private static final int MADV_GUARD_REMOVE = 103;
  private static final int IOVEC_BYTES = 16;
  private static final int UIO_MAXIOV = 1024;

  private final ObjectStore objects;
  private final MappedFiles files;

  MadviseCalls(ObjectStore objects, MappedFiles files) {
    this.objects = objects;
    this.files = files;
  }

  /**
   * Turns MADV_FREE into MADV_DONTNEED. The kernel may zero freed pages at any later time, which we
   * would not see, so we have it do so at once.
   */
  static void prepare(Task task, GuestSyscall call, Registers real) {
    if (freesAtOnce(task, call)) {
      real.set(Register.RDX, MADV_DONTNEED);
    }
  }

  void returned(Task task, GuestSyscall call, long result, List<Change> changes) {
    if (call.number == Syscall.MADVISE) {
      int advice = freesAtOnce(task, call) ? MADV_DONTNEED : call.intArgument(2);
      // ENOMEM means that the range has holes, and that all the rest was done.
      boolean whole = result == 0 || result == Errno.ENOMEM;
      advised(
          task, call, new ByteRange(call.arguments[0], call.arguments[1]), advice, whole, changes);
      return;
    }
    // The kernel takes advice that changes contents only for the caller's own memory.
    GuestMemory memory = task.space().memory;
    long left = result;
    for (long i = 0; i < Math.min(call.arguments[2], UIO_MAXIOV); i++) {
      long vector = call.arguments[1] + i * IOVEC_BYTES;
      ByteRange range =
          new ByteRange(memory.readLong(vector), memory.readLong(vector + Long.BYTES));
      boolean whole = range.length() >= 0 && left >= range.length();
      advised(task, call, range, call.intArgument(3), whole, changes);
      if (!whole) {
        return;
      }
      left -= range.length();
    }
  }

  /** Only where MADV_DONTNEED has the same result, and no filter of the guest's would see it. */
  private static boolean freesAtOnce(Task task, GuestSyscall call) {
    AddressSpace space = task.space();
    long start = call.arguments[0];
    long end = start + Mapping.pages(call.arguments[1]);
    return call.number == Syscall.MADVISE
        && call.intArgument(2) == MADV_FREE
        && task.passableFilters == 0
        && !space.notes.isUnusual(start, end)
        && space.mappings.within(start, end).stream().allMatch(MadviseCalls::isAnonymous);
  }

  /**
   * The kernel goes through the mappings in order, and stops at the first that refuses.
   *
   * @param whole whether it got through them all
   */
  private void advised(
      Task task,
      GuestSyscall call,
      ByteRange range,
      int advice,
      boolean whole,
      List<Change> changes) {
    AddressSpace space = task.space();
    long start = range.address();
    long end = start + Mapping.pages(range.length());
    if (start != Mapping.pages(start) || start < 0 || end <= start) {
      return;
    }
    switch (advice) {
      case MADV_DONTNEED, MADV_DONTNEED_LOCKED, MADV_GUARD_INSTALL -> {
        // Of huge pages, only those go that lie wholly inside the range.
        if (whole && !space.notes.isUnusual(start, end)) {
          changes.add(new Change.Discarded(start, end));
        } else {
          discardedSome(space, call, start, end, changes);
        }
        uncovered(space, start, end, changes);
      }
      case MADV_FREE -> {
        space.mappings.within(start, end).stream()
            .filter(MadviseCalls::isAnonymous)
            .forEach(part -> space.memory.keepPages(part.start(), part.end()));
        discardedSome(space, call, start, end, changes);
      }
      case MADV_GUARD_REMOVE -> uncovered(space, start, end, changes);
      case MADV_REMOVE -> {
        for (Mapping part :
            space.mappings.within(start, whole ? end : endOfRemoval(space, call, start, end))) {
          files.zeroed(task, part.object(), part.offset(), part.offsetOf(part.end()), changes);
        }
      }
      case MADV_DONTFORK, MADV_WIPEONFORK -> space.notes.differsInChild = true;
      default -> {}
    }
  }

  /** Asks the page map what is gone. */
  private static void discardedSome(
      AddressSpace space, GuestSyscall call, long start, long end, List<Change> changes) {
    call.writesKnown &= space.memory.hasPageMap();
    for (Mapping part : space.mappings.within(start, end)) {
      if (!part.shared()) {
        for (ByteRange gone :
            space.memory.privatePages(part.start(), part.end()).missing(part.start(), part.end())) {
          changes.add(new Change.Discarded(gone.address(), gone.end()));
        }
      }
    }
  }

  /** Parts of an object that private pages or guards hid at an opening can be read now. */
  private void uncovered(AddressSpace space, long start, long end, List<Change> changes) {
    space.mappings.within(start, end).forEach(part -> objects.extendUsed(space, part, changes));
  }

  /** How far a MADV_REMOVE got before it failed. */
  private static long endOfRemoval(AddressSpace space, GuestSyscall call, long start, long end) {
    if (space.mappings.within(start, end).isEmpty()) {
      return start;
    }
    List<Area> areas =
        space.memory.areas().stream()
            .filter(area -> area.end() > start && area.start() < end)
            .toList();
    for (Area area : areas) {
      if (!area.region().isShared() || !area.has(Flag.MAY_WRITE) || area.has(Flag.LOCKED)) {
        return area.start();
      }
    }
    // A file system or a seal refused, and nothing says whose.
    call.writesKnown &= areas.size() == 1;
    return start;
  }

  private static boolean isAnonymous(Mapping mapping) {
    return mapping.object() == MemoryObject.NONE;
  }
}
