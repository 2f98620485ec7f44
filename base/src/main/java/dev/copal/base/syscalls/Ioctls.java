package dev.copal.base.syscalls;

import static dev.copal.base.syscalls.Rules.UNKNOWN;
import static dev.copal.base.syscalls.Rules.all;
import static dev.copal.base.syscalls.Rules.ifChanged;
import static dev.copal.base.syscalls.Rules.sized;
import static dev.copal.base.syscalls.Rules.when;

import dev.copal.base.syscalls.SyscallFact.FlagTest;
import dev.copal.base.syscalls.SyscallFact.ForCommand;
import dev.copal.base.syscalls.SyscallFact.SetsCloseOnExec;
import java.util.List;

/** The requests of ioctl. Its third argument is the pointer in every row. */
final class Ioctls {
  private static final long DIRECTION_READ = 1L << 31;
  private static final int SIZE_SHIFT = 16;
  private static final int SIZE_MASK = 0x3fff;
  private static final int FIONCLEX = 0x5450;
  private static final int FIOCLEX = 0x5451;

  /** The structure whose size is in the request's number, if that says the kernel writes it. */
  static final Rule ENCODED = sized(2, Ioctls::encodedSize);

  static final Commands REQUESTS = requests();

  private Ioctls() {}

  static void addTo(TableBuilder rows) {
    rows.add(
        REQUESTS,
        List.of(
            new ForCommand(1, FIOCLEX, new SetsCloseOnExec(0, FlagTest.ALWAYS)),
            new ForCommand(1, FIONCLEX, new SetsCloseOnExec(0, FlagTest.NEVER))),
        Syscall.IOCTL);
  }

  private static long encodedSize(Invocation call) {
    long request = call.unsigned(1);
    return (request & DIRECTION_READ) != 0 ? (request >>> SIZE_SHIFT) & SIZE_MASK : 0;
  }

  /** Some drivers, such as DRM, store the structure even when they turn a request down. */
  private static Rule.Effect copiedBackOnFailure(Invocation call) {
    return when(out -> !out.succeeded(), ifChanged(2, (int) encodedSize(call))).enter(call);
  }

  private static Commands requests() {
    // A request with no row may follow pointers, or write more than its number admits.
    Commands requests =
        new Commands(call -> call.unsigned(1), all(ENCODED, UNKNOWN, Ioctls::copiedBackOnFailure));
    TerminalIoctls.addTo(requests);
    SocketIoctls.addTo(requests);
    FileIoctls.addTo(requests);
    return requests;
  }
}
