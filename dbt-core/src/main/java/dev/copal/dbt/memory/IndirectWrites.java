package dev.copal.dbt.memory;

import dev.copal.base.ByteString;
import dev.copal.base.linux.Errno;
import dev.copal.base.syscalls.Syscall;
import dev.copal.dbt.guest.GuestMemory;
import dev.copal.dbt.guest.GuestSyscall;
import dev.copal.dbt.guest.Task;
import dev.copal.dbt.linux.FileStatus;
import dev.copal.dbt.linux.Proc;
import dev.copal.trace.model.Change;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.LongStream;

/**
 * Picks out the calls that change memory without being given its address in the caller: writes to a
 * file that is mapped, and to another process.
 */
final class IndirectWrites {
  private static final int O_TRUNC = 0x200;
  private static final int O_APPEND = 0x400;
  private static final int O_DIRECT = 0x4000;
  private static final int RWF_APPEND = 0x10;
  private static final int RWF_NOAPPEND = 0x20;
  private static final long AT_FILE_POSITION = -1;
  private static final long AT_END = -2;

  /** FALLOC_FL_KEEP_SIZE and FALLOC_FL_UNSHARE_RANGE. */
  private static final int KEEPS_CONTENTS = 0x1 | 0x40;

  /** FALLOC_FL_COLLAPSE_RANGE and FALLOC_FL_INSERT_RANGE. */
  private static final int SHIFTS_CONTENTS = 0x8 | 0x20;

  private static final int FICLONE = 0x40049409;
  private static final int FICLONERANGE = 0x4020940d;
  private static final int CLONE_LENGTH_AT = 16;
  private static final int CLONE_DESTINATION_AT = 24;

  private static final int IOCB_FLAGS_AT = 12;
  private static final int IOCB_OPCODE_AT = 16;
  private static final int IOCB_DESCRIPTOR_AT = 20;
  private static final int IOCB_BUFFER_AT = 24;
  private static final int IOCB_LENGTH_AT = 32;
  private static final int IOCB_OFFSET_AT = 40;
  private static final int IOCB_CMD_PWRITE = 1;
  private static final int IOCB_CMD_PWRITEV = 8;

  /** These drivers take commands by write, and answer through pointers in them. */
  private static final int SCSI_GENERIC_MAJOR = 21;

  private static final int INFINIBAND_MAJOR = 231;

  private static final Pattern OWN_DESCRIPTORS = Pattern.compile("/(dev|proc/(thread-)?self)/fd/");

  private final MappedFiles files;
  private final RemoteWrites remote;

  IndirectWrites(MappedFiles files, RemoteWrites remote) {
    this.files = files;
    this.remote = remote;
  }

  void returned(Task task, GuestSyscall call, long result, List<Change> changes) {
    // A full disk can stop fallocate when it has cleared part of its range.
    if (Errno.isError(result) && !(call.number == Syscall.FALLOCATE && result == Errno.ENOSPC)) {
      return;
    }
    long[] arguments = call.arguments;
    switch (call.number) {
      case Syscall.WRITE, Syscall.WRITEV, Syscall.SENDFILE ->
          wrote(task, call, call.intArgument(0), AT_FILE_POSITION, result, changes);
      case Syscall.PWRITE64, Syscall.PWRITEV, Syscall.PWRITEV2 ->
          wrote(task, call, call.intArgument(0), offsetOfWrite(task, call), result, changes);
      case Syscall.COPY_FILE_RANGE, Syscall.SPLICE -> {
        long offset =
            arguments[3] == 0
                ? AT_FILE_POSITION
                : task.space().memory.readLong(arguments[3]) - result;
        wrote(task, call, call.intArgument(2), offset, result, changes);
      }
      case Syscall.FALLOCATE -> allocated(task, call, changes);
      case Syscall.IOCTL -> cloned(task, call, changes);
      case Syscall.IO_SUBMIT -> submitted(task, call, result, changes);
      case Syscall.FTRUNCATE -> files.resized(task, descriptor(task, call.intArgument(0)), changes);
      case Syscall.TRUNCATE ->
          files.resized(
              task, reachable(task, task.space().memory.readString(arguments[0])), changes);
      case Syscall.OPEN,
          Syscall.OPENAT,
          Syscall.OPENAT2,
          Syscall.OPEN_BY_HANDLE_AT,
          Syscall.CREAT -> {
        if ((openFlags(task, call) & O_TRUNC) != 0) {
          files.resized(task, descriptor(task, (int) result), changes);
        }
      }
      case Syscall.PROCESS_VM_WRITEV -> remote.wroteVector(task, call, result, changes);
      default -> {}
    }
  }

  private static long offsetOfWrite(Task task, GuestSyscall call) {
    long flags = call.number == Syscall.PWRITEV2 ? call.arguments[5] : 0;
    return appends(statusFlags(task, call.intArgument(0)), flags) ? AT_END : call.arguments[3];
  }

  /** Linux ignores the offset of a write that appends. */
  private static boolean appends(long statusFlags, long writeFlags) {
    return (writeFlags & RWF_APPEND) != 0
        || ((statusFlags & O_APPEND) != 0 && (writeFlags & RWF_NOAPPEND) == 0);
  }

  private static long statusFlags(Task task, int number) {
    String octal = Proc.value(task.tid, "fdinfo/" + number, "flags");
    return octal.isEmpty() ? 0 : Long.parseLong(octal, 8);
  }

  private static long openFlags(Task task, GuestSyscall call) {
    return switch (call.number) {
      case Syscall.OPEN -> call.arguments[1];
      case Syscall.OPENAT, Syscall.OPEN_BY_HANDLE_AT -> call.arguments[2];
      case Syscall.OPENAT2 -> task.space().memory.readLong(call.arguments[2]);
      default -> O_TRUNC;
    };
  }

  private void wrote(
      Task task, GuestSyscall call, int number, long offset, long length, List<Change> changes) {
    ByteString path = descriptor(task, number);
    FileStatus status = length == 0 ? null : files.statusOf(task, path, changes);
    if (status == null || !status.isRegular()) {
      int driver = status == null ? 0 : status.characterDriver();
      call.writesKnown &= driver != SCSI_GENERIC_MAJOR && driver != INFINIBAND_MAJOR;
      return;
    }
    Task owner = remote.ownerOf(task, path, status);
    if (owner == null && !files.isMapped(status)) {
      return;
    }
    long start =
        offset == AT_FILE_POSITION
            ? Long.parseLong(Proc.value(task.tid, "fdinfo/" + number, "pos")) - length
            : offset == AT_END ? status.size() - length : offset;
    if (owner != null) {
      remote.wrote(task, owner, start, length, changes);
    } else {
      files.changed(task, path, start, start + length, false, changes);
    }
  }

  private void allocated(Task task, GuestSyscall call, List<Change> changes) {
    int mode = call.intArgument(1) & ~KEEPS_CONTENTS;
    long start = mode == 0 ? Long.MAX_VALUE : call.arguments[2];
    long end =
        mode == 0 || (mode & SHIFTS_CONTENTS) != 0 ? Long.MAX_VALUE : start + call.arguments[3];
    files.changed(task, descriptor(task, call.intArgument(0)), start, end, true, changes);
  }

  /** A length of zero, like FICLONE, takes the source up to its end. */
  private void cloned(Task task, GuestSyscall call, List<Change> changes) {
    GuestMemory memory = task.space().memory;
    long request = call.arguments[2];
    int source = (int) request;
    long start = 0;
    long sourceStart = 0;
    long length = 0;
    if (call.intArgument(1) == FICLONERANGE) {
      source = memory.readInt(request);
      sourceStart = memory.readLong(request + Long.BYTES);
      length = memory.readLong(request + CLONE_LENGTH_AT);
      start = memory.readLong(request + CLONE_DESTINATION_AT);
    } else if (call.intArgument(1) != FICLONE) {
      return;
    }
    FileStatus status = length == 0 ? FileStatus.of(descriptor(task, source)) : null;
    length = status != null ? status.size() - sourceStart : length;
    files.changed(
        task, descriptor(task, call.intArgument(0)), start, start + length, false, changes);
  }

  /** An asynchronous write is done by the time that the call returns, unless it is direct. */
  private void submitted(Task task, GuestSyscall call, long count, List<Change> changes) {
    GuestMemory memory = task.space().memory;
    for (long i = 0; i < count; i++) {
      long request = memory.readLong(call.arguments[2] + i * Long.BYTES);
      int opcode = memory.padded(request + IOCB_OPCODE_AT, Short.BYTES).getShort();
      if (opcode != IOCB_CMD_PWRITE && opcode != IOCB_CMD_PWRITEV) {
        continue;
      }
      int number = memory.readInt(request + IOCB_DESCRIPTOR_AT);
      FileStatus status = files.statusOf(task, descriptor(task, number), changes);
      if (status != null && files.isMapped(status)) {
        long length = memory.readLong(request + IOCB_LENGTH_AT);
        if (opcode == IOCB_CMD_PWRITEV) {
          long vector = memory.readLong(request + IOCB_BUFFER_AT);
          length =
              LongStream.range(0, length)
                  .map(part -> memory.readLong(vector + (2 * part + 1) * Long.BYTES))
                  .sum();
        }
        long flags = statusFlags(task, number);
        long offset =
            appends(flags, memory.readInt(request + IOCB_FLAGS_AT))
                ? AT_END
                : memory.readLong(request + IOCB_OFFSET_AT);
        wrote(task, call, number, offset, length, changes);
        call.writesKnown &= (flags & O_DIRECT) == 0;
      }
    }
  }

  /** A path of the guest's as we can follow it. Links to "self" would lead to us. */
  private static ByteString reachable(Task task, ByteString path) {
    Matcher own = path.match(OWN_DESCRIPTORS);
    return own.lookingAt()
        ? Proc.path(task.tid, "fd/").concat(path.slice(own.end()))
        : Proc.path(task.tid, path.startsWith("/") ? "root" : "cwd/").concat(path);
  }

  private static ByteString descriptor(Task task, int number) {
    return Proc.path(task.tid, "fd/" + number);
  }
}
