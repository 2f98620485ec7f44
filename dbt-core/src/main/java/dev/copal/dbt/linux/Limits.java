package dev.copal.dbt.linux;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.copal.base.syscalls.Syscall;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/** Resource limits of a process. */
public final class Limits {
  public static final int STACK = 3;
  public static final int CORE = 4;
  public static final int LOCKED_MEMORY = 8;
  public static final int OPEN_FILES = 7;

  private Limits() {}

  /** Unsigned: -1 is no limit, and is also the answer if we may not ask. */
  public static long soft(int pid, int resource) {
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment limit = arena.allocate(JAVA_LONG, 2);
      long result = Libc.syscall(Syscall.PRLIMIT64, pid, resource, 0, limit.address());
      return result < 0 ? -1 : limit.get(JAVA_LONG, 0);
    }
  }

  public static void setSoft(int pid, int resource, long soft) {
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment limit = arena.allocate(JAVA_LONG, 2);
      Libc.syscall(Syscall.PRLIMIT64, pid, resource, 0, limit.address());
      limit.set(JAVA_LONG, 0, soft);
      Libc.syscall(Syscall.PRLIMIT64, pid, resource, limit.address(), 0);
    }
  }
}
