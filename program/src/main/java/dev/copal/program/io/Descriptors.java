package dev.copal.program.io;

import static dev.copal.program.io.SystemCallFacts.argument;

import dev.copal.base.syscalls.SyscallFact;
import dev.copal.base.syscalls.SyscallFact.Closes;
import dev.copal.base.syscalls.SyscallFact.ClosesRange;
import dev.copal.base.syscalls.SyscallFact.Duplicates;
import dev.copal.base.syscalls.SyscallFact.FlagTest;
import dev.copal.base.syscalls.SyscallFact.MakesPipe;
import dev.copal.base.syscalls.SyscallFact.MakesSocketPair;
import dev.copal.base.syscalls.SyscallFact.OpensPath;
import dev.copal.base.syscalls.SyscallFact.SetsCloseOnExec;
import dev.copal.index.lookup.SystemCall;
import dev.copal.trace.model.Change;
import dev.copal.trace.model.GuestThread;
import dev.copal.trace.model.Timed;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What each process's file descriptors stand for, as its system calls change them. */
final class Descriptors {
  private static final int SOCKET_TYPE_MASK = 0xf;
  private static final int SOCK_STREAM = 1;

  /**
   * An open file.
   *
   * @param opener the call that made it
   * @param in where its reads come from, if it is a pipe or one of a socket pair
   */
  record OpenFile(SystemCall opener, @Nullable Channel in, @Nullable Channel out) {}

  private record Slot(OpenFile open, boolean closesOnExec) {}

  private final MemoryReader memory;
  private final Map<Integer, Map<Integer, Slot>> tables = new HashMap<>();

  Descriptors(MemoryReader memory) {
    this.memory = memory;
  }

  @Nullable OpenFile get(int pid, long descriptor) {
    Slot slot = table(pid).get((int) descriptor);
    return slot == null ? null : slot.open;
  }

  /** Takes in a fork, which copies a table, or an exec, which closes a part of one. */
  void apply(Timed timed) {
    int pid = timed.thread().pid();
    if (timed.change() instanceof Change.ThreadStart(GuestThread parent) && parent.pid() != pid) {
      tables.put(pid, new HashMap<>(table(parent.pid())));
    } else if (timed.change() instanceof Change.Exec) {
      table(pid).values().removeIf(Slot::closesOnExec);
    }
  }

  /** Takes in a call that succeeded. */
  void apply(SystemCall call, int result) {
    Map<Integer, Slot> table = table(call.thread().pid());
    long[] arguments = call.entry().arguments();
    for (SyscallFact fact : SystemCallFacts.all(call)) {
      switch (fact) {
        case OpensPath opens ->
            put(table, result, new OpenFile(call, null, null), argument(call, opens.flags()));
        case MakesPipe pipe -> pipe(table, call, pipe);
        case MakesSocketPair pair -> socketPair(table, call, pair);
        case Duplicates(int descriptor, FlagTest closeOnExec) ->
            copy(table, (int) arguments[descriptor], result, closeOnExec.holds(arguments));
        case SetsCloseOnExec(int descriptor, FlagTest closeOnExec) ->
            mark(table, (int) arguments[descriptor], closeOnExec.holds(arguments));
        case Closes(int descriptor) -> table.remove((int) arguments[descriptor]);
        case ClosesRange(int first, int last, FlagTest deferred) ->
            closeRange(
                table, (int) arguments[first], (int) arguments[last], deferred.holds(arguments));
        default -> {}
      }
    }
  }

  private void pipe(Map<Integer, Slot> table, SystemCall call, MakesPipe pipe) {
    ByteBuffer ends = memory.after(call, argument(call, pipe.ends()), 2 * Integer.BYTES);
    long flags = argument(call, pipe.flags());
    Channel channel = new Channel(false);
    put(table, ends.getInt(), new OpenFile(call, channel, null), flags);
    put(table, ends.getInt(), new OpenFile(call, null, channel), flags);
  }

  private void socketPair(Map<Integer, Slot> table, SystemCall call, MakesSocketPair pair) {
    ByteBuffer ends = memory.after(call, argument(call, pair.ends()), 2 * Integer.BYTES);
    long type = argument(call, pair.type());
    Channel there = new Channel((type & SOCKET_TYPE_MASK) != SOCK_STREAM);
    Channel back = new Channel((type & SOCKET_TYPE_MASK) != SOCK_STREAM);
    put(table, ends.getInt(), new OpenFile(call, back, there), type);
    put(table, ends.getInt(), new OpenFile(call, there, back), type);
  }

  private static void closeRange(Map<Integer, Slot> table, int first, int last, boolean atExec) {
    for (int descriptor : List.copyOf(table.keySet())) {
      if (descriptor >= first && Integer.compareUnsigned(descriptor, last) <= 0) {
        if (atExec) {
          mark(table, descriptor, true);
        } else {
          table.remove(descriptor);
        }
      }
    }
  }

  private static void put(Map<Integer, Slot> table, int descriptor, OpenFile open, long flags) {
    table.put(descriptor, new Slot(open, (flags & SyscallFact.O_CLOEXEC) != 0));
  }

  private static void copy(Map<Integer, Slot> table, int from, int to, boolean closesOnExec) {
    Slot slot = table.get(from);
    if (slot == null) {
      table.remove(to);
    } else if (from != to) {
      table.put(to, new Slot(slot.open, closesOnExec));
    }
  }

  private static void mark(Map<Integer, Slot> table, int descriptor, boolean closesOnExec) {
    table.computeIfPresent(descriptor, (_, slot) -> new Slot(slot.open, closesOnExec));
  }

  private Map<Integer, Slot> table(int pid) {
    return tables.computeIfAbsent(pid, _ -> new HashMap<>());
  }
}
