package dev.copal.base.syscalls;

import static dev.copal.base.linux.Errno.EOVERFLOW;
import static dev.copal.base.syscalls.BufferLayout.IOVECS;
import static dev.copal.base.syscalls.BufferLayout.NO_MEMORY;
import static dev.copal.base.syscalls.BufferLayout.ONE_BUFFER;
import static dev.copal.base.syscalls.Rules.NOTHING;
import static dev.copal.base.syscalls.Rules.UNKNOWN;
import static dev.copal.base.syscalls.Rules.all;
import static dev.copal.base.syscalls.Rules.always;
import static dev.copal.base.syscalls.Rules.counted;
import static dev.copal.base.syscalls.Rules.elements;
import static dev.copal.base.syscalls.Rules.fixed;
import static dev.copal.base.syscalls.Rules.headed;
import static dev.copal.base.syscalls.Rules.ifPositive;
import static dev.copal.base.syscalls.Rules.scattered;
import static dev.copal.base.syscalls.Rules.sized;
import static dev.copal.base.syscalls.Rules.stream;
import static dev.copal.base.syscalls.Rules.through;
import static dev.copal.base.syscalls.Rules.tornRecord;
import static dev.copal.base.syscalls.Rules.when;
import static dev.copal.base.syscalls.Sizes.CACHESTAT;
import static dev.copal.base.syscalls.Sizes.FILE_HANDLE;
import static dev.copal.base.syscalls.Sizes.FLOCK;
import static dev.copal.base.syscalls.Sizes.F_OWNER_EX;
import static dev.copal.base.syscalls.Sizes.INT;
import static dev.copal.base.syscalls.Sizes.IO_EVENT;
import static dev.copal.base.syscalls.Sizes.LONG;
import static dev.copal.base.syscalls.Sizes.SHORT;
import static dev.copal.base.syscalls.Sizes.STAT;
import static dev.copal.base.syscalls.Sizes.STATFS;
import static dev.copal.base.syscalls.Sizes.STATX;
import static dev.copal.base.syscalls.Sizes.USTAT;

import dev.copal.base.syscalls.SyscallFact.Closes;
import dev.copal.base.syscalls.SyscallFact.ClosesRange;
import dev.copal.base.syscalls.SyscallFact.Duplicates;
import dev.copal.base.syscalls.SyscallFact.FlagTest;
import dev.copal.base.syscalls.SyscallFact.ForCommand;
import dev.copal.base.syscalls.SyscallFact.MakesPipe;
import dev.copal.base.syscalls.SyscallFact.OpensPath;
import dev.copal.base.syscalls.SyscallFact.ReadsDescriptor;
import dev.copal.base.syscalls.SyscallFact.SetsCloseOnExec;
import dev.copal.base.syscalls.SyscallFact.Trait;
import dev.copal.base.syscalls.SyscallFact.WritesDescriptor;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;

/** Files, directories, descriptors and mounts. */
final class FileCalls {
  private static final int AT_HANDLE_MNT_ID_UNIQUE = 1;
  private static final int DIRENT_RECORD_LENGTH = 16;
  private static final int DIRENT_NAME = 18;
  private static final int DIRENT64_NAME = 19;
  private static final int XATTR_ARGS_SIZE = 8;
  private static final int IOCB_KEY = 8;
  private static final int IOCB_OPCODE = 16;
  private static final int IOCB_CMD_PREAD = 0;
  private static final int IOCB_CMD_PREADV = 7;
  private static final int F_DUPFD = 0;
  private static final int F_SETFD = 2;
  private static final int F_DUPFD_CLOEXEC = 1030;
  private static final int FD_CLOEXEC = 1;
  private static final int CLOSE_RANGE_CLOEXEC = 4;

  private static final Commands FCNTL =
      Commands.by(1)
          .on("F_GETLK=5 F_OFD_GETLK=36", fixed(2, FLOCK))
          .on("F_GETOWN_EX=16", fixed(2, F_OWNER_EX))
          .on("F_GETOWNER_UIDS=17", fixed(2, 2 * INT))
          .on("F_GET_RW_HINT=1035 F_GET_FILE_RW_HINT=1037", fixed(2, LONG))
          .nothing(
              """
              F_DUPFD=0 F_GETFD=1 F_SETFD=2 F_GETFL=3 F_SETFL=4 F_SETLK=6 F_SETLKW=7 F_SETOWN=8
              F_GETOWN=9 F_SETSIG=10 F_GETSIG=11 F_SETOWN_EX=15 F_OFD_SETLK=37 F_OFD_SETLKW=38
              F_SETLEASE=1024 F_GETLEASE=1025 F_NOTIFY=1026 F_DUPFD_QUERY=1027
              F_CREATED_QUERY=1028 F_DUPFD_CLOEXEC=1030 F_SETPIPE_SZ=1031 F_GETPIPE_SZ=1032
              F_ADD_SEALS=1033 F_GET_SEALS=1034 F_SET_RW_HINT=1036 F_SET_FILE_RW_HINT=1038
              """);

  private FileCalls() {}

  static void addTo(TableBuilder rows) {
    addTransfers(rows);
    addDescriptors(rows);

    rows.add(fixed(1, STAT), Syscall.STAT, Syscall.FSTAT, Syscall.LSTAT);
    rows.add(fixed(2, STAT), Syscall.NEWFSTATAT);
    rows.add(fixed(4, STATX), Syscall.STATX);
    rows.add(fixed(1, STATFS), Syscall.STATFS, Syscall.FSTATFS);
    rows.add(fixed(1, USTAT), Syscall.USTAT);
    rows.add(fixed(2, CACHESTAT), Syscall.CACHESTAT);
    rows.add(sized(2, call -> call.word(3)), Syscall.FILE_GETATTR);
    rows.add(counted(0, 1), Syscall.GETCWD);
    rows.add(elements(1, 2, 1), Syscall.READLINK);
    rows.add(elements(2, 3, 1), Syscall.READLINKAT);
    rows.add(all(directoryEntries(DIRENT_NAME, 1), tornRecord(1, 2, 1)), Syscall.GETDENTS);
    rows.add(all(directoryEntries(DIRENT64_NAME, 0), tornRecord(1, 2, 1)), Syscall.GETDENTS64);
    rows.add(FileCalls::nameToHandle, Syscall.NAME_TO_HANDLE_AT);

    rows.add(counted(2, 3), Syscall.GETXATTR, Syscall.LGETXATTR, Syscall.FGETXATTR);
    rows.add(FileCalls::getxattrat, Syscall.GETXATTRAT);
    rows.add(counted(1, 2), Syscall.LISTXATTR, Syscall.LLISTXATTR, Syscall.FLISTXATTR);
    rows.add(counted(3, 4), Syscall.LISTXATTRAT);

    // The first field of struct statmount is its size, strings included.
    rows.add(headed(1, 0, 0, 1), Syscall.STATMOUNT);
    rows.add(elements(1, 2, LONG), Syscall.LISTMOUNT);

    // io_setup also maps a ring that the kernel fills at any time.
    rows.add(all(fixed(1, LONG), when(Outcome::succeeded, UNKNOWN)), Syscall.IO_SETUP);
    rows.add(FileCalls::submit, Syscall.IO_SUBMIT);
    rows.add(
        all(elements(3, 2, IO_EVENT), tornRecord(3, 2, IO_EVENT)),
        Syscall.IO_GETEVENTS,
        Syscall.IO_PGETEVENTS);
    rows.add(NOTHING, Syscall.IO_DESTROY, Syscall.IO_CANCEL);
    rows.add(UNKNOWN, Syscall.IO_URING_SETUP, Syscall.IO_URING_ENTER, Syscall.IO_URING_REGISTER);

    rows.add(
        NOTHING,
        Syscall.LSEEK,
        Syscall.OPENAT2,
        Syscall.CREAT,
        Syscall.OPEN_BY_HANDLE_AT,
        Syscall.FLOCK,
        Syscall.FSYNC,
        Syscall.FDATASYNC,
        Syscall.SYNC,
        Syscall.SYNCFS,
        Syscall.SYNC_FILE_RANGE,
        Syscall.TRUNCATE,
        Syscall.FTRUNCATE,
        Syscall.FALLOCATE,
        Syscall.FADVISE64,
        Syscall.READAHEAD,
        Syscall.MEMFD_CREATE,
        Syscall.MEMFD_SECRET);
    rows.add(
        NOTHING,
        Syscall.ACCESS,
        Syscall.FACCESSAT,
        Syscall.FACCESSAT2,
        Syscall.CHDIR,
        Syscall.FCHDIR,
        Syscall.CHROOT,
        Syscall.FCHROOT,
        Syscall.RENAME,
        Syscall.RENAMEAT,
        Syscall.RENAMEAT2,
        Syscall.MKDIR,
        Syscall.MKDIRAT,
        Syscall.RMDIR,
        Syscall.LINK,
        Syscall.LINKAT,
        Syscall.UNLINK,
        Syscall.UNLINKAT,
        Syscall.SYMLINK,
        Syscall.SYMLINKAT,
        Syscall.MKNOD,
        Syscall.MKNODAT,
        Syscall.CHMOD,
        Syscall.FCHMOD,
        Syscall.FCHMODAT,
        Syscall.FCHMODAT2,
        Syscall.CHOWN,
        Syscall.FCHOWN,
        Syscall.LCHOWN,
        Syscall.FCHOWNAT,
        Syscall.UMASK,
        Syscall.UTIME,
        Syscall.UTIMES,
        Syscall.FUTIMESAT,
        Syscall.UTIMENSAT,
        Syscall.FILE_SETATTR,
        Syscall.SETXATTR,
        Syscall.LSETXATTR,
        Syscall.FSETXATTR,
        Syscall.SETXATTRAT,
        Syscall.REMOVEXATTR,
        Syscall.LREMOVEXATTR,
        Syscall.FREMOVEXATTR,
        Syscall.REMOVEXATTRAT);
    rows.add(
        NOTHING,
        Syscall.INOTIFY_INIT,
        Syscall.INOTIFY_INIT1,
        Syscall.INOTIFY_ADD_WATCH,
        Syscall.INOTIFY_RM_WATCH,
        Syscall.FANOTIFY_INIT,
        Syscall.FANOTIFY_MARK);
    rows.add(
        NOTHING,
        Syscall.MOUNT,
        Syscall.UMOUNT2,
        Syscall.PIVOT_ROOT,
        Syscall.OPEN_TREE,
        Syscall.OPEN_TREE_ATTR,
        Syscall.MOVE_MOUNT,
        Syscall.FSOPEN,
        Syscall.FSCONFIG,
        Syscall.FSMOUNT,
        Syscall.FSPICK,
        Syscall.MOUNT_SETATTR);
  }

  /** The calls that move bytes through descriptors. */
  private static void addTransfers(TableBuilder rows) {
    rows.add(stream(1, 2), new ReadsDescriptor(0, ONE_BUFFER), Syscall.READ, Syscall.PREAD64);
    rows.add(
        scattered(1, 2),
        new ReadsDescriptor(0, IOVECS),
        Syscall.READV,
        Syscall.PREADV,
        Syscall.PREADV2);
    rows.add(
        NOTHING,
        List.of(new WritesDescriptor(0, ONE_BUFFER), Trait.DELIVERS_IN_PART),
        Syscall.WRITE);
    rows.add(NOTHING, new WritesDescriptor(0, ONE_BUFFER), Syscall.PWRITE64);
    rows.add(
        NOTHING,
        new WritesDescriptor(0, IOVECS),
        Syscall.WRITEV,
        Syscall.PWRITEV,
        Syscall.PWRITEV2);
    rows.add(FileCalls::vmsplice, new WritesDescriptor(0, IOVECS), Syscall.VMSPLICE);
    rows.add(
        always(2, LONG),
        List.of(new ReadsDescriptor(1, NO_MEMORY), new WritesDescriptor(0, NO_MEMORY)),
        Syscall.SENDFILE);
    rows.add(NOTHING, new WritesDescriptor(1, NO_MEMORY), Syscall.TEE);
    rows.add(
        all(fixed(1, LONG), fixed(3, LONG)),
        List.of(new ReadsDescriptor(0, NO_MEMORY), new WritesDescriptor(2, NO_MEMORY)),
        Syscall.SPLICE);
    rows.add(
        all(ifPositive(1, LONG), ifPositive(3, LONG)),
        List.of(new ReadsDescriptor(0, NO_MEMORY), new WritesDescriptor(2, NO_MEMORY)),
        Syscall.COPY_FILE_RANGE);
  }

  /** The calls that make, copy and close descriptors. */
  private static void addDescriptors(TableBuilder rows) {
    rows.add(NOTHING, new OpensPath(0, 1), Syscall.OPEN);
    rows.add(NOTHING, new OpensPath(1, 2), Syscall.OPENAT);
    rows.add(fixed(0, 2 * INT), new MakesPipe(0, SyscallFact.ABSENT), Syscall.PIPE);
    rows.add(fixed(0, 2 * INT), new MakesPipe(0, 1), Syscall.PIPE2);
    rows.add(NOTHING, new Duplicates(0, FlagTest.NEVER), Syscall.DUP, Syscall.DUP2);
    rows.add(NOTHING, new Duplicates(0, FlagTest.flag(2, SyscallFact.O_CLOEXEC)), Syscall.DUP3);
    rows.add(NOTHING, new Closes(0), Syscall.CLOSE);
    rows.add(
        NOTHING, new ClosesRange(0, 1, FlagTest.flag(2, CLOSE_RANGE_CLOEXEC)), Syscall.CLOSE_RANGE);
    rows.add(
        FCNTL,
        List.of(
            new ForCommand(1, F_DUPFD, new Duplicates(0, FlagTest.NEVER)),
            new ForCommand(1, F_DUPFD_CLOEXEC, new Duplicates(0, FlagTest.ALWAYS)),
            new ForCommand(1, F_SETFD, new SetsCloseOnExec(0, FlagTest.flag(2, FD_CLOEXEC)))),
        Syscall.FCNTL);
  }

  /** Reads from a pipe or writes to it, depending on which end the descriptor is. */
  private static Rule.Effect vmsplice(Invocation call) {
    BufferRules.Watched buffers =
        BufferRules.vector(call.memory(), call.word(1), call.unsigned(2)).watch(call.memory());
    return out -> buffers.report(out, out.result());
  }

  /** Each entry through its name's terminator, and its trailer; not the padding between them. */
  private static Rule directoryEntries(int nameOffset, int trailerSize) {
    return call ->
        out -> {
          long address = call.word(1);
          if (out.faulted()) {
            out.wrote(address, call.unsigned(2));
          }
          ByteBuffer entries = out.memory().struct(address, (int) Math.max(out.result(), 0));
          int start = 0;
          while (start + nameOffset < entries.limit()) {
            int next = start + entries.getChar(start + DIRENT_RECORD_LENGTH);
            if (next <= start || next > entries.limit()) {
              // Something else overwrote the entries, so the padding cannot be told apart.
              out.wrote(address + start, entries.limit() - start);
              return;
            }
            int terminator = start + nameOffset;
            while (terminator < next - 1 && entries.get(terminator) != 0) {
              terminator++;
            }
            out.wrote(address + start, terminator + 1 - start);
            out.wrote(address + next - trailerSize, trailerSize);
            start = next;
          }
        };
  }

  /** With too little room it still gives the mount and the size that the handle needs. */
  private static Rule.Effect nameToHandle(Invocation call) {
    int mountSize = call.hasFlag(4, AT_HANDLE_MNT_ID_UNIQUE) ? LONG : INT;
    return all(
            headed(2, FILE_HANDLE, 0, 1),
            fixed(3, mountSize),
            when(
                out -> out.failedWith(EOVERFLOW),
                all(always(2, FILE_HANDLE), always(3, mountSize))))
        .enter(call);
  }

  private static Rule.Effect getxattrat(Invocation call) {
    long room = call.memory().unsigned(call.word(4) + XATTR_ARGS_SIZE);
    return through(4, 0, counted(4, 5)).enter(call.with(5, room));
  }

  /** Each accepted request gets a key. A read among them fills its buffer at some later time. */
  private static Rule.Effect submit(Invocation call) {
    return out -> {
      for (long i = 0; i < out.result(); i++) {
        long request = out.memory().word(call.word(2) + i * LONG);
        out.wrote(request + IOCB_KEY, INT);
        int opcode = out.memory().struct(request + IOCB_OPCODE, SHORT).getChar();
        if (opcode == IOCB_CMD_PREAD || opcode == IOCB_CMD_PREADV) {
          out.markIncomplete();
        }
      }
      // The first request that is turned down may have been given its key already.
      if (Math.max(out.result(), 0) < call.word(1)) {
        long request = out.memory().word(call.word(2) + Math.max(out.result(), 0) * LONG);
        if (request != 0
            && Arrays.equals(out.memory().bytes(request + IOCB_KEY, INT), new byte[INT])) {
          out.wrote(request + IOCB_KEY, INT);
        }
      }
    };
  }
}
