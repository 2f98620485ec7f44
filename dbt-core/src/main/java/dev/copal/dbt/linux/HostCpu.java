package dev.copal.dbt.linux;

import static java.lang.foreign.ValueLayout.JAVA_INT;

import dev.copal.base.ByteString;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** What this CPU has, and how its xsave areas are laid out. */
public final class HostCpu {
  /** Components of an xsave area. */
  public static final int X87 = 0;

  public static final int SSE = 1;
  public static final int AVX = 2;
  public static final int MASKS = 5;
  public static final int ZMM_UPPER_HALVES = 6;
  public static final int HIGH_ZMM = 7;

  /** One of the components from {@link #AVX} on. {@code offset} is that of the standard format. */
  public record Component(int offset, int size, boolean aligned) {}

  /** {@code cpuid(leaf, subleaf, int[4])}, and after it {@code xgetbv(0)}. */
  private static final String PROBES =
      "53 49 89 d0 89 f8 89 f1 0f a2 41 89 00 41 89 58 04 41 89 48 08 41 89 50 0c 5b c3"
          + " 31 c9 0f 01 d0 c3";

  private static final int XGETBV_AT = 27;
  private static final int XSAVE_LEAF = 0xd;
  private static final int PAGE = 4096;

  private final Set<String> flags;
  private final String name;
  private final long enabledComponents;
  private final Component[] components = new Component[Integer.SIZE];

  /** Throws {@link UnsupportedOperationException}, saying why, if programs cannot be recorded. */
  public HostCpu() {
    String system = System.getProperty("os.name") + " on " + System.getProperty("os.arch");
    if (!system.equals("Linux on amd64")) {
      throw new UnsupportedOperationException("recording needs Linux on x86-64, not " + system);
    }
    String description = describeFirst();
    flags = Set.copyOf(List.of(description.split("\\s+")));
    name =
        "%s (family %s, model %s)"
            .formatted(
                field(description, "model name"),
                field(description, "cpu family"),
                field(description, "model"));
    for (String needed : List.of("xsave", "fsgsbase")) {
      if (!flags.contains(needed)) {
        throw new UnsupportedOperationException(
            "recording needs " + needed + ", which /proc/cpuinfo does not list");
      }
    }
    long page = Libc.mapCode(PROBES);
    enabledComponents = Integer.toUnsignedLong((int) Libc.call(page + XGETBV_AT, 0, 0, 0));
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment answer = arena.allocate(JAVA_INT, 4);
      for (int number = AVX; number < components.length; number++) {
        Libc.call(page, XSAVE_LEAF, number, answer.address());
        int[] values = answer.toArray(JAVA_INT);
        components[number] = new Component(values[1], values[0], (values[2] & 2) != 0);
      }
    }
    Libc.unmapCode(page);
  }

  /**
   * CPUs of one name have the same instructions, and the same results where those are undefined.
   */
  public String name() {
    return name;
  }

  /** XCR0. */
  public long enabledComponents() {
    return enabledComponents;
  }

  public Component component(int number) {
    return components[number];
  }

  public boolean savesCompactly() {
    return flags.contains("xsavec");
  }

  /**
   * Whether {@code rep cmps} and {@code rep scas} change the flags only when they finish. If not, a
   * fault or an interrupt finds the flags of the latest element.
   */
  public boolean repeatSetsFlagsLast() {
    return isIntel();
  }

  /** Whether {@code lfs}, {@code lgs} and {@code lss} can load a 64-bit offset. */
  public boolean hasWideFarPointers() {
    return isIntel();
  }

  private boolean isIntel() {
    return flags.contains("GenuineIntel");
  }

  public int vectorBytes() {
    return (enabledComponents >>> HIGH_ZMM & 1) != 0
        ? 64
        : (enabledComponents >>> AVX & 1) != 0 ? 32 : 16;
  }

  /** A branch to any other address faults before it is taken. */
  public boolean isCanonical(long address) {
    long top = address >> 47;
    if (top != 0 && top != -1 && flags.contains("la57")) {
      top = address >> 56;
    }
    return top == 0 || top == -1;
  }

  private static String field(String description, String key) {
    Matcher line = Pattern.compile("(?m)^" + key + "\\s*: (.*)$").matcher(description);
    return line.find() ? line.group(1) : "?";
  }

  private static String describeFirst() {
    try (Descriptor file = Descriptor.open(ByteString.of("/proc/cpuinfo"), false)) {
      byte[] firstCpu = file == null ? new byte[0] : file.read(0, 2 * PAGE);
      return ByteString.of(firstCpu).decode();
    }
  }
}
