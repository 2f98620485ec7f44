package dev.copal.rerun.rebuilt;

import dev.copal.base.syscalls.ArgumentKind;
import dev.copal.base.syscalls.ByteRange;
import dev.copal.base.syscalls.CallSignature;
import dev.copal.base.syscalls.GuestReader;
import dev.copal.base.syscalls.PendingCall;
import dev.copal.base.syscalls.Syscall;
import dev.copal.base.syscalls.SyscallTable;
import dev.copal.dbt.DirectedThread;
import dev.copal.dbt.Director;
import dev.copal.index.Recording;
import dev.copal.index.lookup.SystemCall;
import dev.copal.program.io.Write;
import dev.copal.trace.model.Change;
import dev.copal.trace.model.Event;
import dev.copal.trace.model.SegmentInfo;
import dev.copal.trace.model.Timed;
import dev.copal.trace.model.Timeline;
import dev.copal.trace.store.Segment;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Gives a new call what the recorded one got: its result, and its writes at the new addresses. */
final class Answers {
  private static final int MSG_NAME_AT = 0;
  private static final int MSG_CONTROL_AT = 32;
  private static final int EPOLL_EVENT_BYTES = 12;
  private static final int EPOLL_DATA_AT = 4;
  private static final int EPOLL_CTL_DEL = 2;

  private static final Set<ArgumentKind> NUMBERS =
      EnumSet.of(
          ArgumentKind.UNUSED,
          ArgumentKind.INT,
          ArgumentKind.UNSIGNED,
          ArgumentKind.LONG,
          ArgumentKind.SIZE,
          ArgumentKind.NAMED);

  private record Registration(int pid, int descriptor, long recordedData) {}

  private final Recording recording;

  /** The data, usually a pointer, that the new run has registered in place of the recorded data. */
  private final Map<Registration, Long> epollData = new HashMap<>();

  private final Map<Long, List<Change>> notes = new HashMap<>();

  Answers(Recording recording) {
    this.recording = recording;
    for (SegmentInfo segment : recording.trace().segments()) {
      for (Timed note : recording.trace().notes(segment.number())) {
        if (note.change() instanceof Change.DescriptorSeen) {
          notes.computeIfAbsent(note.time(), _ -> new ArrayList<>()).add(note.change());
        }
      }
    }
  }

  static byte[] bytesOf(long value, int size) {
    return Arrays.copyOf(
        ByteBuffer.allocate(Long.BYTES).order(ByteOrder.LITTLE_ENDIAN).putLong(value).array(),
        size);
  }

  Director.Verdict answer(Request recorded, Request live, DirectedThread thread) {
    SystemCall call = recorded.call();
    if (!Objects.requireNonNull(call.exit()).writesKnown()) {
      throw new Departure("makes a call of which the recording lacks what it wrote");
    }
    NavigableMap<Long, Long> moves = moves(recorded, live);
    PendingCall rule = SyscallTable.enter(live.number(), live.arguments(), thread);
    List<ByteRange> changed = new ArrayList<>();
    for (Change.MemoryWrite write : writesOf(recorded)) {
      carry(withNewData(recorded, write), moves, thread, changed);
    }
    List<ByteRange> allowed =
        changed.isEmpty() ? List.of() : rule.exit(recorded.result(), thread).ranges();
    if (!changed.stream().allMatch(range -> covers(allowed, range))) {
      throw new Departure("has no place for what the recorded call wrote");
    }
    if (live.number() == Syscall.EPOLL_CTL && live.integer(1) != EPOLL_CTL_DEL) {
      epollData.put(
          new Registration(call.thread().pid(), live.integer(0), dataOf(recorded)), dataOf(live));
    }
    return new Director.Verdict.Answer(
        recorded.result(), notes.getOrDefault(call.endTime(), List.of()));
  }

  /** A forked child gets the events that its parent has registered. */
  void forked(int parentPid, int childPid) {
    Map.copyOf(epollData)
        .forEach(
            (registration, data) -> {
              if (registration.pid() == parentPid) {
                epollData.put(
                    new Registration(
                        childPid, registration.descriptor(), registration.recordedData()),
                    data);
              }
            });
  }

  /** What a recorded call wrote. The vDSO's instructions did that themselves, so the table says. */
  List<Change.MemoryWrite> writesOf(Request recorded) {
    SystemCall call = recorded.call();
    List<Change.MemoryWrite> writes = new ArrayList<>();
    // A very large read takes several steps.
    long time = call.endTime();
    for (List<Change> step; time > call.time() && (step = stepAt(time, call)) != null; time--) {
      step.stream()
          .filter(Change.MemoryWrite.class::isInstance)
          .forEach(change -> writes.add((Change.MemoryWrite) change));
    }
    if (time == call.endTime()) {
      GuestReader after = Request.memoryAt(recording, call.thread().space(), time + 1);
      for (ByteRange range :
          SyscallTable.enter(recorded.number(), recorded.arguments(), recorded.memory())
              .exit(recorded.result(), after)
              .ranges()) {
        writes.add(
            new Change.MemoryWrite(
                range.address(), after.read(range.address(), (int) range.length())));
      }
    }
    return writes;
  }

  private @Nullable List<Change> stepAt(long time, SystemCall call) {
    Segment segment = recording.segment(recording.trace().segmentAt(time));
    Timeline line = segment.timeline();
    int tick = (int) (time - segment.info().startTime());
    for (int event = line.eventAt(tick); event >= 0 && line.eventTick(event) == tick; event--) {
      if (line.event(event) instanceof Event.KernelStep step
          && step.pc() == call.pc()
          && line.eventThread(event).equals(call.thread())) {
        return step.changes();
      }
    }
    return null;
  }

  /**
   * For each address that the recorded call was given, the one that the new call has in its place.
   */
  private static NavigableMap<Long, Long> moves(Request recorded, Request live) {
    NavigableMap<Long, Long> moves = new TreeMap<>();
    CallSignature signature = recorded.signature();
    int count = signature == null ? recorded.arguments().length : signature.parameters().size();
    for (int i = 0; i < count; i++) {
      if (signature == null || !NUMBERS.contains(signature.parameters().get(i).kind())) {
        moves.putIfAbsent(recorded.argument(i), live.argument(i));
      }
    }
    List<Write.Piece> from = recorded.buffers();
    List<Write.Piece> to = live.buffers();
    for (int i = 0; i < Math.min(from.size(), to.size()); i++) {
      moves.put(from.get(i).address(), to.get(i).address());
    }
    for (long message : recorded.messages()) {
      long moved = message - recorded.argument(1) + live.argument(1);
      for (int field : new int[] {MSG_NAME_AT, MSG_CONTROL_AT}) {
        moves.put(
            recorded.structure(message + field, Long.BYTES).getLong(),
            live.structure(moved + field, Long.BYTES).getLong());
      }
    }
    return moves;
  }

  /** Writes that touched were joined, so one may span several of the call's buffers. */
  private static void carry(
      Change.MemoryWrite write,
      NavigableMap<Long, Long> moves,
      DirectedThread thread,
      List<ByteRange> changed) {
    long end = write.address() + write.bytes().length;
    for (long at = write.address(), next; at < end; at = next) {
      next = Math.min(end, Objects.requireNonNullElse(moves.higherKey(at), end));
      Map.Entry<Long, Long> move = moves.floorEntry(at);
      byte[] bytes =
          Arrays.copyOfRange(
              write.bytes(), (int) (at - write.address()), (int) (next - write.address()));
      long address = move == null ? 0 : at - move.getKey() + move.getValue();
      if (address <= 0 || thread.writable(address, bytes.length) < bytes.length) {
        throw new Departure("has no place for what the recorded call wrote");
      }
      byte[] before = thread.read(address, bytes.length);
      thread.write(address, bytes);
      int first = Arrays.mismatch(before, bytes);
      if (first >= 0) {
        int last = Math.min(before.length, bytes.length) - 1;
        while (last > first && before[last] == bytes[last]) {
          last--;
        }
        changed.add(new ByteRange(address + first, last + 1L - first));
      }
    }
  }

  private static boolean covers(List<ByteRange> sorted, ByteRange range) {
    int after =
        -1
            - Collections.binarySearch(
                sorted, range, (each, wanted) -> each.address() <= wanted.address() ? -1 : 1);
    return after > 0 && sorted.get(after - 1).end() >= range.end();
  }

  private Change.MemoryWrite withNewData(Request recorded, Change.MemoryWrite write) {
    if (!recorded.name().matches("epoll_p?wait2?")) {
      return write;
    }
    ByteBuffer events = ByteBuffer.wrap(write.bytes().clone()).order(ByteOrder.LITTLE_ENDIAN);
    for (int at = EPOLL_DATA_AT; at + Long.BYTES <= events.limit(); at += EPOLL_EVENT_BYTES) {
      Long data =
          epollData.get(
              new Registration(
                  recorded.call().thread().pid(), recorded.integer(0), events.getLong(at)));
      if (data == null) {
        throw new Departure("would get an event that it has not registered");
      }
      events.putLong(at, data);
    }
    return new Change.MemoryWrite(write.address(), events.array());
  }

  private static long dataOf(Request control) {
    return control.structure(control.argument(3) + EPOLL_DATA_AT, Long.BYTES).getLong();
  }
}
