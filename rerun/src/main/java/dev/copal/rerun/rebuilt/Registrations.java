package dev.copal.rerun.rebuilt;

import dev.copal.base.syscalls.Syscall;
import dev.copal.rerun.Request;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.HashMap;
import java.util.Map;

/**
 * The values, usually pointers, that a program leaves with the kernel to get them back in an event:
 * the data of {@code epoll_ctl}, and the value of a timer's signal. A recorded event is given the
 * value that the new run has registered in place of the recorded one.
 */
final class Registrations {
  private static final int EPOLL_EVENT_BYTES = 12;
  private static final int EPOLL_DATA_AT = 4;
  private static final int EPOLL_CTL_DEL = 2;
  private static final int SI_CODE_AT = 8;
  private static final int SI_VALUE_AT = 24;
  private static final int SI_TIMER = -2;

  /** In place of an epoll descriptor. */
  private static final int TIMERS = -1;

  private record Key(int pid, int descriptor, long recordedValue) {}

  private final Map<Key, Long> values = new HashMap<>();

  /** Takes in a pair of calls that match. */
  void note(Request recorded, Request live) {
    int pid = recorded.call().thread().pid();
    if (live.number() == Syscall.EPOLL_CTL && live.integer(1) != EPOLL_CTL_DEL) {
      values.put(
          new Key(pid, live.integer(0), valueOf(recorded, 3, EPOLL_DATA_AT)),
          valueOf(live, 3, EPOLL_DATA_AT));
    } else if (live.number() == Syscall.TIMER_CREATE) {
      values.put(new Key(pid, TIMERS, valueOf(recorded, 1, 0)), valueOf(live, 1, 0));
    }
  }

  void forked(int parentPid, int childPid) {
    Map.copyOf(values)
        .forEach(
            (key, value) -> {
              if (key.pid() == parentPid) {
                values.put(new Key(childPid, key.descriptor(), key.recordedValue()), value);
              }
            });
  }

  /** Some bytes that a recorded call wrote, as the new run is to get them. */
  byte[] inResult(Request recorded, byte[] written) {
    int pid = recorded.call().thread().pid();
    return switch (recorded.number()) {
      case Syscall.EPOLL_WAIT, Syscall.EPOLL_PWAIT, Syscall.EPOLL_PWAIT2 ->
          inEvents(pid, recorded.integer(0), written);
      case Syscall.RT_SIGTIMEDWAIT -> inSignal(pid, written);
      default -> written;
    };
  }

  /** Likewise a recorded {@code siginfo_t}. */
  byte[] inSignal(int pid, byte[] information) {
    byte[] copy = information.clone();
    ByteBuffer fields = ByteBuffer.wrap(copy).order(ByteOrder.LITTLE_ENDIAN);
    if (information.length >= SI_VALUE_AT + Long.BYTES && fields.getInt(SI_CODE_AT) == SI_TIMER) {
      long value = fields.getLong(SI_VALUE_AT);
      fields.putLong(SI_VALUE_AT, values.getOrDefault(new Key(pid, TIMERS, value), value));
    }
    return copy;
  }

  private byte[] inEvents(int pid, int descriptor, byte[] written) {
    byte[] copy = written.clone();
    ByteBuffer events = ByteBuffer.wrap(copy).order(ByteOrder.LITTLE_ENDIAN);
    for (int at = EPOLL_DATA_AT; at + Long.BYTES <= events.limit(); at += EPOLL_EVENT_BYTES) {
      Long data = values.get(new Key(pid, descriptor, events.getLong(at)));
      if (data == null) {
        throw new Mismatch("would get an event that it has not registered with that descriptor");
      }
      events.putLong(at, data);
    }
    return copy;
  }

  private static long valueOf(Request request, int pointer, int offset) {
    return request.structure(request.argument(pointer) + offset, Long.BYTES).getLong();
  }
}
