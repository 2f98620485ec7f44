package dev.copal.base.linux;

import dev.copal.base.Resources;
import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Error numbers. They are negative, as system calls return them: {@code result == Errno.EINTR}. */
public final class Errno {
  public static final long EPERM = -1;
  public static final long ENOENT = -2;
  public static final long ESRCH = -3;
  public static final long EINTR = -4;
  public static final long EIO = -5;
  public static final long ENXIO = -6;
  public static final long E2BIG = -7;
  public static final long ENOEXEC = -8;
  public static final long EBADF = -9;
  public static final long EAGAIN = -11;
  public static final long ENOMEM = -12;
  public static final long EACCES = -13;
  public static final long EFAULT = -14;
  public static final long EBUSY = -16;
  public static final long ENODEV = -19;
  public static final long ENOTDIR = -20;
  public static final long EINVAL = -22;
  public static final long ENOTTY = -25;
  public static final long ENOSPC = -28;
  public static final long EPIPE = -32;
  public static final long ENOSYS = -38;
  public static final long EBADMSG = -74;
  public static final long EOVERFLOW = -75;
  public static final long ENOTSOCK = -88;
  public static final long EOPNOTSUPP = -95;

  // The restart codes. A tracer sees them at a call's exit, but a program never does.
  private static final long ERESTARTSYS = -512;
  private static final long ERESTARTNOINTR = -513;

  /** Restart the call, unless a handler runs: then it fails with EINTR. */
  public static final long ERESTARTNOHAND = -514;

  public static final long ERESTART_RESTARTBLOCK = -516;

  /** A result below this one is no error, but an address, say. */
  private static final long LOWEST = -4095;

  private Errno() {}

  /** As in {@code ENOENT}. Null if the result is no error, or one without a name. */
  public static @Nullable String name(long result) {
    Wording wording = Wording.ALL.get(result);
    return wording == null ? null : wording.name;
  }

  /** What {@code strerror} says of an error that has a {@link #name}. */
  public static @Nullable String message(long result) {
    Wording wording = Wording.ALL.get(result);
    return wording == null ? null : wording.message;
  }

  private record Wording(String name, String message) {
    static final Map<Long, Wording> ALL =
        Resources.text(Errno.class, "errors.txt")
            .lines()
            .map(line -> line.split(" ", 3))
            .collect(
                Collectors.toUnmodifiableMap(
                    words -> -Long.parseLong(words[0]), words -> new Wording(words[1], words[2])));
  }

  public static boolean isError(long result) {
    return result < 0 && result >= LOWEST;
  }

  /** Whether a signal broke into the call, and the kernel has yet to decide what becomes of it. */
  public static boolean isRestart(long result) {
    return result == ERESTARTSYS
        || result == ERESTARTNOINTR
        || result == ERESTARTNOHAND
        || result == ERESTART_RESTARTBLOCK;
  }
}
