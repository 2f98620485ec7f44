package dev.copal.base.syscalls;

import static dev.copal.base.syscalls.Rules.NOTHING;
import static dev.copal.base.syscalls.Rules.all;
import static dev.copal.base.syscalls.Rules.elements;
import static dev.copal.base.syscalls.Rules.field;
import static dev.copal.base.syscalls.Rules.given;
import static dev.copal.base.syscalls.Rules.ifChanged;
import static dev.copal.base.syscalls.Rules.together;
import static dev.copal.base.syscalls.Rules.tornRecord;
import static dev.copal.base.syscalls.Sizes.EPOLL_EVENT;
import static dev.copal.base.syscalls.Sizes.FUTEX_WAITV;
import static dev.copal.base.syscalls.Sizes.INT;
import static dev.copal.base.syscalls.Sizes.LONG;
import static dev.copal.base.syscalls.Sizes.POLLFD;
import static dev.copal.base.syscalls.Sizes.SHORT;
import static dev.copal.base.syscalls.Sizes.TIMESPEC;
import static dev.copal.base.syscalls.Sizes.TIMEVAL;

import dev.copal.base.syscalls.SyscallFact.Trait;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/** Waiting for descriptors and futexes. */
final class WaitingCalls {
  private static final int POLLFD_REVENTS = 6;
  private static final int SELECT_SETS = 3;
  private static final int FUTEX2_NUMA = 4;
  private static final int FUTEX_WAITV_MAX = 128;
  private static final int FUTEX_WAITV_ADDRESS = 8;
  private static final int FUTEX_WAITV_FLAGS = 16;

  /** A NUMA futex is followed by a node number, which the kernel fills in if it is unset. */
  private static final Rule FUTEX_NODE =
      given(call -> call.hasFlag(3, FUTEX2_NUMA), field(0, INT, ifChanged(0, INT)));

  private WaitingCalls() {}

  static void addTo(TableBuilder rows) {
    // The time left is stored whatever the result, but not if it was zero or is sticky.
    rows.add(WaitingCalls::poll, Syscall.POLL);
    rows.add(all(WaitingCalls::poll, ifChanged(2, TIMESPEC)), Syscall.PPOLL);
    rows.add(all(WaitingCalls::select, ifChanged(4, TIMEVAL)), Syscall.SELECT);
    rows.add(all(WaitingCalls::select, ifChanged(4, TIMESPEC)), Syscall.PSELECT6);
    rows.add(
        all(elements(1, 2, EPOLL_EVENT), tornRecord(1, 2, EPOLL_EVENT)),
        Syscall.EPOLL_WAIT,
        Syscall.EPOLL_PWAIT,
        Syscall.EPOLL_PWAIT2);
    rows.add(
        NOTHING,
        Syscall.EPOLL_CREATE,
        Syscall.EPOLL_CREATE1,
        Syscall.EPOLL_CTL,
        Syscall.EVENTFD,
        Syscall.EVENTFD2);

    rows.add(Futex.COMMANDS, Trait.SYNCHRONIZES, Syscall.FUTEX);
    rows.add(FUTEX_NODE, Syscall.FUTEX_WAKE, Syscall.FUTEX_WAIT);
    rows.add(call -> futexNodes(call, call.unsigned(1)), Syscall.FUTEX_WAITV);
    rows.add(call -> futexNodes(call, 2), Syscall.FUTEX_REQUEUE);
  }

  private static Rule.Effect poll(Invocation call) {
    return out -> {
      long count = call.unsigned(1);
      if (out.faulted()) {
        int size = (int) Math.min(count * POLLFD, MemoryBeforeCall.LIMIT);
        // Nothing is stored unless the whole array could be read first.
        if (out.memory().bytes(call.word(0), size).length < size) {
          return;
        }
      } else if (!out.succeeded() && !out.interrupted()) {
        return;
      }
      for (long i = 0; i < count; i++) {
        out.wrote(call.word(0) + i * POLLFD + POLLFD_REVENTS, SHORT);
      }
    };
  }

  /**
   * The kernel cuts the sets to the size of its descriptor table, which the caller cannot see. So
   * this reports the words that are known to be inside it: the first, and all up to the last that
   * changed or holds a ready descriptor.
   */
  private static Rule.Effect select(Invocation call) {
    int size =
        Math.clamp(
            (long) Math.ceilDiv(call.integer(0), Long.SIZE) * LONG, 0, MemoryBeforeCall.LIMIT);
    List<MemoryBeforeCall> before = new ArrayList<>();
    for (int set = 1; set <= SELECT_SETS; set++) {
      before.add(new MemoryBeforeCall(call.memory(), call.word(set), size));
    }
    return out -> {
      if (size == 0 || !out.succeededOrFaulted()) {
        return;
      }
      int reach = Math.max(LONG, readyPrefix(call, out, size));
      for (MemoryBeforeCall set : before) {
        reach = Math.max(reach, Math.ceilDiv(set.changedPrefix(out.memory(), size), LONG) * LONG);
      }
      for (int set = 1; set <= SELECT_SETS; set++) {
        out.wrote(call.word(set), reach);
      }
    };
  }

  private static int readyPrefix(Invocation call, Outcome out, int size) {
    List<ByteBuffer> sets = new ArrayList<>();
    for (int set = 1; set <= SELECT_SETS; set++) {
      sets.add(out.memory().struct(call.word(set), size));
    }
    int offset = 0;
    for (long ready = 0; ready < out.result() && offset < size; offset += LONG) {
      for (ByteBuffer set : sets) {
        ready += Long.bitCount(set.getLong(offset));
      }
    }
    return offset;
  }

  private static Rule.Effect futexNodes(Invocation call, long count) {
    int size = count > FUTEX_WAITV_MAX ? 0 : (int) count * FUTEX_WAITV;
    ByteBuffer waiters = call.memory().struct(call.word(0), size);
    List<Rule.Effect> nodes = new ArrayList<>();
    for (int start = 0; start < size; start += FUTEX_WAITV) {
      long address = waiters.getLong(start + FUTEX_WAITV_ADDRESS);
      int flags = waiters.getInt(start + FUTEX_WAITV_FLAGS);
      nodes.add(FUTEX_NODE.enter(call.with(0, address).with(3, flags)));
    }
    return together(nodes);
  }
}
