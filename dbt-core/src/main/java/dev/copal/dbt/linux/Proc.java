package dev.copal.dbt.linux;

import dev.copal.base.ByteString;
import dev.copal.base.linux.Signals;
import java.io.File;
import java.util.Arrays;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** What {@code /proc} says of a thread. */
public final class Proc {
  /** A line of {@code maps}. {@code permissions} is as in {@code r-xp}. */
  public record Region(
      long start,
      long end,
      String permissions,
      long offset,
      long device,
      long inode,
      ByteString name) {
    public boolean contains(long address) {
      return address >= start && address < end;
    }

    public boolean isShared() {
      return permissions.charAt(3) == 's';
    }

    public boolean isExecutable() {
      return permissions.charAt(2) == 'x';
    }

    /** As mmap takes it. */
    public int protection() {
      return (permissions.charAt(0) == 'r' ? 1 : 0)
          | (permissions.charAt(1) == 'w' ? 2 : 0)
          | (isExecutable() ? 4 : 0);
    }
  }

  /** Fields of {@code stat}, numbered as in proc(5). */
  public static final int PROCESS_GROUP = 5;

  public static final int TERMINAL = 7;
  public static final int FOREGROUND_GROUP = 8;
  public static final int START_OF_HEAP = 47;
  private static final int STATE = 3;

  /** Start, end, permissions, offset, device and inode. The rest of the line is the name. */
  private static final Pattern MAPS_FIELDS =
      Pattern.compile("(\\w+)-(\\w+) (\\S+) (\\w+) (\\S+) (\\d+) *");

  private static final ByteString ESCAPED_NEWLINE = ByteString.of("\\012");

  private Proc() {}

  public static ByteString path(int tid, String entry) {
    return ByteString.of("/proc/" + tid + "/" + entry);
  }

  /** The numbers of a thread's open descriptors, or null if it has gone or hides them. */
  public static @Nullable List<Integer> descriptors(int tid) {
    String[] names = new File(path(tid, "fd").decode()).list();
    return names == null ? null : Arrays.stream(names).map(Integer::valueOf).toList();
  }

  public static List<Region> maps(int tid) {
    return Descriptor.readAll(path(tid, "maps")).split('\n').stream()
        .filter(line -> !line.isEmpty())
        .map(line -> region(tid, line))
        .toList();
  }

  public static List<byte[]> commandLine(int tid) {
    return Descriptor.readAll(path(tid, "cmdline")).split(0).stream()
        .map(ByteString::toArray)
        .toList();
  }

  public static @Nullable Region vdso(int tid) {
    return maps(tid).stream().filter(each -> each.name().spells("[vdso]")).findAny().orElse(null);
  }

  /** The ids of a process's threads; none if it has gone. */
  public static List<Integer> threads(int pid) {
    String[] names = new File(path(pid, "task").decode()).list();
    return names == null ? List.of() : Arrays.stream(names).map(Integer::valueOf).sorted().toList();
  }

  /**
   * A path that leads to the very file of a region, if we are allowed to reach it; else to nothing.
   */
  public static ByteString fileOf(int tid, Region region) {
    ByteString exact = path(tid, "map_files/%x-%x".formatted(region.start(), region.end()));
    if (FileStatus.of(exact) != null) {
      return exact;
    } else if (region.name().equals(Descriptor.readLink(path(tid, "exe")))) {
      return path(tid, "exe");
    }
    return region.name().startsWith("/") && !region.name().endsWith(" (deleted)")
        ? path(tid, "root").concat(region.name())
        : ByteString.EMPTY;
  }

  /** Whether a set of signals in {@code status}, such as {@code SigCgt}, has one. */
  public static boolean hasSignal(int tid, String key, int signal) {
    String set = value(tid, "status", key);
    return !set.isEmpty() && (Long.parseUnsignedLong(set, 16) & Signals.bit(signal)) != 0;
  }

  /** A /proc of another pid namespace would describe other processes than ours. */
  public static boolean isOurs() {
    return Descriptor.readLink(ByteString.of("/proc/self"))
        .spells(Long.toString(ProcessHandle.current().pid()));
  }

  /** If so, it cannot map our shared memory. */
  public static boolean hasOtherIpcNamespace(int tid) {
    ByteString namespace = Descriptor.readLink(path(tid, "ns/ipc"));
    return !namespace.isEmpty()
        && !namespace.equals(Descriptor.readLink(ByteString.of("/proc/self/ns/ipc")));
  }

  public static boolean isThreadOf(int pid, int tid) {
    return FileStatus.of(path(pid, "task/" + tid)) != null;
  }

  /** How many seccomp filters a thread is under. Strict mode counts as one. */
  public static int seccompFilters(int tid) {
    String count = value(tid, "status", "Seccomp_filters");
    return count.isEmpty() || count.equals("0")
        ? (value(tid, "status", "Seccomp").matches("0?") ? 0 : 1)
        : Integer.parseInt(count);
  }

  /** For a thread, or for its whole process. */
  public static boolean isPending(int tid, int signal) {
    return hasSignal(tid, "ShdPnd", signal) || hasSignal(tid, "SigPnd", signal);
  }

  /** A thread's id in each pid namespace that it is in, from ours inwards. */
  public static List<Integer> namespaceTids(int tid) {
    String ids = value(tid, "status", "NSpid");
    return ids.isEmpty()
        ? List.of(tid)
        : Arrays.stream(ids.split("\t")).map(Integer::valueOf).toList();
  }

  /** A file whose fields are ASCII. A thread's name, which may be anything, is decoded too. */
  private static String text(int tid, String entry) {
    return Descriptor.readAll(path(tid, entry)).decode();
  }

  static Region region(int tid, ByteString line) {
    Matcher fields = line.match(MAPS_FIELDS);
    if (!fields.lookingAt()) {
      throw new IllegalStateException("not a line of maps: " + line);
    }
    long start = Long.parseUnsignedLong(fields.group(1), 16);
    long end = Long.parseUnsignedLong(fields.group(2), 16);
    ByteString name = line.slice(fields.end());
    if (name.indexOf(ESCAPED_NEWLINE, 0) >= 0) {
      // That is a newline, or just those characters: the kernel does not escape a backslash.
      ByteString exact = Descriptor.readLink(path(tid, "map_files/%x-%x".formatted(start, end)));
      name = exact.isEmpty() ? name : exact;
    }
    long offset = Long.parseUnsignedLong(fields.group(4), 16);
    long inode = Long.parseUnsignedLong(fields.group(6));
    return new Region(start, end, fields.group(3), offset, device(fields.group(5)), inode, name);
  }

  /** From {@code major:minor} to the number that {@code stat} gives. */
  private static long device(String text) {
    int colon = text.indexOf(':');
    long major = Long.parseLong(text.substring(0, colon), 16);
    long minor = Long.parseLong(text.substring(colon + 1), 16);
    return (minor & 0xff) | major << 8 | (minor & ~0xffL) << 12;
  }

  /** The value after {@code key:} in a file such as {@code status}, or nothing. */
  public static String value(int tid, String entry, String key) {
    return text(tid, entry)
        .lines()
        .filter(line -> line.startsWith(key + ":"))
        .map(line -> line.substring(key.length() + 1).strip())
        .findFirst()
        .orElse("");
  }

  public static long statField(int tid, int field) {
    String stat = text(tid, "stat");
    String[] fields = stat.substring(stat.lastIndexOf(')') + 1).strip().split(" ", -1);
    return field - STATE < fields.length ? Long.parseLong(fields[field - STATE]) : 0;
  }

  /** R if it runs, S or D if it waits, t if it is stopped for us, Z or X once it has ended. */
  public static char state(int pid, int tid) {
    String stat = text(pid, "task/" + tid + "/stat");
    return stat.isEmpty() ? 'X' : stat.charAt(stat.lastIndexOf(')') + 2);
  }
}
