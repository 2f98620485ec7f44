package dev.copal.dbt.linux;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.copal.base.ByteString;
import dev.copal.base.syscalls.Syscall;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/**
 * What {@code stat} says of a file.
 *
 * @param changed its ctime, in nanoseconds, which unlike its mtime a program cannot set back
 */
public record FileStatus(
    long device, long inode, int mode, long special, long size, long allocated, long changed) {
  private static final int BYTES = 144;
  private static final int INODE_AT = 8;
  private static final int MODE_AT = 24;
  private static final int SPECIAL_AT = 40;
  private static final int SIZE_AT = 48;
  private static final int BLOCKS_AT = 64;
  private static final int CHANGED_AT = 104;
  private static final int BLOCK_BYTES = 512;
  private static final int TYPE = 0xf000;
  private static final int REGULAR = 0x8000;
  private static final int CHARACTER_DEVICE = 0x2000;
  private static final long DEV_ZERO = 0x105;
  private static final int MAJOR_SHIFT = 8;
  private static final int MAJOR_MASK = 0xfff;
  private static final int X_OK = 1;

  /** Follows links. Null if there is no such file, or we may not reach it. */
  public static @Nullable FileStatus of(ByteString path) {
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment stat = arena.allocate(BYTES, Long.BYTES);
      if (Libc.syscall(Syscall.STAT, Libc.path(arena, path).address(), stat.address()) < 0) {
        return null;
      }
      return new FileStatus(
          stat.get(JAVA_LONG, 0),
          stat.get(JAVA_LONG, INODE_AT),
          stat.get(JAVA_INT, MODE_AT),
          stat.get(JAVA_LONG, SPECIAL_AT),
          stat.get(JAVA_LONG, SIZE_AT),
          stat.get(JAVA_LONG, BLOCKS_AT) * BLOCK_BYTES,
          stat.get(JAVA_LONG, CHANGED_AT) * 1_000_000_000
              + stat.get(JAVA_LONG, CHANGED_AT + Long.BYTES));
    }
  }

  /** Returns 0 if we may execute the file, or else a negative errno. */
  public static long checkExecutable(ByteString path) {
    try (Arena arena = Arena.ofConfined()) {
      return Libc.syscall(Syscall.ACCESS, Libc.path(arena, path).address(), X_OK);
    }
  }

  public boolean isRegular() {
    return (mode & TYPE) == REGULAR;
  }

  /** The major number of a character device, or else 0. */
  public int characterDriver() {
    return (mode & TYPE) == CHARACTER_DEVICE ? (int) (special >>> MAJOR_SHIFT) & MAJOR_MASK : 0;
  }

  public boolean isZeroDevice() {
    return (mode & TYPE) == CHARACTER_DEVICE && special == DEV_ZERO;
  }
}
