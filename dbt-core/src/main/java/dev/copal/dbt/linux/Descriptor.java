package dev.copal.dbt.linux;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import dev.copal.base.ByteString;
import dev.copal.base.linux.Errno;
import dev.copal.base.syscalls.Syscall;
import java.io.ByteArrayOutputStream;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * An open file. Java's own classes would not do: they cannot name a file whose path is not text,
 * nor reach every offset of {@code /proc/PID/mem}.
 */
public final class Descriptor implements AutoCloseable {
  private static final int READ_WRITE = 2;

  /** O_CLOEXEC, O_NONBLOCK and O_NOCTTY. */
  private static final int HARMLESS = 0x80000 | 0x800 | 0x100;

  private static final int LOCK_SH = 1;
  private static final int LOCK_EX = 2;
  private static final int LOCK_NB = 4;
  private static final int SEEK_DATA = 3;
  private static final int BUFFER_BYTES = 1 << 18;
  private static final int LONGEST_PATH = 4096;
  private static final ThreadLocal<MemorySegment> BUFFER =
      ThreadLocal.withInitial(() -> Arena.ofAuto().allocate(BUFFER_BYTES));

  private final int number;

  private Descriptor(int number) {
    this.number = number;
  }

  public static @Nullable Descriptor open(ByteString path, boolean writable) {
    try (Arena arena = Arena.ofConfined()) {
      long name = Libc.path(arena, path).address();
      long result = Libc.syscall(Syscall.OPEN, name, HARMLESS | (writable ? READ_WRITE : 0));
      return result < 0 ? null : new Descriptor((int) result);
    }
  }

  /** All of a file of {@code /proc}; empty if it cannot be read. */
  public static ByteString readAll(ByteString path) {
    try (Descriptor file = open(path, false)) {
      ByteArrayOutputStream text = new ByteArrayOutputStream();
      while (file != null) {
        byte[] part = file.read(text.size(), LONGEST_PATH);
        text.writeBytes(part);
        if (part.length < LONGEST_PATH) {
          break;
        }
      }
      return ByteString.of(text.toByteArray());
    }
  }

  /** Where a link points, or nothing. */
  public static ByteString readLink(ByteString path) {
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment target = BUFFER.get();
      long name = Libc.path(arena, path).address();
      long length = Libc.syscall(Syscall.READLINK, name, target.address(), LONGEST_PATH, 0);
      return ByteString.of(target.asSlice(0, Math.max(0, length)).toArray(JAVA_BYTE));
    }
  }

  /** By which other code of this process can open it. */
  public Path path() {
    return Path.of("/proc/self/fd/" + number);
  }

  /** Takes a flock, which lasts until this is closed. Returns 0, or EAGAIN or another errno. */
  public long tryLock(boolean exclusive) {
    return Libc.syscall(Syscall.FLOCK, number, LOCK_NB | (exclusive ? LOCK_EX : LOCK_SH));
  }

  public int number() {
    return number;
  }

  /** As many of the bytes as can be read. */
  public byte[] read(long offset, int length) {
    byte[] bytes = new byte[length];
    int done = read(offset, bytes, 0, length);
    return done < length ? Arrays.copyOf(bytes, done) : bytes;
  }

  /** Likewise into an array. Returns how many. */
  public int read(long offset, byte[] into, int at, int length) {
    MemorySegment buffer = BUFFER.get();
    int done = 0;
    while (done < length) {
      int wanted = Math.min(length - done, BUFFER_BYTES);
      long count = Libc.syscall(Syscall.PREAD64, number, buffer.address(), wanted, offset + done);
      if (count <= 0) {
        break;
      }
      MemorySegment.copy(buffer, JAVA_BYTE, 0, into, at + done, (int) count);
      done += (int) count;
    }
    return done;
  }

  /** Says whether all of the bytes were written. */
  public boolean write(long offset, byte[] bytes) {
    try (Arena arena = Arena.ofConfined()) {
      long from = arena.allocateFrom(JAVA_BYTE, bytes).address();
      return Libc.syscall(Syscall.PWRITE64, number, from, bytes.length, offset) == bytes.length;
    }
  }

  /** The first offset from here on that is not in a hole, or {@link Long#MAX_VALUE}. */
  public long nextData(long offset) {
    long found = Libc.syscall(Syscall.LSEEK, number, offset, SEEK_DATA, 0);
    return found == Errno.ENXIO ? Long.MAX_VALUE : Math.max(found, offset);
  }

  @Override
  public void close() {
    Libc.syscall(Syscall.CLOSE, number, 0);
  }
}
