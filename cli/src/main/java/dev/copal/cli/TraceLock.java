package dev.copal.cli;

import dev.copal.base.ByteString;
import dev.copal.base.linux.Errno;
import dev.copal.dbt.linux.Descriptor;
import java.nio.charset.Charset;
import java.nio.file.Path;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Marks a directory as being recorded into. It is a flock, so it leaves no file and ends with its
 * process. A file system without such locks goes unguarded.
 */
public final class TraceLock implements AutoCloseable {
  private final @Nullable Descriptor held;

  private TraceLock(@Nullable Descriptor held) {
    this.held = held;
  }

  public static TraceLock take(Path directory) {
    Descriptor descriptor = open(directory);
    if (descriptor != null && descriptor.tryLock(true) == Errno.EAGAIN) {
      descriptor.close();
      throw new CommandFailure(directory + " is being recorded, so it is not replaced");
    }
    return new TraceLock(descriptor);
  }

  /** Empty if there is no telling. */
  public static Optional<Boolean> isTaken(Path directory) {
    if (!System.getProperty("os.name").equals("Linux")
        || !System.getProperty("os.arch").equals("amd64")) {
      return Optional.empty();
    }
    try (Descriptor descriptor = open(directory)) {
      long result = descriptor == null ? Errno.ENOENT : descriptor.tryLock(false);
      return result == 0 || result == Errno.EAGAIN ? Optional.of(result != 0) : Optional.empty();
    }
  }

  @Override
  public void close() {
    if (held != null) {
      held.close();
    }
  }

  private static @Nullable Descriptor open(Path directory) {
    byte[] name =
        directory.toString().getBytes(Charset.forName(System.getProperty("sun.jnu.encoding")));
    return Descriptor.open(ByteString.of(name), false);
  }
}
