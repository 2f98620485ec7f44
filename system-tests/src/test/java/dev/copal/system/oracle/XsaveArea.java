package dev.copal.system.oracle;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_CHAR;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.copal.system.support.Guests;
import dev.copal.system.support.Outcome;
import dev.copal.trace.model.Register;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.List;

/** The standard form of the XSAVE area, as ptrace gives it. */
final class XsaveArea {
  static final int FCW = 0;
  static final int FSW = 2;
  static final int FTW = 4;
  static final int LAST_OPCODE = 6;
  static final int MXCSR = 24;
  static final int HEADER = 512;

  /** Enough for the components up to AVX-512's. */
  static final int BYTES = 2688;

  private static final int ST0 = 32;
  private static final int XMM0 = 160;
  private static final int DEFAULT_MXCSR = 0x1f80;
  private static final int SSE = 1;
  private static final int YMM_HIGH = 2;
  private static final int OPMASK = 5;
  private static final int ZMM_HIGH = 6;
  private static final int ZMM16 = 7;

  /** Intel and AMD place the components differently, so the CPU is asked. */
  private static final int[] OFFSETS =
      Outcome.of(List.of(Guests.executable("oracle/xsave_offsets.c").toString()))
          .succeeded()
          .lines()
          .mapToInt(Integer::parseInt)
          .toArray();

  private XsaveArea() {}

  /** The width of this CPU's vector registers. */
  static int vectorBytes() {
    return OFFSETS[ZMM_HIGH] != 0 ? 64 : OFFSETS[YMM_HIGH] != 0 ? 32 : 16;
  }

  /** The kernel has filled in the first 512 bytes even if their components are not in use. */
  static void parse(MemorySegment area, long[] slots) {
    Arrays.fill(slots, 0);
    slots[Register.FCW] = area.get(JAVA_CHAR, FCW);
    slots[Register.FSW] = area.get(JAVA_CHAR, FSW);
    slots[Register.FTW] = Byte.toUnsignedLong(area.get(JAVA_BYTE, FTW));
    // The kernel's xsavec calls SSE unused only if MXCSR is the default, and leaves an old one.
    slots[Register.MXCSR] =
        inUse(area, SSE) ? Integer.toUnsignedLong(area.get(JAVA_INT, MXCSR)) : DEFAULT_MXCSR;
    for (int i = 0; i < 8; i++) {
      int slot = Register.ST0 + i * Register.ST_SLOTS;
      slots[slot] = area.get(JAVA_LONG, ST0 + 16L * i);
      slots[slot + 1] = area.get(JAVA_CHAR, ST0 + 16L * i + Long.BYTES);
    }
    for (int i = 0; i < 16; i++) {
      int low = Register.ZMM0 + i * Register.ZMM_SLOTS;
      MemorySegment.copy(area, JAVA_LONG, XMM0 + 16L * i, slots, low, 2);
      copy(area, YMM_HIGH, i, slots, low + 2, 2);
      copy(area, ZMM_HIGH, i, slots, low + 4, 4);
      copy(area, ZMM16, i, slots, low + 16 * Register.ZMM_SLOTS, 8);
    }
    copy(area, OPMASK, 0, slots, Register.K0, 8);
  }

  private static boolean inUse(MemorySegment area, int component) {
    return ((area.get(JAVA_LONG, HEADER) >> component) & 1) != 0;
  }

  private static void copy(
      MemorySegment area, int component, int index, long[] slots, int slot, int words) {
    if (inUse(area, component)) {
      long at = OFFSETS[component] + (long) index * words * Long.BYTES;
      MemorySegment.copy(area, JAVA_LONG, at, slots, slot, words);
    }
  }
}
