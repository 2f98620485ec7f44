package dev.copal.dbt.memory;

import dev.copal.dbt.guest.AddressSpace;
import dev.copal.dbt.guest.Call;
import dev.copal.dbt.guest.GuestMemory;
import dev.copal.dbt.guest.Task;
import dev.copal.dbt.linux.Descriptor;
import dev.copal.dbt.linux.FileStatus;
import dev.copal.dbt.linux.Proc;
import dev.copal.dbt.machinery.Machinery;
import dev.copal.dbt.syscalls.Range;
import dev.copal.dbt.syscalls.Syscall;
import dev.copal.trace.Change;
import dev.copal.trace.MemoryObject;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Follows the calls that change memory without being given its address in the caller: writes to a
 * file that is mapped, to {@code /proc/PID/mem}, and by {@code process_vm_writev}.
 */
final class IndirectWrites {
  private static final int O_TRUNC = 0x200;
  private static final int O_APPEND = 0x400;
  private static final int RWF_APPEND = 0x10;
  private static final int RWF_NOAPPEND = 0x20;
  private static final long AT_FILE_POSITION = -1;
  private static final long AT_END = -2;
  private static final int IOVEC_BYTES = 16;
  private static final Pattern MEMORY_FILE = Pattern.compile("/proc/(\\d+)(/task/\\d+)?/mem");

  private final Machinery machinery;
  private final ObjectStore objects;

  IndirectWrites(Machinery machinery, ObjectStore objects) {
    this.machinery = machinery;
    this.objects = objects;
  }

  /** After a call that succeeded. */
  void returned(Task task, Call call, long result, List<Change> changes) {
    long[] arguments = call.arguments;
    switch (call.number) {
      case Syscall.WRITE, Syscall.WRITEV, Syscall.SENDFILE ->
          wrote(task, call.intArgument(0), AT_FILE_POSITION, result, changes);
      case Syscall.PWRITE64, Syscall.PWRITEV, Syscall.PWRITEV2 ->
          wrote(task, call.intArgument(0), offsetOfWrite(task, call), result, changes);
      case Syscall.COPY_FILE_RANGE, Syscall.SPLICE -> {
        long offset =
            arguments[3] == 0
                ? AT_FILE_POSITION
                : task.space().memory.readLong(arguments[3]) - result;
        wrote(task, call.intArgument(2), offset, result, changes);
      }
      case Syscall.FALLOCATE -> {
        if (arguments[1] != 0) {
          changed(descriptor(task, call.intArgument(0)), arguments[2], Long.MAX_VALUE, changes);
        }
      }
      case Syscall.FTRUNCATE -> truncated(descriptor(task, call.intArgument(0)), changes);
      case Syscall.TRUNCATE -> {
        String path = task.space().memory.readString(arguments[0]);
        truncated(Proc.path(task.tid, path.startsWith("/") ? "root" : "cwd/") + path, changes);
      }
      case Syscall.OPEN, Syscall.OPENAT, Syscall.OPENAT2, Syscall.CREAT -> {
        if ((openFlags(task, call) & O_TRUNC) != 0) {
          truncated(descriptor(task, (int) result), changes);
        }
      }
      case Syscall.PROCESS_VM_WRITEV -> {
        GuestMemory memory = task.space().memory;
        for (long left = result, vector = arguments[3]; left > 0; vector += IOVEC_BYTES) {
          long length = Math.min(left, memory.readLong(vector + Long.BYTES));
          wroteInto(task, call.intArgument(0), memory.readLong(vector), length, changes);
          left -= length;
        }
      }
      default -> {}
    }
  }

  /** Linux ignores the offset of a write that appends. */
  private static long offsetOfWrite(Task task, Call call) {
    long flags = call.number == Syscall.PWRITEV2 ? call.arguments[5] : 0;
    String opened = Proc.value(task.tid, "fdinfo/" + call.intArgument(0), "flags");
    boolean appends = !opened.isEmpty() && (Long.parseLong(opened, 8) & O_APPEND) != 0;
    return (flags & RWF_APPEND) != 0 || (appends && (flags & RWF_NOAPPEND) == 0)
        ? AT_END
        : call.arguments[3];
  }

  private static long openFlags(Task task, Call call) {
    return switch (call.number) {
      case Syscall.OPEN -> call.arguments[1];
      case Syscall.OPENAT -> call.arguments[2];
      case Syscall.OPENAT2 -> task.space().memory.readLong(call.arguments[2]);
      default -> O_TRUNC;
    };
  }

  private void wrote(Task task, int number, long offset, long length, List<Change> changes) {
    String path = descriptor(task, number);
    FileStatus status = FileStatus.of(path);
    if (status == null || !status.isRegular() || length == 0) {
      return;
    }
    Matcher memoryFile = MEMORY_FILE.matcher(status.size() == 0 ? Descriptor.readLink(path) : "");
    if (!memoryFile.matches() && objects.changing(status) == null) {
      return;
    }
    long start =
        offset == AT_FILE_POSITION
            ? Long.parseLong(Proc.value(task.tid, "fdinfo/" + number, "pos")) - length
            : offset == AT_END ? status.size() - length : offset;
    if (memoryFile.matches()) {
      wroteInto(task, Integer.parseInt(memoryFile.group(1)), start, length, changes);
    } else {
      changed(path, start, start + length, changes);
    }
  }

  /** Takes a fresh copy of what the trace has of a range of a file. */
  private void changed(String path, long start, long end, List<Change> changes) {
    FileStatus status = FileStatus.of(path);
    ObjectStore.Stored stored = status == null ? null : objects.changing(status);
    if (stored == null) {
      return;
    }
    try (Descriptor file = Descriptor.open(path, false)) {
      if (file == null) {
        changes.add(new Change.Warning("a mapped file changed, and cannot be read to see how"));
        return;
      }
      for (Range range : stored.saved.within(start, end)) {
        long last = range.address() + range.length();
        note(
            new Change.ObjectWrite(
                stored.id, range.address(), last, objects.snapshot(file, range.address(), last)),
            changes);
      }
      stored.status = status;
    }
  }

  private void truncated(String path, List<Change> changes) {
    FileStatus status = FileStatus.of(path);
    ObjectStore.Stored stored = status == null ? null : objects.changing(status);
    if (status != null && stored != null) {
      for (Range range : stored.saved.within(status.size(), Long.MAX_VALUE)) {
        note(
            new Change.ObjectWrite(
                stored.id, range.address(), range.address() + range.length(), MemoryObject.NONE),
            changes);
      }
      stored.status = status;
    }
  }

  private void note(Change.ObjectWrite write, List<Change> changes) {
    changes.add(write);
    objects.rewritten(write.object());
    machinery.changeableCode().drop(write.object());
  }

  /** A write into another address space is a step of one of that space's threads. */
  private void wroteInto(Task writer, int tid, long address, long length, List<Change> changes) {
    Task target = machinery.tasks().get(tid);
    if (target == null || !target.hasSpace() || length == 0) {
      return;
    }
    AddressSpace space = target.space();
    boolean own = space.equals(writer.space());
    List<Change> written = own ? changes : new ArrayList<>();
    space.memory.noteWritten(address, Math.toIntExact(length), written);
    space.cache.invalidate(address, address + length);
    if (!own) {
      machinery.log().step(target, target.pc(), written);
    }
  }

  private static String descriptor(Task task, int number) {
    return Proc.path(task.tid, "fd/" + number);
  }
}
