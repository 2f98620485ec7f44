package dev.copal.dbt.guest;

import dev.copal.base.ByteString;
import dev.copal.base.syscalls.Syscall;
import dev.copal.base.syscalls.SyscallFact;
import dev.copal.base.syscalls.SyscallFact.MakesDescriptor;
import dev.copal.base.syscalls.SyscallFact.MakesPipe;
import dev.copal.base.syscalls.SyscallFact.MakesSocketPair;
import dev.copal.base.syscalls.SyscallFact.OpensPath;
import dev.copal.base.syscalls.SyscallFact.WritesDescriptor;
import dev.copal.base.syscalls.SyscallTable;
import dev.copal.dbt.linux.Descriptor;
import dev.copal.dbt.linux.Proc;
import dev.copal.trace.model.Change;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.List;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Notes what only {@code /proc} can tell, and so no reader could work out from the system calls:
 * the paths of descriptors, and the names of threads. Links are read but never followed, since the
 * file system behind one may be served by a thread that is stopped.
 */
public final class ProcNotes {
  private static final int STANDARD_OUTPUT = 1;
  private static final int STANDARD_ERROR = 2;
  private static final int PR_SET_NAME = 15;
  private static final int OCTAL = 8;
  private static final Pattern NAME_FILE = Pattern.compile("/proc/(?:\\d+/task/)?(\\d{1,9})/comm");

  private static final int MSG_CONTROL_AT = 32;
  private static final int MSG_CONTROL_LENGTH_AT = 40;
  private static final int CMSG_LEVEL_AT = 8;
  private static final int CMSG_TYPE_AT = 12;
  private static final int CMSG_DATA_AT = 16;
  private static final int SOL_SOCKET = 1;
  private static final int SCM_RIGHTS = 1;
  private static final int MOST_CONTROL_BYTES = 1 << 16;

  private final ByteString output;
  private final ByteString error;

  /** The first thread must not have run yet, so that it has the recorded command's streams. */
  public ProcNotes(Task first) {
    output = pathOf(first, STANDARD_OUTPUT);
    error = pathOf(first, STANDARD_ERROR);
  }

  /** All the descriptors of a thread's process. */
  public List<Change> descriptors(Task task) {
    return Objects.requireNonNullElse(Proc.descriptors(task.tid), List.<Integer>of()).stream()
        .sorted()
        .map(number -> found(task, number))
        .toList();
  }

  /** A thread's name, unless the thread has gone. */
  public static List<Change> name(Task task) {
    ByteString line = Descriptor.readAll(Proc.path(task.tid, "comm"));
    return line.isEmpty()
        ? List.of()
        : List.of(new Change.ThreadNamed(task.tid, line.slice(0, line.size() - 1).toString()));
  }

  /** Adds the descriptors that a call has made, and the names that it has given. */
  public void returned(Task task, GuestSyscall call, long result, List<Change> changes) {
    if (result < 0) {
      return;
    } else if (call.isPrctl(PR_SET_NAME)) {
      changes.addAll(name(task));
    } else if (call.number == Syscall.RECVMSG && !call.i386) {
      received(task, call.arguments[1], changes);
    }
    long[] arguments = call.entry.arguments();
    for (SyscallFact fact : SyscallTable.row(call.entry.name()).facts(arguments)) {
      switch (fact) {
        case OpensPath _, MakesDescriptor _ -> changes.add(seen(task, (int) result, false));
        case MakesPipe pipe -> pair(task, arguments[pipe.ends()], changes);
        case MakesSocketPair pair -> pair(task, arguments[pair.ends()], changes);
        case WritesDescriptor writes when task.process.mayWriteNames ->
            renamed(task, (int) arguments[writes.descriptor()], changes);
        default -> {}
      }
    }
  }

  private void pair(Task task, long address, List<Change> changes) {
    ByteBuffer ends = read(task, address, 2 * Integer.BYTES);
    while (ends.remaining() >= Integer.BYTES) {
      changes.add(seen(task, ends.getInt(), false));
    }
  }

  /** Whether the header of a message has room for descriptors. */
  public static boolean hasControlData(GuestMemory memory, long header) {
    return memory.readLong(header + MSG_CONTROL_LENGTH_AT) != 0;
  }

  /** The descriptors that came with a message. */
  private void received(Task task, long header, List<Change> changes) {
    GuestMemory memory = task.space().memory;
    int size = Math.clamp(memory.readLong(header + MSG_CONTROL_LENGTH_AT), 0, MOST_CONTROL_BYTES);
    if (size == 0) {
      return;
    }
    ByteBuffer control = read(task, memory.readLong(header + MSG_CONTROL_AT), size);
    for (int at = 0; at + CMSG_DATA_AT <= control.limit(); ) {
      int length = Math.clamp(control.getLong(at), CMSG_DATA_AT, control.limit() - at);
      if (control.getInt(at + CMSG_LEVEL_AT) == SOL_SOCKET
          && control.getInt(at + CMSG_TYPE_AT) == SCM_RIGHTS) {
        for (int i = CMSG_DATA_AT; i + Integer.BYTES <= length; i += Integer.BYTES) {
          changes.add(found(task, control.getInt(at + i)));
        }
      }
      at += Math.ceilDiv(length, Long.BYTES) * Long.BYTES;
    }
  }

  private static void renamed(Task task, int descriptor, List<Change> changes) {
    Matcher file = pathOf(task, descriptor).match(NAME_FILE);
    if (file.matches()) {
      int tid = Integer.parseInt(file.group(1));
      List<Task> named = task.process.threads.stream().filter(each -> each.tid == tid).toList();
      // The /proc of another pid namespace has other ids.
      (named.isEmpty() ? task.process.threads : named).forEach(each -> changes.addAll(name(each)));
    }
  }

  /** A descriptor that no recorded call has the flags of. */
  private Change found(Task task, int number) {
    String flags = Proc.value(task.tid, "fdinfo/" + number, "flags");
    return seen(
        task,
        number,
        !flags.isEmpty() && (Long.parseLong(flags, OCTAL) & SyscallFact.O_CLOEXEC) != 0);
  }

  private Change seen(Task task, int number, boolean closesOnExec) {
    ByteString path = pathOf(task, number);
    task.process.mayWriteNames |= path.endsWith("/comm");
    boolean known = !path.isEmpty();
    return new Change.DescriptorSeen(
        number,
        path.toString(),
        closesOnExec,
        known && path.equals(output),
        known && path.equals(error));
  }

  private static ByteString pathOf(Task task, int descriptor) {
    return Descriptor.readLink(Proc.path(task.tid, "fd/" + descriptor));
  }

  private static ByteBuffer read(Task task, long address, int size) {
    return ByteBuffer.wrap(task.space().memory.read(address, size)).order(ByteOrder.LITTLE_ENDIAN);
  }
}
