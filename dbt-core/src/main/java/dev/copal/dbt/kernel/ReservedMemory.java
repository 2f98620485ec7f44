package dev.copal.dbt.kernel;

import static dev.copal.base.linux.Mman.MAP_FIXED;
import static dev.copal.base.linux.Mman.MREMAP_FIXED;

import dev.copal.base.syscalls.Syscall;
import dev.copal.dbt.RecordingFailure;
import dev.copal.dbt.guest.GuestSyscall;
import dev.copal.instrument.Layout;
import dev.copal.trace.model.Mapping;

/** Keeps the guest's system calls away from the log and the code cache. */
final class ReservedMemory {
  private static final int MAP_FIXED_NOREPLACE = 0x10_0000;
  private static final long END_OF_USER_MEMORY = (1L << 47) - Mapping.PAGE_SIZE;

  private ReservedMemory() {}

  /** Ends the recording before a call that would change that memory, or fail because of it. */
  static void protectFrom(GuestSyscall call) {
    long[] arguments = call.arguments;
    boolean collides =
        switch (call.number) {
          case Syscall.MUNMAP, Syscall.MPROTECT, Syscall.PKEY_MPROTECT, Syscall.MSEAL ->
              overlaps(arguments[0], arguments[1]);
          case Syscall.MMAP ->
              (arguments[3] & (MAP_FIXED | MAP_FIXED_NOREPLACE)) != 0
                  && overlaps(arguments[0], arguments[1]);
          case Syscall.MREMAP ->
              overlaps(arguments[0], Math.max(1, arguments[1]))
                  || ((arguments[3] & MREMAP_FIXED) != 0 && overlaps(arguments[4], arguments[2]));
          case Syscall.SHMAT -> overlaps(arguments[1], 1);
          default -> false;
        };
    if (collides) {
      throw new RecordingFailure(
          "the program wants the addresses from 0x%x, which hold the recorder's memory"
              .formatted(Layout.DATA));
    }
  }

  /** The kernel refuses a range that leaves user memory. */
  private static boolean overlaps(long start, long length) {
    long end = start + Mapping.pages(length);
    return start >= 0 && end > start && end <= END_OF_USER_MEMORY && Layout.overlaps(start, end);
  }
}
