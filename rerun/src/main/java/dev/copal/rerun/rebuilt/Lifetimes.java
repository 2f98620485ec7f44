package dev.copal.rerun.rebuilt;

import dev.copal.base.linux.Errno;
import dev.copal.base.syscalls.GuestReader;
import dev.copal.base.syscalls.Syscall;
import dev.copal.dbt.DirectedThread;
import dev.copal.dbt.Director;
import dev.copal.index.Recording;
import dev.copal.index.lookup.SystemCall;
import dev.copal.rerun.Request;

/**
 * The calls that start and end threads and programs. They run for real, but each thread is given
 * the id that it had, so the program never learns a real one.
 */
final class Lifetimes {
  private static final long CLONE_VM = 0x100;
  private static final long CLONE_VFORK = 0x4000;
  private static final long CLONE_PARENT_SETTID = 0x10_0000;
  private static final long CLONE_CHILD_SETTID = 0x100_0000;
  private static final long CLONE_PIDFD = 0x1000;

  /**
   * The exit signal; VM, FS, FILES, SIGHAND, PIDFD and VFORK; THREAD, SYSVSEM, SETTLS,
   * PARENT_SETTID, CHILD_CLEARTID, DETACHED and CHILD_SETTID; CLEAR_SIGHAND. No namespace is among
   * them.
   */
  private static final long HARMLESS_FLAGS = 0xff | 0x5f00 | 0x17d_0000 | 0x1_0000_0000L;

  private static final int CLONE3_PIDFD_AT = 8;
  private static final int CLONE3_CHILD_TID_AT = 16;
  private static final int CLONE3_PARENT_TID_AT = 24;

  private Lifetimes() {}

  static boolean clones(int number) {
    return number == Syscall.CLONE
        || number == Syscall.CLONE3
        || number == Syscall.FORK
        || number == Syscall.VFORK;
  }

  static boolean exits(int number) {
    return number == Syscall.EXIT || number == Syscall.EXIT_GROUP;
  }

  static long flagsOf(Request clone) {
    return switch (clone.number()) {
      case Syscall.CLONE -> clone.argument(0);
      case Syscall.CLONE3 -> clone.structure(clone.argument(0), Long.BYTES).getLong();
      case Syscall.VFORK -> CLONE_VM | CLONE_VFORK;
      default -> 0;
    };
  }

  /** For a clone that made a thread in the recording. {@code id} is what that one returned. */
  static Director.Verdict clone(
      ReplayedThread thread, Request recorded, Request live, long id, Recording recording) {
    long flags = flagsOf(live);
    if ((flags & ~HARMLESS_FLAGS) != 0) {
      throw new Mismatch("starts a process in a way that cannot be replayed");
    }
    long parentTid = field(live, 2, CLONE3_PARENT_TID_AT);
    long descriptor = field(live, 2, CLONE3_PIDFD_AT);
    thread.onReturn =
        result -> {
          if (Errno.isError(result)) {
            throw new Mismatch("cannot start a thread or a process: " + Errno.message(result));
          }
          if ((flags & CLONE_PARENT_SETTID) != 0) {
            thread.guest.write(parentTid, Answers.bytesOf(id, Integer.BYTES));
          }
          SystemCall call = recorded.call();
          if ((flags & CLONE_PIDFD) != 0 && call.exit() != null) {
            GuestReader after =
                Request.memoryAt(recording, call.thread().space(), call.endTime() + 1);
            thread.guest.write(
                descriptor, after.read(field(recorded, 2, CLONE3_PIDFD_AT), Integer.BYTES));
          }
          return id;
        };
    return new Director.Verdict.Run(live.arguments());
  }

  /** Gives a new thread its recorded id where the kernel has stored its real one. */
  static void rename(DirectedThread child, Request clone, long id) {
    if ((flagsOf(clone) & CLONE_CHILD_SETTID) != 0) {
      child.write(field(clone, 3, CLONE3_CHILD_TID_AT), Answers.bytesOf(id, Integer.BYTES));
    }
  }

  static Director.Verdict exec(ReplayedThread thread, Request live) {
    if (live.number() == Syscall.EXECVEAT) {
      throw new Mismatch("runs a program by a descriptor, which cannot be replayed");
    }
    // One that succeeds does not return.
    thread.onReturn =
        error -> {
          throw new Mismatch("cannot load a program that it ran: " + Errno.message(error));
        };
    return new Director.Verdict.Run(live.arguments());
  }

  /** An argument of clone, or the same in the structure of clone3. */
  private static long field(Request clone, int argument, int offset) {
    return clone.number() == Syscall.CLONE3
        ? clone.structure(clone.argument(0) + offset, Long.BYTES).getLong()
        : clone.argument(argument);
  }
}
