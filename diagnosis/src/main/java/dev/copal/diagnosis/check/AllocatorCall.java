package dev.copal.diagnosis.check;

import dev.copal.diagnosis.findings.Deed;
import dev.copal.diagnosis.findings.FindingKind;
import dev.copal.diagnosis.shadow.HeapBlocks;
import dev.copal.diagnosis.shadow.HeapBlocks.Family;
import dev.copal.diagnosis.shadow.ShadowMemory;
import dev.copal.program.heap.Allocator;
import dev.copal.program.names.OwnCode;
import dev.copal.program.names.Symbols;
import dev.copal.trace.model.Register;
import dev.copal.trace.replay.Effects;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * One call of an allocator's function: it checks the block that is given up, and makes the one that
 * is returned.
 */
final class AllocatorCall implements LibraryCall {
  /**
   * Above every address of a guest. There each thread parks the shadow of a block that it is
   * reallocating.
   */
  private static final long PARKING = 1L << 62;

  private static final int PARKING_BITS = 39;
  private static final long CHUNK_MASK = 0xffff;

  private final CheckState state;
  private final Allocator function;
  private final Family family;
  private final long[] arguments;
  private final long time;

  /** The block that a realloc was given. */
  private int old = HeapBlocks.NONE;

  private long parkedAt;

  /** What {@code posix_memalign} has stored. */
  private long storedResult;

  AllocatorCall(CheckState state, Allocator function, @Nullable Family named) {
    this.state = state;
    this.function = function;
    family = named != null ? named : Objects.requireNonNullElse(state.thread.family, Family.MALLOC);
    state.thread.family = null;
    state.thread.space.allocates = true;
    time = state.shadow.time();
    arguments = new long[] {state.argument(0), state.argument(1), state.argument(2)};
    state.requireArguments(function == Allocator.REALLOC || function == Allocator.CALLOC ? 2 : 1);
    if (function.takesBlock() && arguments[0] != 0) {
      old = given(arguments[0], state.argumentTag(0));
    }
    if (old != HeapBlocks.NONE) {
      state.touch(arguments[0], state.blocks().size(old), true, time, state.returnAddress());
    }
    // Another thread can be given the block before this call returns.
    if (function.onlyFrees() && old != HeapBlocks.NONE) {
      release(old, true);
    }
  }

  /** The live block at an address. Reports it if that is not what the pointer was made for. */
  private int given(long address, long tag) {
    HeapBlocks blocks = state.blocks();
    int live = blocks.liveAt(address);
    int meant = blocks.withTag(tag);
    if (meant != HeapBlocks.NONE
        && !blocks.isLive(meant)
        && blocks.start(meant) == address
        && blocks.family(meant) != Family.ARENA) {
      report(FindingKind.DOUBLE_FREE, Deed.FREES, meant, true);
    } else if (live != HeapBlocks.NONE) {
      if (blocks.family(live) != family && !replacesOperators(state)) {
        report(FindingKind.INVALID_FREE, Deed.FREES_MISMATCHED, live, true);
      }
    } else if (tag != 0 || !state.calledByRuntime(state.returnAddress(), time)) {
      // Otherwise libc is giving back what it keeps for itself, as when a thread ends.
      int holder = meant != HeapBlocks.NONE ? meant : blocks.search(address, 0);
      boolean again =
          holder != HeapBlocks.NONE && blocks.start(holder) == address && !blocks.isLive(holder);
      if (holder != HeapBlocks.NONE
          || !state.program.trace().startsLate()
          || state.shadow.variables().withTag(tag) != null) {
        report(
            again ? FindingKind.DOUBLE_FREE : FindingKind.INVALID_FREE,
            Deed.FREES,
            holder,
            meant != HeapBlocks.NONE);
      } else if (state.memory().state(address) == ShadowMemory.FREED) {
        report(FindingKind.DOUBLE_FREE, Deed.FREES, HeapBlocks.NONE, false);
      }
    }
    return live;
  }

  /**
   * A program's own {@code new} or {@code delete} may be inlined, and is free to use {@code
   * malloc}.
   */
  private static boolean replacesOperators(CheckState state) {
    Symbols symbols = state.program.symbols();
    return state.program.recording().spaces().modulesOf(state.thread.id.space()).stream()
        .filter(
            module ->
                module.executable() && !OwnCode.isRuntime(Symbols.moduleName(module.object())))
        .flatMap(module -> symbols.file(module).symbols().stream())
        .anyMatch(symbol -> Hooks.familyOf(symbol.rawName()) != null);
  }

  private void report(FindingKind kind, Deed deed, int row, boolean byTag) {
    state.report(
        kind,
        deed,
        time,
        arguments[0],
        0,
        () ->
            row == HeapBlocks.NONE
                ? new Sighting.OfNothing()
                : Sighting.OfBlock.of(state.blocks(), row, byTag));
  }

  /** The old block's memory may now be unmapped, or given to another thread. */
  @Override
  public void interrupted() {
    if (!function.onlyFrees() && old != HeapBlocks.NONE && parkedAt == 0) {
      parkedAt =
          PARKING + ((long) state.thread.id.tid() << PARKING_BITS) + (arguments[0] & CHUNK_MASK);
      state.memory().move(arguments[0], parkedAt, state.blocks().size(old));
      state.memory().fill(arguments[0], state.blocks().size(old), ShadowMemory.FREED);
    }
  }

  @Override
  public void returned() {
    long result = state.register(Register.RAX);
    long size = function.size(number -> arguments[number]);
    if (function.onlyFrees()) {
      return;
    }
    if (function == Allocator.POSIX_MEMALIGN) {
      if ((int) result == 0) {
        state.memory().store(arguments[0], storedResult, allocate(storedResult, size));
      }
    } else if (old != HeapBlocks.NONE) {
      state.registers().setTag(Register.RAX, reallocate(result, size));
    } else if (result != 0) {
      state.registers().setTag(Register.RAX, allocate(result, size));
    }
  }

  @Override
  public void accessed(Effects rows) {
    for (int row = 0; function == Allocator.POSIX_MEMALIGN && row < rows.count(); row++) {
      storedResult =
          rows.isWrite(row) && rows.address(row) == arguments[0] ? rows.value(row) : storedResult;
    }
  }

  private long allocate(long address, long size) {
    if (address == 0) {
      return 0;
    }
    int row = state.blocks().add(address, size, returnTime(), family);
    // What realloc kept of a block from before the trace is not known.
    boolean known =
        function.zeroes(number -> arguments[number])
            || (function.takesBlock() && arguments[0] != 0);
    prepare(address, 0, size, known ? ShadowMemory.DEFINED : ShadowMemory.FRESH);
    return state.blocks().tag(row);
  }

  private long reallocate(long address, long size) {
    HeapBlocks blocks = state.blocks();
    ShadowMemory memory = state.memory();
    long start = arguments[0];
    long oldSize = blocks.size(old);
    boolean failed = address == 0 && size != 0;
    long kept = failed ? oldSize : Math.min(oldSize, size);
    if (failed || address != 0) {
      memory.move(parkedAt != 0 ? parkedAt : start, failed ? start : address, kept);
    }
    if (parkedAt != 0) {
      memory.define(parkedAt, oldSize);
    }
    if (failed) {
      return 0;
    }
    int row = old;
    if (address == start) {
      memory.fill(start + kept, parkedAt != 0 ? 0 : oldSize - kept, ShadowMemory.FREED);
      blocks.renew(old, size, returnTime());
    } else {
      release(old, parkedAt == 0 && (address + size <= start || address >= start + oldSize));
      row = address == 0 ? HeapBlocks.NONE : blocks.add(address, size, returnTime(), family);
    }
    if (address != 0) {
      prepare(
          address,
          kept,
          size,
          function.zeroes(number -> arguments[number]) ? ShadowMemory.DEFINED : ShadowMemory.FRESH);
    }
    return blocks.tag(row);
  }

  private void prepare(long address, long kept, long size, int contents) {
    state.memory().fill(address + kept, size - kept, contents);
    state.memory().fill(address + size, -(address + size) & (Long.BYTES - 1), ShadowMemory.SLACK);
    state.forget(address, size);
  }

  private void release(int row, boolean forbid) {
    if (forbid) {
      state.memory().fill(state.blocks().start(row), state.blocks().size(row), ShadowMemory.FREED);
    }
    state.blocks().free(row, time);
  }

  /** That of its last instruction. */
  private long returnTime() {
    return state.shadow.time() - 1;
  }

  /**
   * At a {@code delete} that is told the size, which is wrong if a base class lacks a virtual
   * destructor.
   */
  static void checkSize(CheckState state) {
    HeapBlocks blocks = state.blocks();
    int row = blocks.liveAt(state.argument(0));
    if (row != HeapBlocks.NONE
        && blocks.family(row) == Family.NEW
        && Math.max(1, state.argument(1)) != Math.max(1, blocks.size(row))
        && !replacesOperators(state)) {
      state.report(
          FindingKind.INVALID_FREE,
          Deed.FREES_MISMATCHED,
          state.shadow.time(),
          state.argument(0),
          state.argument(1),
          () -> Sighting.OfBlock.of(blocks, row, true));
    }
  }
}
