package dev.copal.program.io;

import dev.copal.index.lookup.SystemCall;
import dev.copal.index.lookup.memory.Memory;
import dev.copal.trace.model.Change;
import dev.copal.trace.model.GuestThread;
import dev.copal.trace.model.Timed;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What each process's file descriptors stand for, as its system calls change them. */
public final class Descriptors {
  private static final long CLOSE_ON_EXEC = 0x80000;
  private static final int F_DUPFD = 0;
  private static final int F_SETFD = 2;
  private static final int F_DUPFD_CLOEXEC = 1030;
  private static final int FIONCLEX = 0x5450;
  private static final int FIOCLEX = 0x5451;
  private static final int CLOSE_RANGE_CLOEXEC = 4;
  private static final int SOCKET_TYPE_MASK = 0xf;
  private static final int SOCK_STREAM = 1;

  /**
   * An open file.
   *
   * @param opener the call that made it
   * @param in where its reads come from, if it is a pipe or one of a socket pair
   */
  public record Open(SystemCall opener, @Nullable Channel in, @Nullable Channel out) {}

  private record Entry(Open open, boolean closesOnExec) {}

  private final Memory memory;
  private final Map<Integer, Map<Integer, Entry>> tables = new HashMap<>();

  public Descriptors(Memory memory) {
    this.memory = memory;
  }

  public @Nullable Open get(int pid, long descriptor) {
    Entry entry = table(pid).get((int) descriptor);
    return entry == null ? null : entry.open;
  }

  public void apply(Timed timed) {
    int pid = timed.thread().pid();
    if (timed.change() instanceof Change.ThreadStart(GuestThread parent) && parent.pid() != pid) {
      tables.put(pid, new HashMap<>(table(parent.pid())));
    } else if (timed.change() instanceof Change.Exec) {
      table(pid).values().removeIf(Entry::closesOnExec);
    }
  }

  /** Takes a call that succeeded. */
  public void apply(SystemCall call, int result) {
    Map<Integer, Entry> table = table(call.thread().pid());
    long[] arguments = call.entry().arguments();
    int first = (int) arguments[0];
    switch (call.entry().name()) {
      case "open" -> put(table, result, new Open(call, null, null), arguments[1]);
      case "openat" -> put(table, result, new Open(call, null, null), arguments[2]);
      case "pipe" -> pipe(table, call, 0);
      case "pipe2" -> pipe(table, call, arguments[1]);
      case "socketpair" -> socketPair(table, call);
      case "dup", "dup2" -> copy(table, first, result, false);
      case "dup3" -> copy(table, first, result, (arguments[2] & CLOSE_ON_EXEC) != 0);
      case "close" -> table.remove(first);
      case "close_range" -> closeRange(table, arguments);
      case "fcntl" -> {
        int command = (int) arguments[1];
        if (command == F_DUPFD || command == F_DUPFD_CLOEXEC) {
          copy(table, first, result, command == F_DUPFD_CLOEXEC);
        } else if (command == F_SETFD) {
          mark(table, first, (arguments[2] & 1) != 0);
        }
      }
      case "ioctl" -> {
        if ((int) arguments[1] == FIOCLEX || (int) arguments[1] == FIONCLEX) {
          mark(table, first, (int) arguments[1] == FIOCLEX);
        }
      }
      default -> {}
    }
  }

  private void pipe(Map<Integer, Entry> table, SystemCall call, long flags) {
    long pair = pairAt(call, 0);
    Channel channel = new Channel(false);
    put(table, (int) pair, new Open(call, channel, null), flags);
    put(table, (int) (pair >>> Integer.SIZE), new Open(call, null, channel), flags);
  }

  private void socketPair(Map<Integer, Entry> table, SystemCall call) {
    long pair = pairAt(call, 3);
    long type = call.entry().arguments()[1];
    Channel there = new Channel((type & SOCKET_TYPE_MASK) != SOCK_STREAM);
    Channel back = new Channel((type & SOCKET_TYPE_MASK) != SOCK_STREAM);
    put(table, (int) pair, new Open(call, back, there), type);
    put(table, (int) (pair >>> Integer.SIZE), new Open(call, there, back), type);
  }

  private long pairAt(SystemCall call, int argument) {
    long address = call.entry().arguments()[argument];
    return memory.read(call.thread().space(), address, Long.BYTES, call.endTime() + 1).value();
  }

  private static void closeRange(Map<Integer, Entry> table, long[] arguments) {
    for (int descriptor : List.copyOf(table.keySet())) {
      if (descriptor >= (int) arguments[0]
          && Integer.compareUnsigned(descriptor, (int) arguments[1]) <= 0) {
        if ((arguments[2] & CLOSE_RANGE_CLOEXEC) != 0) {
          mark(table, descriptor, true);
        } else {
          table.remove(descriptor);
        }
      }
    }
  }

  private static void put(Map<Integer, Entry> table, int descriptor, Open open, long flags) {
    table.put(descriptor, new Entry(open, (flags & CLOSE_ON_EXEC) != 0));
  }

  private static void copy(Map<Integer, Entry> table, int from, int to, boolean closesOnExec) {
    Entry entry = table.get(from);
    if (entry == null) {
      table.remove(to);
    } else if (from != to) {
      table.put(to, new Entry(entry.open, closesOnExec));
    }
  }

  private static void mark(Map<Integer, Entry> table, int descriptor, boolean closesOnExec) {
    table.computeIfPresent(descriptor, (_, entry) -> new Entry(entry.open, closesOnExec));
  }

  private Map<Integer, Entry> table(int pid) {
    return tables.computeIfAbsent(pid, _ -> new HashMap<>());
  }
}
