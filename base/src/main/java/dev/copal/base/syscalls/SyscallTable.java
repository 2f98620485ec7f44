package dev.copal.base.syscalls;

import java.lang.reflect.Field;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;

/** The name of each x86-64 system call, and what it writes to its caller's memory. */
public final class SyscallTable {
  static final TableBuilder ROWS = rows();
  private static final Map<Integer, String> NAMES = names();

  private SyscallTable() {}

  /** The kernel's name, such as "read", or "syscall_999" for a number that has none. */
  public static String name(long number) {
    String name = NAMES.get((int) number);
    return name != null ? name : "syscall_" + number;
  }

  /**
   * Captures, at the entry stop, the inputs that the kernel may overwrite. Like the kernel, it
   * looks at only the low 32 bits of the number.
   */
  public static PendingCall enter(long number, long[] args, GuestReader memory) {
    Rule.Effect effect =
        ROWS.rule((int) number).enter(new Invocation(args, new CallerMemory(memory)));
    return (result, memoryAtExit) -> {
      Outcome out = new Outcome(result, new CallerMemory(memoryAtExit));
      effect.exit(out);
      return out.written();
    };
  }

  private static TableBuilder rows() {
    TableBuilder rows = new TableBuilder();
    FileCalls.addTo(rows);
    SocketCalls.addTo(rows);
    WaitingCalls.addTo(rows);
    ProcessCalls.addTo(rows);
    ControlCalls.addTo(rows);
    TimeAndSignalCalls.addTo(rows);
    IpcCalls.addTo(rows);
    MiscellaneousCalls.addTo(rows);
    rows.add(Ioctls.REQUESTS, Syscall.IOCTL);
    return rows;
  }

  private static Map<Integer, String> names() {
    Map<Integer, String> names = new HashMap<>();
    for (Field field : Syscall.class.getFields()) {
      try {
        names.put(field.getInt(null), field.getName().toLowerCase(Locale.ROOT));
      } catch (IllegalAccessException e) {
        throw new LinkageError("cannot read " + field, e);
      }
    }
    return Map.copyOf(names);
  }
}
