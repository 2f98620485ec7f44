package dev.copal.index.verify;

import static dev.copal.trace.model.Mapping.PAGE_SIZE;

import dev.copal.index.Recording;
import dev.copal.index.lookup.SystemCall;
import dev.copal.index.lookup.ThreadLife;
import dev.copal.index.verify.Verdict.Exemption;
import dev.copal.trace.model.Change;
import dev.copal.trace.model.Event;
import dev.copal.trace.model.GuestThread;
import dev.copal.trace.model.Mapping;
import dev.copal.trace.model.SegmentInfo;
import dev.copal.trace.model.Timeline;
import dev.copal.trace.store.Segment;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The kernel writes during a call, but the trace shows it at the return: others may see it first.
 */
final class CallsInFlight {
  private static final int FUTEX_WORD = 0;
  private static final int SECOND_FUTEX_WORD = 4;

  /** A call, and the tick in which it returned or its thread ended. */
  private record Flight(SystemCall call, long endTime) {}

  private final Recording recording;
  private final PageStore store;
  private final List<Flight> flights = new ArrayList<>();

  CallsInFlight(Recording recording, PageStore store) {
    this.recording = recording;
    this.store = store;
  }

  void enter(SegmentInfo segment) {
    flights.removeIf(flight -> flight.endTime() < segment.startTime());
    if (segment.number() == 0) {
      addAll(recording.systemCalls().enteredEarlier());
    }
    addAll(recording.systemCalls().enteredIn(segment.number()));
  }

  private void addAll(List<SystemCall> calls) {
    for (SystemCall call : calls) {
      ThreadLife life = recording.processes().thread(call.thread().tid(), call.time());
      long end = life == null ? call.endTime() : Math.min(call.endTime(), life.endTime());
      if (call.exit() == null
          && recording.trace().manifest().formatVersion() > 1
          && writesAt(end - 1)) {
        end--; // What a thread's end writes has a step of its own, before the last.
      }
      if (end > call.time() + 1) {
        flights.add(new Flight(call, end));
      }
    }
  }

  /** Why a thread may find an unexpected byte at an address, if a call explains it. */
  @Nullable Exemption explain(GuestThread reader, long address, long time) {
    Exemption found = null;
    for (Flight flight : flights) {
      SystemCall call = flight.call();
      if (call.time() >= time || flight.endTime() < time || call.thread().tid() == reader.tid()) {
        continue;
      }
      int space = call.thread().space();
      for (Change change : changesAt(flight.endTime())) {
        if (change instanceof Change.MemoryWrite(long start, byte[] bytes)
            && reaches(space, start, start + bytes.length, reader.space(), address)) {
          return Exemption.CALL_IN_FLIGHT;
        }
      }
      if (call.exit() == null && space == reader.space() && mayWrite(call.entry(), address)) {
        found = Exemption.CALL_NEVER_RETURNED;
      }
    }
    return found;
  }

  /** Idle threads end in these calls, which would otherwise excuse every read of their process. */
  private static boolean mayWrite(Change.SyscallEntry call, long address) {
    return switch (call.name()) {
      case "exit", "exit_group", "pause", "rt_sigsuspend" -> false;
      case "futex" -> inWord(call, FUTEX_WORD, address) || inWord(call, SECOND_FUTEX_WORD, address);
      default -> true;
    };
  }

  private static boolean inWord(Change.SyscallEntry call, int argument, long address) {
    return argument < call.arguments().length
        && Long.compareUnsigned(address - call.arguments()[argument], Integer.BYTES) < 0;
  }

  /** Whether a write to a range of one space changes an address of another, or of the same. */
  private boolean reaches(int space, long start, long end, int readerSpace, long address) {
    if (space == readerSpace && start <= address && address < end) {
      return true;
    }
    Mapping seen = store.mappingAt(readerSpace, address);
    for (long page = start & -PAGE_SIZE; seen != null && page < end; page += PAGE_SIZE) {
      long alias = page + (address & (PAGE_SIZE - 1));
      Mapping mapping = store.mappingAt(space, alias);
      if (mapping != null
          && mapping.shared()
          && mapping.object() == seen.object()
          && mapping.offsetOf(alias) == seen.offsetOf(address)
          && start <= alias
          && alias < end) {
        return true;
      }
    }
    return false;
  }

  private boolean writesAt(long time) {
    return time >= recording.trace().startTime()
        && changesAt(time).stream().anyMatch(Change.MemoryWrite.class::isInstance);
  }

  private List<Change> changesAt(long time) {
    if (time >= recording.trace().endTime()) {
      return List.of();
    }
    Segment segment = recording.segment(recording.trace().segmentAt(time));
    Timeline line = segment.timeline();
    for (int i = 0; i < line.eventCount(); i++) {
      if (segment.info().startTime() + line.eventTick(i) == time
          && line.event(i) instanceof Event.KernelStep step) {
        return step.changes();
      }
    }
    return List.of();
  }
}
