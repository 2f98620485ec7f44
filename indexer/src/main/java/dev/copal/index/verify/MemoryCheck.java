package dev.copal.index.verify;

import dev.copal.index.Recording;
import dev.copal.index.verify.Verdict.Exemption;
import dev.copal.trace.model.Block;
import dev.copal.trace.model.Change;
import dev.copal.trace.model.Event;
import dev.copal.trace.model.GuestThread;
import dev.copal.trace.model.Mapping;
import dev.copal.trace.model.MemoryObject;
import dev.copal.trace.model.Timed;
import dev.copal.trace.model.Timeline;
import dev.copal.trace.replay.Effects;
import dev.copal.trace.replay.RecipeStep;
import dev.copal.trace.replay.Replay;
import dev.copal.trace.store.Segment;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Applies every write in order, and compares every read and all code that runs with the result. */
final class MemoryCheck {
  /** The kernel emulates calls into this page, so no memory holds their code. */
  private static final long VSYSCALL_PAGE = 0xffffffffff600000L;

  final Map<Exemption, Long> exempt = new EnumMap<>(Exemption.class);
  long reads;

  private final List<Timed> history;
  private final PageStore store;
  private final MemoryView memory;
  private final CallsInFlight calls;
  private final Replay replay = new Replay();
  private final byte[] buffer = new byte[RecipeStep.LARGEST_ACCESS];
  private final List<Integer> exited = new ArrayList<>();
  private int nextChange;
  private long startTime;

  /** By block number: the {@link MemoryView#codeVersion} that it was last checked at. */
  private long[] checkedAt = {};

  private @Nullable Disagreement found;
  private long mendedFrom;
  private @Nullable Consumer<Timed> mender;

  MemoryCheck(Recording recording) {
    history = recording.trace().history();
    store = new PageStore(recording.trace().contents());
    memory = new MemoryView(store);
    calls = new CallsInFlight(recording, store);
    for (;
        nextChange < history.size()
            && history.get(nextChange).time() < recording.trace().startTime();
        nextChange++) {
      store.apply(history.get(nextChange));
    }
  }

  /**
   * Has it find no disagreements. From a time on, it makes and reports the write that each lacks.
   */
  void mendFrom(long time, Consumer<Timed> listener) {
    mendedFrom = time;
    mender = listener;
  }

  /** Goes through the next segment, up to its first disagreement. */
  @Nullable Disagreement check(Segment segment) {
    return check(segment, Recording.NEVER);
  }

  /** Likewise, but only to just before a time. */
  @Nullable Disagreement check(Segment segment, long endTime) {
    startTime = segment.info().startTime();
    checkedAt = new long[segment.timeline().blockCount()];
    calls.enter(segment.info());
    replay.start(segment, Replay.Detail.MEMORY);
    int endTick = (int) Math.min(endTime - startTime, Integer.MAX_VALUE);
    while (found == null && replay.advance(endTick)) {
      switch (replay.event()) {
        case null -> checkRuns();
        case Event.Switch(GuestThread thread) -> memory.switchTo(thread.space());
        case Event.KernelStep step -> apply(step);
        default -> {}
      }
    }
    return found;
  }

  byte[] read(int space, long address, int length) {
    memory.switchTo(space);
    byte[] bytes = new byte[length];
    for (int i = 0; i < length; i++) {
      bytes[i] = (byte) Math.max(0, memory.byteAt(address + i));
    }
    return bytes;
  }

  private void apply(Event.KernelStep step) {
    long time = startTime + replay.tick() - 1;
    for (; nextChange < history.size() && history.get(nextChange).time() <= time; nextChange++) {
      Timed timed = history.get(nextChange);
      store.apply(timed);
      memory.forget();
      if (timed.change() instanceof Change.ProcessExit) {
        exited.add(timed.thread().pid());
      }
    }
    for (Change change : step.changes()) {
      if (change instanceof Change.MemoryWrite(long address, byte[] bytes)) {
        memory.write(address, bytes, bytes.length);
      }
    }
    exited.forEach(store::processEnded);
    exited.clear();
  }

  /** Each block whose code may have changed is checked between the accesses around its start. */
  private void checkRuns() {
    Timeline line = replay.timeline();
    Effects accesses = replay.accesses();
    int endRun = replay.nextRun();
    int run = replay.firstRun();
    int row = 0;
    while (found == null && (run < endRun || row < accesses.count())) {
      long version = memory.codeVersion;
      while (run < endRun && checkedAt[line.blockNumberOf(run)] == version) {
        run++;
      }
      row = checkAccesses(accesses, row, run < endRun ? line.tickOf(run) : Integer.MAX_VALUE);
      if (memory.codeVersion != version) {
        run = Math.min(run, line.firstRunFrom(accesses.tick(row - 1) + 1));
      } else if (found == null && run < endRun) {
        checkCode(line.block(line.blockNumberOf(run)), line.tickOf(run));
        checkedAt[line.blockNumberOf(run++)] = version;
      }
    }
  }

  /** Stops before a tick, or after a disagreement or a write to code. Returns the next row. */
  private int checkAccesses(Effects accesses, int row, int endTick) {
    long version = memory.codeVersion;
    int readCount = 0;
    for (int count = accesses.count(); row < count && accesses.tick(row) < endTick; ) {
      int size = accesses.size(row);
      boolean write = accesses.isWrite(row);
      readCount += write ? 0 : 1;
      boolean done =
          size <= Long.BYTES
              && memory.quickly(accesses.address(row), size, write, accesses.value(row));
      row++;
      if (!done) {
        checkSlowly(accesses, row - 1);
        if (found != null || memory.codeVersion != version) {
          break;
        }
      }
    }
    reads += readCount;
    return row;
  }

  private void checkSlowly(Effects accesses, int row) {
    long address = accesses.address(row);
    int size = accesses.size(row);
    accesses.copyBytes(row, buffer, 0);
    if (accesses.isWrite(row)) {
      memory.write(address, buffer, size);
    } else if (!memory.holds(address, buffer, size)) {
      judge("read", address, accesses.bytes(row), accesses.tick(row));
    }
  }

  private void checkCode(Block block, int tick) {
    byte[] code = block.code();
    if ((block.pc() & -Mapping.PAGE_SIZE) != VSYSCALL_PAGE
        && !memory.holds(block.pc(), code, code.length)) {
      for (int i = 0; i < block.instructionCount() && found == null; i++) {
        judge("ran the code", block.pcOf(i), block.codeOf(i), tick + i);
      }
    }
    memory.watchCode(block.pc());
    memory.watchCode(block.endPc() - 1);
  }

  /** Every byte that differs from memory needs an exemption. */
  private void judge(String verb, long address, byte[] seen, int tick) {
    if (mender != null) {
      mend(address, seen, startTime + tick, mender);
      return;
    }
    Exemption reason = null;
    for (int i = 0; i < seen.length; i++) {
      if (memory.byteAt(address + i) == Byte.toUnsignedInt(seen[i])) {
        continue;
      }
      reason = explain(address + i, startTime + tick);
      if (reason == null) {
        String what =
            "%s %s at 0x%x, but the writes before it left %s"
                .formatted(verb, HexFormat.of().formatHex(seen), address, held(address, seen));
        found = new Disagreement(startTime + tick, replay.thread(), what);
        return;
      }
      if (reason == Exemption.CHANGED_OUTSIDE) {
        memory.write(address + i, new byte[] {seen[i]}, 1);
      }
    }
    if (reason != null) {
      exempt.merge(reason, 1L, Long::sum);
    }
  }

  private void mend(long address, byte[] seen, long time, Consumer<Timed> listener) {
    Mapping mapping = store.mappingAt(replay.thread().space(), address);
    if (time >= mendedFrom
        && mapping != null
        && store.kindOf(mapping) != MemoryObject.Kind.UNKNOWN
        && !memory.holds(address, seen, seen.length)) {
      memory.write(address, seen, seen.length);
      listener.accept(new Timed(time, replay.thread(), 0, new Change.MemoryWrite(address, seen)));
    }
  }

  private @Nullable Exemption explain(long address, long time) {
    Mapping mapping = store.mappingAt(replay.thread().space(), address);
    MemoryObject.Kind kind = mapping == null ? null : store.kindOf(mapping);
    if (kind == MemoryObject.Kind.UNKNOWN) {
      return Exemption.UNKNOWN_CONTENTS;
    }
    if (mapping != null && mapping.shared() && kind == MemoryObject.Kind.REACHABLE) {
      return Exemption.CHANGED_OUTSIDE;
    }
    return calls.explain(replay.thread(), address, time);
  }

  /** In order of address, with dashes for what is not mapped. */
  private String held(long address, byte[] seen) {
    StringBuilder text = new StringBuilder();
    for (int i = 0; i < seen.length; i++) {
      int value = memory.byteAt(address + i);
      text.append(value == MemoryView.UNMAPPED ? "--" : HexFormat.of().toHexDigits((byte) value));
    }
    return text.indexOf("-") < 0 ? text.toString() : text + " (-- is unmapped)";
  }
}
