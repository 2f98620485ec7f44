package dev.copal.program.names;

import dev.copal.index.Recording;
import dev.copal.index.lookup.ProcessImage;
import dev.copal.index.lookup.ThreadLife;
import dev.copal.index.lookup.ThreadState;
import dev.copal.program.heap.Allocation;
import dev.copal.program.heap.Heap;
import dev.copal.symbols.elf.PltEntry;
import dev.copal.symbols.elf.Symbol;
import dev.copal.trace.model.Mapping;
import dev.copal.trace.model.Register;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** Says in words what an address is at a time. Thread-safe. */
public final class AddressNames {
  /** An address this close to a heap block is described by it. */
  private static final int NEAR_BYTES = 128;

  /** No allocator packs blocks more tightly, so probes this far apart meet every block. */
  private static final int BLOCK_ALIGNMENT = 8;

  private static final String MAIN_STACK = "[stack]";

  private final Recording recording;
  private final Symbols symbols;
  private final Heap heap;
  private final Map<ThreadLife, Long> firstStackPointers = new ConcurrentHashMap<>();

  public AddressNames(Recording recording, Symbols symbols, Heap heap) {
    this.recording = recording;
    this.symbols = symbols;
    this.heap = heap;
  }

  /** Null if nothing is known there. */
  public @Nullable String describe(ProcessImage process, long address, long time) {
    CodeAddress code = symbols.code(process.space(), address, time);
    if (code != null) {
      return inModule(code);
    }
    Mapping page = recording.spaces().pageAt(process.space(), address, time);
    boolean mainStack = page != null && page.name().equals(MAIN_STACK);
    Allocation block = mainStack ? null : heap.at(process.space(), address, time);
    if (block != null && !block.isFreedAt(time)) {
      return relativeTo(block, address, time);
    }
    ThreadLife owner = page == null ? null : stackOwner(process, address, time);
    if (owner != null || mainStack) {
      return "stack of thread " + (owner != null ? owner.tid() : process.pid());
    }
    block = nearest(block, process.space(), address, time);
    if (block != null) {
      return relativeTo(block, address, time);
    }
    if (page == null) {
      return null;
    }
    if (page.name().isEmpty()) {
      return "anonymous memory";
    }
    return page.name().startsWith("[") ? page.name() : plus(page.name(), page.offsetOf(address));
  }

  private static String inModule(CodeAddress code) {
    long address = code.elfAddress();
    PltEntry stub = code.file().pltEntryAt(address).orElse(null);
    if (stub != null && stub.name() != null) {
      return plus(stub.name() + "@plt", address - stub.address());
    }
    Symbol symbol = code.file().symbolAt(address).orElse(null);
    if (symbol == null) {
      return code.module() + "+0x" + Long.toHexString(address);
    }
    return plus(symbol.name() + (symbol.isColdPart() ? ".cold" : ""), address - symbol.address());
  }

  private static String plus(String name, long offset) {
    return offset == 0 ? name : name + "+0x" + Long.toHexString(offset);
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

  private static String relativeTo(Allocation block, long address, long time) {
    String what = (block.isFreedAt(time) ? "a freed " : "a ") + block.size() + "-byte block";
    if (address < block.address()) {
      return bytes(block.address() - address) + " before " + what;
    }
    return address < block.end()
        ? bytes(address - block.address()) + " into " + what
        : bytes(address - block.end()) + " past " + what;
  }

  private static String bytes(long count) {
    return count + (count == 1 ? " byte" : " bytes");
  }

  /** The living thread that started nearest above the address, in the same mapping. */
  private @Nullable ThreadLife stackOwner(ProcessImage process, long address, long time) {
    long end = address;
    for (Mapping mapping : recording.spaces().mappingsAt(process.space(), time)) {
      if (mapping.start() <= address && address < mapping.end() && mapping.allows(Mapping.WRITE)) {
        end = mapping.end();
      }
    }
    ThreadLife owner = null;
    for (ThreadLife thread : recording.processes().threadsAt(process.pid(), time)) {
      long top = firstStackPointers.computeIfAbsent(thread, this::firstStackPointer);
      if (address < top && top <= end && thread.startTime() >= process.startTime()) {
        owner = thread;
        end = top;
      }
    }
    return owner;
  }

  private long firstStackPointer(ThreadLife thread) {
    ThreadState state = recording.registers().of(thread.tid(), thread.startTime() + 1);
    if (state == null || thread.startTime() >= recording.trace().startTime()) {
      return state == null ? 0 : state.slots()[Register.RSP];
    }
    // It is older than the trace, but libc puts a thread's storage just above its stack.
    long sp = state.slots()[Register.RSP];
    long storage = state.slots()[Register.FS_BASE];
    ProcessImage image = recording.processes().at(thread.pid(), recording.firstTime());
    return recording
        .spaces()
        .mappingsAt(image == null ? 0 : image.space(), recording.firstTime())
        .stream()
        .filter(mapping -> mapping.start() <= sp && sp < storage && storage < mapping.end())
        .mapToLong(_ -> storage)
        .findAny()
        .orElse(sp);
  }
}
