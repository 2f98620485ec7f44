package dev.copal.dbt.linux;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.copal.base.ByteString;
import dev.copal.base.syscalls.Syscall;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/** The file systems whose files do not behave as others do when they are mapped. */
public enum FileSystemKind {
  ORDINARY,
  /** Lengths are rounded up to a huge page. */
  HUGE_PAGES,
  /** Such as sysfs: a shared mapping shows the kernel's or a device's live data. */
  KERNEL_DATA;

  private static final int STATFS_WORDS = 15;
  private static final int HUGETLBFS_MAGIC = 0x958458f6;
  private static final int PROC_SUPER_MAGIC = 0x9fa0;
  private static final int SYSFS_MAGIC = 0x62656572;
  private static final int DEBUGFS_MAGIC = 0x64626720;
  private static final int TRACEFS_MAGIC = 0x74726163;
  private static final int SELINUX_MAGIC = 0xf97cff8c;

  public static FileSystemKind of(ByteString path) {
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment statfs = arena.allocate(JAVA_LONG, STATFS_WORDS);
      Libc.syscall(Syscall.STATFS, Libc.path(arena, path).address(), statfs.address());
      return switch ((int) statfs.get(JAVA_LONG, 0)) {
        case HUGETLBFS_MAGIC -> HUGE_PAGES;
        case PROC_SUPER_MAGIC, SYSFS_MAGIC, DEBUGFS_MAGIC, TRACEFS_MAGIC, SELINUX_MAGIC ->
            KERNEL_DATA;
        default -> ORDINARY;
      };
    }
  }
}
