package dev.copal.program.origin;

import dev.copal.index.Recording;
import dev.copal.index.lookup.Tick;
import dev.copal.trace.model.Change;
import dev.copal.trace.model.GuestThread;
import dev.copal.trace.model.Mapping;
import dev.copal.trace.model.MemoryObject;
import dev.copal.trace.model.Timed;
import dev.copal.trace.store.Trace;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Explains bytes of memory that nothing has written since they were mapped. */
final class InitialContents {
  private final Recording recording;

  InitialContents(Recording recording) {
    this.recording = recording;
  }

  /** The step of some bytes of one page, at the tick that mapped it. */
  OriginStep of(List<TrackedByte> run, long time) {
    Cell cell = run.getFirst().cell();
    Mapping page = recording.spaces().pageAt(cell.owner(), cell.position(), time);
    if (page == null) {
      return unknown(run, time, "nothing is mapped there");
    }
    MemoryObject object = recording.spaces().object(page.object());
    if (object != null && object.kind() == MemoryObject.Kind.UNKNOWN) {
      return unknown(run, time, "the contents of " + object.path() + " are not recorded");
    }
    byte[] held = recording.memory().read(cell.owner(), cell.position(), run.size(), time).bytes();
    if (IntStream.range(0, held.length).anyMatch(i -> held[i] != run.get(i).value())) {
      return unknown(run, time, BackwardSearch.CHANGED_UNSEEN);
    }
    int space = cell.owner();
    long address = cell.position();
    for (Timed timed : recording.trace().history().reversed()) {
      if (timed.time() >= time || timed.thread().space() != space) {
        continue;
      }
      long at = address;
      switch (timed.change()) {
        case Change.ThreadStart(GuestThread parent) -> space = parent.space();
        case Change.Moved(long from, long end, long to) when at >= to && at - to < end - from ->
            address += from - to;
        case Change.Mapped(Mapping mapping) when at >= mapping.start() && at < mapping.end() -> {
          return mapped(run, timed, address, page, object);
        }
        case Change.Restored(long from, long end, _) when at >= from && at < end -> {
          return beforeRecording(moved(run, space, address));
        }
        case Change.Discarded(long from, long end) when at >= from && at < end -> {
          return mapped(run, timed, address, page, object);
        }
        default -> {}
      }
    }
    return unknown(run, time, "the trace does not say what mapped it");
  }

  /** Bytes that were in their place when a trace that starts late began. */
  OriginStep beforeRecording(List<TrackedByte> run) {
    long start = recording.trace().startTime();
    Tick tick = new Tick(start - 1, recording.threadAt(start), 0, null, 0);
    return TrackedByte.step(
        run, tick, OriginStep.Kind.INITIAL, null, "there when the recording started");
  }

  /** Bytes that cannot be followed from a time. The step has the tick before it. */
  OriginStep unknown(List<TrackedByte> run, long time, String why) {
    return TrackedByte.step(run, tick(time - 1), OriginStep.Kind.UNKNOWN, null, why);
  }

  private OriginStep mapped(
      List<TrackedByte> run,
      Timed timed,
      long address,
      Mapping page,
      @Nullable MemoryObject object) {
    List<TrackedByte> there = moved(run, timed.thread().space(), address);
    Tick tick = new Tick(timed.time(), timed.thread(), timed.pc(), null, 0);
    if (timed.time() < recording.trace().startTime() && (object == null || page.shared())) {
      return beforeRecording(there);
    } else if (object == null || object.kind() == MemoryObject.Kind.PRIVATE_TO_TRACE) {
      return TrackedByte.step(
          there, tick, OriginStep.Kind.INITIAL, null, "never written since it was mapped");
    }
    long offset = page.offsetOf(run.getFirst().cell().position());
    String note = object.path() + " at offset 0x" + Long.toHexString(offset);
    return TrackedByte.step(there, tick, OriginStep.Kind.FILE, null, note);
  }

  private static List<TrackedByte> moved(List<TrackedByte> run, int space, long address) {
    return IntStream.range(0, run.size())
        .mapToObj(i -> run.get(i).at(Cell.ofMemory(space, address + i)))
        .toList();
  }

  private Tick tick(long time) {
    Trace trace = recording.trace();
    Tick tick =
        Objects.requireNonNull(
            recording.tickAt(Math.clamp(time, trace.startTime(), trace.endTime() - 1)));
    return new Tick(tick.time(), tick.thread(), tick.pc(), null, 0);
  }
}
