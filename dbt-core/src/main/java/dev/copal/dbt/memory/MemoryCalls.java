package dev.copal.dbt.memory;

import dev.copal.base.syscalls.Syscall;
import dev.copal.dbt.context.RecorderContext;
import dev.copal.dbt.guest.AddressSpace;
import dev.copal.dbt.guest.GuestSyscall;
import dev.copal.dbt.guest.PageNotes;
import dev.copal.dbt.guest.StaleCode;
import dev.copal.dbt.guest.Task;
import dev.copal.dbt.linux.FileStatus;
import dev.copal.dbt.linux.MemoryAreas.Area;
import dev.copal.dbt.linux.MemoryAreas.Flag;
import dev.copal.dbt.linux.Registers;
import dev.copal.trace.model.Change;
import dev.copal.trace.model.Mapping;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Follows the calls that change an address space, and drops translations that they outdate. */
public final class MemoryCalls {
  private final RecorderContext context;
  private final ObjectStore objects;
  private final StaleCode staleCode;
  private final PrivateCopies copies;
  private final MappedFiles files;
  private final MadviseCalls advice;
  private final IndirectWrites indirectWrites;

  /** The thread that had the last turn. */
  private @Nullable Task previous;

  public MemoryCalls(RecorderContext context, ObjectStore objects) {
    this.context = context;
    this.objects = objects;
    staleCode = new StaleCode(context.codeCaches(), context::injector);
    copies = new PrivateCopies(context);
    files = new MappedFiles(context, objects, copies);
    advice = new MadviseCalls(objects, files);
    indirectWrites = new IndirectWrites(files, new RemoteWrites(context));
  }

  /** Whether a call changes mappings, or which of their pages are private. */
  public static boolean changesMappings(GuestSyscall call) {
    return switch (call.number) {
      case Syscall.MMAP,
          Syscall.MUNMAP,
          Syscall.MPROTECT,
          Syscall.PKEY_MPROTECT,
          Syscall.MREMAP,
          Syscall.REMAP_FILE_PAGES,
          Syscall.MADVISE,
          Syscall.PROCESS_MADVISE,
          Syscall.MLOCK,
          Syscall.MLOCK2,
          Syscall.MLOCKALL,
          Syscall.IO_SETUP,
          Syscall.BRK,
          Syscall.SHMAT,
          Syscall.SHMDT,
          Syscall.ARCH_PRCTL ->
          true;
      default -> false;
    };
  }

  /** Whether any process has a file mapped. */
  public boolean isMapped(FileStatus file) {
    return files.isMapped(file);
  }

  /** At a call's entry. */
  public void prepare(Task task, GuestSyscall call, Registers real) {
    MadviseCalls.prepare(task, call, real);
    DroppablePages.noteContents(task.space());
  }

  /** Adds what a call did to mappings and to mapped files. */
  public void returned(Task task, GuestSyscall call, long result, List<Change> changes) {
    switch (call.number) {
      case Syscall.MADVISE, Syscall.PROCESS_MADVISE -> advice.returned(task, call, result, changes);
      case Syscall.SETRLIMIT -> Stacks.extendMain(task, changes);
      case Syscall.PRLIMIT64 -> limitsChanged(task, call.intArgument(0), changes);
      default -> {
        new MappingCalls(objects, task, call, changes).returned(result);
        indirectWrites.returned(task, call, result, changes);
      }
    }
    task.space().notes.remapped |= changesMappings(call);
    follow(task, changes);
  }

  /** Adds how the space of a child that has just been forked differs from its parent's. */
  public void forked(AddressSpace parent, Task child, List<Change> changes) {
    child.space().memory.fallBackOn(objects::readSecret);
    if (!parent.notes.differsInChild) {
      return;
    }
    List<Area> areas = parent.memory.areas();
    if (areas.isEmpty()) {
      changes.add(new Change.Warning("the kernel does not say which mappings a child inherits"));
    }
    for (Area area : areas) {
      if (area.has(Flag.NOT_INHERITED)) {
        changes.add(new Change.Unmapped(area.start(), area.end()));
      } else if (area.has(Flag.WIPED_IN_CHILD)) {
        changes.add(new Change.Discarded(area.start(), area.end()));
      }
    }
    child
        .space()
        .notes
        .learn(areas.stream().filter(area -> !area.has(Flag.NOT_INHERITED)).toList());
    follow(child, changes);
  }

  /**
   * Before a ready thread runs: logs what the kernel has done to pages without a call saying so, in
   * its space and in the one that ran last.
   */
  public void beforeTurn(Task task) {
    AddressSpace space = task.space();
    if (previous != null && previous.hasSpace() && !previous.space().equals(space)) {
      catchUp(previous.space());
    }
    previous = task;
    catchUp(space);
    if (task.call == null && !space.notes.writtenRemotely.isEmpty()) {
      space
          .notes
          .writtenRemotely
          .all()
          .forEach(range -> staleCode.drop(task, range.address(), range.end()));
      space.notes.writtenRemotely.remove(0, Long.MAX_VALUE);
    }
  }

  private void catchUp(AddressSpace space) {
    PageNotes notes = space.notes;
    if (notes.mayFollowStores || !notes.unusualAreas.isEmpty()) {
      List<Change> changes = new ArrayList<>();
      DroppablePages.findLosses(space, changes);
      copies.findNew(space, changes);
      copies.log(space, changes);
    }
  }

  /** A process's stack may have been given more room, by itself or by another. */
  private void limitsChanged(Task task, int pid, List<Change> changes) {
    Task target = context.tasks().get(pid);
    if (target == null || !target.hasSpace() || target.space().equals(task.space())) {
      Stacks.extendMain(task, changes);
      return;
    }
    List<Change> room = new ArrayList<>();
    Stacks.extendMain(target, room);
    room.forEach(target.space().mappings::apply);
    if (!room.isEmpty()) {
      context.log().step(target, target.pc(), room);
    }
  }

  /** Applies changes to the address space of a stopped thread. */
  private void follow(Task task, List<Change> changes) {
    AddressSpace space = task.space();
    for (Change change : changes) {
      staleCode.before(task, change);
      space.mappings.apply(change);
      space.notes.apply(change);
      if (change instanceof Change.Mapped(Mapping mapping)) {
        noteAccess(space, mapping);
      } else if (change instanceof Change.Protected range) {
        space.mappings.within(range.start(), range.end()).forEach(part -> noteAccess(space, part));
      }
    }
  }

  /** For a mapping that is new, or has a new protection. */
  private void noteAccess(AddressSpace space, Mapping mapping) {
    boolean wasWritable = context.changeableCode().isWritable(mapping.object());
    context.changeableCode().note(mapping);
    if (!wasWritable && context.changeableCode().isWritable(mapping.object())) {
      copies.becameWritable(mapping.object());
    }
    space.notes.mayFollowStores |= copies.followsStores(mapping);
  }
}
