package dev.copal.dbt.memory;

import dev.copal.base.ByteString;
import dev.copal.dbt.context.RecorderContext;
import dev.copal.dbt.guest.AddressSpace;
import dev.copal.dbt.guest.GuestMemory;
import dev.copal.dbt.guest.GuestSyscall;
import dev.copal.dbt.guest.Task;
import dev.copal.dbt.linux.Descriptor;
import dev.copal.dbt.linux.FileStatus;
import dev.copal.dbt.linux.FileSystemKind;
import dev.copal.dbt.linux.Proc;
import dev.copal.trace.model.Change;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Follows writes to a process by its id: {@code process_vm_writev}, and {@code /proc/PID/mem}. */
final class RemoteWrites {
  private static final int IOVEC_BYTES = 16;
  private static final Pattern MEMORY_FILE = Pattern.compile(".*/(\\d+)/mem");

  private final RecorderContext context;

  RemoteWrites(RecorderContext context) {
    this.context = context;
  }

  void wroteVector(Task writer, GuestSyscall call, long total, List<Change> changes) {
    GuestMemory memory = writer.space().memory;
    Task target = namedBy(writer, call.intArgument(0));
    for (long left = total, vector = call.arguments[3]; left > 0; vector += IOVEC_BYTES) {
      long length = Math.min(left, memory.readLong(vector + Long.BYTES));
      wrote(writer, target, memory.readLong(vector), length, changes);
      left -= length;
    }
  }

  /** The recorded thread whose memory a file is, if it is one's. */
  @Nullable Task ownerOf(Task writer, ByteString path, FileStatus status) {
    Matcher name =
        (status.size() == 0 ? Descriptor.readLink(path) : ByteString.EMPTY).match(MEMORY_FILE);
    if (!name.matches() || FileSystemKind.of(path) != FileSystemKind.KERNEL_DATA) {
      return null;
    }
    int tid = Integer.parseInt(name.group(1));
    FileStatus ourProc = FileStatus.of(ByteString.of("/proc/self"));
    return ourProc != null && ourProc.device() == status.device()
        ? context.tasks().get(tid)
        : namedBy(writer, tid);
  }

  /** A write into another address space is a step of one of that space's threads. */
  void wrote(Task writer, @Nullable Task target, long address, long length, List<Change> changes) {
    if (target == null || !target.hasSpace() || length == 0) {
      return;
    }
    AddressSpace space = target.space();
    boolean own = space.equals(writer.space());
    List<Change> written = own ? changes : new ArrayList<>();
    space.memory.noteWritten(address, Math.toIntExact(length), written);
    space.notes.writtenRemotely.add(address, address + length);
    if (!own) {
      context.log().step(target, target.pc(), written);
    }
  }

  /** The thread that has an id in the writer's pid namespace, which may lie inside ours. */
  private @Nullable Task namedBy(Task writer, int id) {
    int level = Proc.namespaceTids(writer.tid).size() - 1;
    if (level == 0) {
      return context.tasks().get(id);
    }
    Task inner = null;
    for (Task task : context.tasks().all()) {
      List<Integer> ids = Proc.namespaceTids(task.tid);
      if (ids.size() > level && ids.get(level) == id) {
        if (namespaceOf(task).equals(namespaceOf(writer))) {
          return task;
        }
        inner = ids.size() > level + 1 ? task : inner;
      }
    }
    return inner;
  }

  private static ByteString namespaceOf(Task task) {
    return Descriptor.readLink(Proc.path(task.tid, "ns/pid"));
  }
}
