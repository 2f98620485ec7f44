package dev.copal.rerun.rebuilt;

import static dev.copal.base.linux.Mman.MAP_ANONYMOUS;
import static dev.copal.base.linux.Mman.MAP_SHARED;

import dev.copal.base.ByteString;
import dev.copal.base.syscalls.Syscall;
import dev.copal.dbt.Director;
import dev.copal.dbt.linux.FileStatus;
import dev.copal.dbt.linux.Proc;
import dev.copal.program.io.StandardStream;
import dev.copal.rerun.Request;

/** Lets the dynamic loader read files, and do nothing else. Only it has real descriptors. */
final class Loading {
  /** O_CLOEXEC, O_DIRECTORY and O_LARGEFILE, with O_RDONLY. */
  private static final int READING_FLAGS = 0x8_0000 | 0x1_0000 | 0x8000;

  private static final int AT_FDCWD = -100;

  private Loading() {}

  static Director.Verdict permit(Request live) {
    boolean harmless =
        switch (live.number()) {
          case Syscall.OPEN -> opensPlainFile(live, 0);
          case Syscall.OPENAT -> live.integer(0) == AT_FDCWD && opensPlainFile(live, 1);
          case Syscall.READ, Syscall.PREAD64, Syscall.LSEEK, Syscall.CLOSE ->
              isOwn(live.integer(0));
          case Syscall.MMAP ->
              (live.argument(3) & MAP_ANONYMOUS) != 0
                  || (isOwn(live.integer(4)) && (live.argument(3) & MAP_SHARED) == 0);
          default -> true;
        };
    if (!harmless) {
      throw new Mismatch("does more in its loader than read a library");
    }
    return new Director.Verdict.Run(live.arguments());
  }

  /** The standard descriptors are the user's. */
  private static boolean isOwn(int descriptor) {
    return descriptor > StandardStream.STDERR.descriptor();
  }

  /** Just opening a device or a FIFO can have effects. */
  private static boolean opensPlainFile(Request live, int path) {
    ByteString name = Request.string(live.memory(), live.argument(path));
    FileStatus status =
        FileStatus.of(
            Proc.path(live.call().thread().tid(), name.startsWith("/") ? "root" : "cwd/")
                .concat(name));
    return (live.integer(path + 1) & ~READING_FLAGS) == 0 && (status == null || status.isRegular());
  }
}
