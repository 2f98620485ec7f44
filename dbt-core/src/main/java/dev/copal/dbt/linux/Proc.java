package dev.copal.dbt.linux;

import dev.copal.base.linux.Signals;
import java.util.Arrays;
import java.util.List;

/** What {@code /proc} says of a thread. Names have one character for each byte. */
public final class Proc {
  /** A line of {@code maps}. {@code permissions} is as in {@code r-xp}. */
  public record Region(
      long start, long end, String permissions, long offset, long device, long inode, String name) {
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

  private Proc() {}

  public static String path(int tid, String entry) {
    return "/proc/" + tid + "/" + entry;
  }

  public static List<Region> maps(int tid) {
    return lines(tid, "maps").stream().map(line -> region(tid, line)).toList();
  }

  /**
   * A path that leads to the very file of a region, if we are allowed to reach it; else to nothing.
   */
  public static String fileOf(int tid, Region region) {
    String exact = path(tid, "map_files/%x-%x".formatted(region.start(), region.end()));
    if (FileStatus.of(exact) != null) {
      return exact;
    } else if (region.name().equals(Descriptor.readLink(path(tid, "exe")))) {
      return path(tid, "exe");
    }
    return region.name().startsWith("/") && !region.name().endsWith(" (deleted)")
        ? path(tid, "root") + region.name()
        : "";
  }

  /** Whether a set of signals in {@code status}, such as {@code SigCgt}, has one. */
  public static boolean hasSignal(int tid, String key, int signal) {
    String set = value(tid, "status", key);
    return !set.isEmpty() && (Long.parseUnsignedLong(set, 16) & Signals.bit(signal)) != 0;
  }

  /** A /proc of another pid namespace would describe other processes than ours. */
  public static boolean isOurs() {
    return Descriptor.readLink("/proc/self").equals(Long.toString(ProcessHandle.current().pid()));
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

  /** Not {@link String#lines}, which would also split at a carriage return in a file's name. */
  private static List<String> lines(int tid, String entry) {
    String text = Descriptor.readText(path(tid, entry));
    return Arrays.stream(text.split("\n")).filter(line -> !line.isEmpty()).toList();
  }

  static Region region(int tid, String line) {
    String[] fields = line.split(" ", 6);
    int dash = fields[0].indexOf('-');
    long start = Long.parseUnsignedLong(fields[0].substring(0, dash), 16);
    long end = Long.parseUnsignedLong(fields[0].substring(dash + 1), 16);
    String name = fields.length < 6 ? "" : fields[5].stripLeading();
    if (name.contains("\\012")) {
      // That is a newline, or just those characters: the kernel does not escape a backslash.
      String exact = Descriptor.readLink(path(tid, "map_files/%x-%x".formatted(start, end)));
      name = exact.isEmpty() ? name : exact;
    }
    long offset = Long.parseUnsignedLong(fields[2], 16);
    long inode = Long.parseUnsignedLong(fields[4]);
    return new Region(start, end, fields[1], offset, device(fields[3]), inode, name);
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
    return Descriptor.readText(path(tid, entry))
        .lines()
        .filter(line -> line.startsWith(key + ":"))
        .map(line -> line.substring(key.length() + 1).strip())
        .findFirst()
        .orElse("");
  }

  public static long statField(int tid, int field) {
    String stat = Descriptor.readText(path(tid, "stat"));
    String[] fields = stat.substring(stat.lastIndexOf(')') + 1).strip().split(" ", -1);
    return field - STATE < fields.length ? Long.parseLong(fields[field - STATE]) : 0;
  }

  /** R if it runs, S or D if it waits, t if it is stopped for us, Z or X once it has ended. */
  public static char state(int pid, int tid) {
    String stat = Descriptor.readText(path(pid, "task/" + tid + "/stat"));
    return stat.isEmpty() ? 'X' : stat.charAt(stat.lastIndexOf(')') + 2);
  }
}
