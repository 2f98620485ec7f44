package dev.copal.dbt.window;

import dev.copal.base.ByteString;
import dev.copal.base.syscalls.Syscall;
import dev.copal.dbt.FunctionFinder;
import dev.copal.dbt.RecordingFailure;
import dev.copal.dbt.guest.Injector;
import dev.copal.dbt.guest.Task;
import dev.copal.dbt.linux.Descriptor;
import dev.copal.dbt.linux.FileStatus;
import dev.copal.dbt.linux.Proc;
import dev.copal.instrument.ContextTest;
import dev.copal.instrument.Detour;
import dev.copal.instrument.Trampoline;
import dev.copal.trace.model.Mapping;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Set;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/** Puts detours into the modules of a program that runs natively, as they are loaded. */
final class Patcher {
  private record FileVersion(long device, long inode, long changed) {}

  private static final int READ_EXECUTE = 5;

  /** MAP_PRIVATE, MAP_ANONYMOUS and MAP_FIXED_NOREPLACE. */
  private static final int AT_FREE_ADDRESS = 0x10_0022;

  private static final long LOWEST_ADDRESS = 1 << 16;
  private static final long STACK_ROOM = 128 << 20;

  /** The kernel fills the address space downwards, and should not notice us for a while. */
  private static final long PREFERRED_DISTANCE = 1 << 29;

  private static final int CHECKSUM_PIECE = 1 << 20;
  private static final int LONGEST_FUNCTION = 1 << 24;

  private final FunctionFinder finder;
  private final boolean exact;
  private final @Nullable Novelty novelty;
  private final boolean mayTrap;
  private final Map<List<Long>, String> buildsByFile = new HashMap<>();
  private final Map<FileVersion, List<FunctionFinder.Code>> found = new HashMap<>();

  /**
   * A patcher for one function.
   *
   * @param exact whether calls after the first have to be told from jumps to an entry
   * @param mayTrap whether a breakpoint will do where no jump fits. Without a tracer it would kill.
   */
  Patcher(FunctionFinder finder, boolean exact, @Nullable Novelty novelty, boolean mayTrap) {
    this.finder = finder;
    this.exact = exact;
    this.novelty = novelty;
    this.mayTrap = mayTrap;
  }

  /** No thread may be running in the modules that are new since the last time. */
  void patchNewModules(Task task, NativeSpace space, Injector injector) {
    List<Proc.Region> regions = Proc.maps(task.tid);
    if (regions.isEmpty()) {
      return; // It has made itself non-dumpable.
    }
    space.forgetUnmapped(regions);
    Map<Proc.Region, List<FunctionFinder.Code>> fresh = new LinkedHashMap<>();
    for (Proc.Region region : regions) {
      if (region.isExecutable()
          && region.inode() != 0
          && !region.isShared()
          && space.searched.add(module(region))) {
        fresh.put(region, search(task, region));
      }
    }
    if (!space.isIfunc
        && fresh.values().stream()
            .flatMap(List::stream)
            .anyMatch(code -> code.role() == FunctionFinder.Role.RESOLVER)) {
      // The executable is searched before its libraries are there, but has not run yet either.
      space.isIfunc = true;
      for (Proc.Region region : regions) {
        if (task.process.threads.size() == 1
            && space.searched.contains(module(region))
            && space.patches.stream().noneMatch(patch -> patch.module().equals(module(region)))) {
          fresh.putIfAbsent(region, search(task, region));
        }
      }
    }
    fresh.forEach((region, codes) -> patch(task, space, injector, region, codes));
  }

  private List<FunctionFinder.Code> search(Task task, Proc.Region region) {
    ByteString path = Proc.fileOf(task.tid, region);
    FileStatus status = FileStatus.of(path);
    try (Descriptor file =
        status == null || !status.isRegular() ? null : Descriptor.open(path, false)) {
      return status == null || file == null
          ? List.of()
          : found.computeIfAbsent(
              new FileVersion(status.device(), status.inode(), status.changed()),
              _ -> finder.find(region.name().decode(), file.path()));
    }
  }

  private void patch(
      Task task,
      NativeSpace space,
      Injector injector,
      Proc.Region region,
      List<FunctionFinder.Code> codes) {
    List<Detour.Function> functions = functions(space, region, codes);
    List<Detour> detours = Detour.plan(functions, exact);
    Map<Long, Long> addresses = new HashMap<>();
    Set<Long> trapping = new HashSet<>();
    for (Detour detour : detours) {
      OptionalLong address = allocate(task, space, injector, detour, false);
      if (address.isEmpty() && !mayTrap) {
        if (detour.action == Detour.Action.STOP) {
          continue; // Libraries that are loaded later then go unwatched.
        }
        throw cannotWatch(detour, "no jump fits at its start");
      } else if (address.isEmpty()) {
        trapping.add(detour.address);
        address = allocate(task, space, injector, detour, true);
      }
      addresses.put(
          detour.address,
          address.orElseThrow(() -> cannotWatch(detour, "there is no free address near it")));
    }
    for (Detour detour : detours) {
      if (!addresses.containsKey(detour.address)) {
        continue;
      }
      ContextTest test = testFor(task, region, functions, detour);
      Trampoline trampoline;
      try {
        trampoline = new Trampoline(detour, addresses, test);
      } catch (IllegalArgumentException e) {
        throw cannotWatch(detour, "its first instruction cannot be moved");
      }
      boolean traps = trapping.contains(detour.address);
      space.memory.write(trampoline.address, trampoline.code());
      space.memory.write(
          detour.address,
          traps ? detour.breakpoint() : detour.jumpTo(trampoline.address + Trampoline.START));
      space.patches.add(new NativeSpace.Patch(module(region), trampoline, traps));
    }
  }

  private @Nullable ContextTest testFor(
      Task task, Proc.Region region, List<Detour.Function> functions, Detour detour) {
    for (Detour.Function function : functions) {
      if (novelty != null
          && detour.action == Detour.Action.COUNT
          && function.address() == detour.address) {
        String build =
            buildsByFile.computeIfAbsent(
                List.of(region.device(), region.inode()),
                _ -> checksumOf(Proc.fileOf(task.tid, region)));
        return novelty.testFor(function, build, region.name());
      }
    }
    return null;
  }

  private static String checksumOf(ByteString path) {
    CRC32C checksum = new CRC32C();
    long size = 0;
    try (Descriptor file = Descriptor.open(path, false)) {
      for (long before = -1; file != null && size > before; ) {
        byte[] part = file.read(size, CHECKSUM_PIECE);
        checksum.update(part);
        before = size;
        size += part.length;
      }
    }
    return "%d bytes, CRC-32C %08x".formatted(size, checksum.getValue());
  }

  private static List<Detour.Function> functions(
      NativeSpace space, Proc.Region region, List<FunctionFinder.Code> codes) {
    List<Detour.Function> functions = new ArrayList<>();
    for (FunctionFinder.Code code : codes) {
      long address = region.start() + code.offset() - region.offset();
      FunctionFinder.Role role = code.role();
      if (region.contains(address)
          && role != FunctionFinder.Role.RESOLVER
          && (role != FunctionFinder.Role.STUB || space.isIfunc)) {
        int size = Math.clamp(code.size(), 0, LONGEST_FUNCTION);
        functions.add(
            new Detour.Function(
                address,
                size,
                space.memory.padded(address, size + Detour.Function.BEYOND).array(),
                role == FunctionFinder.Role.LOADER_HOOK ? Detour.Action.STOP : Detour.Action.COUNT,
                role == FunctionFinder.Role.PART));
      }
    }
    return functions;
  }

  /** Maps room for a trampoline in the free range that is nearest to where we would like it. */
  private static OptionalLong allocate(
      Task task, NativeSpace space, Injector injector, Detour detour, boolean trapping) {
    long lowest = detour.lowest(trapping);
    long highest = detour.highest(trapping);
    long preferred = detour.address - PREFERRED_DISTANCE;
    List<Long> candidates = new ArrayList<>();
    long free = LOWEST_ADDRESS;
    for (Proc.Region region : Proc.maps(task.tid)) {
      long limit = region.start() - (region.name().spells("[stack]") ? STACK_ROOM : 0);
      long first = Math.max(free + Trampoline.START, lowest);
      long last = Math.min(limit - Trampoline.MOST_BYTES + Trampoline.START, highest);
      if (region.start() >= 0 && first <= last) {
        long aligned = (preferred & -Mapping.PAGE_SIZE) + Trampoline.START;
        candidates.add(Math.clamp(aligned, first, last) - Trampoline.START);
      }
      free = Math.max(free, region.end());
    }
    candidates.sort(Comparator.comparingLong(address -> Math.abs(address - preferred)));
    for (long address : candidates) {
      long start = address & -Mapping.PAGE_SIZE;
      long end = Mapping.pages(address + Trampoline.MOST_BYTES);
      if (injector.call(Syscall.MMAP, start, end - start, READ_EXECUTE, AT_FREE_ADDRESS, -1, 0)
          == start) {
        space.ours.add(start, end);
        return OptionalLong.of(address);
      }
    }
    return OptionalLong.empty();
  }

  private static NativeSpace.Module module(Proc.Region region) {
    return new NativeSpace.Module(region.start(), region.offset(), region.inode());
  }

  private static RecordingFailure cannotWatch(Detour detour, String why) {
    return new RecordingFailure(
        "cannot watch the function at 0x%x: %s".formatted(detour.address, why));
  }
}
