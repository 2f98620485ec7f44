package dev.copal.dbt.linux;

import dev.copal.base.ByteString;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * One of a thread's descriptors, as {@code /proc} describes it. Nothing here follows the link,
 * since the file system behind it may be served by a thread that is stopped.
 */
public record OpenFile(int tid, int number, long flags, String mount) {
  private static final int O_NONBLOCK = 0x800;
  private static final int O_DIRECT = 0x4000;
  private static final int OCTAL = 8;
  private static final Set<String> INSTANT_DEVICES =
      Set.of("/dev/null", "/dev/zero", "/dev/urandom");
  private static final Set<String> LOCAL_FILE_SYSTEMS =
      Set.of("ext2", "ext3", "ext4", "xfs", "btrfs", "f2fs", "zfs", "tmpfs", "overlay");

  /** Null if it is not open, or hidden. */
  public static @Nullable OpenFile of(int tid, int number) {
    String flags = Proc.value(tid, "fdinfo/" + number, "flags");
    return flags.isEmpty()
        ? null
        : new OpenFile(
            tid,
            number,
            Long.parseLong(flags, OCTAL),
            Proc.value(tid, "fdinfo/" + number, "mnt_id"));
  }

  public ByteString path() {
    return Proc.path(tid, "fd/" + number);
  }

  /**
   * Whether reading and writing it never wait for a process, and move just the bytes they count.
   */
  public boolean neverBlocks() {
    String target = Descriptor.readLink(path()).decode();
    if (target.startsWith("socket:[") || target.startsWith("pipe:[")) {
      return (flags & O_NONBLOCK) != 0;
    }
    boolean device = INSTANT_DEVICES.contains(target);
    FileStatus status =
        device || LOCAL_FILE_SYSTEMS.contains(fileSystem()) ? FileStatus.of(path()) : null;
    return status != null
        && (flags & O_DIRECT) == 0
        && (status.isRegular() || (device && status.characterDriver() != 0));
  }

  private String fileSystem() {
    return Descriptor.readAll(Proc.path(tid, "mountinfo"))
        .decode()
        .lines()
        .filter(line -> line.startsWith(mount + " ") && line.contains(" - "))
        .map(line -> line.substring(line.indexOf(" - ")).split(" ", -1)[2])
        .findFirst()
        .orElse("");
  }
}
