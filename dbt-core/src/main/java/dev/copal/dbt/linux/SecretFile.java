package dev.copal.dbt.linux;

import static dev.copal.base.linux.Mman.MAP_SHARED;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import dev.copal.base.ByteString;
import dev.copal.base.linux.Errno;
import dev.copal.base.syscalls.Syscall;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A file from {@code memfd_secret}. It cannot be read or reopened, and {@code /proc} hides its
 * pages, so we take a copy of the guest's descriptor and map it ourselves.
 */
public final class SecretFile implements AutoCloseable {
  /** What {@code /proc} calls every such file. */
  public static final String NAME = "/secretmem (deleted)";

  private static final int PROT_READ = 1;
  private static final int PAGE = 4096;
  private static final Pattern DESCRIPTOR_PATH = Pattern.compile(".*/fd/(\\d+)");

  private final long descriptor;

  private SecretFile(long descriptor) {
    this.descriptor = descriptor;
  }

  /**
   * Null if we may not have it.
   *
   * @param path a descriptor of the process, as {@code /proc/TID/fd/NUMBER}
   */
  public static @Nullable SecretFile take(int pid, ByteString path) {
    FileStatus wanted = FileStatus.of(path);
    Matcher descriptorPath = path.match(DESCRIPTOR_PATH);
    if (wanted == null || !descriptorPath.matches()) {
      return null;
    }
    long process = Libc.syscall(Syscall.PIDFD_OPEN, pid, 0);
    if (process < 0) {
      return null;
    }
    int number = Integer.parseInt(descriptorPath.group(1));
    long taken = Libc.syscall(Syscall.PIDFD_GETFD, process, number, 0, 0);
    Libc.syscall(Syscall.CLOSE, process, 0);
    if (taken < 0) {
      return null;
    }
    // A thread can have a descriptor table of its own, in which the number means another file.
    SecretFile file = new SecretFile(taken);
    FileStatus got = file.status();
    if (got == null || got.device() != wanted.device() || got.inode() != wanted.inode()) {
      file.close();
      return null;
    }
    return file;
  }

  /** As many of the bytes as can be read. It maps a page at a time, as they count as locked. */
  public byte[] read(long offset, int length) {
    FileStatus status = status();
    long size = status == null ? 0 : Math.ceilDiv(status.size(), PAGE) * PAGE;
    byte[] bytes = new byte[Math.clamp(size - offset, 0, length)];
    for (int done = 0; done < bytes.length; ) {
      int skipped = (int) ((offset + done) % PAGE);
      int count = Math.min(bytes.length - done, PAGE - skipped);
      long page =
          Libc.syscall(
              Syscall.MMAP, 0, PAGE, PROT_READ, MAP_SHARED, descriptor, offset + done - skipped);
      if (Errno.isError(page)) {
        return Arrays.copyOf(bytes, done);
      }
      MemorySegment.copy(Libc.view(page, PAGE), JAVA_BYTE, skipped, bytes, done, count);
      Libc.syscall(Syscall.MUNMAP, page, PAGE);
      done += count;
    }
    return bytes;
  }

  private @Nullable FileStatus status() {
    return FileStatus.of(ByteString.of("/proc/self/fd/" + descriptor));
  }

  @Override
  public void close() {
    Libc.syscall(Syscall.CLOSE, descriptor, 0);
  }
}
