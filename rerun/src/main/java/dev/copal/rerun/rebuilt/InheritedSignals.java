package dev.copal.rerun.rebuilt;

import dev.copal.base.linux.Signals;
import dev.copal.base.syscalls.GuestReader;
import dev.copal.base.syscalls.Syscall;
import dev.copal.index.Recording;
import dev.copal.index.lookup.SystemCall;
import dev.copal.rerun.Request;

/**
 * The signals that a recorded program started with blocked and ignored, as far as it found that
 * out. Each is a set as the kernel keeps it.
 */
record InheritedSignals(long blocked, long ignored) {
  static InheritedSignals of(Recording recording, ThreadScript first) {
    long blocked = 0;
    long ignored = 0;
    boolean maskSeen = false;
    long seen = 0;
    for (Step step : first.steps) {
      if (step instanceof Step.Syscall made
          && made.role() == CallRole.SIGNAL_STATE
          && made.call().exit() != null
          && made.call().exit().result() == 0) {
        Request request = Request.recorded(recording, made.call());
        long signal = Signals.bit(request.integer(0));
        if (made.number() == Syscall.RT_SIGPROCMASK && !maskSeen) {
          maskSeen = true;
          blocked = formerValue(recording, request);
        } else if (made.number() == Syscall.RT_SIGACTION && (seen & signal) == 0) {
          seen |= signal;
          ignored |= formerValue(recording, request) == Signals.IGNORE ? signal : 0;
        }
      }
    }
    return new InheritedSignals(blocked, ignored);
  }

  /** The first word of what a call stored at its third argument. */
  private static long formerValue(Recording recording, Request request) {
    SystemCall call = request.call();
    GuestReader after = Request.memoryAt(recording, call.thread().space(), call.endTime() + 1);
    return Request.structure(after, request.argument(2), Long.BYTES).getLong();
  }
}
