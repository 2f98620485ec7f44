package dev.copal.program.syscalls;

import static dev.copal.program.syscalls.Literals.hex;
import static dev.copal.program.syscalls.Literals.named;
import static dev.copal.program.syscalls.Literals.pointer;

import dev.copal.base.linux.Signals;
import dev.copal.base.syscalls.Constants;
import java.util.BitSet;

/** Prints the structures that describe processes and their signals. */
final class ProcessStructures {
  private static final int SIGNAL_BITS = 0x7f;
  private static final int CORE_DUMPED = 0x80;
  private static final int CONTINUED = 0xffff;
  private static final int SA_RESTORER = 0x4000000;
  private static final int SS_FLAGS_AT = 8;
  private static final int SS_SIZE_AT = 16;
  private static final int UTS_FIELD = 65;
  private static final int MOST_CPU_BYTES = 1024;
  private static final int KIBI = 1024;

  private ProcessStructures() {}

  static String waitStatus(RecordedCall call, long address) {
    return call.result() == 0
        ? pointer(address)
        : call.structure(
            address, Integer.BYTES, true, status -> "[{" + status(status.getInt()) + "}]");
  }

  private static String status(int status) {
    int signal = status & SIGNAL_BITS;
    int code = Byte.toUnsignedInt((byte) (status >> Byte.SIZE));
    if (status == CONTINUED) {
      return "WIFCONTINUED(s)";
    } else if (signal == 0) {
      return "WIFEXITED(s) && WEXITSTATUS(s) == " + code;
    } else if (signal == SIGNAL_BITS) {
      return "WIFSTOPPED(s) && WSTOPSIG(s) == " + Literals.signal(code);
    }
    return "WIFSIGNALED(s) && WTERMSIG(s) == "
        + Literals.signal(signal)
        + ((status & CORE_DUMPED) == 0 ? "" : " && WCOREDUMP(s)");
  }

  static String limits(RecordedCall call, long address, boolean after) {
    return call.structure(
        address,
        2 * Long.BYTES,
        after,
        limits ->
            "{rlim_cur=" + limit(limits.getLong()) + ", rlim_max=" + limit(limits.getLong()) + "}");
  }

  private static String limit(long limit) {
    if (limit == -1) {
      return "RLIM64_INFINITY";
    }
    return limit > KIBI && limit % KIBI == 0
        ? limit / KIBI + "*1024"
        : Long.toUnsignedString(limit);
  }

  static String cpus(RecordedCall call, long address, long size, boolean after) {
    return call.structure(
        address,
        Math.clamp(size, 0, MOST_CPU_BYTES),
        after,
        set -> Literals.members(BitSet.valueOf(set)));
  }

  static String systemName(RecordedCall call, long address) {
    return call.structure(
        address,
        2 * UTS_FIELD,
        true,
        names ->
            "{sysname=%s, nodename=%s, ...}"
                .formatted(
                    Literals.quoted(RecordedCall.contents(names), 0, UTS_FIELD),
                    Literals.quoted(RecordedCall.contents(names), UTS_FIELD, 2 * UTS_FIELD)));
  }

  static String signalAction(RecordedCall call, long address, boolean after) {
    return call.structure(
        address,
        Signals.ACTION_BYTES,
        after,
        action -> {
          long handler = action.getLong();
          long flags = action.getLong();
          long restorer = action.getLong();
          return "{sa_handler=%s, sa_mask=%s, sa_flags=%s%s}"
              .formatted(
                  handler == 0 ? "SIG_DFL" : handler == Signals.IGNORE ? "SIG_IGN" : hex(handler),
                  Literals.signals(action.getLong()),
                  Constants.named("SIGACTION").text(flags),
                  (flags & SA_RESTORER) == 0 ? "" : ", sa_restorer=" + pointer(restorer));
        });
  }

  static String signalStack(RecordedCall call, long address, boolean after) {
    return call.structure(
        address,
        SS_SIZE_AT + Long.BYTES,
        after,
        stack ->
            "{ss_sp=%s, ss_flags=%s, ss_size=%s}"
                .formatted(
                    pointer(stack.getLong(0)),
                    named("SIGSTACK", stack.getInt(SS_FLAGS_AT)),
                    stack.getLong(SS_SIZE_AT)));
  }
}
