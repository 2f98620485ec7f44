package dev.copal.program.io;

import static dev.copal.program.io.SystemCallFacts.argument;

import dev.copal.base.ByteString;
import dev.copal.base.linux.Errno;
import dev.copal.base.syscalls.SyscallFact;
import dev.copal.base.syscalls.SyscallFact.Closes;
import dev.copal.base.syscalls.SyscallFact.ClosesRange;
import dev.copal.base.syscalls.SyscallFact.Duplicates;
import dev.copal.base.syscalls.SyscallFact.FlagTest;
import dev.copal.base.syscalls.SyscallFact.MakesDescriptor;
import dev.copal.base.syscalls.SyscallFact.MakesPipe;
import dev.copal.base.syscalls.SyscallFact.MakesSocketPair;
import dev.copal.base.syscalls.SyscallFact.OpensPath;
import dev.copal.base.syscalls.SyscallFact.SetsCloseOnExec;
import dev.copal.index.Recording;
import dev.copal.index.lookup.SystemCall;
import dev.copal.trace.model.Change;
import dev.copal.trace.model.GuestThread;
import dev.copal.trace.model.Timed;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** What each process's file descriptors stand for, as its system calls change them. */
final class Descriptors {
  private static final int SOCKET_TYPE_MASK = 0xf;
  private static final int SOCK_STREAM = 1;

  /** The paths that open a descriptor of the caller again. */
  private static final Pattern ALIAS =
      Pattern.compile(
          "/dev/std(out|err)\\x00|/(?:dev|proc/self|proc/thread-self)/fd/(\\d{1,9})\\x00");

  private static final int LONGEST_ALIAS = 32;

  /**
   * An open file.
   *
   * @param opener the call that made it, if the trace has that
   * @param in where its reads come from, if it is a pipe or one of a socket pair
   */
  record OpenFile(@Nullable SystemCall opener, @Nullable Channel in, @Nullable Channel out) {
    static final OpenFile FOUND = new OpenFile(null, null, null);
  }

  /** An entry of a table. See {@link DescriptorLife}. */
  private static final class Slot {
    final OpenFile open;
    final long openTime;
    boolean closesOnExec;
    @Nullable String path;
    @Nullable StandardStream stream;
    boolean assumed;

    Slot(OpenFile open, long openTime, boolean closesOnExec) {
      this.open = open;
      this.openTime = openTime;
      this.closesOnExec = closesOnExec;
    }

    Change.DescriptorSeen seen(int number) {
      return new Change.DescriptorSeen(
          number,
          path == null ? "" : path,
          closesOnExec,
          stream == StandardStream.STDOUT,
          stream == StandardStream.STDERR);
    }

    Slot copy(long time, boolean copyClosesOnExec) {
      Slot copy = new Slot(open, time, copyClosesOnExec);
      copy.path = path;
      copy.stream = stream;
      return copy;
    }
  }

  private final MemoryReader memory;
  private final Map<Integer, Map<Integer, Slot>> tables = new HashMap<>();
  private final List<DescriptorLife> closed = new ArrayList<>();

  Descriptors(MemoryReader memory) {
    this.memory = memory;
  }

  @Nullable OpenFile get(int pid, long descriptor) {
    Slot slot = table(pid).get((int) descriptor);
    return slot == null ? null : slot.open;
  }

  static boolean concerns(Change change) {
    return change instanceof Change.ThreadStart
        || change instanceof Change.Exec
        || change instanceof Change.ProcessExit
        || change instanceof Change.DescriptorSeen;
  }

  /** Takes in a fork, which copies a table, an exec or an exit, which close, or a note. */
  void apply(Timed timed) {
    int pid = timed.thread().pid();
    long time = timed.time();
    switch (timed.change()) {
      case Change.ThreadStart(GuestThread parent) when parent.pid() != pid ->
          inherit(pid, parent.pid(), time);
      case Change.Exec _ when time == 0 -> assumeStreams(pid);
      case Change.Exec _ -> closeIf(pid, time, slot -> slot.closesOnExec);
      case Change.ProcessExit _ -> closeIf(pid, time, _ -> true);
      case Change.DescriptorSeen seen -> see(pid, time, seen);
      default -> {}
    }
  }

  /**
   * Takes in the start of a call. Closing counts from here, since another thread can be given the
   * number before the call returns. And {@code close} closes even when it reports an error.
   */
  void enter(SystemCall call) {
    int pid = call.thread().pid();
    long[] arguments = call.entry().arguments();
    long result = call.exit() == null ? 0 : call.exit().result();
    for (SyscallFact fact : SystemCallFacts.all(call)) {
      if (fact instanceof Closes(int descriptor) && result != Errno.EBADF) {
        close(pid, (int) arguments[descriptor], call.time());
      } else if (fact instanceof ClosesRange(int first, int last, FlagTest deferred)
          && result == 0) {
        closeRange(call, (int) arguments[first], (int) arguments[last], deferred.holds(arguments));
      }
    }
  }

  /** Takes in the return of a call that succeeded. */
  void apply(SystemCall call, int result) {
    long[] arguments = call.entry().arguments();
    OpenFile plain = new OpenFile(call, null, null);
    for (SyscallFact fact : SystemCallFacts.all(call)) {
      switch (fact) {
        case OpensPath opens -> make(call, result, plain, hasCloseOnExec(flagsOf(call, opens)));
        case MakesDescriptor(FlagTest closeOnExec) ->
            make(call, result, plain, closeOnExec.holds(arguments));
        case MakesPipe pipe -> pipe(call, pipe);
        case MakesSocketPair pair -> socketPair(call, pair);
        case Duplicates(int descriptor, FlagTest closeOnExec) ->
            copy(call, (int) arguments[descriptor], result, closeOnExec.holds(arguments));
        case SetsCloseOnExec(int descriptor, FlagTest closeOnExec) ->
            mark(call, (int) arguments[descriptor], closeOnExec.holds(arguments));
        default -> {}
      }
    }
  }

  /** By pid, as an opening lists them. */
  Map<Integer, List<Change.DescriptorSeen>> open() {
    Map<Integer, List<Change.DescriptorSeen>> open = new HashMap<>();
    tables.forEach(
        (pid, table) ->
            open.put(
                pid,
                new TreeMap<>(table)
                    .entrySet().stream()
                        .map(entry -> entry.getValue().seen(entry.getKey()))
                        .toList()));
    return open;
  }

  /** Ends the trace, and gives every descriptor that there has been. */
  List<DescriptorLife> finish() {
    tables.keySet().forEach(pid -> closeIf(pid, Recording.NEVER, _ -> true));
    return closed;
  }

  private void inherit(int pid, int parentPid, long time) {
    table(parentPid)
        .forEach(
            (number, slot) -> {
              Slot copy = put(pid, number, slot.copy(time, slot.closesOnExec));
              copy.assumed = slot.assumed;
            });
  }

  /** A trace of format 1 does not list the first descriptors, but these two need no path. */
  private void assumeStreams(int pid) {
    for (StandardStream stream : StandardStream.values()) {
      Slot slot = put(pid, stream.descriptor(), new Slot(OpenFile.FOUND, 0, false));
      slot.stream = stream;
      slot.assumed = true;
    }
  }

  private void see(int pid, long time, Change.DescriptorSeen seen) {
    Slot slot = table(pid).get(seen.number());
    if (slot == null || slot.openTime != time) {
      slot = put(pid, seen.number(), new Slot(OpenFile.FOUND, time, seen.closesOnExec()));
    }
    slot.assumed = false;
    slot.path = seen.path().isEmpty() ? null : seen.path();
    if (seen.likeOutput() || seen.likeError()) {
      slot.stream = streamOf(pid, seen, slot.open.opener());
    }
  }

  /** Both streams are often one terminal, and then the number or the alias tells which is meant. */
  private @Nullable StandardStream streamOf(
      int pid, Change.DescriptorSeen seen, @Nullable SystemCall opener) {
    Slot aliased = opener == null ? null : table(pid).get(aliasedBy(opener));
    if (aliased != null) {
      return aliased.stream;
    } else if (seen.path().equals("/dev/null") && opener != null) {
      return null;
    } else if (opener == null
        && seen.likeError()
        && seen.number() == StandardStream.STDERR.descriptor()) {
      return StandardStream.STDERR;
    }
    return seen.likeOutput() ? StandardStream.STDOUT : StandardStream.STDERR;
  }

  /** The descriptor that a call opens again, or -1. */
  private int aliasedBy(SystemCall call) {
    OpensPath opens = SystemCallFacts.find(call, OpensPath.class);
    if (opens == null) {
      return -1;
    }
    byte[] path =
        memory.read(
            call.thread().space(), argument(call, opens.path()), LONGEST_ALIAS, call.time());
    Matcher alias = ByteString.of(path).match(ALIAS);
    if (!alias.lookingAt()) {
      return -1;
    } else if (alias.group(1) == null) {
      return Integer.parseInt(alias.group(2));
    }
    return (alias.group(1).equals("out") ? StandardStream.STDOUT : StandardStream.STDERR)
        .descriptor();
  }

  private long flagsOf(SystemCall call, OpensPath opens) {
    long given = argument(call, opens.flags());
    return opens.flagsInMemory() ? memory.before(call, given, Long.BYTES).getLong() : given;
  }

  private void pipe(SystemCall call, MakesPipe pipe) {
    ByteBuffer ends = memory.after(call, argument(call, pipe.ends()), 2 * Integer.BYTES);
    boolean closesOnExec = hasCloseOnExec(argument(call, pipe.flags()));
    Channel channel = new Channel(false);
    make(call, ends.getInt(), new OpenFile(call, channel, null), closesOnExec);
    make(call, ends.getInt(), new OpenFile(call, null, channel), closesOnExec);
  }

  private void socketPair(SystemCall call, MakesSocketPair pair) {
    ByteBuffer ends = memory.after(call, argument(call, pair.ends()), 2 * Integer.BYTES);
    long type = argument(call, pair.type());
    Channel there = new Channel((type & SOCKET_TYPE_MASK) != SOCK_STREAM);
    Channel back = new Channel((type & SOCKET_TYPE_MASK) != SOCK_STREAM);
    make(call, ends.getInt(), new OpenFile(call, back, there), hasCloseOnExec(type));
    make(call, ends.getInt(), new OpenFile(call, there, back), hasCloseOnExec(type));
  }

  private void closeRange(SystemCall call, int first, int last, boolean atExec) {
    int pid = call.thread().pid();
    for (int descriptor : List.copyOf(table(pid).keySet())) {
      if (Integer.compareUnsigned(descriptor, first) >= 0
          && Integer.compareUnsigned(descriptor, last) <= 0) {
        if (atExec) {
          mark(call, descriptor, true);
        } else {
          close(pid, descriptor, call.time());
        }
      }
    }
  }

  private void make(SystemCall call, int descriptor, OpenFile open, boolean closesOnExec) {
    put(call.thread().pid(), descriptor, new Slot(open, call.endTime(), closesOnExec));
  }

  private void copy(SystemCall call, int from, int to, boolean closesOnExec) {
    Slot slot = table(call.thread().pid()).get(from);
    if (slot == null) {
      make(call, to, OpenFile.FOUND, closesOnExec);
    } else if (from != to) {
      put(call.thread().pid(), to, slot.copy(call.endTime(), closesOnExec));
    }
  }

  private void mark(SystemCall call, int descriptor, boolean closesOnExec) {
    Slot slot = table(call.thread().pid()).get(descriptor);
    if (slot != null) {
      slot.closesOnExec = closesOnExec;
    }
  }

  private Slot put(int pid, int descriptor, Slot slot) {
    close(pid, descriptor, slot.openTime);
    table(pid).put(descriptor, slot);
    return slot;
  }

  private void closeIf(int pid, long time, Predicate<Slot> wanted) {
    Map.copyOf(table(pid))
        .forEach(
            (descriptor, slot) -> {
              if (wanted.test(slot)) {
                close(pid, descriptor, time);
              }
            });
  }

  private void close(int pid, int descriptor, long time) {
    Slot slot = table(pid).remove(descriptor);
    if (slot != null) {
      closed.add(
          new DescriptorLife(
              pid, descriptor, slot.path, slot.stream, slot.openTime, time, slot.assumed));
    }
  }

  private static boolean hasCloseOnExec(long flags) {
    return (flags & SyscallFact.O_CLOEXEC) != 0;
  }

  private Map<Integer, Slot> table(int pid) {
    return tables.computeIfAbsent(pid, _ -> new HashMap<>());
  }
}
