package dev.copal.trace.model;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * A register of the guest. A thread's registers are an array of {@link #SLOTS} 64-bit slots, of
 * which a register takes one or more in a row, least significant first.
 *
 * <pre>
 * 0..15 rax rcx rdx rbx rsp rbp rsi rdi r8..r15    20 fcw  21 fsw  22 ftw (abridged, as in fxsave)
 * 16 rflags  17 fs_base  18 gs_base  19 mxcsr      24..31 k0..k7  32..47 st0..st7  48..303 zmm0..zmm31
 * </pre>
 *
 * @param size in bytes
 */
public record Register(String name, int slot, int size) {
  public static final int RAX = 0;
  public static final int RCX = 1;
  public static final int RDX = 2;
  public static final int RBX = 3;
  public static final int RSP = 4;
  public static final int RBP = 5;
  public static final int RSI = 6;
  public static final int RDI = 7;
  public static final int R8 = 8;
  public static final int R9 = 9;
  public static final int R10 = 10;
  public static final int R11 = 11;
  public static final int RFLAGS = 16;
  public static final int FS_BASE = 17;
  public static final int GS_BASE = 18;
  public static final int MXCSR = 19;
  public static final int FCW = 20;
  public static final int FSW = 21;
  public static final int FTW = 22;
  public static final int K0 = 24;
  public static final int ST0 = K0 + 8;
  public static final int ST_SLOTS = 2;
  public static final int ZMM0 = ST0 + 8 * ST_SLOTS;
  public static final int ZMM_SLOTS = 8;
  public static final int SLOTS = ZMM0 + 32 * ZMM_SLOTS;

  private static final List<Register> ALL = declare();
  private static final Register[] BY_SLOT = new Register[SLOTS];

  static {
    for (Register register : ALL) {
      Arrays.fill(BY_SLOT, register.slot, register.slot + register.slots(), register);
    }
  }

  /** The registers of a CPU whose vectors have this many bytes: 16, 32 or 64. */
  public static List<Register> on(int vectorBytes) {
    return vectorBytes == 64
        ? ALL
        : ALL.stream()
            .filter(r -> r.slot < K0 || (r.slot >= ST0 && r.slot < ZMM0 + 16 * ZMM_SLOTS))
            .toList();
  }

  /** The register that a slot is part of. */
  public static Register at(int slot) {
    return BY_SLOT[slot];
  }

  public static boolean startsAt(int slot) {
    return slot < SLOTS && BY_SLOT[slot] != null && BY_SLOT[slot].slot == slot;
  }

  /** Looks a full-width name up, in any case. */
  public static @Nullable Register named(String name) {
    String wanted = name.toLowerCase(Locale.ROOT);
    return ALL.stream().filter(r -> r.name.equals(wanted)).findFirst().orElse(null);
  }

  public int slots() {
    return Math.ceilDiv(size, Long.BYTES);
  }

  /** This register's bytes, little-endian, out of a thread's slots. */
  public byte[] bytes(long[] registers) {
    ByteBuffer buffer = ByteBuffer.allocate(slots() * Long.BYTES).order(ByteOrder.LITTLE_ENDIAN);
    buffer.asLongBuffer().put(registers, slot, slots());
    return Arrays.copyOf(buffer.array(), size);
  }

  /** Whether two threads' slots hold the same value for this register. */
  public boolean same(long[] one, long[] other) {
    return Arrays.equals(one, slot, slot + slots(), other, slot, slot + slots());
  }

  private static List<Register> declare() {
    List<Register> all = new ArrayList<>();
    for (String name : List.of("rax", "rcx", "rdx", "rbx", "rsp", "rbp", "rsi", "rdi")) {
      all.add(new Register(name, all.size(), 8));
    }
    for (int i = 8; i < 16; i++) {
      all.add(new Register("r" + i, i, 8));
    }
    all.add(new Register("rflags", RFLAGS, 8));
    all.add(new Register("fs_base", FS_BASE, 8));
    all.add(new Register("gs_base", GS_BASE, 8));
    all.add(new Register("mxcsr", MXCSR, 4));
    all.add(new Register("fcw", FCW, 2));
    all.add(new Register("fsw", FSW, 2));
    all.add(new Register("ftw", FTW, 1));
    for (int i = 0; i < 8; i++) {
      all.add(new Register("k" + i, K0 + i, 8));
    }
    for (int i = 0; i < 8; i++) {
      all.add(new Register("st" + i, ST0 + i * ST_SLOTS, 10));
    }
    for (int i = 0; i < 32; i++) {
      all.add(new Register("zmm" + i, ZMM0 + i * ZMM_SLOTS, 64));
    }
    return List.copyOf(all);
  }
}
