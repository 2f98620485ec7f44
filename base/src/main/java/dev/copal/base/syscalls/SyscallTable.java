package dev.copal.base.syscalls;

import java.lang.reflect.Field;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The table of x86-64 system calls: the name of each, what it writes to its caller's memory, and
 * what else it does. It is built when it is first used.
 */
public final class SyscallTable {
  /** Starts the name, in a trace, of an i386 call whose structures differ from x86-64's. */
  public static final String I386_PREFIX = "i386_";

  static final TableBuilder ROWS = rows();
  private static final Map<Integer, String> NAMES = names();

  private static final Map<String, Integer> NUMBERS = numbers();

  private SyscallTable() {}

  /**
   * The row for the name that a trace gives a call. The call's number would not do, because calls
   * by {@code int 0x80} keep their i386 numbers. An unknown name has a row with no facts.
   */
  public static SyscallRow row(String name) {
    boolean i386 = name.startsWith(I386_PREFIX);
    SyscallRow row = ROWS.row(number(i386 ? name.substring(I386_PREFIX.length()) : name));
    return i386 ? row.forI386() : row;
  }

  /** The kinds of a call's arguments. Null if the table lacks them, as it does for i386's calls. */
  public static @Nullable CallSignature signature(String name, long[] arguments) {
    return CallSignatures.find(name, arguments);
  }

  /** The number of the x86-64 call that has a name, or -1. */
  public static int number(String name) {
    return NUMBERS.getOrDefault(name, -1);
  }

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
        ROWS.row((int) number).rule().enter(new Invocation(args, new CallerMemory(memory)));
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
    Ioctls.addTo(rows);
    NewDescriptors.addTo(rows);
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

  private static Map<String, Integer> numbers() {
    Map<String, Integer> numbers = new HashMap<>();
    NAMES.forEach((number, name) -> numbers.put(name, number));
    return numbers;
  }
}
