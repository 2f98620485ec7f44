package dev.copal.dbt.linux;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.copal.base.syscalls.Syscall;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;

/**
 * Has the kernel mark a word of shared memory when this thread dies, however that happens. To the
 * kernel the word is a robust futex that the thread holds.
 */
public final class DeathMark {
  /** A list's head, which is a link, an offset and a pending entry, and then its one entry. */
  private static final MemorySegment LIST = Arena.global().allocate(JAVA_LONG, 4);

  private static final int HEAD_BYTES = 3 * Long.BYTES;

  private DeathMark() {}

  /** This replaces the thread's own list, which no JVM uses. */
  public static void watch(MemorySegment word) {
    long entry = LIST.address() + HEAD_BYTES;
    LIST.setAtIndex(JAVA_LONG, 0, entry);
    LIST.setAtIndex(JAVA_LONG, 1, word.address() - entry);
    LIST.setAtIndex(JAVA_LONG, 3, LIST.address());
    word.set(ValueLayout.JAVA_INT, 0, (int) Libc.syscall(Syscall.GETTID, 0, 0));
    Libc.syscall(Syscall.SET_ROBUST_LIST, LIST.address(), HEAD_BYTES);
  }
}
