package dev.copal.program.syscalls;

import static dev.copal.program.syscalls.Literals.named;
import static dev.copal.program.syscalls.Literals.pointer;

import dev.copal.base.linux.Errno;
import dev.copal.base.syscalls.Syscall;
import dev.copal.base.syscalls.SyscallTable;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/** Prints times, and the sets of descriptors that a call waits for. */
final class WaitStructures {
  private static final int TIME_BYTES = 16;
  private static final int POLLFD_BYTES = 8;
  private static final int EVENTS_AT = 4;
  private static final int REVENTS_AT = 6;
  private static final int EPOLL_EVENT_BYTES = 12;
  private static final int EPOLL_DATA_AT = 4;
  private static final int MOST_DESCRIPTORS = 1 << 20;
  private static final int TIMER_ABSTIME = 1;
  private static final int SELECT_TIMEOUT = 4;
  private static final List<String> SELECT_SETS = List.of("in", "out", "except");

  private WaitStructures() {}

  /** A timespec, whose unit is {@code nsec}, or a timeval, whose unit is {@code usec}. */
  static String time(RecordedCall call, long address, String unit, boolean after) {
    return call.structure(address, TIME_BYTES, after, time -> nextTime(time, unit));
  }

  static String timer(RecordedCall call, long address, String unit, boolean after) {
    return call.structure(
        address,
        2 * TIME_BYTES,
        after,
        times ->
            "{it_interval=" + nextTime(times, unit) + ", it_value=" + nextTime(times, unit) + "}");
  }

  static String timeLeft(RecordedCall call, long address) {
    boolean absolute =
        isCall(call, Syscall.CLOCK_NANOSLEEP) && (call.argument(1) & TIMER_ABSTIME) != 0;
    return call.result() == Errno.EINTR && !absolute
        ? time(call, address, "nsec", true)
        : pointer(address);
  }

  static String polled(RecordedCall call) {
    return call.array(
        call.argument(0),
        Integer.toUnsignedLong((int) call.argument(1)),
        POLLFD_BYTES,
        false,
        entry ->
            "{fd="
                + entry.getInt(0)
                + (entry.getInt(0) < 0 ? "" : ", events=" + named("POLL", entry.getChar(EVENTS_AT)))
                + "}");
  }

  static String readyPolled(RecordedCall call) {
    int count = Math.min(Math.max((int) call.argument(1), 0), MOST_DESCRIPTORS);
    ByteBuffer entries = call.read(call.argument(0), count * POLLFD_BYTES, true);
    if (entries == null) {
      return "";
    }
    List<String> ready = new ArrayList<>();
    for (int at = 0;
        at < entries.limit() && ready.size() <= Literals.MOST_SHOWN;
        at += POLLFD_BYTES) {
      int events = entries.getChar(at + REVENTS_AT);
      if (events != 0) {
        ready.add(
            ready.size() == Literals.MOST_SHOWN
                ? "..."
                : "{fd=" + entries.getInt(at) + ", revents=" + named("POLL", events) + "}");
      }
    }
    String left =
        isCall(call, Syscall.PPOLL) && call.argument(2) != 0
            ? ", left " + time(call, call.argument(2), "nsec", true)
            : "";
    return " ([" + String.join(", ", ready) + "]" + left + ")";
  }

  static String selected(RecordedCall call, long address) {
    BitSet set = descriptorSet(call, address, false);
    return set == null ? pointer(address) : Literals.members(set);
  }

  static String readySelected(RecordedCall call) {
    StringJoiner parts = new StringJoiner(", ", " (", ")").setEmptyValue("");
    for (int i = 0; i < SELECT_SETS.size(); i++) {
      BitSet set = descriptorSet(call, call.argument(i + 1), true);
      if (set != null && !set.isEmpty()) {
        parts.add(SELECT_SETS.get(i) + " " + Literals.members(set));
      }
    }
    if (call.argument(SELECT_TIMEOUT) != 0) {
      parts.add(
          "left "
              + time(
                  call,
                  call.argument(SELECT_TIMEOUT),
                  isCall(call, Syscall.SELECT) ? "usec" : "nsec",
                  true));
    }
    return parts.toString();
  }

  static String event(RecordedCall call, long address) {
    return call.structure(address, EPOLL_EVENT_BYTES, false, WaitStructures::epollEvent);
  }

  static String events(RecordedCall call, long address) {
    return call.array(address, call.result(), EPOLL_EVENT_BYTES, true, WaitStructures::epollEvent);
  }

  private static String epollEvent(ByteBuffer event) {
    return "{events=%s, data={u32=%s, u64=%s}}"
        .formatted(
            named("EPOLL", event.getInt(0)),
            Integer.toUnsignedString(event.getInt(EPOLL_DATA_AT)),
            Long.toUnsignedString(event.getLong(EPOLL_DATA_AT)));
  }

  private static @Nullable BitSet descriptorSet(RecordedCall call, long address, boolean after) {
    int count = Math.min(Math.max((int) call.argument(0), 0), MOST_DESCRIPTORS);
    ByteBuffer bits = call.read(address, Math.ceilDiv(count, Byte.SIZE), after);
    return bits == null ? null : BitSet.valueOf(bits).get(0, count);
  }

  private static String nextTime(ByteBuffer time, String unit) {
    return "{tv_sec=" + time.getLong() + ", tv_" + unit + "=" + time.getLong() + "}";
  }

  private static boolean isCall(RecordedCall call, int number) {
    return SyscallTable.number(call.call().entry().name()) == number;
  }
}
