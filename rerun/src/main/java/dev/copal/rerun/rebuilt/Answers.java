package dev.copal.rerun.rebuilt;

import dev.copal.base.linux.Errno;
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
import dev.copal.rerun.Request;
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

  /** A result and some bytes are not all that these give their caller. */
  private static final Set<Integer> NEED_THE_KERNEL =
      Set.of(
          Syscall.SHMAT,
          Syscall.REMAP_FILE_PAGES,
          Syscall.MODIFY_LDT,
          Syscall.SET_THREAD_AREA,
          Syscall.PTRACE,
          Syscall.PROCESS_VM_READV,
          Syscall.PROCESS_VM_WRITEV,
          Syscall.FUTEX_WAIT,
          Syscall.FUTEX_WAKE,
          Syscall.FUTEX_WAITV,
          Syscall.FUTEX_REQUEUE);

  private static final Set<ArgumentKind> NUMBERS =
      EnumSet.of(
          ArgumentKind.UNUSED,
          ArgumentKind.INT,
          ArgumentKind.UNSIGNED,
          ArgumentKind.LONG,
          ArgumentKind.SIZE,
          ArgumentKind.NAMED);

  private final Recording recording;
  private final Registrations registrations;

  private final Map<Long, List<Change>> notes = new HashMap<>();

  Answers(Recording recording, Registrations registrations) {
    this.registrations = registrations;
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
    if (NEED_THE_KERNEL.contains(live.number()) && !Errno.isError(recorded.result())) {
      throw new Mismatch("makes a call that cannot be replayed");
    } else if (!Objects.requireNonNull(call.exit()).writesKnown()) {
      throw new Mismatch("makes a call of which the recording lacks what it wrote");
    }
    NavigableMap<Long, Long> moves = moves(recorded, live);
    PendingCall rule = SyscallTable.enter(live.number(), live.arguments(), thread);
    List<ByteRange> changed = new ArrayList<>();
    for (Change.MemoryWrite write : writesOf(recorded)) {
      carry(
          new Change.MemoryWrite(write.address(), registrations.inResult(recorded, write.bytes())),
          moves,
          thread,
          changed);
    }
    List<ByteRange> allowed =
        changed.isEmpty() ? List.of() : rule.exit(recorded.result(), thread).ranges();
    if (!changed.stream().allMatch(range -> covers(allowed, range))) {
      throw new Mismatch("has no place for what the recorded call wrote");
    }
    registrations.note(recorded, live);
    return new Director.Verdict.Answer(
        recorded.result(), notes.getOrDefault(call.endTime(), List.of()));
  }

  /** What a recorded call wrote. The vDSO's instructions did that themselves, so the table says. */
  private List<Change.MemoryWrite> writesOf(Request recorded) {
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
        throw new Mismatch("has no place for what the recorded call wrote");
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
}
