package dev.copal.program.addresses;

import dev.copal.index.Recording;
import dev.copal.index.lookup.ProcessImage;
import dev.copal.index.lookup.ThreadLife;
import dev.copal.index.lookup.ThreadState;
import dev.copal.index.lookup.Tick;
import dev.copal.program.calls.Calls;
import dev.copal.program.heap.Allocation;
import dev.copal.program.heap.Heap;
import dev.copal.program.names.CodeAddress;
import dev.copal.program.names.Symbols;
import dev.copal.program.names.ThreadStorage;
import dev.copal.program.values.Values;
import dev.copal.symbols.elf.PltEntry;
import dev.copal.symbols.elf.Symbol;
import dev.copal.trace.model.Mapping;
import dev.copal.trace.model.Register;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** Says what an address points to at a time. Thread-safe. */
public final class Addresses {
  /** Linux maps nothing below this, so an address there is null plus an offset. */
  private static final long LOWEST_MAPPING = 1 << 16;

  /** An address this close to a heap block is described by it. */
  private static final int NEAR_BYTES = 128;

  /** How far below an address to look for a block that was overrun. */
  private static final int FARTHEST_OVERRUN = 1 << 16;

  /** No allocator packs blocks more tightly, so probes this far apart meet every block. */
  private static final int BLOCK_ALIGNMENT = 8;

  private static final long LARGEST_THREAD_STORAGE = 1 << 26;

  private final Recording recording;
  private final Symbols symbols;
  private final Heap heap;
  private final StackMemory stacks;

  /** By the thread and its program. */
  private final Map<List<Record>, Long> threadPointers = new ConcurrentHashMap<>();

  public Addresses(Recording recording, Symbols symbols, Calls calls, Heap heap, Values values) {
    this.recording = recording;
    this.symbols = symbols;
    this.heap = heap;
    stacks = new StackMemory(recording, calls, values);
  }

  public static boolean isNull(long address) {
    return address >= 0 && address < LOWEST_MAPPING;
  }

  public StackMemory stacks() {
    return stacks;
  }

  /** As the thread that takes a tick sees it, and so with its local variables. */
  public Pointee seenBy(Tick tick, long address) {
    Pointee local = stacks.localAt(address, tick);
    if (local != null) {
      return local;
    }
    ProcessImage process = recording.processes().at(tick.thread().pid(), tick.time());
    return process == null ? new Pointee.Unmapped(address) : at(process, address, tick.time());
  }

  /** As any thread of a process sees it. */
  public Pointee at(ProcessImage process, long address, long time) {
    Pointee global = inModule(process.space(), address, time);
    if (global != null) {
      return global;
    }
    Mapping page = recording.spaces().pageAt(process.space(), address, time);
    boolean mainStack = StackMemory.isMain(page);
    Allocation block = mainStack ? null : heap.at(process.space(), address, time);
    if (block == null || block.isFreedAt(time)) {
      Pointee own = page == null || mainStack ? null : threadLocal(process, address, time);
      if (own != null) {
        return own;
      }
      ThreadLife owner = page == null ? null : stacks.owner(process, address, time);
      if (owner != null || mainStack) {
        return new Pointee.OnStack(owner != null ? owner.tid() : process.pid());
      }
      block = nearest(block, process.space(), address, time);
    }
    if (block != null) {
      return new Pointee.NearBlock(block, address - block.address(), block.isFreedAt(time));
    }
    return page == null
        ? new Pointee.Unmapped(address)
        : new Pointee.InMapping(page, page.offsetOf(address));
  }

  /** Null unless it is in an ELF file. This is quick: it needs neither calls nor heap blocks. */
  public @Nullable Pointee inModule(int space, long address, long time) {
    CodeAddress code = inSegment(space, address, time);
    if (code == null) {
      return null;
    }
    long elfAddress = code.elfAddress();
    PltEntry stub = code.file().pltEntryAt(elfAddress).orElse(null);
    if (stub != null && stub.name() != null) {
      return new Pointee.InSymbol(stub.name() + "@plt", elfAddress - stub.address());
    }
    Symbol symbol = code.file().symbolAt(elfAddress).orElse(null);
    return symbol == null
        ? new Pointee.InModule(code.module(), elfAddress)
        : new Pointee.InSymbol(
            symbol.name() + (symbol.isColdPart() ? ".cold" : ""), elfAddress - symbol.address());
  }

  /** Whether a value points into a mapping, be it only a guard page. */
  public boolean isMapped(int space, long value, long time) {
    return value > 0 && recording.spaces().pageAt(space, value, time) != null;
  }

  /** Whether it points to memory that can be used in some way. */
  public boolean isAccessible(int space, long value, long time) {
    Mapping page = recording.spaces().pageAt(space, value, time);
    return page != null && page.protection() != 0;
  }

  /** Finding heap blocks takes a scan, so it pays to rule out stacks and modules first. */
  public boolean mayBeHeap(int space, long address, long time) {
    return !isNull(address)
        && !StackMemory.isMain(recording.spaces().pageAt(space, address, time))
        && inSegment(space, address, time) == null;
  }

  /** musl hands out what is left of a module's last page, which is then no part of the module. */
  private @Nullable CodeAddress inSegment(int space, long address, long time) {
    CodeAddress code = symbols.code(space, address, time);
    boolean spare =
        code != null
            && !code.file().segments().isEmpty()
            && code.file().segments().stream()
                .noneMatch(segment -> segment.contains(code.elfAddress()));
    return spare ? null : code;
  }

  /** The latest heap block over an address. */
  public @Nullable Allocation blockAt(int space, long address, long time) {
    return mayBeHeap(space, address, time) ? heap.at(space, address, time) : null;
  }

  /** The live block that ends nearest below an address. */
  public @Nullable Allocation liveBlockBelow(int space, long address, long time) {
    for (long at = address & -BLOCK_ALIGNMENT;
        at > address - FARTHEST_OVERRUN;
        at -= BLOCK_ALIGNMENT) {
      Allocation block = heap.at(space, at, time);
      if (block != null && !block.isFreedAt(time) && block.end() <= address) {
        return block;
      }
    }
    return null;
  }

  /** The C library puts a thread's variables just below its thread pointer. */
  private @Nullable Pointee threadLocal(ProcessImage process, long address, long time) {
    OptionalLong thread =
        recording.processes().threadsAt(process.pid(), time).stream()
            .mapToLong(
                life ->
                    threadPointers.computeIfAbsent(
                        List.of(life, process), _ -> threadPointer(life, process)))
            .filter(pointer -> pointer > address && pointer - address <= LARGEST_THREAD_STORAGE)
            .min();
    ThreadStorage.Copy copy =
        thread.isEmpty()
            ? null
            : new ThreadStorage(recording, symbols, process.space(), time)
                .variableAt(address, thread.getAsLong());
    return copy == null
        ? null
        : new Pointee.InSymbol(copy.symbol().name(), address - copy.address());
  }

  private long threadPointer(ThreadLife thread, ProcessImage process) {
    long time =
        thread.startTime() > process.startTime()
            ? thread.startTime() + 1
            : Math.min(Math.min(thread.endTime(), process.endTime()), recording.trace().endTime());
    ThreadState state = recording.registers().of(thread.tid(), time);
    return state == null ? 0 : state.slots()[Register.FS_BASE];
  }

  /** A freed block that holds the address gives way to a newer one just below. */
  private @Nullable Allocation nearest(
      @Nullable Allocation freed, int space, long address, long time) {
    Allocation below = neighbour(space, address, time, -BLOCK_ALIGNMENT);
    if (freed != null) {
      return below != null && below.time() > freed.time() && !below.isFreedAt(time) ? below : freed;
    }
    return below != null ? below : neighbour(space, address, time, BLOCK_ALIGNMENT);
  }

  private @Nullable Allocation neighbour(int space, long address, long time, int step) {
    long aligned = address & -BLOCK_ALIGNMENT;
    for (int distance = 0; Math.abs(distance) <= NEAR_BYTES; distance += step) {
      Allocation block = heap.at(space, aligned + distance, time);
      if (block != null && (step < 0 ? block.end() <= address : block.address() > address)) {
        return block;
      }
    }
    return null;
  }
}
