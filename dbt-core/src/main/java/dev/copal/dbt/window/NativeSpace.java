package dev.copal.dbt.window;

import dev.copal.base.syscalls.Syscall;
import dev.copal.dbt.guest.GuestMemory;
import dev.copal.dbt.guest.GuestSyscall;
import dev.copal.dbt.guest.Injector;
import dev.copal.dbt.guest.RangeSet;
import dev.copal.dbt.guest.Task;
import dev.copal.dbt.kernel.I386Calls;
import dev.copal.dbt.linux.Proc;
import dev.copal.dbt.linux.Registers;
import dev.copal.instrument.Routines;
import dev.copal.instrument.Trampoline;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** An address space before the window opens, and what we have put into it. */
final class NativeSpace {
  /** Where a module's code is mapped. */
  record Module(long start, long offset, long inode) {}

  /** A detour that is in place, as a jump or as a breakpoint. */
  record Patch(Module module, Trampoline trampoline, boolean trapping) {}

  final GuestMemory memory;
  final Set<Module> searched = new HashSet<>();
  final List<Patch> patches = new ArrayList<>();

  /** The trampolines' pages. */
  final RangeSet ours = new RangeSet();

  /** Whether a signal frame leads back into a trampoline, so that they have to stay. */
  boolean pinned;

  /**
   * Whether a module defines the function as an IFUNC. Its code then has no fixed place, so its PLT
   * stubs are watched instead.
   */
  boolean isIfunc;

  /** How many system calls {@link FilterWatch} has seen. */
  long watchedCalls;

  /** Whether it has our shared memory, and whether its modules have been searched and patched. */
  boolean hasData = true;

  boolean prepared = true;
  int users;

  NativeSpace(GuestMemory memory) {
    this.memory = memory;
  }

  NativeSpace fork(GuestMemory childMemory) {
    NativeSpace child = new NativeSpace(childMemory);
    child.searched.addAll(searched);
    child.patches.addAll(patches);
    child.ours.addAll(ours);
    child.pinned = pinned;
    child.isIfunc = isIfunc;
    child.hasData = hasData;
    child.prepared = prepared;
    return child;
  }

  /** The patch whose trampoline a thread is in, or whose breakpoint it may have just run. */
  @Nullable Patch patchAt(long pc) {
    for (Patch patch : patches) {
      if (patch.trampoline().contains(pc)
          || (patch.trapping() && pc == patch.trampoline().detour.address + 1)) {
        return patch;
      }
    }
    return null;
  }

  /** Where an instruction is now: in a trampoline, if a jump has overwritten its start. */
  long placeOf(long pc) {
    for (Patch patch : patches) {
      if (!patch.trapping() && !patch.trampoline().detour.leavesIntact(pc)) {
        return patch.trampoline().placeOf(pc);
      }
    }
    return pc;
  }

  /** The call that a stopped thread is in, or has just been woken from. */
  GuestSyscall callAt(Registers registers, long number) {
    long pc = registers.pc() - Routines.SYSCALL_BYTES;
    return I386Calls.returnsTo(registers.pc(), memory)
        ? I386Calls.underWay(pc, number, registers, memory)
        : new GuestSyscall(pc, number, registers.arguments(), memory);
  }

  /** Takes the detours out again, but for those of modules that have gone meanwhile. */
  void unpatch(Task task) {
    List<Proc.Region> regions = Proc.maps(task.tid);
    if (!regions.isEmpty()) {
      forgetUnmapped(regions);
    }
    for (Patch patch : patches) {
      memory.write(patch.trampoline().detour.address, patch.trampoline().detour.original());
    }
    patches.clear();
  }

  void unmapTrampolines(Injector injector) {
    if (!pinned) {
      ours.all().forEach(range -> injector.call(Syscall.MUNMAP, range.address(), range.length()));
      ours.remove(0, Long.MAX_VALUE);
    }
  }

  void forgetUnmapped(List<Proc.Region> regions) {
    Predicate<Module> gone =
        module ->
            regions.stream()
                .noneMatch(
                    region -> region.contains(module.start()) && region.inode() == module.inode());
    patches.removeIf(patch -> gone.test(patch.module()));
    searched.removeIf(gone);
  }
}
