package dev.copal.debugger.gdb.protocol;

import dev.copal.base.Resources;
import dev.copal.index.lookup.ThreadState;
import dev.copal.trace.model.Register;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The registers as gdb knows them: its target description, and their values in that order. */
public final class RegisterFile {
  public static final int RBP = 6;
  public static final int RSP = 7;
  public static final int RIP = 16;

  /** One 64-bit lane of a register. */
  private interface Source {
    long lane(ThreadState state, long time, int lane);
  }

  /** A register that is some of a trace's slots as they are. */
  private record Slots(int first) implements Source {
    @Override
    public long lane(ThreadState state, long time, int lane) {
      return state.slots()[first + lane];
    }
  }

  /** A register that the trace does not have has no source. */
  private record Entry(int bytes, @Nullable Source source) {}

  private static final int USER_CODE_SELECTOR = 0x33;
  private static final int USER_DATA_SELECTOR = 0x2b;
  private static final int TAG_VALID = 0;
  private static final int TAG_ZERO = 1;
  private static final int TAG_SPECIAL = 2;
  private static final int TAG_EMPTY = 3;
  private static final int TOP_AT = 11;
  private static final int LARGEST_EXPONENT = 0x7fff;

  private final List<Entry> entries = new ArrayList<>();
  private final StringBuilder xml = new StringBuilder();
  private final int byDefault;

  public RegisterFile(int vectorBytes) {
    xml.append("<target><architecture>i386:x86-64</architecture><osabi>GNU/Linux</osabi>");
    feature("org.gnu.gdb.i386.core", this::core);
    feature("org.gnu.gdb.i386.sse", this::sse);
    feature("org.gnu.gdb.i386.linux", () -> add("orig_rax", 8, "int", null));
    feature(
        "org.gnu.gdb.i386.segments",
        () -> {
          add("fs_base", 8, "int", slot(Register.FS_BASE));
          add("gs_base", 8, "int", slot(Register.GS_BASE));
        });
    byDefault = entries.size();
    if (vectorBytes >= 32) {
      feature("org.gnu.gdb.i386.avx", () -> vectors("ymm%dh", 0, 16, 16, "uint128"));
    }
    if (vectorBytes >= 64) {
      feature("org.gnu.gdb.i386.avx512", this::avx512);
    }
    feature("dev.copal", () -> add("copal_time", 8, "int64", (_, time, _) -> time));
    xml.append("</target>");
  }

  public String description() {
    return xml.toString();
  }

  /** The reply to {@code g}. A client that has not read the description expects gdb's default. */
  public String all(ThreadState state, long time, boolean described) {
    StringBuilder out = new StringBuilder();
    for (int number = 0; number < (described ? entries.size() : byDefault); number++) {
      out.append(one(number, state, time));
    }
    return out.toString();
  }

  public String one(long number, ThreadState state, long time) {
    Entry entry = entry(number);
    Source source = entry.source();
    if (source == null) {
      return "xx".repeat(entry.bytes());
    }
    ByteBuffer lanes =
        ByteBuffer.allocate(entry.bytes() + Long.BYTES).order(ByteOrder.LITTLE_ENDIAN);
    for (int lane = 0; lanes.position() < entry.bytes(); lane++) {
      lanes.putLong(source.lane(state, time, lane));
    }
    return Replies.hex(lanes.array()).substring(0, 2 * entry.bytes());
  }

  /** A state with one register changed. One that is worked out from others, or unknown, stays. */
  public ThreadState with(long number, byte[] value, ThreadState state) {
    Entry entry = entry(number);
    if (value.length != entry.bytes()) {
      throw new Refusal("a register of the wrong size");
    }
    long[] lanes = new long[Math.ceilDiv(value.length, Long.BYTES)];
    ByteBuffer.wrap(Arrays.copyOf(value, lanes.length * Long.BYTES))
        .order(ByteOrder.LITTLE_ENDIAN)
        .asLongBuffer()
        .get(lanes);
    long[] slots = state.slots().clone();
    if (entry.source() instanceof Slots(int first)) {
      System.arraycopy(lanes, 0, slots, first, lanes.length);
    }
    return new ThreadState(number == RIP ? lanes[0] : state.rip(), slots);
  }

  public long word(int number, ThreadState state, long time) {
    Entry entry = entry(number);
    if (entry.source() == null || entry.bytes() > Long.BYTES) {
      throw new Refusal("register " + number + " is not a known word");
    }
    return entry.source().lane(state, time, 0);
  }

  private Entry entry(long number) {
    if (number < 0 || number >= entries.size()) {
      throw new Refusal("no such register");
    }
    return entries.get((int) number);
  }

  private void core() {
    xml.append(Resources.text(RegisterFile.class, "flags.xml"));
    for (String name :
        "rax rbx rcx rdx rsi rdi rbp rsp r8 r9 r10 r11 r12 r13 r14 r15".split(" ", -1)) {
      int slot = Objects.requireNonNull(Register.named(name)).slot();
      add(name, 8, slot == Register.RBP || slot == Register.RSP ? "data_ptr" : "int64", slot(slot));
    }
    add("rip", 8, "code_ptr", (state, _, _) -> state.rip());
    add("eflags", 4, "i386_eflags", slot(Register.RFLAGS));
    // A recording ends at any far branch, which is what could change the first.
    add("cs", 4, "int32", (_, _, _) -> USER_CODE_SELECTOR);
    add("ss", 4, "int32", (_, _, _) -> USER_DATA_SELECTOR);
    List.of("ds", "es", "fs", "gs").forEach(name -> add(name, 4, "int32", null));
    for (int i = 0; i < 8; i++) {
      add("st" + i, 10, "i387_ext", slot(Register.ST0 + i * Register.ST_SLOTS));
    }
    add("fctrl", 4, "int", slot(Register.FCW));
    add("fstat", 4, "int", slot(Register.FSW));
    add("ftag", 4, "int", (state, _, _) -> fullTags(state.slots()));
    List.of("fiseg", "fioff", "foseg", "fooff", "fop").forEach(name -> add(name, 4, "int", null));
  }

  private void sse() {
    xml.append(Resources.text(RegisterFile.class, "vectors.xml"));
    vectors("xmm%d", 0, 16, 0, "vec128");
    add("mxcsr", 4, "i386_mxcsr", slot(Register.MXCSR));
  }

  private void avx512() {
    xml.append(Resources.text(RegisterFile.class, "vectors.xml"));
    vectors("xmm%d", 16, 32, 0, "vec128");
    vectors("ymm%dh", 16, 32, 16, "uint128");
    for (int i = 0; i < 8; i++) {
      add("k" + i, 8, "uint64", slot(Register.K0 + i));
    }
    vectors("zmm%dh", 0, 32, 32, "v2ui128");
  }

  /** gdb builds each vector from bytes 0 to 16, 16 to 32 and 32 to 64. */
  private void vectors(String name, int first, int end, int offset, String type) {
    for (int i = first; i < end; i++) {
      int slot = Register.ZMM0 + i * Register.ZMM_SLOTS + offset / Long.BYTES;
      add(name.replace("%d", Integer.toString(i)), Math.max(16, offset), type, slot(slot));
    }
  }

  private void feature(String name, Runnable registers) {
    xml.append("<feature name=\"").append(name).append("\">");
    registers.run();
    xml.append("</feature>");
  }

  private void add(String name, int bytes, String type, @Nullable Source source) {
    entries.add(new Entry(bytes, source));
    xml.append(
        "<reg name=\"" + name + "\" bitsize=\"" + Byte.SIZE * bytes + "\" type=\"" + type + "\"/>");
  }

  private static Source slot(int first) {
    return new Slots(first);
  }

  /** The trace has a bit for each physical register; gdb wants two, which classify its value. */
  private static long fullTags(long[] slots) {
    long tags = 0;
    for (int physical = 0; physical < 8; physical++) {
      int slot =
          Register.ST0
              + Register.ST_SLOTS * (int) ((physical - (slots[Register.FSW] >> TOP_AT)) & 7);
      boolean used = (slots[Register.FTW] >> physical & 1) != 0;
      long tag = used ? tag(slots[slot], slots[slot + 1] & LARGEST_EXPONENT) : TAG_EMPTY;
      tags |= tag << (2 * physical);
    }
    return tags;
  }

  private static int tag(long significand, long exponent) {
    if (exponent == 0) {
      return significand == 0 ? TAG_ZERO : TAG_SPECIAL;
    }
    return exponent != LARGEST_EXPONENT && significand < 0 ? TAG_VALID : TAG_SPECIAL;
  }
}
