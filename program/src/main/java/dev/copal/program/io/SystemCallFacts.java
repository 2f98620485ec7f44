package dev.copal.program.io;

import dev.copal.base.linux.Errno;
import dev.copal.base.linux.Signals;
import dev.copal.base.syscalls.SyscallFact;
import dev.copal.base.syscalls.SyscallFact.OpensPath;
import dev.copal.base.syscalls.SyscallFact.SendsSignal;
import dev.copal.base.syscalls.SyscallFact.Trait;
import dev.copal.base.syscalls.SyscallRow;
import dev.copal.base.syscalls.SyscallTable;
import dev.copal.index.Recording;
import dev.copal.index.lookup.SystemCall;
import dev.copal.index.lookup.ThreadLife;
import dev.copal.index.lookup.memory.Memory;
import java.util.List;
import java.util.function.IntPredicate;
import org.jspecify.annotations.Nullable;

/**
 * Says what a recorded system call does, from its row in {@link SyscallTable}. Ask here instead of
 * comparing a call's name, so that a new call needs nothing but its row.
 */
public final class SystemCallFacts {
  private SystemCallFacts() {}

  /** Whether its result is the id of a process, a thread, a group or a session. */
  public static boolean givesId(SystemCall call) {
    return row(call).has(Trait.GIVES_ID);
  }

  public static boolean readsClock(SystemCall call) {
    return row(call).has(Trait.READS_CLOCK);
  }

  /** Whether it ends the calling thread alone, as {@code exit} does. */
  public static boolean endsThread(SystemCall call) {
    return row(call).has(Trait.ENDS_THREAD);
  }

  /** Whether it ends every thread of the calling process, as {@code exit_group} does. */
  public static boolean endsProcess(SystemCall call) {
    return row(call).has(Trait.ENDS_PROCESS);
  }

  public static boolean returnsFromHandler(SystemCall call) {
    return row(call).has(Trait.RETURNS_FROM_HANDLER);
  }

  /** Whether it waits for another thread or wakes one, as {@code futex} does. */
  public static boolean synchronizes(SystemCall call) {
    return row(call).has(Trait.SYNCHRONIZES);
  }

  /** The path that a call opens, cut to {@code mostBytes}. Null if it is not a call that does. */
  public static @Nullable String path(Memory memory, SystemCall call, int mostBytes) {
    OpensPath opens = find(call, OpensPath.class);
    return opens == null
        ? null
        : GuestStrings.at(
            memory, call.thread().space(), argument(call, opens.path()), mostBytes, call.time());
  }

  /**
   * Whether a call could have sent a signal to a process. One that signals a group counts for every
   * process, since a trace does not have the groups. One that fails with EPIPE sends SIGPIPE to its
   * own process.
   */
  public static boolean sendsSignal(Recording recording, SystemCall call, int pid, int signal) {
    return sendsSignal(
        call,
        pid,
        signal,
        tid -> {
          ThreadLife thread = recording.processes().thread(tid, call.time());
          return thread != null && thread.pid() == pid;
        });
  }

  static boolean sendsSignal(SystemCall call, int pid, int signal, IntPredicate isItsThread) {
    // A call that kills its own process never returns.
    long result = call.exit() == null ? 0 : call.exit().result();
    SendsSignal sends = find(call, SendsSignal.class);
    if (sends == null) {
      return signal == Signals.PIPE && result == Errno.EPIPE && call.thread().pid() == pid;
    } else if (result != 0 || (int) argument(call, sends.signal()) != signal) {
      return false;
    }
    int id = (int) argument(call, 0);
    return switch (sends.recipient()) {
      case PROCESS -> id == pid;
      case PROCESS_OR_GROUP -> id == pid || id <= 0;
      case THREAD -> isItsThread.test(id);
    };
  }

  static SyscallRow row(SystemCall call) {
    return SyscallTable.row(call.entry().name());
  }

  static List<SyscallFact> all(SystemCall call) {
    return row(call).facts(call.entry().arguments());
  }

  static <T extends SyscallFact> @Nullable T find(SystemCall call, Class<T> type) {
    return row(call).find(type, call.entry().arguments());
  }

  /** The argument at a position that a fact gives, or 0 if the call has no such argument. */
  static long argument(SystemCall call, int position) {
    return SyscallFact.argument(call.entry().arguments(), position);
  }

  /** A call's result, or -1 if it never returned. */
  static long resultOf(SystemCall call) {
    return call.exit() == null ? -1 : call.exit().result();
  }
}
